//! The proxy variables.

use hyper::Uri;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};

const HTTP_VARIABLES: &[&str] = &["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"];
const HTTPS_VARIABLES: &[&str] = &["CHEAP_EYES_HTTPS_PROXY", "HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"];

/// A proxy variable is not a proxy URL. The message omits the value, because it can contain a password.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the proxy variable {variable} is not an address such as http://proxy:3128")]
pub struct InvalidProxyError {
    variable: &'static str,
}

/// The name and value of the variable that applies to each scheme, and `NO_PROXY`. The default has no proxy.
#[derive(Default)]
pub struct ProxySettings {
    http: Option<(&'static str, String)>,
    https: Option<(&'static str, String)>,
    no_proxy: String,
}

impl ProxySettings {
    /// Reads the proxy variables with `read_variable`.
    pub fn from_variables(read_variable: impl Fn(&str) -> Option<String>) -> Self {
        Self {
            http: HTTP_VARIABLES.iter().find_map(|name| Some((*name, read_variable(name)?))),
            https: HTTPS_VARIABLES.iter().find_map(|name| Some((*name, read_variable(name)?))),
            no_proxy: read_variable("NO_PROXY").or_else(|| read_variable("no_proxy")).unwrap_or_default(),
        }
    }

    /// Returns the proxy for `uri`. An invalid value is an error, so that no request bypasses an intended proxy.
    pub fn find_proxy(&self, uri: &Uri) -> Result<Option<Intercept>, InvalidProxyError> {
        let setting = if uri.scheme_str() == Some("https") { &self.https } else { &self.http };
        // `Matcher` evaluates `NO_PROXY` only if it has a valid proxy.
        let exclusions = Matcher::builder().all("http://placeholder.invalid").no(&self.no_proxy).build_lossy();
        let (Some((variable, value)), Some(_)) = (setting, exclusions.intercept(uri)) else { return Ok(None) };
        let matcher = Matcher::builder().all(value).build_strict().map_err(|_| InvalidProxyError { variable })?;
        tracing::debug!(variable, "a proxy variable applies to the URL");
        Ok(matcher.intercept(uri))
    }
}

//! Validation of a server's base URL.

use url::{Host, Url};

/// Why a base URL is invalid. The messages omit the URL, because it can contain a password.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum UrlError {
    /// It does not parse, or its scheme is neither `http` nor `https`.
    #[error("must be an http(s) address such as http://127.0.0.1:11434/v1")]
    NotHttp,
    /// It has credentials, a query or a fragment.
    #[error("must not hold a user, a password, a query or a fragment")]
    ExtraComponents,
    /// It would send a key over the network without TLS.
    #[error("must be https, or on loopback")]
    Unencrypted,
}

/// Returns whether the host of `url` is `localhost` or a loopback address.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}

/// Parses the URL to which API paths are appended.
pub(crate) fn parse_base_url(text: &str) -> Result<Url, UrlError> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or(UrlError::NotHttp)?;
    if !url.username().is_empty() || url.password().is_some() || url.query().is_some() || url.fragment().is_some() {
        return Err(UrlError::ExtraComponents);
    }
    let path = url.path().trim_end_matches('/').trim_end_matches("/chat/completions").to_owned();
    url.set_path(&path);
    Ok(url)
}

/// Returns `base` with `path` appended.
pub(crate) fn join_path(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(&format!("{}/{path}", base.path().trim_end_matches('/')));
    url
}

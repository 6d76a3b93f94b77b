//! Authentication of HTTP requests.

use hyper::header::{AUTHORIZATION, HOST, HeaderName, ORIGIN};
use hyper::http::request::Parts;
use hyper::{StatusCode, Uri};
use subtle::ConstantTimeEq;

/// Checks a request's path, origin and bearer token.
pub struct Authenticator {
    token: String,
    secret_path: String,
}

impl Authenticator {
    /// Creates an authenticator that accepts `token` in the path or as a bearer token.
    pub fn new(token: String) -> Self {
        Self { secret_path: format!("/private_{token}/mcp"), token }
    }

    /// Returns the status code with which to reject `request`, unless it carries the token.
    pub fn authenticate_request(&self, request: &Parts) -> Result<(), StatusCode> {
        let path = request.uri.path();
        let path = path.strip_suffix('/').unwrap_or(path);
        let has_secret_path = is_equal_in_constant_time(path, &self.secret_path);
        // Any other status makes some clients start OAuth discovery.
        if !has_secret_path && path != "/mcp" {
            return Err(StatusCode::NOT_FOUND);
        }
        if get_header(request, ORIGIN).is_some_and(|origin| is_foreign_origin(origin, get_header(request, HOST))) {
            return Err(StatusCode::FORBIDDEN);
        }
        let credentials = get_header(request, AUTHORIZATION).and_then(|value| value.split_once(' '));
        let has_bearer_token = credentials.is_some_and(|(scheme, token)| {
            scheme.eq_ignore_ascii_case("bearer") && is_equal_in_constant_time(token.trim(), &self.token)
        });
        if has_secret_path || has_bearer_token { Ok(()) } else { Err(StatusCode::UNAUTHORIZED) }
    }
}

fn get_header(request: &Parts, name: HeaderName) -> Option<&str> {
    request.headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

fn is_equal_in_constant_time(a: &str, b: &str) -> bool {
    a.as_bytes().ct_eq(b.as_bytes()).into()
}

/// Our own origins are loopback, and the public name behind TLS. A page whose name was rebound to this machine sends
/// a matching `Host` too, but cannot do so over TLS.
fn is_foreign_origin(origin: &str, host: Option<&str>) -> bool {
    let Ok(origin) = origin.parse::<Uri>() else { return true };
    let is_loopback = origin.scheme().is_some() && matches!(origin.host(), Some("localhost" | "127.0.0.1" | "[::1]"));
    let is_public_name =
        origin.scheme_str() == Some("https") && origin.authority().zip(host).is_some_and(|(name, host)| name == host);
    !is_loopback && !is_public_name
}

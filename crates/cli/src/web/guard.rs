//! Lets in only requests to this machine's own name, from this site, with the token.
//!
//! The token is in every address and never in a cookie, which a browser would give to any port of this machine.

use std::sync::Arc;

use axum::extract::{Query, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use subtle::ConstantTimeEq;

use super::{Fields, Site};

const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; form-action 'self'; \
    base-uri 'none'; frame-ancestors 'none'";

pub(super) async fn guard(State(site): State<Arc<Site>>, request: Request, next: Next) -> Response {
    let mut response = match refusal(&request, &site.token) {
        Some(refusal) => refusal.into_response(),
        None => next.run(request).await,
    };
    let headers = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // With none at all, a browser would not name the origin of this site's own forms.
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    response
        .headers_mut()
        .extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

fn refusal(request: &Request, token: &str) -> Option<(StatusCode, &'static str)> {
    let host =
        request.headers().get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    // Any port, since it may be forwarded from another.
    let is_own = |host: Authority| {
        !host.as_str().contains('@')
            && ["127.0.0.1", "localhost"].iter().any(|own| host.host().eq_ignore_ascii_case(own))
    };
    let is_foreign = |origin: &HeaderValue| origin != &format!("http://{host}");
    if !host.parse().is_ok_and(is_own)
        || request.headers().get_all(header::ORIGIN).iter().any(is_foreign)
    {
        return Some((StatusCode::FORBIDDEN, "The dashboard answers only to its own address.\n"));
    }
    let given = Query::<Fields>::try_from_uri(request.uri())
        .ok()
        .and_then(|mut fields| fields.remove("token"));
    if given.is_some_and(|given| given.as_bytes().ct_eq(token.as_bytes()).into()) {
        return None;
    }
    Some((
        StatusCode::FORBIDDEN,
        "Open the address that `segue serve` printed. Its token is new at each start.\n",
    ))
}

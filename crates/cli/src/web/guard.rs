//! Lets in only requests to this machine's own name, from this site, with the token.
//!
//! The token is in every address and never in a cookie, which a browser would give to any port of this machine.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::{Query, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};

use super::{Fields, Site};

const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; form-action 'self'; \
    base-uri 'none'; frame-ancestors 'none'";

enum Admission {
    Granted,
    /// It has brought the ticket, and is sent on with the token.
    Redeemed,
    Refused(&'static str),
}

pub(super) async fn guard(State(site): State<Arc<Site>>, request: Request, next: Next) -> Response {
    let mut response = match admission(&request, &site) {
        Admission::Granted => next.run(request).await,
        Admission::Redeemed => Redirect::to(&site.front_page()).into_response(),
        Admission::Refused(reason) => (StatusCode::FORBIDDEN, reason).into_response(),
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

fn admission(request: &Request, site: &Site) -> Admission {
    if !is_for_this_site(request) {
        return Admission::Refused("The dashboard answers only to its own address.\n");
    }
    let Query(fields) = Query::<Fields>::try_from_uri(request.uri()).unwrap_or_default();
    if fields.get("token").is_some_and(|given| site.token.is(given)) {
        return Admission::Granted;
    }
    match fields.get("ticket") {
        Some(given) if site.ticket.redeem(given, Instant::now()) => Admission::Redeemed,
        Some(_) => Admission::Refused(
            "This address is good for one use, and has been used or has expired. Open the one that \
            `segue serve` printed. If it is not you who used it, start `segue serve` again.\n",
        ),
        None => Admission::Refused(
            "Open the address that `segue serve` printed. Its token is new at each start.\n",
        ),
    }
}

fn is_for_this_site(request: &Request) -> bool {
    let host =
        request.headers().get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    // Any port, since it may be forwarded from another.
    let is_own = |host: Authority| {
        !host.as_str().contains('@')
            && ["127.0.0.1", "localhost"].iter().any(|own| host.host().eq_ignore_ascii_case(own))
    };
    let is_foreign = |origin: &HeaderValue| origin != &format!("http://{host}");
    host.parse().is_ok_and(is_own)
        && !request.headers().get_all(header::ORIGIN).iter().any(is_foreign)
}

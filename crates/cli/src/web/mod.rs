//! The dashboard. Each request is a run of its own, and each page a function from a [`Visit`] to markup.

mod guard;
mod health;
mod layout;
mod memory;
mod memory_actions;
mod prose;
mod search;
mod secret;
mod session;
mod ticket;
mod timeline;
mod transcript;
mod visit;
mod workspace;

use std::collections::HashMap;
use std::io;
use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use axum::Router;
use axum::extract::{Form, Query, State};
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{MethodRouter, get, post};
use segue_core::{ErrorKind, Served};

use self::layout::Page;
use self::secret::Secret;
use self::ticket::Ticket;
use self::visit::Visit;
use crate::failure::Failure;
use crate::scanner::Scanner;
use crate::surroundings::Surroundings;

/// The dashboard's state between requests.
pub(crate) struct Site {
    surroundings: Surroundings,
    /// The project that it was started in.
    project: PathBuf,
    token: Secret,
    ticket: Ticket,
    scanner: Scanner,
    notices: Notices,
}

/// What the next page is to say of what was done. Its clones share them.
#[derive(Clone, Default)]
struct Notices(Arc<Mutex<Vec<String>>>);

impl Notices {
    fn add(&self, notice: String) {
        if let Ok(mut all) = self.0.lock() {
            all.push(notice);
        }
    }

    fn take(&self) -> Vec<String> {
        self.0.lock().map(|mut all| std::mem::take(&mut *all)).unwrap_or_default()
    }
}

/// What a request is answered with.
enum Answer {
    Page(Page),
    GoTo(String),
}

type Fields = HashMap<String, String>;
type Handler = fn(&Visit<'_>) -> Result<Answer, Failure>;

impl Site {
    pub(crate) fn new(surroundings: Surroundings, project: PathBuf) -> io::Result<Self> {
        let token = Secret::new()?;
        let ticket = Ticket::new(Instant::now())?;
        let notices = Notices::default();
        let of_scans = notices.clone();
        let scanner = Scanner::start(surroundings.clone(), move |scan| {
            if let Err(failure) = scan {
                of_scans.add(failure.sentence());
            }
        });
        scanner.scan(project.clone(), false);
        Ok(Self { surroundings, project, token, ticket, scanner, notices })
    }

    pub(crate) fn addresses(&self, socket: SocketAddr) -> Served {
        Served {
            url: format!("http://{socket}{}", self.front_page()),
            one_use_url: format!("http://{socket}/?ticket={}", self.ticket.secret.as_str()),
        }
    }

    fn front_page(&self) -> String {
        format!("/?token={}", self.token.as_str())
    }

    pub(crate) fn serve(self, listener: TcpListener) -> io::Result<()> {
        let site = Arc::new(self);
        let asset = |kind: &'static str, text: &'static str| {
            get(move || async move { ([(header::CONTENT_TYPE, kind)], text) })
        };
        let router = Router::new()
            .route("/", page(timeline::sessions))
            .route("/projects", page(timeline::projects))
            .route("/session", page(session::page))
            .route("/transcript", page(transcript::page))
            .route("/search", page(search::page))
            .route("/memory", page(memory::page).merge(action(memory_actions::change)))
            .route("/workspace", page(workspace::page))
            .route("/health", page(health::page).merge(action(health::tested)))
            .route("/style.css", asset("text/css; charset=utf-8", include_str!("assets/style.css")))
            .route(
                "/keys.js",
                asset("text/javascript; charset=utf-8", include_str!("assets/keys.js")),
            )
            .route("/icon.svg", asset("image/svg+xml", include_str!("assets/icon.svg")))
            .fallback((StatusCode::NOT_FOUND, "There is no such page.\n"))
            .layer(axum::middleware::from_fn_with_state(site.clone(), guard::guard))
            .with_state(site);
        listener.set_nonblocking(true)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(async {
            axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await
        })
    }
}

fn page(handler: Handler) -> MethodRouter<Arc<Site>> {
    get(move |State(site), Query(fields)| answer(site, fields, handler))
}

/// The route of whatever changes or runs something.
fn action(handler: Handler) -> MethodRouter<Arc<Site>> {
    post(move |State(site), Query(query): Query<Fields>, Form(form): Form<Fields>| {
        answer(site, query.into_iter().chain(form).collect(), handler)
    })
}

async fn answer(site: Arc<Site>, fields: Fields, handler: Handler) -> Response {
    let work = tokio::task::spawn_blocking(move || {
        let visit = match Visit::new(&site, fields) {
            Ok(visit) => visit,
            Err(failure) => {
                return (StatusCode::INTERNAL_SERVER_ERROR, failure.sentence()).into_response();
            }
        };
        let (status, page) = match handler(&visit) {
            Ok(Answer::GoTo(address)) => return Redirect::to(&address).into_response(),
            Ok(Answer::Page(page)) => (StatusCode::OK, page),
            Err(failure) => {
                let status = match failure.kind() {
                    ErrorKind::NotFound => StatusCode::NOT_FOUND,
                    ErrorKind::Usage => StatusCode::BAD_REQUEST,
                    ErrorKind::Failed => StatusCode::INTERNAL_SERVER_ERROR,
                };
                (status, layout::failed(&failure))
            }
        };
        (status, Html(layout::frame(page, &visit).into_string())).into_response()
    });
    work.await.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}

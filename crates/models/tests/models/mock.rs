//! A server on loopback that gives its replies in turn, and the last from then on.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use segue_models::Address;
use serde_json::Value;
use tiny_http::{Header, Response, Server};

#[derive(Clone)]
pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) header: Option<(&'static str, &'static str)>,
    pub(crate) body: String,
}

#[derive(Clone)]
pub(crate) struct Seen {
    pub(crate) path: String,
    pub(crate) headers: BTreeMap<String, String>,
    pub(crate) body: Value,
}

pub(crate) struct Mock {
    pub(crate) address: Address,
    server: Arc<Server>,
    seen: Arc<Mutex<Vec<Seen>>>,
}

pub(crate) fn reply(status: u16, body: impl ToString) -> Reply {
    Reply { status, header: None, body: body.to_string() }
}

impl Mock {
    pub(crate) fn new(replies: &[Reply]) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let seen = Arc::default();
        let address = Address::parse(&format!("http://{}", server.server_addr())).unwrap();
        let mock = Self { address, server: server.clone(), seen: Arc::clone(&seen) };
        let replies = replies.to_vec();
        std::thread::spawn(move || {
            for (index, mut request) in server.incoming_requests().enumerate() {
                let headers = request
                    .headers()
                    .iter()
                    .map(|header| {
                        (header.field.to_string().to_lowercase(), header.value.to_string())
                    })
                    .collect();
                let body = serde_json::from_reader(request.as_reader()).unwrap_or_default();
                seen.lock().unwrap().push(Seen { path: request.url().into(), headers, body });
                let Reply { status, header, body } = replies[index.min(replies.len() - 1)].clone();
                let (name, value) = header.unwrap_or(("server", "mock"));
                let _ = request.respond(
                    Response::from_string(body)
                        .with_status_code(status)
                        .with_header(Header::from_bytes(name, value).unwrap()),
                );
            }
        });
        mock
    }

    pub(crate) fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

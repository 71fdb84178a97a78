use std::sync::{Arc, Mutex};

use serde_json::Value;

/// A web service on loopback that remembers what it was asked.
pub struct StandIn {
    pub url: String,
    asked: Arc<Mutex<Vec<Asked>>>,
    server: Arc<tiny_http::Server>,
}

#[derive(Debug, Clone)]
pub struct Asked {
    pub method: String,
    pub path: String,
    pub body: String,
    headers: Vec<tiny_http::Header>,
    /// How many requests came before it.
    pub turn: usize,
}

pub struct Reply(tiny_http::Response<std::io::Cursor<Vec<u8>>>);

impl StandIn {
    pub fn start(mut answer: impl FnMut(&Asked) -> Reply + Send + 'static) -> Self {
        let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let stand_in =
            Self { url: format!("http://{}", server.server_addr()), asked: Arc::default(), server: server.clone() };
        let log = stand_in.asked.clone();
        std::thread::spawn(move || {
            for (turn, mut request) in server.incoming_requests().enumerate() {
                let body = std::io::read_to_string(request.as_reader()).unwrap();
                let asked = Asked {
                    method: request.method().to_string(),
                    path: request.url().into(),
                    body,
                    headers: request.headers().into(),
                    turn,
                };
                log.lock().unwrap().push(asked.clone());
                let _ = request.respond(answer(&asked).0);
            }
        });
        stand_in
    }

    pub fn asked(&self) -> Vec<Asked> {
        self.asked.lock().unwrap().clone()
    }

    /// The permission that names it.
    pub fn permission(&self) -> String {
        self.url.replace("http://", "network:")
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

impl Asked {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    pub fn header(&self, name: &'static str) -> Option<&str> {
        self.headers.iter().find(|header| header.field.equiv(name)).map(|header| header.value.as_str())
    }
}

impl Reply {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self(tiny_http::Response::from_data(body).with_status_code(status))
    }

    pub fn json(body: Value) -> Self {
        Self::new(200, body.to_string()).header("Content-Type", "application/json")
    }

    pub fn header(self, name: &str, value: &str) -> Self {
        Self(self.0.with_header(tiny_http::Header::from_bytes(name, value).unwrap()))
    }
}

//! Receives the provider's answer to a login: from the browser on a loopback port, or from a URL that the user pastes.

use std::convert::Infallible;
use std::io;
use std::net::Ipv4Addr;
use std::sync::OnceLock;
use std::sync::mpsc::Sender;
use std::time::Duration;

use hyper::header::{CACHE_CONTROL, CONTENT_TYPE, HeaderValue};
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::AbortHandle;

const PATH: &str = "/callback";
/// How long a connection may stay open. Browsers open spare ones that they never use.
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(10);

/// What a redirect from the provider says.
#[derive(Debug, PartialEq, Eq)]
pub enum LoginAnswer {
    Approved {
        code: String,
        issuer: Option<String>,
    },
    Denied(String),
    /// It does not have this login's `state`, so it comes from an earlier login or from someone else.
    WrongState,
    /// It has neither a code nor an error.
    Incomplete,
}

impl LoginAnswer {
    /// Reads the URL of a redirect for the login that has this `state`.
    pub fn parse(url: &str, state: &str) -> Self {
        let query = url.trim().split_once('?').and_then(|(_, rest)| rest.split('#').next()).unwrap_or_default();
        let field = |name: &str| {
            url::form_urlencoded::parse(query.as_bytes())
                .find(|(key, _)| key == name)
                .map(|(_, value)| value.into_owned())
        };
        let answer = match (field("error"), field("error_description"), field("code")) {
            (Some(error), Some(description), _) => Self::Denied(format!("{error}: {description}")),
            (Some(error), None, _) => Self::Denied(error),
            (None, _, Some(code)) => Self::Approved { code, issuer: field("iss") },
            (None, _, None) => return Self::Incomplete,
        };
        if field("state").as_deref() == Some(state) { answer } else { Self::WrongState }
    }

    /// Returns what the browser shows. It repeats nothing from the request.
    fn page(&self) -> (StatusCode, &'static str) {
        match self {
            Self::Approved { .. } => {
                (StatusCode::OK, "jineng has your approval. Close this tab and return to the terminal.")
            }
            Self::Denied(_) => (StatusCode::OK, "The login was refused. The terminal says why."),
            Self::WrongState | Self::Incomplete => (
                StatusCode::BAD_REQUEST,
                "This is not the login that jineng is waiting for. Use the URL in the terminal.",
            ),
        }
    }
}

/// A loopback port to which the provider can send the browser.
pub struct CallbackPort {
    listener: TcpListener,
    pub redirect_uri: String,
}

/// Closes the port when it is dropped.
pub struct CallbackServer(AbortHandle);

impl Drop for CallbackServer {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl CallbackPort {
    pub async fn bind(port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        Ok(Self { redirect_uri: format!("http://{}{PATH}", listener.local_addr()?), listener })
    }

    /// Passes each redirect that arrives to `answers`.
    pub fn serve(self, state: String, answers: Sender<LoginAnswer>) -> CallbackServer {
        CallbackServer(jineng_net::spawn(async move {
            loop {
                match self.listener.accept().await {
                    Ok((stream, _)) => drop(tokio::spawn(respond(stream, state.clone(), answers.clone()))),
                    // A failure concerns one connection, or is a shortage that may pass.
                    Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
                }
            }
        }))
    }
}

async fn respond(stream: TcpStream, state: String, answers: Sender<LoginAnswer>) {
    let received = OnceLock::new();
    let service = service_fn(|request: Request<_>| {
        let (status, text) = match request.uri().path() {
            PATH => received.get_or_init(|| LoginAnswer::parse(&request.uri().to_string(), &state)).page(),
            _ => (StatusCode::NOT_FOUND, "There is no such page."),
        };
        let mut response = Response::new(text.to_owned());
        *response.status_mut() = status;
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
        response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
        std::future::ready(Ok::<_, Infallible>(response))
    });
    let connection =
        hyper::server::conn::http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(stream), service);
    // The answer counts even if the browser leaves early. It is passed on after the page, because the process may then end.
    let _ = tokio::time::timeout(CONNECTION_TIMEOUT, connection).await;
    if let Some(answer) = received.into_inner() {
        let _ = answers.send(answer);
    }
}

//! The dashboard's chat. One WebSocket carries one answer: the page sends a request for a completion, and then gets each
//! step. An admin is also asked the skills' questions, and answers `once`, `always` or `no`.

use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::extract::ws::{Message, WebSocket};
use axum::extract::{State, WebSocketUpgrade};
use axum::response::Response;
use jineng_action::Verdict;
use jineng_hosting::TokenScope;
use serde_json::{Value, json};
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout};

use super::openai::{CompletionRequest, cited};
use super::turn::{RunningTurn, TurnStep};
use crate::http::app::App;
use crate::http::guard::{Authenticated, unauthorized};
use crate::http::markdown;
use crate::http::payload::MAX_JSON;
use crate::http::problem::Problem;

/// How long the page may take to send its request, or to read one message.
const PAGE_TIMEOUT: Duration = Duration::from_secs(30);
/// How long a person has to answer a question.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(600);
const PING_INTERVAL: Duration = Duration::from_secs(20);

pub(super) async fn upgrade(
    State(app): State<Arc<App>>,
    Extension(caller): Extension<Authenticated>,
    upgrade: WebSocketUpgrade,
) -> Response {
    upgrade.max_message_size(MAX_JSON).on_upgrade(async move |mut socket| {
        let last = converse(&mut socket, &app, &caller)
            .await
            .unwrap_or_else(|problem| json!({"type": "problem", "data": problem}));
        let _ = timeout(PAGE_TIMEOUT, socket.send(Message::text(last.to_string()))).await;
    })
}

/// Passes the steps of an answer on, and returns the last message.
async fn converse(socket: &mut WebSocket, app: &Arc<App>, caller: &Authenticated) -> Result<Value, Problem> {
    let gone = || Problem::invalid("the page has gone");
    let first = timeout(PAGE_TIMEOUT, socket.recv()).await.ok().flatten().and_then(Result::ok).ok_or_else(gone)?;
    let request: CompletionRequest = serde_json::from_slice(&first.into_data()).map_err(Problem::invalid)?;
    let may_ask = caller.principal.token.scope == TokenScope::Admin;
    let mut turn = RunningTurn::start(app, &caller.principal, request.model.clone(), request.chat()?, may_ask)?;
    let mut waiting: Option<(oneshot::Sender<Verdict>, Instant)> = None;
    loop {
        let message = tokio::select! {
            step = turn.next() => match step {
                TurnStep::Event(event) => Message::text(json!(event).to_string()),
                TurnStep::Asked(text, is_proposal, answer) => {
                    waiting = Some((answer, Instant::now()));
                    Message::text(json!({"type": "question", "data": {"text": text, "is_proposal": is_proposal}}).to_string())
                }
                TurnStep::Done(answer) => {
                    let answer = answer?;
                    let html = markdown::render(&answer.text);
                    let data = json!({"text": answer.text, "html": html, "truncated": answer.truncated, "sources": cited(answer.sources)});
                    return Ok(json!({"type": "answer", "data": data}));
                }
            },
            heard = socket.recv() => {
                if let Message::Text(text) = heard.and_then(Result::ok).ok_or_else(gone)? {
                    // The token may have been revoked while the question was on the screen.
                    app.guard.known(&caller.secret).ok_or_else(unauthorized)?;
                    waiting.take().map(|(answer, _)| answer.send(verdict(&text)));
                }
                continue;
            }
            () = tokio::time::sleep(PING_INTERVAL) => {
                waiting.take_if(|(_, asked_at)| asked_at.elapsed() > ANSWER_TIMEOUT);
                Message::Ping(Default::default())
            }
        };
        timeout(PAGE_TIMEOUT, socket.send(message)).await.ok().and_then(Result::ok).ok_or_else(gone)?;
    }
}

fn verdict(word: &str) -> Verdict {
    match word {
        "once" => Verdict::Once,
        "always" => Verdict::Always,
        _ => Verdict::No,
    }
}

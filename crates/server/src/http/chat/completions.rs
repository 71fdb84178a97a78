//! `/v1/chat/completions`. Nobody can approve anything from here, and a client that leaves cancels its answer.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use jineng_hosting::{ChatAnswer, ChatEvent};
use jineng_text::ErrorCode;
use serde_json::{Value, json};

use super::openai::{CompletionHead, CompletionRequest};
use super::turn::{RunningTurn, TurnStep};
use crate::http::api::read_body;
use crate::http::app::App;
use crate::http::guard::Authenticated;
use crate::http::payload::{Json, MAX_JSON, RouteInput};
use crate::http::problem::Problem;

/// How long a stream waits for its first text before it starts anyway. Until then, a failure still gets its own status.
const FIRST_TEXT_WAIT: Duration = Duration::from_secs(15);

/// A piece of a streamed answer.
enum StreamPiece {
    Text(String),
    End(Result<ChatAnswer, Problem>),
}

struct StreamedTurn {
    turn: RunningTurn,
    /// Whether text has been sent since the last call.
    is_mid_reply: bool,
    /// What to put before the next text, to set it off from that of an earlier reply.
    separator: &'static str,
}

pub(super) async fn answer(
    State(app): State<Arc<App>>,
    Extension(caller): Extension<Authenticated>,
    request: Request,
) -> Result<Response, Problem> {
    let (parts, body) = request.into_parts();
    let Json(request) = Json::<CompletionRequest>::read(&parts, read_body(body, MAX_JSON).await?)?;
    let mut turn = RunningTurn::start(&app, &caller.principal, request.model.clone(), request.chat()?, false)?;
    let head = CompletionHead::new(&request.model);
    if request.stream == Some(true) {
        let has_usage = request.stream_options.is_some_and(|options| options.include_usage == Some(true));
        return Ok(streamed(StreamedTurn { turn, is_mid_reply: false, separator: "" }, head, has_usage).await);
    }
    loop {
        if let TurnStep::Done(answer) = turn.next().await {
            return Ok(answer.map_or_else(final_failure, |answer| axum::Json(head.whole(answer)).into_response()));
        }
    }
}

async fn streamed(mut turn: StreamedTurn, head: CompletionHead, has_usage: bool) -> Response {
    let first = match tokio::time::timeout(FIRST_TEXT_WAIT, turn.next()).await.ok() {
        Some(StreamPiece::End(Err(problem))) => return final_failure(problem),
        first => first,
    };
    let opening = head.chunk(json!({"role": "assistant", "content": ""}));
    let pieces = stream::unfold(Some((turn, first)), async |state| {
        let (mut turn, first) = state?;
        let piece = if let Some(first) = first { first } else { turn.next().await };
        let rest = matches!(piece, StreamPiece::Text(_)).then_some((turn, None));
        Some((piece, rest))
    });
    let chunks = move |piece| -> Vec<Value> {
        match piece {
            StreamPiece::Text(text) => vec![head.chunk(json!({"content": text}))],
            StreamPiece::End(Ok(answer)) => head.last_chunks(answer)[..=usize::from(has_usage)].into(),
            StreamPiece::End(Err(problem)) => vec![problem.for_openai()],
        }
    };
    let all = stream::iter([opening]).chain(pieces.map(chunks).flat_map(stream::iter));
    let data = all.map(|chunk| chunk.to_string()).chain(stream::iter(["[DONE]".to_owned()]));
    let events =
        Sse::new(data.map(|data| Ok::<_, Infallible>(Event::default().data(data)))).keep_alive(KeepAlive::new());
    // nginx holds a response back without this header.
    ([("x-accel-buffering", "no")], events).into_response()
}

/// Returns a failure that OpenAI's clients do not retry. The turn may already have sent a message or changed a file.
fn final_failure(problem: Problem) -> Response {
    ([("x-should-retry", "false")], problem).into_response()
}

impl StreamedTurn {
    async fn next(&mut self) -> StreamPiece {
        loop {
            match self.turn.next().await {
                TurnStep::Event(ChatEvent::Text(text)) if !text.is_empty() => {
                    self.is_mid_reply = true;
                    return StreamPiece::Text(format!("{}{text}", std::mem::take(&mut self.separator)));
                }
                TurnStep::Event(ChatEvent::Call(..)) if self.is_mid_reply => {
                    self.is_mid_reply = false;
                    self.separator = "\n\n";
                }
                // The protocol has no way to take text back.
                TurnStep::Event(ChatEvent::Retry(cause)) if self.is_mid_reply => {
                    return StreamPiece::End(Err(Problem::new(
                        StatusCode::BAD_GATEWAY,
                        ErrorCode::ModelFailed,
                        cause,
                        "ask again",
                    )));
                }
                TurnStep::Done(answer) => return StreamPiece::End(answer),
                _ => {}
            }
        }
    }
}

//! Sends one request to a model, streams its reply, and retries if that may help.
//!
//! genai's API changes often, so it is used only in this module. `wire.rs` converts the messages, `failure.rs` classifies
//! the errors, and `ollama.rs` finds out how large a request Ollama accepts.

mod failure;
mod ollama;
mod server;
mod wire;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use genai::chat::{self, ChatStreamEvent, StreamEnd};
use jineng_api::{Cancellation, Error, ErrorCode, ErrorKind};
use jineng_text::{clip, one_line};

use self::failure::AttemptError;
pub use self::server::{ModelServer, Protocol};
use self::wire::Reasoning;
use crate::message::{Message, ModelReply, Preamble};
use crate::turn::{TokenUsage, TurnEvent};

const MAX_ATTEMPTS: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// If a server asks for a longer pause than this, the request fails instead.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// How long the server may be silent. A local model can take minutes to read a long prompt.
const IDLE_TIMEOUT: Duration = Duration::from_secs(300);
/// How often a wait checks whether it was cancelled.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// The most characters of a reply, with its reasoning and calls. A model that writes more is stuck.
const MAX_REPLY: usize = 1_000_000;

pub(crate) struct ModelClient {
    client: genai::Client,
    server: ModelServer,
    /// How to send reasoning back. This is set the first time that the server refuses a request because of it.
    reasoning: OnceLock<Reasoning>,
    /// This is set the first time that the server refuses a request with images. None are sent after that.
    refuses_images: OnceLock<()>,
    /// This is set once a reply shows that the server is Ollama. It is the size of the context, if Ollama reported one.
    reported_context: OnceLock<Option<usize>>,
}

/// Asks the model for one word, to find out whether it answers.
pub fn ping(server: ModelServer) -> Result<(), Error> {
    let text = "Say OK.";
    ask_once(server, text, text.into(), &Cancellation::new()).map(drop)
}

/// Sends one request with no tools and no history, and returns the reply's text.
pub fn ask_once(
    server: ModelServer,
    system: &str,
    text: String,
    cancel: &Cancellation,
) -> Result<(String, TokenUsage), Error> {
    let request = [Message::User { skill: None, text }];
    let (reply, usage) =
        ModelClient::new(server)?.reply(Preamble { system, tools: &[] }, &request, cancel, &mut |_| {})?;
    Ok((reply.text, usage))
}

impl ModelClient {
    pub fn new(server: ModelServer) -> Result<Self, Error> {
        let http = jineng_net::client_for(&server.url).build().map_err(jineng_net::describe);
        let client = http
            .and_then(|http| genai::Client::builder().with_reqwest(http).build().map_err(|error| error.to_string()))
            .map_err(|cause| {
                let message = format!("HTTP cannot be set up: {cause}");
                Error::new(ErrorKind::Setup, ErrorCode::NoModel, message, "install the system's CA certificates")
            })?;
        Ok(Self {
            client,
            server,
            reasoning: OnceLock::new(),
            refuses_images: OnceLock::new(),
            reported_context: OnceLock::new(),
        })
    }

    /// Returns the size of the context in tokens, if the server has reported it.
    pub fn reported_context(&self) -> Option<usize> {
        self.reported_context.get().copied().flatten()
    }

    /// Returns the model's reply to the messages.
    pub fn reply(
        &self,
        preamble: Preamble<'_>,
        messages: &[Message],
        cancel: &Cancellation,
        show: &mut dyn FnMut(TurnEvent<'_>),
    ) -> Result<(ModelReply, TokenUsage), Error> {
        jineng_net::wait(async {
            let mut attempt = 1;
            loop {
                let failure = match self.attempt(preamble, messages, cancel, show).await {
                    Ok(end) => return Ok(wire::read(end)),
                    Err(failure) => failure,
                };
                if failure.wanted_reasoning.is_some_and(|reasoning| self.reasoning.set(reasoning).is_ok()) {
                    continue;
                }
                let has_images = messages.iter().any(|message| message.images().next().is_some());
                if has_images && failure.may_be_about_images() && self.refuses_images.set(()).is_ok() {
                    continue;
                }
                let cause = clip(&one_line(&(self.server.redact)(&failure.cause)), 500).into_owned();
                let pause = failure.retry_after.unwrap_or(FIRST_PAUSE * attempt * attempt);
                if !failure.is_temporary || attempt == MAX_ATTEMPTS || pause > LONGEST_PAUSE {
                    return Err(Error::new(ErrorKind::Refused, failure.code, cause, failure.hint));
                }
                show(TurnEvent::Retry { cause: &cause, pause });
                // The next attempt reports a cancellation.
                let _ = wait_for(tokio::time::sleep(pause), cancel).await;
                attempt += 1;
            }
        })
    }

    async fn attempt(
        &self,
        preamble: Preamble<'_>,
        messages: &[Message],
        cancel: &Cancellation,
        show: &mut dyn FnMut(TurnEvent<'_>),
    ) -> Result<StreamEnd, AttemptError> {
        self.check_size(preamble, messages)?;
        let protocol = self.server.protocol;
        let host = self.server.host();
        let reasoning = self.reasoning.get().copied().unwrap_or(Reasoning::AsReceived);
        let request = wire::request(protocol, preamble, messages, reasoning, self.refuses_images.get().is_none());
        let is_ollama = Arc::new(OnceLock::new());
        let options = wire::options(&self.server, reasoning).with_raw_frame_fn({
            let is_ollama = is_ollama.clone();
            move |_, first| {
                _ = is_ollama.get_or_init(|| first.json().is_some_and(|chunk| ollama::is_from_ollama(&chunk)))
            }
        });
        let started = self.client.exec_chat_stream(wire::target(&self.server), request, Some(&options));
        let mut stream = wait_for(started, cancel).await?.map_err(|error| AttemptError::of(&error, host))?.stream;
        let mut length = 0;
        let mut call_lengths = HashMap::new();
        while length <= MAX_REPLY {
            let event = wait_for(stream.next(), cancel).await?.ok_or_else(|| AttemptError::broken_off(host))?;
            if is_ollama.get() == Some(&true) && self.reported_context.get().is_none() {
                // This comes before anything is shown, since the reply may be to a request that was cut.
                wait_for(self.learn_context(), cancel).await?;
                self.check_size(preamble, messages)?;
            }
            length += match event.map_err(|error| AttemptError::of(&error, host))? {
                ChatStreamEvent::Chunk(chunk) => {
                    show(TurnEvent::Text(&chunk.content));
                    chunk.content.chars().count()
                }
                ChatStreamEvent::ReasoningChunk(chunk) | ChatStreamEvent::ThoughtSignatureChunk(chunk) => {
                    chunk.content.chars().count()
                }
                // Each chunk holds all of the call's arguments so far.
                ChatStreamEvent::ToolCallChunk(chat::ToolChunk { tool_call }) => {
                    let so_far = tool_call.fn_arguments.as_str().map_or(0, |text| text.chars().count());
                    so_far.saturating_sub(call_lengths.insert(tool_call.call_id, so_far).unwrap_or(0)).max(1)
                }
                ChatStreamEvent::End(end) if wire::is_complete(protocol, &end) => return Ok(end),
                ChatStreamEvent::End(_) => return Err(AttemptError::broken_off(host)),
                _ => 1,
            };
        }
        let cause = format!("the model wrote more than {MAX_REPLY} characters without an end");
        Err(AttemptError::permanent(cause, "ask again in other words, or use a stronger model"))
    }

    async fn learn_context(&self) {
        let context = ollama::context(&self.server).await;
        if self.reported_context.get_or_init(|| context).is_none() {
            tracing::warn!(
                "Ollama did not say how large the context of `{}` is, and it cuts longer requests without notice; \
                make sure that OLLAMA_CONTEXT_LENGTH is at least `context` under [model]",
                self.server.model
            );
        }
    }

    /// Fails if the server would cut this request, or have no room left for the reply.
    fn check_size(&self, preamble: Preamble<'_>, messages: &[Message]) -> Result<(), AttemptError> {
        let Some(context) = self.reported_context() else { return Ok(()) };
        let size: usize = messages.iter().map(Message::size).sum();
        if size <= preamble.room(context) {
            return Ok(());
        }
        let cause = format!(
            "Ollama gives `{}` a context of {context} tokens, which is too small for this request of about {} and a reply",
            self.server.model,
            preamble.size() + size
        );
        Err(AttemptError::overflow(cause, ollama::RAISE_CONTEXT))
    }
}

/// Waits for `work`, unless it is cancelled or takes too long.
async fn wait_for<T>(work: impl Future<Output = T>, cancel: &Cancellation) -> Result<T, AttemptError> {
    let mut work = std::pin::pin!(work);
    let start = Instant::now();
    while !cancel.is_cancelled() {
        match tokio::time::timeout(POLL_INTERVAL, &mut work).await {
            Ok(done) => return Ok(done),
            Err(_) if start.elapsed() < IDLE_TIMEOUT => {}
            Err(_) => {
                return Err(AttemptError::permanent(format!("the model was silent for {IDLE_TIMEOUT:?}"), "try again"));
            }
        }
    }
    Err(AttemptError {
        code: ErrorCode::Cancelled,
        ..AttemptError::permanent("the answer was stopped".into(), "ask again to go on")
    })
}

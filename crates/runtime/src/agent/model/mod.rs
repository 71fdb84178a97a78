//! One request to a model, streamed and retried. Nothing outside this module knows genai, whose API changes often.

mod ollama;
mod server;
mod setback;
mod wire;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use genai::chat::{self, ChatStreamEvent, StreamEnd};
use jineng_text::{ErrorCode, clip, one_line, tokens};
use serde::Serialize;
use serde_json::Value;

pub use self::server::ModelChoice;
use self::server::{Server, unusable};
use self::setback::Setback;
use self::wire::Reasoning;
pub(super) use self::wire::Thinking;
use super::Event;
use super::history::{Message, Reply};
use crate::config::ModelConfig;
use crate::toolbox::Definition;
use crate::{Error, ErrorKind};

const ATTEMPTS: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// A server that asks for a longer pause is not waited for.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// The longest silence. A local model can take minutes over a long prompt.
const PATIENCE: Duration = Duration::from_secs(300);
/// How often a wait looks whether it was cancelled.
const TICK: Duration = Duration::from_millis(50);
/// In characters, with reasoning and calls. A reply that goes on for longer is a model that is stuck.
const MAX_REPLY: usize = 1_000_000;

/// Tokens, as the server counts them. What it does not report is 0.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Usage {
    /// Sent to the model.
    pub input: u64,
    /// Those of the input that were read from its cache.
    pub cached: u64,
    /// Written by the model.
    pub output: u64,
}

/// What comes before the messages in every request.
#[derive(Clone, Copy)]
pub(super) struct Prompt<'a> {
    pub system: &'a str,
    pub tools: &'a [Definition],
}

pub(super) struct Model {
    client: genai::Client,
    server: Server,
    secrets: Vec<String>,
    /// Set by the server's first complaint about reasoning.
    reasoning: OnceLock<Reasoning>,
    /// Set once a reply shows that the server is Ollama: its context in tokens, if it told.
    served_context: OnceLock<Option<usize>>,
}

impl Prompt<'_> {
    /// How many tokens the messages may take in a context of this size.
    pub fn room(self, context: usize) -> usize {
        // The rest is for the reply, and for a tokenizer that counts otherwise.
        (context / 4 * 3).saturating_sub(self.size())
    }

    fn size(self) -> usize {
        let of_tool =
            |tool: &Definition| tokens::count(&format!("{} {}", tool.description, Value::from(tool.schema.clone())));
        tokens::count(self.system) + self.tools.iter().map(of_tool).sum::<usize>()
    }
}

impl Model {
    pub fn new(config: &ModelConfig, choice: &ModelChoice) -> Result<Self, Error> {
        let server = Server::choose(config, choice)?;
        let http = jineng_net::client_for(&server.url).build().map_err(jineng_net::describe);
        let client = http
            .and_then(|http| genai::Client::builder().with_reqwest(http).build().map_err(|error| error.to_string()));
        Ok(Self {
            client: client.map_err(|cause| {
                unusable(format!("HTTP cannot be set up: {cause}"), "install the system's CA certificates".into())
            })?,
            server,
            secrets: config.secrets(),
            reasoning: OnceLock::new(),
            served_context: OnceLock::new(),
        })
    }

    /// The context that the server has said it gives the model, in tokens.
    pub fn served_context(&self) -> Option<usize> {
        self.served_context.get().copied().flatten()
    }

    pub fn reply(
        &self,
        prompt: Prompt<'_>,
        messages: &[Message],
        cancel: &AtomicBool,
        show: &mut dyn FnMut(Event<'_>),
    ) -> Result<(Reply, Usage), Error> {
        jineng_net::wait(async {
            let mut attempt = 1;
            loop {
                let setback = match self.attempt(prompt, messages, cancel, show).await {
                    Ok(end) => return Ok(wire::read(end)),
                    Err(setback) => setback,
                };
                if setback.wants.is_some_and(|reasoning| self.reasoning.set(reasoning).is_ok()) {
                    continue;
                }
                let cause = clip(&one_line(&jineng_action::redact(&setback.cause, &self.secrets)), 500).into_owned();
                let pause = setback.retry_after.unwrap_or(FIRST_PAUSE * attempt * attempt);
                if !setback.may_pass || attempt == ATTEMPTS || pause > LONGEST_PAUSE {
                    return Err(Error::new(ErrorKind::Refused, setback.code, cause, setback.hint));
                }
                show(Event::Retry { cause: &cause, pause });
                // The next attempt reports a cancellation.
                let _ = patiently(tokio::time::sleep(pause), cancel).await;
                attempt += 1;
            }
        })
    }

    async fn attempt(
        &self,
        prompt: Prompt<'_>,
        messages: &[Message],
        cancel: &AtomicBool,
        show: &mut dyn FnMut(Event<'_>),
    ) -> Result<StreamEnd, Setback> {
        self.check_size(prompt, messages)?;
        let (protocol, host) = (self.server.protocol, self.server.host());
        let reasoning = self.reasoning.get().copied().unwrap_or(Reasoning::AsReceived);
        let request = wire::request(protocol, prompt, messages, reasoning);
        let is_ollama = Arc::new(OnceLock::new());
        let options = wire::options(&self.server, reasoning).with_raw_frame_fn({
            let is_ollama = is_ollama.clone();
            move |_, first| _ = is_ollama.get_or_init(|| first.json().is_some_and(|chunk| ollama::wrote(&chunk)))
        });
        let started = self.client.exec_chat_stream(wire::target(&self.server), request, Some(&options));
        let mut stream = patiently(started, cancel).await?.map_err(|error| Setback::of(&error, host))?.stream;
        let (mut length, mut call_lengths) = (0, HashMap::new());
        while length <= MAX_REPLY {
            let event = patiently(stream.next(), cancel).await?.ok_or_else(|| Setback::broken_off(host))?;
            if is_ollama.get() == Some(&true) && self.served_context.get().is_none() {
                // This comes before anything is shown, since the reply may be to a request that was cut.
                patiently(self.learn_context(), cancel).await?;
                self.check_size(prompt, messages)?;
            }
            length += match event.map_err(|error| Setback::of(&error, host))? {
                ChatStreamEvent::Chunk(chunk) => {
                    show(Event::Text(&chunk.content));
                    chunk.content.chars().count()
                }
                ChatStreamEvent::ReasoningChunk(chunk) | ChatStreamEvent::ThoughtSignatureChunk(chunk) => {
                    chunk.content.chars().count()
                }
                // It holds all of the call's arguments so far.
                ChatStreamEvent::ToolCallChunk(chat::ToolChunk { tool_call }) => {
                    let so_far = tool_call.fn_arguments.as_str().map_or(0, |text| text.chars().count());
                    so_far.saturating_sub(call_lengths.insert(tool_call.call_id, so_far).unwrap_or(0)).max(1)
                }
                ChatStreamEvent::End(end) if wire::is_complete(protocol, &end) => return Ok(end),
                ChatStreamEvent::End(_) => return Err(Setback::broken_off(host)),
                _ => 1,
            };
        }
        let cause = format!("the model wrote more than {MAX_REPLY} characters without an end");
        Err(Setback::lasting(cause, "ask again in other words, or use a stronger model"))
    }

    async fn learn_context(&self) {
        let context = ollama::context(&self.server).await;
        if self.served_context.get_or_init(|| context).is_none() {
            tracing::warn!(
                "Ollama did not say how large the context of `{}` is, and it cuts longer requests without notice; \
                make sure that OLLAMA_CONTEXT_LENGTH is at least `context` under [model]",
                self.server.model
            );
        }
    }

    /// Fails if the server would cut this request, or have no room left for the reply.
    fn check_size(&self, prompt: Prompt<'_>, messages: &[Message]) -> Result<(), Setback> {
        let Some(context) = self.served_context() else { return Ok(()) };
        let size: usize = messages.iter().map(Message::size).sum();
        if size <= prompt.room(context) {
            return Ok(());
        }
        let cause = format!(
            "Ollama gives `{}` a context of {context} tokens, which is too small for this request of about {} and a reply",
            self.server.model,
            prompt.size() + size
        );
        Err(Setback::overflow(cause, ollama::RAISE_CONTEXT))
    }
}

async fn patiently<T>(work: impl Future<Output = T>, cancel: &AtomicBool) -> Result<T, Setback> {
    let (mut work, start) = (std::pin::pin!(work), Instant::now());
    while !cancel.load(Ordering::Relaxed) {
        match tokio::time::timeout(TICK, &mut work).await {
            Ok(done) => return Ok(done),
            Err(_) if start.elapsed() < PATIENCE => {}
            Err(_) => return Err(Setback::lasting(format!("the model was silent for {PATIENCE:?}"), "try again")),
        }
    }
    Err(Setback {
        code: ErrorCode::Cancelled,
        ..Setback::lasting("the answer was stopped".into(), "ask again to go on")
    })
}

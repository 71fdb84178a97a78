//! One request to a model, streamed and retried. Nothing else knows genai, whose API changes often.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use genai::adapter::AdapterKind;
use genai::chat::{
    self, CacheControl, ChatMessage, ChatOptions, ChatRequest, ChatStreamEvent, ContentPart, MessageContent,
    StopReason, StreamEnd,
};
use genai::resolver::{AuthData, Endpoint};
use genai::{ModelIden, ServiceTarget};
use jineng_text::{clip, one_line};
use jineng_tools::Setting;
use serde::Serialize;
use serde_json::{Value, json};

use super::Event;
use super::history::{Message, Reply, ToolCall};
use crate::config::{KEY_VARIABLE, ModelConfig, Provider};
use crate::toolbox::Definition;
use crate::{Error, ErrorKind};

/// How servers say that a prompt does not fit, in lower case.
const TOO_LONG: [&str; 10] = [
    "context length",
    "context size",
    "context window",
    "context limit",
    "prompt is too long",
    "model token limit",
    "prompt exceeds max length",
    "range of input length",
    "reduce the length of the messages",
    "maximum prompt length",
];
const REASONING_REFUSED: &str = "reasoning_refused";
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

/// What stands in for `[model]` in the config.
#[derive(Debug, Clone, Default)]
pub struct ModelChoice {
    /// As the server names it.
    pub name: Option<String>,
    /// Of an OpenAI-compatible server.
    pub url: Option<String>,
}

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

pub(super) struct Model {
    client: genai::Client,
    target: ServiceTarget,
    host: String,
    secrets: Vec<String>,
    /// DeepSeek needs its reasoning back, and Groq and Mistral refuse theirs.
    takes_reasoning: AtomicBool,
}

/// Anthropic's signed thinking, which goes back as it came.
#[derive(Debug, Clone, Default)]
pub(super) struct Thinking(Vec<ContentPart>);

/// Why one attempt failed.
struct Setback {
    code: &'static str,
    cause: String,
    hint: &'static str,
    may_pass: bool,
    retry_after: Option<Duration>,
}

impl Model {
    pub fn new(config: &ModelConfig, choice: &ModelChoice) -> Result<Self, Error> {
        let unusable = |cause: String, hint: String| Error::new(ErrorKind::Setup, "no_model", cause, hint);
        let of_setting = |fault: jineng_action::Fault| unusable(fault.message, fault.hint);
        let as_url = |setting: &Setting| setting.url("/").map_err(of_setting);
        let own = (config.provider == Provider::Anthropic).then(|| json!("https://api.anthropic.com/v1").into());
        let configured = config.url.clone().or(own).as_ref().map(as_url).transpose();
        let url = match &choice.url {
            Some(url) => Some(
                as_url(&json!(url).into())
                    .map_err(|error| unusable("`--base-url` is not valid".into(), error.hint().into()))?,
            ),
            None => configured.clone()?,
        };
        let (Some(name), Some(url)) = (choice.name.as_ref().or(config.name.as_ref()), url) else {
            let hint = "pass `--model qwen3 --base-url http://localhost:11434/v1`, or set `name`, `url` and `key` under [model] in config.toml";
            return Err(unusable("no model is configured".into(), hint.into()));
        };
        // The config's key is for the config's server alone.
        let is_configured = configured.ok().flatten().is_some_and(|own| own.origin() == url.origin());
        let key = config.key.as_ref().filter(|_| is_configured).map(Setting::get).transpose().map_err(of_setting)?;
        let key = key.or_else(|| std::env::var(KEY_VARIABLE).ok()).unwrap_or_else(|| "none".into());
        let is_anthropic = config.provider == Provider::Anthropic && choice.url.is_none();
        let http = jineng_net::client_for(&url).build().map_err(jineng_net::describe);
        let client = http
            .and_then(|http| genai::Client::builder().with_reqwest(http).build().map_err(|error| error.to_string()));
        Ok(Self {
            client: client.map_err(|cause| {
                unusable(format!("HTTP cannot be set up: {cause}"), "install the system's CA certificates".into())
            })?,
            target: ServiceTarget {
                endpoint: Endpoint::from_owned(url.as_str()),
                auth: AuthData::from_single(key.trim()),
                model: ModelIden::new(
                    if is_anthropic { AdapterKind::Anthropic } else { AdapterKind::OpenAI },
                    name.as_str(),
                ),
            },
            host: url.host_str().unwrap_or_default().into(),
            secrets: config.secrets(),
            takes_reasoning: (!is_anthropic).into(),
        })
    }

    pub fn reply(
        &self,
        (system, tools): (&str, &[Definition]),
        messages: &[Message],
        cancel: &AtomicBool,
        show: &mut dyn FnMut(Event<'_>),
    ) -> Result<(Reply, Usage), Error> {
        jineng_net::wait(async {
            let mut attempt = 1;
            loop {
                let setback = match self.attempt(self.request(system, tools, messages), cancel, show).await {
                    Ok(end) => return Ok(read(end)),
                    Err(setback) if setback.code == REASONING_REFUSED => {
                        self.takes_reasoning.store(false, Ordering::Relaxed);
                        continue;
                    }
                    Err(setback) => setback,
                };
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

    fn request(&self, system: &str, tools: &[Definition], messages: &[Message]) -> ChatRequest {
        let tool = |tool: &Definition| {
            chat::Tool::new(tool.name).with_description(&tool.description).with_schema(tool.schema.clone().into())
        };
        let with_reasoning = self.takes_reasoning.load(Ordering::Relaxed);
        let mut messages = Vec::from_iter(messages.iter().flat_map(|message| native(message, with_reasoning)));
        if self.target.model.adapter_kind == AdapterKind::Anthropic {
            // It caches only up to a mark.
            let last = messages.pop().map(|last| last.with_options(CacheControl::Ephemeral));
            messages.extend(last);
        }
        tools.iter().map(tool).fold(ChatRequest::new(messages).with_system(system), ChatRequest::append_tool)
    }

    async fn attempt(
        &self,
        request: ChatRequest,
        cancel: &AtomicBool,
        show: &mut dyn FnMut(Event<'_>),
    ) -> Result<StreamEnd, Setback> {
        let options = ChatOptions::default()
            .with_capture_content(true)
            .with_capture_tool_calls(true)
            .with_capture_reasoning_content(true)
            .with_capture_usage(true);
        let started =
            patiently(self.client.exec_chat_stream(self.target.clone(), request, Some(&options)), cancel).await?;
        let (mut stream, mut length) = (started.map_err(|error| self.setback(&error))?.stream, 0);
        let mut call_lengths = HashMap::new();
        while length <= MAX_REPLY {
            let event = patiently(stream.next(), cancel)
                .await?
                .ok_or_else(|| Setback::passing(format!("{}'s answer broke off", self.host)))?;
            length += match event.map_err(|error| self.setback(&error))? {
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
                ChatStreamEvent::End(end) => return Ok(end),
                _ => 1,
            };
        }
        Err(Setback {
            may_pass: false,
            hint: "ask again in other words, or use a stronger model",
            ..Setback::passing(format!("the model wrote more than {MAX_REPLY} characters without an end"))
        })
    }

    fn setback(&self, error: &genai::Error) -> Setback {
        let host = &self.host;
        match error {
            genai::Error::WebStream { error, .. } => match error.downcast_ref::<genai::Error>() {
                Some(inner) => self.setback(inner),
                None => {
                    let causes =
                        std::iter::successors(Some(&**error as &dyn std::error::Error), |error| error.source());
                    let cause = causes.last().map(ToString::to_string).unwrap_or_default();
                    Setback {
                        hint: "check that the model's server is running at that URL",
                        ..Setback::passing(format!("the request to {host} failed: {cause}"))
                    }
                }
            },
            genai::Error::HttpError { status, body, headers, .. } => {
                let said = serde_json::from_str::<Value>(body)
                    .ok()
                    .and_then(|body| Some(body["error"]["message"].as_str()?.to_owned()));
                let said = said.unwrap_or_else(|| body.clone());
                let is_too_long = TOO_LONG.iter().any(|words| said.to_lowercase().contains(words));
                let refuses_reasoning = self.takes_reasoning.load(Ordering::Relaxed)
                    && said.contains("reasoning_content")
                    && !said.contains("passed back");
                let (code, hint) = match status.as_u16() {
                    400 | 413 if is_too_long => {
                        ("context_overflow", "set `context` under [model] to what the model takes")
                    }
                    400 | 422 if refuses_reasoning => (REASONING_REFUSED, ""),
                    401 | 403 => ("model_failed", "set `key` under [model], or JINENG_API_KEY"),
                    408 | 429 | 500.. => ("model_failed", "try again later"),
                    _ => ("model_failed", "check the model's name and the URL, and that the model can call tools"),
                };
                let may_pass = matches!(status.as_u16(), 408 | 429 | 500..);
                Setback {
                    code,
                    cause: format!("{host} answered {status}: {said}"),
                    hint,
                    may_pass,
                    retry_after: jineng_net::retry_after(headers),
                }
            }
            genai::Error::ChatResponse { body, .. } => Setback::passing(format!("{host} reported {body}")),
            other => Setback::passing(other.to_string()),
        }
    }
}

impl Setback {
    fn passing(cause: String) -> Self {
        Self { code: "model_failed", cause, hint: "try again", may_pass: true, retry_after: None }
    }
}

async fn patiently<T>(work: impl Future<Output = T>, cancel: &AtomicBool) -> Result<T, Setback> {
    let (mut work, start) = (std::pin::pin!(work), Instant::now());
    while !cancel.load(Ordering::Relaxed) {
        match tokio::time::timeout(TICK, &mut work).await {
            Ok(done) => return Ok(done),
            Err(_) if start.elapsed() < PATIENCE => {}
            Err(_) => {
                return Err(Setback {
                    may_pass: false,
                    ..Setback::passing(format!("the model was silent for {PATIENCE:?}"))
                });
            }
        }
    }
    Err(Setback {
        code: "cancelled",
        cause: "the answer was stopped".into(),
        hint: "ask again to go on",
        may_pass: false,
        retry_after: None,
    })
}

fn native(message: &Message, with_reasoning: bool) -> Option<ChatMessage> {
    match message {
        Message::User { skill, text } => {
            Some(ChatMessage::user(skill.as_ref().map_or_else(|| text.clone(), |skill| format!("{skill}\n\n{text}"))))
        }
        Message::Model(reply) => {
            let call = |call: &ToolCall| chat::ToolCall {
                call_id: call.id.clone(),
                fn_name: call.name.clone(),
                // Servers refuse a history in which arguments are no object.
                fn_arguments: call.arguments.as_object().cloned().unwrap_or_default().into(),
                thought_signatures: None,
            };
            let mut content = MessageContent::from_tool_calls(reply.calls.iter().map(call).collect());
            if !reply.text.trim().is_empty() {
                content.prepend(reply.text.clone());
            }
            (!content.is_empty()).then(|| {
                content.extend_front(reply.thinking.0.clone());
                ChatMessage::assistant(content)
                    .with_reasoning_content(reply.reasoning.clone().filter(|_| with_reasoning))
            })
        }
        Message::Results(results) => {
            Some(Vec::from_iter(results.iter().map(|result| chat::ToolResponse::new(&result.id, &result.text))).into())
        }
    }
}

fn read(end: StreamEnd) -> (Reply, Usage) {
    let (usage, content) = (end.captured_usage.unwrap_or_default(), end.captured_content.unwrap_or_default());
    let count = |tokens: Option<i32>| tokens.and_then(|tokens| tokens.try_into().ok()).unwrap_or(0);
    let cached = count(usage.prompt_tokens_details.and_then(|details| details.cached_tokens));
    let is_thought = |part: &&ContentPart| !matches!(part, ContentPart::Text(_) | ContentPart::ToolCall(_));
    let reply = Reply {
        thinking: Thinking(content.parts().iter().filter(is_thought).cloned().collect()),
        text: content.joined_texts().unwrap_or_default(),
        reasoning: end.captured_reasoning_content,
        calls: Vec::from_iter(content.into_tool_calls().into_iter().map(|call| ToolCall {
            id: call.call_id,
            name: call.fn_name,
            arguments: call.fn_arguments,
        })),
        is_cut: matches!(end.captured_stop_reason, Some(StopReason::MaxTokens(_))),
    };
    (reply, Usage { input: count(usage.prompt_tokens), cached, output: count(usage.completion_tokens) })
}

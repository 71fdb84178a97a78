//! The requests and replies of OpenAI's chat completions, as far as an agent can honour them.

use jineng_execution::model_tools::Source;
use jineng_hosting::{Chat, ChatAnswer};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::http::problem::Problem;

const IN_SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
const IN_PATH: &AsciiSet = &IN_SEGMENT.remove(b'/');

/// Other fields, such as `temperature`, are ignored.
#[derive(Deserialize, JsonSchema)]
pub(super) struct CompletionRequest {
    /// An agent's name, or `jineng` for every skill that the token may see.
    pub model: String,
    messages: Vec<RequestMessage>,
    pub stream: Option<bool>,
    pub stream_options: Option<StreamOptions>,
    /// The most tokens in each reply of the model.
    max_completion_tokens: Option<u32>,
    /// The older name of `max_completion_tokens`.
    max_tokens: Option<u32>,
    #[schemars(skip)]
    tools: Option<Vec<Value>>,
    #[schemars(skip)]
    n: Option<u32>,
    #[schemars(skip)]
    response_format: Option<Value>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct StreamOptions {
    pub include_usage: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
struct RequestMessage {
    role: MessageRole,
    /// A text, or a list of parts of the type `text`.
    #[serde(default)]
    content: Value,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum MessageRole {
    System,
    Developer,
    User,
    Assistant,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Completion {
    #[serde(flatten)]
    head: CompletionHead,
    object: &'static str,
    /// One choice, with its `message` and `finish_reason`.
    choices: [Value; 1],
    /// The tokens of all the requests to the model, as its server counted them.
    usage: Value,
    /// The skills' files and documents that the model read for this answer.
    sources: Vec<CitedSource>,
}

/// What every chunk of one answer has in common.
#[derive(Clone, Serialize, JsonSchema)]
pub(super) struct CompletionHead {
    id: String,
    created: i64,
    model: String,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct CitedSource {
    #[serde(flatten)]
    source: Source,
    /// Where on this server the same token can download it.
    url: String,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct ModelList {
    object: &'static str,
    data: Vec<ModelEntry>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct ModelEntry {
    id: String,
    object: &'static str,
    created: i64,
    owned_by: &'static str,
}

impl CompletionRequest {
    /// Returns the chat. Fails for a request whose answer would not be what the client asked for.
    pub fn chat(&self) -> Result<Chat, Problem> {
        let unsupported = [
            (
                self.tools.as_ref().is_some_and(|tools| !tools.is_empty()),
                "an agent calls only its own tools, so leave out `tools`; /v1/tools serves an application's own loop",
            ),
            (self.n.is_some_and(|n| n != 1), "an agent gives one answer, so `n` must be 1"),
            (
                self.response_format.as_ref().is_some_and(|format| format["type"] != "text"),
                "an agent answers in text, so leave out `response_format`",
            ),
            (
                self.messages.last().is_none_or(|last| last.role != MessageRole::User),
                "the last message must be the user's",
            ),
        ];
        if let Some((_, cause)) = unsupported.iter().find(|(applies, _)| *applies) {
            return Err(Problem::invalid(cause));
        }
        let mut chat = Chat { max_reply_tokens: self.max_completion_tokens.or(self.max_tokens), ..Chat::default() };
        let append = |to: &mut String, text: String| *to = if to.is_empty() { text } else { format!("{to}\n\n{text}") };
        for message in &self.messages {
            match (message.role, message.text()?) {
                (MessageRole::System | MessageRole::Developer, text) => chat.instructions.push(text),
                (MessageRole::User, text) => append(&mut chat.request, text),
                (MessageRole::Assistant, text) => chat.earlier.push((std::mem::take(&mut chat.request), text)),
            }
        }
        Ok(chat)
    }
}

impl RequestMessage {
    fn text(&self) -> Result<String, Problem> {
        let text = match &self.content {
            Value::Null => Some(String::new()),
            Value::Array(parts) => {
                parts.iter().map(|part| part["text"].as_str()).collect::<Option<Vec<_>>>().map(|all| all.join("\n"))
            }
            other => other.as_str().map(Into::into),
        };
        text.ok_or_else(|| Problem::invalid("a message can hold only text, and no image, audio or file"))
    }
}

impl CompletionHead {
    pub fn new(model: &str) -> Self {
        Self {
            id: format!("chatcmpl-{}", uuid::Uuid::new_v4().simple()),
            created: jiff::Timestamp::now().as_second(),
            model: model.into(),
        }
    }

    pub fn whole(self, answer: ChatAnswer) -> Completion {
        let message = json!({"role": "assistant", "content": answer.text});
        Completion {
            head: self,
            object: "chat.completion",
            choices: [json!({"index": 0, "message": message, "finish_reason": finish_reason(&answer)})],
            usage: usage(&answer),
            sources: cited(answer.sources),
        }
    }

    pub fn chunk(&self, delta: Value) -> Value {
        let mut chunk = json!(self);
        chunk["object"] = "chat.completion.chunk".into();
        chunk["choices"] = json!([{"index": 0, "delta": delta, "finish_reason": null}]);
        chunk
    }

    /// Returns the chunk that ends an answer, and the one with its usage.
    pub fn last_chunks(&self, answer: ChatAnswer) -> [Value; 2] {
        let [mut end, mut of_usage] = [(); 2].map(|()| self.chunk(json!({})));
        of_usage["choices"] = json!([]);
        of_usage["usage"] = usage(&answer);
        end["choices"][0]["finish_reason"] = finish_reason(&answer).into();
        end["sources"] = json!(cited(answer.sources));
        [end, of_usage]
    }
}

impl ModelList {
    pub fn of(names: Vec<String>) -> Self {
        Self { object: "list", data: names.into_iter().map(ModelEntry::of).collect() }
    }
}

impl ModelEntry {
    pub fn of(id: String) -> Self {
        Self { id, object: "model", created: 0, owned_by: "jineng" }
    }
}

pub(super) fn cited(sources: Vec<Source>) -> Vec<CitedSource> {
    let with_url = |source: Source| {
        let kind = if source.is_document { "knowledge" } else { "files" };
        let skill = utf8_percent_encode(&source.skill, IN_SEGMENT);
        CitedSource { url: format!("/v1/skills/{skill}/{kind}/{}", utf8_percent_encode(&source.path, IN_PATH)), source }
    };
    sources.into_iter().map(with_url).collect()
}

fn finish_reason(answer: &ChatAnswer) -> &'static str {
    if answer.truncated { "length" } else { "stop" }
}

fn usage(&ChatAnswer { input_tokens, output_tokens, .. }: &ChatAnswer) -> Value {
    json!({"prompt_tokens": input_tokens, "completion_tokens": output_tokens, "total_tokens": input_tokens + output_tokens})
}

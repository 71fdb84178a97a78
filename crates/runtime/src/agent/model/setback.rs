//! Why one attempt at a request failed, and what may be done about it.

use std::time::Duration;

use jineng_text::ErrorCode;
use serde_json::Value;

use super::wire::Reasoning;

/// How servers say that a prompt does not fit, in lower case.
const TOO_LONG: [&str; 11] = [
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
    "exceeds the maximum number of tokens",
];
/// What servers say when a model needs another protocol than chat completions, and the way out.
const WRONG_PROTOCOL: [(&str, &str); 2] = [
    ("/v1/responses", "set `provider = \"openai-responses\"` under [model], and pass no `--base-url`"),
    ("thought_signature", "set `provider = \"gemini\"` and no `url` under [model], and pass no `--base-url`"),
];

pub(super) struct Setback {
    pub code: ErrorCode,
    pub cause: String,
    pub hint: &'static str,
    pub may_pass: bool,
    pub retry_after: Option<Duration>,
    /// How the server wants reasoning sent back, if that was its complaint.
    pub wants: Option<Reasoning>,
}

impl Setback {
    /// A failure that another attempt may not meet.
    pub fn passing(cause: String) -> Self {
        Self { code: ErrorCode::ModelFailed, cause, hint: "try again", may_pass: true, retry_after: None, wants: None }
    }

    /// A failure that every attempt would meet.
    pub fn lasting(cause: String, hint: &'static str) -> Self {
        Self { hint, may_pass: false, ..Self::passing(cause) }
    }

    pub fn overflow(cause: String, hint: &'static str) -> Self {
        Self { code: ErrorCode::ContextOverflow, ..Self::lasting(cause, hint) }
    }

    pub fn broken_off(host: &str) -> Self {
        Self::passing(format!("{host}'s answer broke off"))
    }

    pub fn of(error: &genai::Error, host: &str) -> Self {
        match error {
            genai::Error::WebStream { error, .. } => match error.downcast_ref::<genai::Error>() {
                Some(inner) => Self::of(inner, host),
                None => {
                    let causes =
                        std::iter::successors(Some(&**error as &dyn std::error::Error), |error| error.source());
                    let cause = causes.last().map(ToString::to_string).unwrap_or_default();
                    Self {
                        hint: "check that the model's server is running at that URL",
                        ..Self::passing(format!("the request to {host} failed: {cause}"))
                    }
                }
            },
            genai::Error::HttpError { status, body, headers, .. } => {
                let said = serde_json::from_str::<Value>(body)
                    .ok()
                    .and_then(|body| Some(body["error"]["message"].as_str()?.to_owned()));
                let cause = format!("{host} answered {status}: {}", said.as_ref().unwrap_or(body));
                Self { retry_after: jineng_net::retry_after(headers), ..Self::of_status(status.as_u16(), cause) }
            }
            genai::Error::ChatResponse { body, .. } => Self::in_stream(format!("{host} reported {body}")),
            other => Self::in_stream(other.to_string()),
        }
    }

    fn of_status(status: u16, cause: String) -> Self {
        match status {
            400 | 413 if is_too_long(&cause) => Self::too_long(cause),
            401 | 403 => Self::lasting(cause, "set `key` under [model], or JINENG_API_KEY"),
            408 | 429 | 500.. => Self { hint: "try again later", ..Self::passing(cause) },
            _ => {
                let hint = match WRONG_PROTOCOL.iter().find(|(words, _)| cause.contains(words)) {
                    Some((_, hint)) => hint,
                    None => "check the model's name and the URL, and that the model can call tools",
                };
                Self { wants: wanted_reasoning(&cause), ..Self::lasting(cause, hint) }
            }
        }
    }

    /// The Responses API reports even a prompt that is too long after it has answered 200.
    fn in_stream(cause: String) -> Self {
        if is_too_long(&cause) { Self::too_long(cause) } else { Self::passing(cause) }
    }

    fn too_long(cause: String) -> Self {
        let hint = "set `context` under [model] to what the model takes, or raise the server's context (for Ollama, \
            with OLLAMA_CONTEXT_LENGTH)";
        Self::overflow(cause, hint)
    }
}

fn is_too_long(said: &str) -> bool {
    let said = said.to_lowercase();
    TOO_LONG.iter().any(|words| said.contains(words))
}

fn wanted_reasoning(said: &str) -> Option<Reasoning> {
    let is_about_reasoning = said.contains("reasoning_content") || said.contains("Encrypted content is not supported");
    let is_missed = said.contains("passed back") || said.contains("is missing");
    is_about_reasoning.then_some(if is_missed { Reasoning::Required } else { Reasoning::Refused })
}

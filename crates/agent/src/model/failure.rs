//! Why one attempt at a request failed, and what may be done about it.

use std::time::Duration;

use jineng_api::ErrorCode;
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
/// What servers say when a model needs another protocol than chat completions, and the hint for each.
const WRONG_PROTOCOL: [(&str, &str); 2] = [
    ("/v1/responses", "set `provider = \"openai-responses\"` under [model], and pass no `--base-url`"),
    ("thought_signature", "set `provider = \"gemini\"` and no `url` under [model], and pass no `--base-url`"),
];

pub(super) struct AttemptError {
    pub code: ErrorCode,
    pub cause: String,
    pub hint: &'static str,
    /// Whether another attempt may succeed.
    pub is_temporary: bool,
    pub retry_after: Option<Duration>,
    /// How the server wants reasoning sent back, if that is why it refused the request.
    pub wanted_reasoning: Option<Reasoning>,
}

impl AttemptError {
    /// Returns a failure that is worth retrying.
    pub fn temporary(cause: String) -> Self {
        Self {
            code: ErrorCode::ModelFailed,
            cause,
            hint: "try again",
            is_temporary: true,
            retry_after: None,
            wanted_reasoning: None,
        }
    }

    /// Returns a failure that a retry cannot fix.
    pub fn permanent(cause: String, hint: &'static str) -> Self {
        Self { hint, is_temporary: false, ..Self::temporary(cause) }
    }

    pub fn overflow(cause: String, hint: &'static str) -> Self {
        Self { code: ErrorCode::ContextOverflow, ..Self::permanent(cause, hint) }
    }

    /// Returns whether the request may have failed because the model takes only text. Servers say that in many ways, and some
    /// answer 500, so any failure that a retry cannot fix counts too.
    pub fn may_be_about_images(&self) -> bool {
        self.code == ErrorCode::ModelFailed && (!self.is_temporary || self.cause.contains("image"))
    }

    pub fn broken_off(host: &str) -> Self {
        Self::temporary(format!("{host}'s answer broke off"))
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
                        ..Self::temporary(format!("the request to {host} failed: {cause}"))
                    }
                }
            },
            genai::Error::HttpError { status, body, headers, .. } => {
                let message = serde_json::from_str::<Value>(body)
                    .ok()
                    .and_then(|body| Some(body["error"]["message"].as_str()?.to_owned()));
                let cause = format!("{host} answered {status}: {}", message.as_ref().unwrap_or(body));
                Self { retry_after: jineng_net::retry_after(headers), ..Self::of_status(status.as_u16(), cause) }
            }
            genai::Error::ChatResponse { body, .. } => Self::in_stream(format!("{host} reported {body}")),
            other => Self::in_stream(other.to_string()),
        }
    }

    fn of_status(status: u16, cause: String) -> Self {
        match status {
            400 | 413 if is_too_long(&cause) => Self::too_long(cause),
            401 | 403 => Self::permanent(cause, "set `key` under [model], or JINENG_API_KEY"),
            408 | 429 | 500.. => Self { hint: "try again later", ..Self::temporary(cause) },
            _ => {
                let hint = match WRONG_PROTOCOL.iter().find(|(words, _)| cause.contains(words)) {
                    Some((_, hint)) => hint,
                    None => "check the model's name and the URL, and that the model can call tools",
                };
                Self { wanted_reasoning: wanted_reasoning(&cause), ..Self::permanent(cause, hint) }
            }
        }
    }

    /// Classifies an error within a stream. The Responses API reports a prompt that is too long there, after status 200.
    fn in_stream(cause: String) -> Self {
        if is_too_long(&cause) { Self::too_long(cause) } else { Self::temporary(cause) }
    }

    fn too_long(cause: String) -> Self {
        let hint = "set `context` under [model] to what the model takes, or raise the server's context (for Ollama, \
            with OLLAMA_CONTEXT_LENGTH)";
        Self::overflow(cause, hint)
    }
}

fn is_too_long(message: &str) -> bool {
    let message = message.to_lowercase();
    TOO_LONG.iter().any(|words| message.contains(words))
}

fn wanted_reasoning(message: &str) -> Option<Reasoning> {
    let is_about_reasoning =
        message.contains("reasoning_content") || message.contains("Encrypted content is not supported");
    let is_missed = message.contains("passed back") || message.contains("is missing");
    is_about_reasoning.then_some(if is_missed { Reasoning::Required } else { Reasoning::Refused })
}

//! Where a model is served.

use std::sync::Arc;

use url::Url;

/// The protocol in which a server is asked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    /// OpenAI's chat completions, which most other servers offer too.
    ChatCompletions,
    /// OpenAI's Responses API.
    Responses,
    /// Anthropic's Messages API.
    Anthropic,
    /// Google's Gemini API.
    Gemini,
}

/// A model, and how to reach it.
#[derive(Clone)]
pub struct ModelServer {
    /// The base URL, which ends in a slash.
    pub url: Url,
    /// The protocol of that URL.
    pub protocol: Protocol,
    /// The API key.
    pub key: String,
    /// The model's name, as the user wrote it.
    pub model: String,
    /// The size of the model's context in tokens, if the user has configured it.
    pub context: Option<usize>,
    /// The most tokens in one reply, if that is not left to the server.
    pub max_reply_tokens: Option<u32>,
    /// Removes secrets from the server's error messages, which may repeat a key.
    pub redact: Arc<dyn Fn(&str) -> String + Send + Sync>,
}

impl ModelServer {
    pub(super) fn host(&self) -> &str {
        self.url.host_str().unwrap_or_default()
    }
}

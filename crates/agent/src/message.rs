//! What is sent to a model and what it replies, in a form that does not depend on the server's protocol.

use jineng_api::{Image, ToolDefinition};
use jineng_text::tokens;
use serde_json::Value;

/// An estimate of the tokens that a message's role and ids take.
const FRAMING: usize = 10;
/// An estimate of the tokens that an image takes, after the server has scaled it.
const IMAGE_TOKENS: usize = 1_500;

/// What comes before the messages in every request.
#[derive(Clone, Copy)]
pub(crate) struct Preamble<'a> {
    pub system: &'a str,
    pub tools: &'a [ToolDefinition],
}

#[derive(Debug, Clone)]
pub(crate) enum Message {
    /// A request, with the content of the skill that was loaded for it.
    User {
        skill: Option<String>,
        text: String,
    },
    Model(ModelReply),
    /// One result for each call in the previous reply.
    Results(Vec<ToolResult>),
}

#[derive(Debug, Clone, Default)]
pub(crate) struct ModelReply {
    pub text: String,
    pub reasoning: Option<String>,
    /// Signed or encrypted thinking, which must be sent back exactly as it was received.
    pub thinking: Vec<genai::chat::ContentPart>,
    pub calls: Vec<ToolCall>,
    /// Whether the reply was cut at the model's limit on output.
    pub is_cut: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct ToolCall {
    pub id: String,
    pub name: String,
    /// The arguments. They are a string if the model did not write valid JSON.
    pub arguments: Value,
    /// Gemini refuses a call that is sent back without its signatures, so they stay when the history is shortened.
    pub signatures: Option<Vec<String>>,
}

#[derive(Debug, Clone)]
pub(crate) struct ToolResult {
    pub id: String,
    pub text: String,
    pub images: Vec<Image>,
}

impl Preamble<'_> {
    /// Returns how many tokens the messages may take in a context of this size.
    pub fn room(self, context: usize) -> usize {
        // A quarter is left for the reply, and for a tokenizer that counts differently from ours.
        (context / 4 * 3).saturating_sub(self.size())
    }

    /// Returns its size in tokens.
    pub fn size(self) -> usize {
        let of_tool = |tool: &ToolDefinition| {
            tokens::count(&format!("{} {}", tool.description, Value::from(tool.schema.clone())))
        };
        tokens::count(self.system) + self.tools.iter().map(of_tool).sum::<usize>()
    }
}

impl ToolResult {
    /// Returns the size of its text and images in tokens.
    pub fn size(&self) -> usize {
        tokens::count(&self.text) + self.images.len() * IMAGE_TOKENS
    }
}

impl Message {
    /// Returns the images of the tool results in this message.
    pub fn images(&self) -> impl Iterator<Item = &Image> {
        let results = if let Self::Results(results) = self { &results[..] } else { &[] };
        results.iter().flat_map(|result| &result.images)
    }

    /// Returns the tool results in this message, if it has any.
    pub fn results(&mut self) -> &mut [ToolResult] {
        if let Self::Results(results) = self { results } else { &mut [] }
    }

    /// Returns its size in tokens.
    pub fn size(&self) -> usize {
        let of = |text: &String| FRAMING + tokens::count(text);
        match self {
            Self::User { skill, text } => skill.iter().chain([text]).map(of).sum(),
            Self::Model(reply) => {
                let calls = reply.calls.iter().map(|call| of(&call.arguments.to_string()));
                reply.reasoning.iter().chain([&reply.text]).map(of).chain(calls).sum()
            }
            Self::Results(results) => results.iter().map(|result| FRAMING + result.size()).sum(),
        }
    }
}

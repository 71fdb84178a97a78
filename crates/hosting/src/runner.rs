//! How this crate has a model work for it. The agent is in a higher crate, which implements [`PromptRunner`].

use std::fmt;

use jineng_action::Outcome;
use jineng_core::{Error, Library};
use jineng_execution::RunSession;
use jineng_execution::model_tools::Source;
use serde::Serialize;
use serde_json::Value;

/// Has a model carry out the prompt of a schedule, or answer in a chat.
pub trait PromptRunner: fmt::Debug + Sync {
    /// Fails if no model is set up. No request is sent.
    fn check(&self, library: &Library) -> Result<(), Error>;
    /// Has the model answer `prompt` with `skill` loaded. Nobody is there to approve anything.
    fn run(&self, library: &Library, session: RunSession, skill: &str, prompt: &str) -> Result<Outcome, Error>;
    /// Has the model answer a chat's newest request, and tells `show` what happens on the way.
    fn chat(
        &self,
        library: &Library,
        session: RunSession,
        chat: Chat,
        show: ChatListener<'_>,
    ) -> Result<ChatAnswer, Error>;
}

/// Is told what happens on the way to an answer.
pub type ChatListener<'a> = &'a mut dyn FnMut(ChatEvent);

/// A conversation that a client keeps, and sends whole with each request.
#[derive(Debug, Clone, Default)]
pub struct Chat {
    /// What the model is told besides jineng's own rules.
    pub instructions: Vec<String>,
    /// Each earlier request, with its answer.
    pub earlier: Vec<(String, String)>,
    /// The request to answer.
    pub request: String,
    /// The most tokens in one reply of the model.
    pub max_reply_tokens: Option<u32>,
}

/// Something that happens on the way to an answer.
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "type", content = "data", rename_all = "lowercase")]
pub enum ChatEvent {
    /// The skill with this name was loaded for the request.
    Skill(String),
    /// The model has written more text.
    Text(String),
    /// The tool with this name is about to be called, with these arguments.
    Call(String, Value),
    /// That call has failed, with this message.
    Failed(String),
    /// The model is asked again, for this reason. The text since the last call no longer counts.
    Retry(String),
}

/// The answer in a chat.
#[derive(Debug, Clone, Serialize)]
pub struct ChatAnswer {
    /// The model's last text.
    pub text: String,
    /// Whether that was cut at the limit on a reply.
    pub truncated: bool,
    /// The skills' files and documents that the model read.
    pub sources: Vec<Source>,
    /// The tokens that were sent to the model, in all of the turn's requests.
    pub input_tokens: u64,
    /// The tokens that the model wrote.
    pub output_tokens: u64,
}

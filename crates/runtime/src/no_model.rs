//! Takes the place of `model.rs` in a build without the `agent` feature.

use jineng_action::{CallContext, Outcome};
use jineng_authoring::tools::EditEvaluator;
use jineng_core::{Error, ErrorKind, Library};
use jineng_execution::RunSession;
use jineng_hosting::{Chat, ChatAnswer, ChatListener, PromptRunner};
use jineng_package::Tree;
use jineng_text::ErrorCode;

#[derive(Default)]
pub(crate) struct ModelChoice {}

impl EditEvaluator for ModelChoice {
    fn compare(&self, _: &CallContext, _: &str, _: &Tree, _: &Tree) -> Result<String, Error> {
        Err(no_agent())
    }
}

#[derive(Debug)]
pub(crate) struct ConfiguredModel;

impl ConfiguredModel {
    pub fn ping(&self, _: &Library) -> Result<(), Error> {
        Err(no_agent())
    }
}

impl PromptRunner for ConfiguredModel {
    fn check(&self, _: &Library) -> Result<(), Error> {
        Err(no_agent())
    }

    fn run(&self, _: &Library, _: RunSession, _: &str, _: &str) -> Result<Outcome, Error> {
        Err(no_agent())
    }

    fn chat(&self, _: &Library, _: RunSession, _: Chat, _: ChatListener<'_>) -> Result<ChatAnswer, Error> {
        Err(no_agent())
    }
}

fn no_agent() -> Error {
    Error::new(ErrorKind::Setup, ErrorCode::NoModel, "this build has no agent", "build jineng with its `agent` feature")
}

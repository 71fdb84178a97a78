//! The model with no one there to read its answer or to be asked: for a schedule, and for `doctor`.

use jiff::Timestamp;
use jineng_action::{Fault, Outcome, Task};

use super::history::Message;
use super::model::{Model, ModelChoice};
use crate::session::Purpose;
use crate::{Caller, Error, Record, Runtime, Session};

impl Runtime {
    /// Why the agent could not start, if it could not.
    pub(crate) fn model_problem(&self) -> Option<Error> {
        Model::new(&self.config().model, &ModelChoice::default()).err()
    }

    pub(crate) fn try_model(&self) -> Result<(), Error> {
        let (model, word) = (Model::new(&self.config().model, &ModelChoice::default())?, "Say OK.");
        let request = [Message::User { skill: None, text: word.into() }];
        model.reply((word, &[]), &request, &Default::default(), &mut |_| {}).map(drop)
    }
}

impl Session {
    /// The answer is recorded as the run's output. An action that failed fails the run, whatever the model made of it.
    pub(crate) fn carry_out_request(
        &self,
        skill: &str,
        prompt: &str,
        scheduled: Option<(i64, Timestamp)>,
    ) -> Result<Outcome, Error> {
        let actor = self.runtime.scriptless_actor(&*self.resolve(&self.snapshot(), skill, Purpose::Invoke)?);
        let record = Record::begin(&actor, &Task::Script(Default::default()), Caller::User, Timestamp::now())
            .scheduled(scheduled);
        let mut conversation = self.converse(&ModelChoice::default())?;
        let content = conversation.load(Caller::User, skill, prompt, &mut |_| {})?;
        let turn = conversation.answer(content, prompt, &mut |_| {})?;
        let mut outcome = match turn.failures.into_values().next() {
            // Before the last bracket stands what the tool or program gave, which is never recorded.
            Some(cause) => Outcome::from(Fault::failed(&cause[cause.rfind("\n[").map_or(0, |at| at + 1)..], "")),
            None => Outcome::of(Default::default()),
        };
        outcome.output = turn.answer.into();
        if let Err(error) = self.runtime.keep(&actor, &record.end(&outcome)) {
            tracing::warn!("this run of `{}` is not on the record: {error}", actor.name);
        }
        Ok(outcome)
    }
}

//! The model with no one there to read its answer or to be asked: for a schedule, and for `doctor`.

use std::time::Duration;

use jiff::Timestamp;
use jineng_action::{Fault, Outcome, Task};

use super::history::Message;
use super::model::{Model, ModelChoice, Prompt};
use crate::session::Purpose;
use crate::{Caller, Error, Record, Runtime, Session};

/// After this long, another machine takes a request that has not ended to be cut short.
const LONGEST: Duration = Duration::from_secs(3_600);

impl Runtime {
    /// Why the agent could not start, if it could not.
    pub(crate) fn model_problem(&self) -> Option<Error> {
        Model::new(&self.config().model, &ModelChoice::default()).err()
    }

    pub(crate) fn try_model(&self) -> Result<(), Error> {
        let (model, word) = (Model::new(&self.config().model, &ModelChoice::default())?, "Say OK.");
        let request = [Message::User { skill: None, text: word.into() }];
        model.reply(Prompt { system: word, tools: &[] }, &request, &Default::default(), &mut |_| {}).map(drop)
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
        let underway = self.runtime.begin_run(&actor, record, LONGEST);
        let outcome = self.answer_unattended(skill, prompt).unwrap_or_else(|error| Fault::from(error).into());
        underway.end(&outcome);
        Ok(outcome)
    }

    fn answer_unattended(&self, skill: &str, prompt: &str) -> Result<Outcome, Error> {
        let mut conversation = self.converse(&ModelChoice::default())?;
        let content = conversation.load(Caller::User, skill, prompt, &mut |_| {})?;
        let turn = conversation.answer(content, prompt, &mut |_| {})?;
        let mut outcome = match turn.failures.into_values().next() {
            // Before the last bracket stands what the tool or program gave, which is never recorded.
            Some(cause) => Outcome::from(Fault::failed(&cause[cause.rfind("\n[").map_or(0, |at| at + 1)..], "")),
            None => Outcome::of(Default::default()),
        };
        outcome.output = turn.answer.into();
        Ok(outcome)
    }
}

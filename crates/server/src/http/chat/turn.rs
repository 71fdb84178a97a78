//! One answer in progress.

use std::sync::Arc;

use axum::http::StatusCode;
use jineng_action::{Approver, Question, Verdict};
use jineng_execution::CancelOnDrop;
use jineng_hosting::{Chat, ChatAnswer, ChatEvent, Principal, Visitor};
use jineng_library::Caller;
use jineng_text::ErrorCode;
use tokio::sync::{mpsc, oneshot};

use crate::http::app::App;
use crate::http::problem::Problem;

/// An answer that another thread is working on. Dropping this cancels it.
pub(super) struct RunningTurn {
    app: Arc<App>,
    steps: mpsc::UnboundedReceiver<TurnStep>,
    _cancel: CancelOnDrop,
}

pub(super) enum TurnStep {
    Event(ChatEvent),
    /// A skill waits for a person's answer. The flag is set if the question is about one change, so "always" is no answer.
    Asked(String, bool, oneshot::Sender<Verdict>),
    Done(Result<ChatAnswer, Problem>),
}

struct StepApprover(mpsc::UnboundedSender<TurnStep>);

impl RunningTurn {
    /// Starts an answer. Unless `may_ask` is set, whatever was not granted is denied.
    pub fn start(
        app: &Arc<App>,
        principal: &Principal,
        model: String,
        chat: Chat,
        may_ask: bool,
    ) -> Result<Self, Problem> {
        let slot = app.chat_slots.clone().try_acquire_owned().map_err(|_| {
            let hint = "try again shortly, or raise `chats` under [serve]";
            Problem::new(StatusCode::TOO_MANY_REQUESTS, ErrorCode::Busy, "too many answers are in progress", hint)
        })?;
        let (sender, steps) = mpsc::unbounded_channel();
        let mut visitor = Visitor::new(&app.hosting, principal, Caller::Model)?;
        visitor.session.control.approver = may_ask.then(|| Arc::new(StepApprover(sender.clone())) as Arc<dyn Approver>);
        let _cancel = visitor.session.control.cancellation.cancel_on_drop();
        tokio::task::spawn_blocking(move || {
            let answer = visitor.chat(&model, chat, &mut |event| drop(sender.send(TurnStep::Event(event))));
            // The slot is free before the client hears of the end, so its next request finds it.
            drop(slot);
            let _ = sender.send(TurnStep::Done(answer.map_err(Problem::from)));
        });
        Ok(Self { app: app.clone(), steps, _cancel })
    }

    /// Waits for the next step. The last one is always [`TurnStep::Done`].
    pub async fn next(&mut self) -> TurnStep {
        let problem = match self.app.cancel.run_until_cancelled(self.steps.recv()).await {
            Some(Some(step)) => return step,
            Some(None) => Problem::new(
                StatusCode::INTERNAL_SERVER_ERROR,
                ErrorCode::Crashed,
                "the answer crashed",
                "please report it",
            ),
            None => Problem::busy("the server is stopping"),
        };
        TurnStep::Done(Err(problem))
    }
}

impl Approver for StepApprover {
    fn ask(&self, question: &Question<'_>) -> Verdict {
        let (answer, answered) = oneshot::channel();
        let _ = self.0.send(TurnStep::Asked(question.to_string(), question.proposal.is_some(), answer));
        answered.blocking_recv().unwrap_or(Verdict::No)
    }
}

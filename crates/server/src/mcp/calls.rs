//! A tool call in progress, which may have to ask the user for a permission.
//!
//! In revision 2025-11-25 the server asks while the call is open. In 2026-07-28 it ends the call with the question, and
//! the client calls again with the answer. The run waits in between, so that nothing is done twice.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jineng_runtime::toolbox::{self, Failure};
use jineng_runtime::{Approver, Attendance, Question, Session, Verdict};
use rmcp::ErrorData;
use rmcp::model::*;
use serde_json::{Value, json};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};

use super::{Context, Visitor};

/// How long a person has to answer.
const PATIENCE: Duration = Duration::from_secs(600);
/// Each holds a thread.
const MAX_WAITING: usize = 32;
const QUESTION: &str = "permission";

/// The calls that wait for their client to call again, by the state that it must send back.
#[derive(Clone, Default)]
pub(super) struct Calls(Arc<Mutex<HashMap<String, Waiting>>>);

struct Waiting {
    running: Running,
    answer: oneshot::Sender<Verdict>,
}

/// Dropping it ends the run.
struct Running {
    events: mpsc::UnboundedReceiver<Event>,
    cancel: Arc<AtomicBool>,
}

enum Event {
    Asked(Prompt, oneshot::Sender<Verdict>),
    Done(Result<String, Failure>),
}

struct Prompt {
    message: String,
    /// It is about one change, and not a permission that could last.
    is_proposal: bool,
}

struct Relay(mpsc::UnboundedSender<Event>);

impl Calls {
    pub async fn call(
        &self,
        visitor: Visitor,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let mut running = match &request.request_state {
            None => {
                let heavy = visitor.heavy.filter(|_| toolbox::may_take_long(&request.name));
                let Ok(place) = heavy.map(Semaphore::try_acquire_owned).transpose() else {
                    return Ok(result(Err(Failure("too many runs and commands are going; try again shortly".into()))));
                };
                Running::start(visitor.session, request, visitor.may_grant && can_ask(&context), place)
            }
            Some(state) => {
                let Some(Waiting { running, answer }) =
                    visitor.may_grant.then(|| self.waiting().remove(state)).flatten()
                else {
                    return Ok(result(Err(Failure(
                        "the question to the user has lapsed, and the run ended there".into(),
                    ))));
                };
                let _ = answer.send(verdict(&json!(request.input_responses)[QUESTION]));
                running
            }
        };
        loop {
            let (prompt, answer) = match context.ct.run_until_cancelled(running.events.recv()).await.flatten() {
                Some(Event::Asked(prompt, answer)) => (prompt, answer),
                Some(Event::Done(done)) => return Ok(result(done)),
                None => return Err(ErrorData::internal_error("the call ended without a result", None)),
            };
            let form = form(prompt)?;
            if context.protocol_version().is_none_or(|revision| revision < ProtocolVersion::V_2026_07_28) {
                let asking = context.peer.create_elicitation_with_timeout(form, Some(PATIENCE));
                let reply = context.ct.run_until_cancelled(asking).await.and_then(Result::ok);
                let _ = answer.send(verdict(&json!(reply)));
            } else if self.waiting().len() < MAX_WAITING {
                let questions = [(QUESTION.into(), InputRequest::Elicitation(ElicitRequest::new(form)))];
                return Ok(InputRequiredResult::new(
                    Some(questions.into()),
                    Some(self.park(Waiting { running, answer })),
                )
                .into());
            }
        }
    }

    fn park(&self, waiting: Waiting) -> String {
        let state = uuid::Uuid::new_v4().to_string();
        self.waiting().insert(state.clone(), waiting);
        let (calls, lapsing) = (self.clone(), state.clone());
        tokio::spawn(async move {
            tokio::time::sleep(PATIENCE).await;
            calls.waiting().remove(&lapsing);
        });
        state
    }

    fn waiting(&self) -> MutexGuard<'_, HashMap<String, Waiting>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Running {
    fn start(
        mut session: Session,
        request: CallToolRequestParams,
        can_ask: bool,
        place: Option<OwnedSemaphorePermit>,
    ) -> Self {
        let ((sender, events), cancel) = (mpsc::unbounded_channel(), Arc::<AtomicBool>::default());
        let approver = can_ask.then(|| Arc::new(Relay(sender.clone())) as Arc<dyn Approver>);
        session.attendance = Attendance { approver, cancel: Some(cancel.clone()), ..Attendance::default() };
        tokio::task::spawn_blocking(move || {
            let _place = place;
            let _ = sender.send(Event::Done(toolbox::call(
                &session,
                &request.name,
                request.arguments.unwrap_or_default().into(),
            )));
        });
        Self { events, cancel }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.cancel.store(true, Ordering::Relaxed);
    }
}

impl Approver for Relay {
    fn ask(&self, question: &Question<'_>) -> Verdict {
        let (answer, answered) = oneshot::channel();
        let _ = self.0.send(Event::Asked(
            Prompt { message: question.to_string(), is_proposal: question.proposal.is_some() },
            answer,
        ));
        answered.blocking_recv().unwrap_or(Verdict::No)
    }
}

/// A client that names no mode of elicitation has forms.
fn can_ask(context: &Context) -> bool {
    let modes = context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
    modes.is_some_and(|modes| modes.form.is_some() || modes.url.is_none())
}

fn form(Prompt { message, is_proposal }: Prompt) -> Result<ElicitRequestParams, ErrorData> {
    let (about, answers) = match is_proposal {
        true => ("once: make this one change.", json!(["once", "no"])),
        false => ("once: for this run. always: until `jineng revoke`.", json!(["once", "always", "no"])),
    };
    let choice = json!({"type": "string", "title": "Allow it?", "description": about, "enum": answers});
    let schema = json!({"type": "object", "properties": {"allow": choice}, "required": ["allow"]});
    let requested_schema =
        serde_json::from_value(schema).map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
    Ok(ElicitRequestParams::FormElicitationParams { meta: None, message, requested_schema })
}

fn verdict(reply: &Value) -> Verdict {
    match (reply["action"].as_str(), reply["content"]["allow"].as_str()) {
        (Some("accept"), Some("once")) => Verdict::Once,
        (Some("accept"), Some("always")) => Verdict::Always,
        _ => Verdict::No,
    }
}

fn result(done: Result<String, Failure>) -> CallToolResponse {
    match done {
        Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]).into(),
        Err(Failure(text)) => CallToolResult::error(vec![ContentBlock::text(text)]).into(),
    }
}

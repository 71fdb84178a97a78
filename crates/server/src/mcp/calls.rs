//! A tool call in progress, which may have to ask the user for a permission.
//!
//! In revision 2025-11-25 the server asks while the call is open. In 2026-07-28 it ends the call with the question, and
//! the client calls again with the answer. The run waits in between, so that nothing is done twice.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jineng_action::{Approver, ProgressListener, Question, Verdict};
use jineng_execution::model_tools::ToolOutput;
use jineng_execution::{CancelOnDrop, RunControl, RunSession, model_tools};
use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use serde_json::{Value, json};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};

/// How long a person has to answer.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(600);
/// The most calls that can wait for an answer, since each holds a thread. Any further question is answered with no.
const MAX_WAITING: usize = 32;
/// The key of the question among a result's input requests.
const QUESTION: &str = "permission";

/// Who makes an MCP request. Over HTTP, the route attaches this to each request.
#[derive(Clone)]
pub(crate) struct McpCaller {
    pub session: RunSession,
    /// Whether their answer to a question counts as the user's approval.
    pub may_grant: bool,
    /// The limit on concurrent runs and shell commands, which is shared with the HTTP API.
    pub heavy_slots: Option<Arc<Semaphore>>,
}

/// The calls that wait for their client to call again, by the state that the client must send back.
#[derive(Clone, Default)]
pub(super) struct WaitingCalls(Arc<Mutex<HashMap<String, WaitingCall>>>);

struct WaitingCall {
    running: RunningCall,
    answer: oneshot::Sender<Verdict>,
}

/// A call that is being carried out in another thread. Dropping this cancels it.
struct RunningCall {
    events: mpsc::UnboundedReceiver<CallEvent>,
    _cancel: CancelOnDrop,
}

enum CallEvent {
    Asked(PendingQuestion, oneshot::Sender<Verdict>),
    Progress(String),
    Done(Result<ToolOutput, String>),
}

struct PendingQuestion {
    message: String,
    /// Whether it is about one change, and not about a permission that could be granted for good.
    is_proposal: bool,
}

/// Passes a run's questions to the task that talks to the client.
struct ChannelApprover(mpsc::UnboundedSender<CallEvent>);

impl WaitingCalls {
    /// Starts a call, or continues the one that the request answers.
    pub async fn call(
        &self,
        caller: McpCaller,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let mut running = match &request.request_state {
            None => {
                let slots = caller.heavy_slots.filter(|_| model_tools::may_take_long(&request.name));
                let Ok(slot) = slots.map(Semaphore::try_acquire_owned).transpose() else {
                    return Ok(result(Err("too many runs and commands are going; try again shortly".into())));
                };
                RunningCall::start(caller.session, request, caller.may_grant && can_ask(&context), slot)
            }
            Some(state) => {
                let Some(WaitingCall { running, answer }) =
                    caller.may_grant.then(|| self.waiting().remove(state)).flatten()
                else {
                    return Ok(result(Err("the question to the user has lapsed, and the run ended there".into())));
                };
                let _ = answer.send(verdict(&json!(request.input_responses)[QUESTION]));
                running
            }
        };
        let mut reports = 0.0;
        loop {
            let (question, answer) = match context.ct.run_until_cancelled(running.events.recv()).await.flatten() {
                Some(CallEvent::Asked(question, answer)) => (question, answer),
                Some(CallEvent::Progress(message)) => {
                    if let Some(token) = context.meta.get_progress_token() {
                        reports += 1.0;
                        let _ = context
                            .peer
                            .notify_progress(ProgressNotificationParam::new(token, reports).with_message(message))
                            .await;
                    }
                    continue;
                }
                Some(CallEvent::Done(done)) => return Ok(result(done)),
                None => return Err(ErrorData::internal_error("the call ended without a result", None)),
            };
            let form = form(question)?;
            if context.protocol_version().is_none_or(|revision| revision < ProtocolVersion::V_2026_07_28) {
                let asking = context.peer.create_elicitation_with_timeout(form, Some(ANSWER_TIMEOUT));
                let reply = context.ct.run_until_cancelled(asking).await.and_then(Result::ok);
                let _ = answer.send(verdict(&json!(reply)));
            } else if self.waiting().len() < MAX_WAITING {
                let questions = [(QUESTION.into(), InputRequest::Elicitation(ElicitRequest::new(form)))];
                let state = self.park(WaitingCall { running, answer });
                return Ok(InputRequiredResult::new(Some(questions.into()), Some(state)).into());
            }
        }
    }

    /// Keeps a call until it is answered or times out. Returns the state by which the client refers to it.
    fn park(&self, waiting: WaitingCall) -> String {
        let state = uuid::Uuid::new_v4().to_string();
        self.waiting().insert(state.clone(), waiting);
        let calls = self.clone();
        let expiring = state.clone();
        tokio::spawn(async move {
            tokio::time::sleep(ANSWER_TIMEOUT).await;
            calls.waiting().remove(&expiring);
        });
        state
    }

    fn waiting(&self) -> MutexGuard<'_, HashMap<String, WaitingCall>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl RunningCall {
    fn start(
        mut session: RunSession,
        request: CallToolRequestParams,
        can_ask: bool,
        slot: Option<OwnedSemaphorePermit>,
    ) -> Self {
        let (sender, events) = mpsc::unbounded_channel();
        let approver = can_ask.then(|| Arc::new(ChannelApprover(sender.clone())) as Arc<dyn Approver>);
        let reporter = sender.clone();
        let progress: ProgressListener = Arc::new(move |text| drop(reporter.send(CallEvent::Progress(text.into()))));
        session.control = RunControl { approver, progress: Some(progress), ..RunControl::default() };
        let _cancel = session.control.cancellation.cancel_on_drop();
        tokio::task::spawn_blocking(move || {
            let _slot = slot;
            let done = model_tools::call(&session, &request.name, request.arguments.unwrap_or_default().into());
            let _ = sender.send(CallEvent::Done(done.map_err(|error| error.to_string())));
        });
        Self { events, _cancel }
    }
}

impl Approver for ChannelApprover {
    fn ask(&self, question: &Question<'_>) -> Verdict {
        let (answer, answered) = oneshot::channel();
        let question = PendingQuestion { message: question.to_string(), is_proposal: question.proposal.is_some() };
        let _ = self.0.send(CallEvent::Asked(question, answer));
        answered.blocking_recv().unwrap_or(Verdict::No)
    }
}

/// Returns whether the client can show a form. One that supports elicitation and names no mode can.
fn can_ask(context: &RequestContext<RoleServer>) -> bool {
    let modes = context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
    modes.is_some_and(|modes| modes.form.is_some() || modes.url.is_none())
}

fn form(PendingQuestion { message, is_proposal }: PendingQuestion) -> Result<ElicitRequestParams, ErrorData> {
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

fn result(done: Result<ToolOutput, String>) -> CallToolResponse {
    match done {
        Ok(output) => {
            let images = output.images.iter().map(|image| ContentBlock::image(image.to_base64(), image.media_type));
            CallToolResult::success([ContentBlock::text(output.text)].into_iter().chain(images).collect()).into()
        }
        Err(text) => CallToolResult::error(vec![ContentBlock::text(text)]).into(),
    }
}

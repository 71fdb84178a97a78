//! One skill at work within a run: its tool calls, the skills that it calls, and its fallback.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jineng_text::{ErrorCode, clip};
use serde_json::{Map, Value};

use crate::run::Run;
use crate::{Actor, Call, CallStatus, Fallback, Fault, Permission, SCRIPT_FILE, canonical_name};

const MAX_CALLS: usize = 1_000;
const MAX_DEPTH: usize = 8;
/// How often a sleeper looks whether the run was cancelled.
const TICK: Duration = Duration::from_millis(50);

/// What a tool knows of its caller, and its way to the gate.
pub struct Scope {
    pub(crate) run: Rc<Run>,
    /// What the user agreed to at a prompt.
    pub(crate) approved: RefCell<Vec<Permission>>,
    actor: Arc<Actor>,
    caller: Option<Rc<Scope>>,
    grants: OnceCell<Result<Vec<Permission>, Fault>>,
}

impl Scope {
    pub(crate) fn new(run: Rc<Run>, actor: Arc<Actor>, caller: Option<Rc<Self>>) -> Rc<Self> {
        Rc::new(Self { run, actor, caller, approved: RefCell::default(), grants: OnceCell::new() })
    }

    /// The calling skill.
    pub fn actor(&self) -> &Actor {
        &self.actor
    }

    /// Returns the host of the run if it has the type `H`. A tool uses this to reach the session that called it.
    pub fn host<H: crate::Host>(&self) -> Option<&H> {
        (&*self.run.host as &dyn std::any::Any).downcast_ref()
    }

    /// The folders inside the skill's own that do not exist for this run, relative to it.
    pub fn hidden_folders(&self) -> Vec<std::path::PathBuf> {
        self.run.host.hidden_in(&self.actor)
    }

    /// The time that the run has left. It fails once that is up, or the run is cancelled.
    pub fn remaining(&self) -> Result<Duration, Fault> {
        self.run.remaining(Instant::now())
    }

    /// Whether a program should use this process's standard streams.
    pub fn is_attached(&self) -> bool {
        self.run.options.attached
    }

    /// Notes that the call in progress made this file.
    pub fn made(&self, file: &std::path::Path) {
        self.run
            .calls
            .borrow_mut()
            .last_mut()
            .into_iter()
            .for_each(|call| call.file = Some(file.to_string_lossy().into()));
    }

    /// Waits, unless the run ends first.
    pub fn sleep(&self, time: Duration) -> Result<(), Fault> {
        let start = Instant::now();
        while let Some(left) = time.checked_sub(start.elapsed()).filter(|_| !self.run.options.offline) {
            std::thread::sleep(left.min(self.remaining()?).min(TICK));
        }
        Ok(())
    }

    /// The value of an environment variable that was granted. From now on it is redacted from all that is shown.
    pub fn secret(&self, name: &str) -> Result<Option<String>, Fault> {
        self.require(&Permission::Secret(name.into()).into())?;
        let value = if self.run.options.offline { Some(format!("test-{name}")) } else { std::env::var(name).ok() };
        value.iter().for_each(|value| self.run.secrets.borrow_mut().add(value));
        Ok(value)
    }

    /// This skill, then the one that called it, and so on.
    pub(crate) fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |scope| scope.caller.as_deref())
    }

    pub(crate) fn grants(&self) -> Result<&[Permission], Fault> {
        let read = || if self.run.options.offline { Ok(Vec::new()) } else { self.run.host.grants(&self.actor) };
        self.grants.get_or_init(read).as_deref().map_err(Clone::clone)
    }

    /// The tool being called.
    pub(crate) fn doing(&self) -> String {
        self.run.calls.borrow().last().map(|call| call.tool.clone()).unwrap_or_default()
    }

    /// Runs `act` as one entry of the run's journal.
    pub(crate) fn journal(
        &self,
        tool: &str,
        arguments: Value,
        act: impl FnOnce() -> Result<Value, Fault>,
    ) -> Result<Value, Fault> {
        let start = Instant::now();
        self.run.remaining(start)?;
        if self.run.calls.borrow().len() >= MAX_CALLS {
            return Err(Fault::limit(
                format!("the run made more than {MAX_CALLS} tool calls"),
                "look for an endless loop",
            ));
        }
        self.run.calls.borrow_mut().push(Call {
            tool: clip(tool, 200).into_owned(),
            arguments,
            status: CallStatus::Ok,
            skill: self.caller.is_some().then(|| self.actor.name.clone()),
            error: None,
            decisions: Vec::new(),
            mocked: false,
            file: None,
            duration_ms: 0,
            result: None,
        });
        let result = act();
        self.run.is_reading_data.set(false);
        if let Some(call) = self.run.calls.borrow_mut().last_mut() {
            call.duration_ms = start.elapsed().as_millis() as u64;
            if let Err(fault) = &result {
                call.status = if fault.is_denial() { CallStatus::Denied } else { CallStatus::Error };
                call.error = Some(fault.to_string());
            }
            if self.run.options.keep_results {
                call.result = Some(result.clone().unwrap_or_else(|fault| fault.as_result()));
            }
        }
        result
    }

    /// The one way to a tool.
    pub(crate) fn call_tool(&self, name: &str, arguments: Value, chosen_by_model: bool) -> Result<Value, Fault> {
        let name = self.full_name(name)?;
        self.journal(&name, arguments.clone(), || {
            if name.contains('/') || self.run.host.has_tool(&name) {
                self.require_listed(&name)?;
                if chosen_by_model {
                    self.require_offered(&name)?;
                }
            }
            self.admit_and_call(&name, arguments)
        })
    }

    fn admit_and_call(&self, name: &str, mut arguments: Value) -> Result<Value, Fault> {
        if let Some((server, tool)) = name.split_once('/') {
            self.require(&Permission::Mcp(server.into(), Some(tool.into())).into())?;
            // Only the server knows the schema and whether the tool reads, and a mock starts no server.
            if self.run.options.offline || self.run.mocks.borrow().has(name) {
                return self.mocked(name, &arguments).unwrap_or_else(|| Err(not_mocked(name)));
            }
        }
        let tool = self.run.host.tool(name, self)?;
        let spec = tool.spec();
        spec.schema.accept(&mut arguments).map_err(|complaint| {
            let hint = match self.run.options.for_model {
                true => format!("its schema is {}", clip(&spec.schema.json().to_string(), 3_000)),
                false => format!("see `jineng tools {name}`"),
            };
            Fault::invalid(format!("the arguments do not fit `{name}`: {complaint}"), hint)
        })?;
        let access = tool.access(&arguments)?;
        if access.changes {
            self.require_writable()?;
        }
        self.run.is_reading_data.set(spec.is_data);
        access.needs.iter().try_for_each(|need| self.require(need))?;
        match self.mocked(name, &arguments) {
            Some(result) => result,
            None if self.run.options.offline && name != "storage" => Err(not_mocked(name)),
            // A call that used up the run's time is reported as that, whatever the tool made of it.
            None => tool.call(arguments, self).map_err(|fault| match self.remaining() {
                Err(over) => Fault { partial: fault.partial, ..over },
                Ok(_) => fault,
            }),
        }
    }

    fn mocked(&self, name: &str, arguments: &Value) -> Option<Result<Value, Fault>> {
        let result = self.run.mocks.borrow_mut().answer(name, arguments)?;
        self.run.calls.borrow_mut().last_mut()?.mocked = true;
        Some(match error_in(&result) {
            Some(message) => Err(Fault::failed(message, "").with_partial(result)),
            None => Ok(result),
        })
    }

    /// A bare name that is not jineng's own stands for a tool of the one MCP server that the skill uses.
    fn full_name(&self, name: &str) -> Result<String, Fault> {
        let name = canonical_name(name);
        if name.contains('/') || self.run.host.has_tool(&name) {
            return Ok(name.into_owned());
        }
        let mut listed = self.actor.tools.iter().flatten();
        if let Some(full) = listed.find(|tool| tool.split_once('/').is_some_and(|(_, bare)| bare == name)) {
            return Ok(full.clone());
        }
        let mut servers: Vec<String> = self.actor.servers().map(Into::into).collect();
        servers.extend(self.held()?.iter().filter_map(Permission::server).map(Into::into));
        servers.sort();
        servers.dedup();
        Ok(if let [only] = &servers[..] { format!("{only}/{name}") } else { name.into_owned() })
    }

    /// Runs another skill's script, with no more rights than this one has.
    pub(crate) fn call_skill(self: &Rc<Self>, name: &str, arguments: Map<String, Value>) -> (Value, Option<Fault>) {
        if self.chain().count() >= MAX_DEPTH {
            let message = format!("skills call each other more than {MAX_DEPTH} deep");
            return (Value::Null, Some(Fault::limit(message, "look for a skill that calls itself")));
        }
        match self.run.host.skill(name) {
            Ok(actor) => Self::new(self.run.clone(), actor, Some(self.clone())).run_script(arguments),
            Err(fault) => (Value::Null, Some(fault)),
        }
    }

    /// The output, and why the script failed if it did.
    pub(crate) fn run_script(self: &Rc<Self>, given: Map<String, Value>) -> (Value, Option<Fault>) {
        let name = &self.actor.name;
        let Some(script) = &self.actor.script else {
            let hint = self.run.word("read its instructions with `jineng load`", "load it and follow its instructions");
            return (
                Value::Null,
                Some(Fault::new(ErrorCode::NoScript, format!("`{name}` has no {SCRIPT_FILE}"), hint)),
            );
        };
        let mut arguments = Value::Object(given);
        self.run.secrets.borrow_mut().add_named(&arguments);
        if let Some(schema) = &self.actor.parameters
            && let Err(complaint) = schema.fit(&mut arguments)
        {
            let hint = format!("its parameters are {}", clip(&schema.json().to_string(), 3_000));
            return (
                Value::Null,
                Some(Fault::invalid(format!("the arguments do not fit `{name}`: {complaint}"), hint)),
            );
        }
        let arguments = if let Value::Object(arguments) = arguments { arguments } else { Map::new() };
        match script.run(self, &arguments) {
            (output, Some(cause)) if !cause.is_fatal() => self.fall_back(output, cause, arguments),
            ended => ended,
        }
    }

    /// Only another skill's success makes a failed run a success. A message does not.
    fn fall_back(
        self: &Rc<Self>,
        output: Value,
        cause: Fault,
        arguments: Map<String, Value>,
    ) -> (Value, Option<Fault>) {
        let Some(plan) = &self.actor.fallback else { return (output, Some(cause)) };
        let wants_other = matches!(plan.strategy.as_deref(), None | Some("alternative" | "degrade"));
        let is_at_work = |name: &&String| self.chain().any(|scope| scope.actor.key == jineng_skill::name::key(name));
        let other = plan.alternative_skill.as_ref().filter(|name| wants_other && !is_at_work(name));
        let ended = match other {
            Some(other) => self.call_skill(other, arguments),
            None => (Value::Null, Some(cause.clone())),
        };
        if self.caller.is_none() {
            self.run.fallen.replace(Some(Fallback { skill: other.cloned(), message: plan.message.clone(), cause }));
        }
        match (ended, &plan.message) {
            ((_, Some(fault)), Some(message)) => (message.as_str().into(), Some(fault)),
            (ended, _) => ended,
        }
    }
}

/// The message, if the value is a map with an `error`.
pub(crate) fn error_in(value: &Value) -> Option<String> {
    match value.as_object()?.get("error")? {
        Value::Null | Value::Bool(false) => None,
        Value::String(text) => Some(text.clone()).filter(|text| !text.is_empty()),
        other => Some(other.to_string()),
    }
}

fn not_mocked(tool: &str) -> Fault {
    Fault::new(
        ErrorCode::NotMocked,
        format!("no mock answers this call of `{tool}`"),
        "give its result under `mocks` or `replies`",
    )
}

//! The context of one skill within a run. It makes the skill's tool calls, runs the skills that it calls, and applies
//! its fallback.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jineng_text::{ErrorCode, clip};
use serde_json::{Map, Value};

use crate::actor::Actor;
use crate::fault::Fault;
use crate::host::RunHost;
use crate::image::Image;
use crate::outcome::{Call, CallStatus, Fallback};
use crate::permission::Permission;
use crate::run::RunState;
use crate::script::SCRIPT_FILE;
use crate::spec::FurtherNeeds;
use crate::surroundings::Surroundings;
use crate::tool_name::canonical_name;

const MAX_CALLS: usize = 1_000;
const MAX_RECORDED_FILES: usize = 100;
/// The longest report of progress, in characters.
const MAX_PROGRESS: usize = 200;
const MAX_SKILL_DEPTH: usize = 8;
/// How often `sleep` checks whether the run was cancelled.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Tells a tool which skill is calling it, and lets it check further permissions. Each skill in a run has its own.
pub struct CallContext {
    pub(crate) run: Rc<RunState>,
    /// The permissions that the user approved at a prompt during this run.
    pub(crate) approved: RefCell<Vec<Permission>>,
    actor: Arc<Actor>,
    caller: Option<Rc<CallContext>>,
    grants: OnceCell<Result<Vec<Permission>, Fault>>,
}

impl CallContext {
    pub(crate) fn new(run: Rc<RunState>, actor: Arc<Actor>, caller: Option<Rc<Self>>) -> Rc<Self> {
        Rc::new(Self { run, actor, caller, approved: RefCell::default(), grants: OnceCell::new() })
    }

    /// Returns the skill that is making the call.
    pub fn actor(&self) -> &Actor {
        &self.actor
    }

    /// Returns the host of the run if it has the type `H`. A tool uses this to reach the session that called it.
    pub fn host<H: RunHost>(&self) -> Option<&H> {
        (&*self.run.host as &dyn std::any::Any).downcast_ref()
    }

    /// Returns what a bundled script of the skill may use. See [`RunHost::surroundings`].
    pub fn surroundings(&self, mentions: &str) -> Result<Surroundings, Fault> {
        self.run.host.surroundings(&self.actor, mentions)
    }

    /// Picks the wording for whoever reads the outcome.
    pub fn for_reader<T>(&self, user: T, model: T) -> T {
        if self.run.settings.for_model { model } else { user }
    }

    /// Calls `work`, whose time does not count towards the run's timeout. It must watch [`Self::is_cancelled`] itself.
    pub fn without_timeout<T>(&self, work: impl FnOnce() -> T) -> T {
        self.run.without_timeout(work)
    }

    /// Returns whether the run was cancelled.
    pub fn is_cancelled(&self) -> bool {
        self.remaining().is_err_and(|fault| fault.error_code() == ErrorCode::Cancelled)
    }

    /// Returns the text with every secret that the run knows of redacted.
    pub fn redact(&self, text: &str) -> String {
        let mut text = text.to_owned();
        self.run.secrets.borrow().redact_text(&mut text);
        text
    }

    /// Tells whoever waits for the run what it is doing.
    pub fn report_progress(&self, text: &str) {
        if let Some(listener) = &self.run.settings.progress {
            listener(&clip(&jineng_text::one_line(&self.redact(text)), MAX_PROGRESS));
        }
    }

    /// Adds a warning to the run's log.
    pub fn warn(&self, message: &str) {
        self.run.log("warn", message);
    }

    /// Adds an image to the outcome. Returns `false` if the outcome has no room for it, or if no model reads it.
    pub fn show_image(&self, image: Image) -> bool {
        let mut images = self.run.images.borrow_mut();
        let is_shown = self.run.settings.for_model && images.len() < Image::MAX_PER_RESULT;
        images.extend(is_shown.then_some(image));
        is_shown
    }

    /// Records that the call in progress left these files in the skill's output folder.
    pub fn record_files(&self, files: &[String]) {
        if let Some(call) = self.run.calls.borrow_mut().last_mut() {
            call.files = files.iter().take(MAX_RECORDED_FILES).cloned().collect();
        }
    }

    /// Returns how much time the run has left. Fails if the run has timed out or was cancelled.
    pub fn remaining(&self) -> Result<Duration, Fault> {
        self.run.remaining(Instant::now())
    }

    /// Returns whether a program should inherit this process's standard streams.
    pub fn is_attached(&self) -> bool {
        self.run.settings.attached
    }

    /// Records that the call in progress created `file`.
    pub fn record_file(&self, file: &std::path::Path) {
        if let Some(call) = self.run.calls.borrow_mut().last_mut() {
            call.file = Some(file.to_string_lossy().into());
        }
    }

    /// Sleeps for `time`. Fails as soon as the run times out or is cancelled. In a test it returns at once.
    pub fn sleep(&self, time: Duration) -> Result<(), Fault> {
        let start = Instant::now();
        while let Some(left) = time.checked_sub(start.elapsed()).filter(|_| !self.run.settings.offline) {
            std::thread::sleep(left.min(self.remaining()?).min(POLL_INTERVAL));
        }
        Ok(())
    }

    /// Returns an environment variable, which needs the `secret:NAME` permission. The value is redacted from everything
    /// that the run shows afterwards.
    pub fn secret(&self, name: &str) -> Result<Option<String>, Fault> {
        self.require(&Permission::Secret(name.into()).into())?;
        let value = if self.run.settings.offline { Some(format!("test-{name}")) } else { std::env::var(name).ok() };
        if let Some(value) = &value {
            self.run.secrets.borrow_mut().add(value);
        }
        Ok(value)
    }

    /// Returns this context, then that of the skill that called this one, and so on.
    pub(crate) fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |context| context.caller.as_deref())
    }

    /// Returns the skill's stored grants, which are read only once.
    pub(crate) fn grants(&self) -> Result<&[Permission], Fault> {
        let read = || if self.run.settings.offline { Ok(Vec::new()) } else { self.run.host.grants(&self.actor) };
        self.grants.get_or_init(read).as_deref().map_err(Clone::clone)
    }

    /// Returns the name of the tool whose call is in progress.
    pub(crate) fn current_tool(&self) -> String {
        self.run.calls.borrow().last().map(|call| call.tool.clone()).unwrap_or_default()
    }

    /// Runs `act`, and records it as one [`Call`] of the run.
    pub(crate) fn record_call(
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
            files: Vec::new(),
            duration_ms: 0,
            result: None,
        });
        let result = act();
        self.run.is_data_call.set(false);
        if let Some(call) = self.run.calls.borrow_mut().last_mut() {
            call.duration_ms = start.elapsed().as_millis() as u64;
            if let Err(fault) = &result {
                call.status = if fault.is_denial() { CallStatus::Denied } else { CallStatus::Error };
                call.error = Some(fault.to_string());
            }
            if self.run.settings.keep_results {
                call.result = Some(result.clone().unwrap_or_else(|fault| fault.as_result()));
            }
        }
        result
    }

    /// Calls a tool through the gate. There is no other way to reach a tool.
    pub(crate) fn call_tool(&self, name: &str, arguments: Value, chosen_by_model: bool) -> Result<Value, Fault> {
        let name = self.full_name(name)?;
        self.record_call(&name, arguments.clone(), || {
            if name.contains('/') || self.run.host.has_tool(&name) || self.run.mocks.borrow().covers(&name) {
                self.require_listed(&name)?;
                if chosen_by_model {
                    self.require_offered(&name)?;
                }
            }
            self.check_and_call(&name, arguments)
        })
    }

    /// Validates the arguments, checks what the call needs, and then calls the tool or its mock.
    fn check_and_call(&self, name: &str, mut arguments: Value) -> Result<Value, Fault> {
        if let Some((server, tool)) = name.split_once('/') {
            self.require(&Permission::Mcp(server.into(), Some(tool.into())).into())?;
            // Only the server knows the tool's schema and whether it is read-only, and a mock must not start it.
            if self.run.settings.offline || self.run.mocks.borrow().covers(name) {
                return self.mocked(name, &arguments).unwrap_or_else(|| Err(not_mocked(name)));
            }
        }
        // A mock can stand in for a tool that another runtime has and jineng lacks.
        if !self.run.host.has_tool(name) && self.run.mocks.borrow().covers(name) {
            return self.mocked(name, &arguments).unwrap_or_else(|| Err(not_mocked(name)));
        }
        let tool = self.run.host.tool(name, self)?;
        let spec = tool.spec();
        spec.schema.coerce_and_validate(&mut arguments).map_err(|error| {
            let hint = match self.run.settings.for_model {
                true => format!("its schema is {}", clip(&spec.schema.json().to_string(), 3_000)),
                false => format!("see `jineng tools {name}`"),
            };
            Fault::invalid(format!("invalid arguments for `{name}`: {error}"), hint)
        })?;
        self.warn_of_unknown_arguments(spec, &arguments);
        let access = tool.access(&arguments)?;
        if access.changes {
            self.require_writable()?;
        }
        self.run.is_data_call.set(spec.is_data);
        let is_real = !self.run.settings.offline && !self.run.mocks.borrow().covers(name);
        let further = if is_real { tool.further_needs(&arguments, self)? } else { FurtherNeeds::default() };
        self.require_together(&access.needs, &further)?;
        match self.mocked(name, &arguments) {
            Some(result) => result,
            None if self.run.settings.offline && name != "storage" => Err(not_mocked(name)),
            // If the run timed out or was cancelled during the call, that is the cause, whatever the tool reported.
            None => tool.call(arguments, self).map_err(|fault| match self.remaining() {
                Err(stopped) => Fault { partial: fault.partial, ..stopped },
                Ok(_) => fault,
            }),
        }
    }

    /// Warns of each argument that the tool lacks, unless it is the script's own, since scripts pass all of those on.
    fn warn_of_unknown_arguments(&self, spec: &crate::ToolSpec, arguments: &Value) {
        let is_own = |name: &str| {
            name == "user_input" || self.actor.parameters.iter().any(|own| own.json()["properties"].get(name).is_some())
        };
        let unknown = arguments.as_object().into_iter().flat_map(|given| spec.schema.unknown_names(given));
        for name in unknown.filter(|name| !is_own(name)) {
            self.warn(&format!("`{}` has no argument `{}`, so it may have no effect", spec.name, clip(name, 100)));
        }
    }

    fn mocked(&self, name: &str, arguments: &Value) -> Option<Result<Value, Fault>> {
        let result = self.run.mocks.borrow_mut().take_result(name, arguments)?;
        self.run.calls.borrow_mut().last_mut()?.mocked = true;
        Some(match error_in(&result) {
            Some(message) => Err(Fault::failed(message, "").with_partial(result)),
            None => Ok(result),
        })
    }

    /// Returns the full name of a tool. A bare name that is not one of jineng's tools refers to an MCP tool: one that
    /// the skill lists, or else one on the only server that the skill uses.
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

    /// Runs another skill's script, with no more permissions than this skill has.
    pub(crate) fn call_skill(self: &Rc<Self>, name: &str, arguments: Map<String, Value>) -> (Value, Option<Fault>) {
        if self.chain().count() >= MAX_SKILL_DEPTH {
            let message = format!("calls between skills are nested more than {MAX_SKILL_DEPTH} deep");
            return (Value::Null, Some(Fault::limit(message, "look for a skill that calls itself")));
        }
        match self.run.host.skill(name) {
            Ok(actor) => Self::new(self.run.clone(), actor, Some(self.clone())).run_script(arguments),
            Err(fault) => (Value::Null, Some(fault)),
        }
    }

    /// Runs this skill's script. Returns its output, and the fault if it failed.
    pub(crate) fn run_script(self: &Rc<Self>, given: Map<String, Value>) -> (Value, Option<Fault>) {
        let name = &self.actor.name;
        let Some(script) = &self.actor.script else {
            let hint = self
                .run
                .hint_for_reader("read its instructions with `jineng load`", "load it and follow its instructions");
            return (
                Value::Null,
                Some(Fault::new(ErrorCode::NoScript, format!("`{name}` has no {SCRIPT_FILE}"), hint)),
            );
        };
        let mut arguments = Value::Object(given);
        self.run.secrets.borrow_mut().add_named(&arguments);
        if let Some(schema) = &self.actor.parameters
            && let Err(error) = schema.fit(&mut arguments)
        {
            let hint = format!("its parameters are {}", clip(&schema.json().to_string(), 3_000));
            return (Value::Null, Some(Fault::invalid(format!("invalid arguments for `{name}`: {error}"), hint)));
        }
        let arguments = if let Value::Object(arguments) = arguments { arguments } else { Map::new() };
        // A fallback is given the arguments of the skill that failed, which need not be its own.
        if self.caller.as_ref().is_none_or(|caller| caller.actor.fallback.is_none()) {
            self.actor
                .parameters
                .iter()
                .flat_map(|schema| schema.unknown_arguments(&arguments))
                .for_each(|warning| self.warn(&warning));
        }
        match script.run(self, &arguments) {
            (output, Some(cause)) if !cause.is_fatal() => self.fall_back(output, cause, arguments),
            result => result,
        }
    }

    /// Applies the skill's `fallback` after its script failed. The run succeeds only if the alternative skill does. A
    /// fallback message replaces the output, but the run still fails.
    fn fall_back(
        self: &Rc<Self>,
        output: Value,
        cause: Fault,
        arguments: Map<String, Value>,
    ) -> (Value, Option<Fault>) {
        let Some(plan) = &self.actor.fallback else { return (output, Some(cause)) };
        let wants_other = matches!(plan.strategy.as_deref(), None | Some("alternative" | "degrade"));
        let is_running =
            |name: &&String| self.chain().any(|context| context.actor.key == jineng_skill::name::key(name));
        let other = plan.alternative_skill.as_ref().filter(|name| wants_other && !is_running(name));
        let result = match other {
            Some(other) => self.call_skill(other, arguments),
            None => (Value::Null, Some(cause.clone())),
        };
        if self.caller.is_none() {
            self.run.fallback.replace(Some(Fallback { skill: other.cloned(), message: plan.message.clone(), cause }));
        }
        match (result, &plan.message) {
            ((_, Some(fault)), Some(message)) => (message.as_str().into(), Some(fault)),
            (result, _) => result,
        }
    }
}

/// Returns the error message if `value` is a map whose `error` field is set.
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

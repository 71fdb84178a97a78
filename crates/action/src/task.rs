//! The entry point of a run.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use serde_json::{Map, Value};

use crate::actor::Actor;
use crate::context::CallContext;
use crate::fault::Fault;
use crate::host::RunHost;
use crate::outcome::Outcome;
use crate::run::RunSettings;
use crate::run::RunState;

/// What to do on behalf of a skill.
#[derive(Debug, Clone)]
pub enum Task {
    /// Run the skill's SKILL.rhai with these arguments.
    Script(Map<String, Value>),
    /// Call a tool that a model chose, with these arguments.
    Tool(String, Value),
    /// Run one of the skill's bundled scripts. The value holds the arguments for the `exec` tool.
    Exec(Value),
}

/// Carries out `task` on behalf of `actor`. Every tool call goes through the gate.
pub fn perform(host: Rc<dyn RunHost>, actor: Arc<Actor>, task: Task, settings: RunSettings) -> Outcome {
    let run = Rc::new(RunState::new(host, settings));
    // A script's arguments are searched for credentials when the script starts.
    if let Task::Tool(_, arguments) | Task::Exec(arguments) = &task {
        run.secrets.borrow_mut().add_named(arguments);
    }
    // A short script would otherwise finish without ever noticing that it was cancelled before it began.
    if let Err(stopped) = run.remaining(Instant::now()) {
        return run.finish(Value::Null, Some(stopped));
    }
    let context = CallContext::new(run.clone(), actor, None);
    let (output, error) = match task {
        Task::Script(arguments) => context.run_script(arguments),
        Task::Tool(name, arguments) => output_and_fault(context.call_tool(&name, arguments, true)),
        Task::Exec(arguments) => output_and_fault(context.call_tool("exec", arguments, false)),
    };
    run.finish(output, error)
}

/// Splits the result of a call. The output of a failed call is its partial result, if it has one.
fn output_and_fault(result: Result<Value, Fault>) -> (Value, Option<Fault>) {
    match result {
        Ok(output) => (output, None),
        Err(mut fault) => {
            let output = fault.partial.take().map_or(Value::Null, |partial| *partial);
            (output, Some(fault))
        }
    }
}

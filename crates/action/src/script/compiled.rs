//! Compiles a script, runs it, and decides whether the run succeeded.

use std::path::PathBuf;
use std::rc::Rc;

use jineng_text::ErrorCode;
use rhai::{AST, Dynamic, ImmutableString};
use serde_json::{Map, Value};

use super::engine::ENGINE;
use super::failures::ErrorChecks;
use super::frame::Frame;
use super::usage::ScriptUsage;
use super::{error_checks, explain, stack, value};
use crate::context::CallContext;
use crate::context::error_in;
use crate::fault::Fault;

/// The file name of a skill's script.
pub const SCRIPT_FILE: &str = "SKILL.rhai";
/// The variables that hold all the arguments as a map. Existing scripts use each of these names.
const ARGUMENT_MAPS: [&str; 3] = ["ctx", "context", "params"];

/// A compiled script, or the error if it does not compile.
#[derive(Debug)]
pub struct Script {
    pub(super) path: PathBuf,
    source: String,
    pub(super) compiled: Result<AST, Fault>,
    pub(super) usage: ScriptUsage,
    checks: ErrorChecks,
}

impl Script {
    /// Compiles `source`, which was read from `path`.
    pub fn new(path: PathBuf, source: String) -> Self {
        let compile =
            |source: &str| stack::run_on(|_| ENGINE.compile(source)).map_err(|error| explain::syntax(&error, &path));
        let compiled = compile(&source);
        let usage = compiled.as_ref().map(|ast| ScriptUsage::of(ast, &source)).unwrap_or_default();
        let (rewritten, checks) =
            compiled.as_ref().map(|ast| error_checks::instrument(ast, &source)).unwrap_or_default();
        let compiled = rewritten.map_or(compiled, |source| compile(&source));
        Self { path, source, compiled, usage, checks }
    }

    /// Returns the script's source code.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// Returns the word of the script that an argument's name seems to be a misspelling of. A name that is merely absent
    /// says nothing, because a script may use the map of its arguments as a whole.
    pub fn likely_meant(&self, argument: &str) -> Option<&str> {
        if self.source.contains(argument) {
            return None;
        }
        jineng_text::nearest(argument, self.usage.variables.iter().map(|word| word.as_str())).first().copied()
    }

    /// Runs the script. Returns its output, and the fault if it failed.
    pub(crate) fn run(&self, context: &Rc<CallContext>, arguments: &Map<String, Value>) -> (Value, Option<Fault>) {
        let ast = match &self.compiled {
            Ok(ast) => ast,
            Err(fault) => return (Value::Null, Some(fault.clone())),
        };
        // Values are created and dropped on the script's own stack, because dropping a deeply nested one recurses.
        let (output, fault, failures) = Frame::enter(context.clone(), |frame| {
            let result = ENGINE.eval_ast_with_scope::<Dynamic>(&mut self.variables(arguments), ast);
            let (output, fault) = match (frame.take_stop_reason(), result, frame.output.take()) {
                (Some(fault), result, _) => {
                    (Value::Null, Some(explain::locate(fault, result.err().as_deref(), &self.path)))
                }
                (None, Err(error), _) => (Value::Null, Some(explain::failure(&error, &self.path, arguments))),
                (None, Ok(_), Some(output)) => (output, None),
                (None, Ok(last), None) => match value::to_json(&last) {
                    Ok(output) => (output, None),
                    Err(cause) => {
                        (Value::Null, Some(Fault::new(ErrorCode::ScriptFailed, format!("the output {cause}"), "")))
                    }
                },
            };
            (output, fault, frame.failures.take())
        });
        let unchecked = failures.first_unchecked(&self.checks, fault.is_some());
        let fault = match (fault, unchecked) {
            (Some(fault), _) if fault.is_fatal() => Some(fault),
            (fault, Some(unchecked)) => Some(explain::unchecked_failure(unchecked, fault, &self.path)),
            (Some(fault), None) => Some(fault),
            (None, None) => error_in(&output)
                .or_else(|| {
                    (output.get("success") == Some(&false.into()))
                        .then(|| "the script returned `success: false`".into())
                })
                .map(|message| Fault::new(ErrorCode::ScriptFailed, message, "")),
        };
        (output, fault)
    }

    /// Returns the script's variables. Only those that the source mentions are built.
    fn variables(&self, arguments: &Map<String, Value>) -> rhai::Scope<'static> {
        let mut variables = rhai::Scope::new();
        for name in &self.usage.variables {
            let value = match arguments.get(name.as_str()) {
                _ if ARGUMENT_MAPS.contains(&name.as_str()) => value::from_map(arguments).into(),
                Some(given) => value::from_json(given),
                None if name == "user_input" => ImmutableString::new().into(),
                None => continue,
            };
            variables.push_dynamic(name.clone(), value);
        }
        variables
    }
}

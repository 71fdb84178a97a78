//! SKILL.rhai: compiled once, and run on one shared engine.

mod engine;
mod explain;
mod frame;
mod heed;
mod host;
mod library;
mod lint;
mod memory;
mod stack;
mod value;

use std::path::PathBuf;
use std::rc::Rc;

use jineng_text::ErrorCode;
use rhai::{AST, Dynamic, ImmutableString};
use serde_json::{Map, Value};

use self::engine::ENGINE;
use self::frame::Frame;
use crate::scope::error_in;
use crate::{Fault, Scope};

/// The name of a skill's script.
pub const SCRIPT_FILE: &str = "SKILL.rhai";
/// The names under which real scripts look for their arguments.
const ARGUMENT_MAPS: [&str; 3] = ["ctx", "context", "params"];

/// A script, or why it does not compile.
#[derive(Debug)]
pub struct Script {
    path: PathBuf,
    source: String,
    compiled: Result<AST, Fault>,
    survey: lint::Survey,
    habits: heed::Habits,
}

impl Script {
    /// Compiles `source`, which was read from `path`.
    pub fn new(path: PathBuf, source: String) -> Self {
        let compile =
            |source: &str| stack::run_on(|_| ENGINE.compile(source)).map_err(|error| explain::syntax(&error, &path));
        let compiled = compile(&source);
        let survey = compiled.as_ref().map(|ast| lint::survey(ast, &source)).unwrap_or_default();
        let (rewritten, habits) = compiled.as_ref().map(|ast| heed::prepare(ast, &source)).unwrap_or_default();
        let compiled = rewritten.map_or(compiled, |source| compile(&source));
        Self { path, source, compiled, survey, habits }
    }

    /// What it was compiled from.
    pub fn source(&self) -> &str {
        &self.source
    }

    pub(crate) fn run(&self, scope: &Rc<Scope>, arguments: &Map<String, Value>) -> (Value, Option<Fault>) {
        let ast = match &self.compiled {
            Ok(ast) => ast,
            Err(fault) => return (Value::Null, Some(fault.clone())),
        };
        // Values are made and dropped in here too, because dropping a deep one recurses.
        let (output, fault, failures) = Frame::enter(scope.clone(), |frame| {
            let ended = ENGINE.eval_ast_with_scope::<Dynamic>(&mut self.variables(arguments), ast);
            let (output, fault) = match (frame.stopped(), ended, frame.output.take()) {
                (Some(fault), ended, _) => {
                    (Value::Null, Some(explain::locate(fault, ended.err().as_deref(), &self.path)))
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
        let unheeded = failures.first_unheeded(&self.habits, fault.is_some());
        let fault = match (fault, unheeded) {
            (Some(fault), _) if fault.is_fatal() => Some(fault),
            (fault, Some(unheeded)) => Some(explain::unheeded(unheeded, fault, &self.path)),
            (Some(fault), None) => Some(fault),
            (None, None) => error_in(&output)
                .or_else(|| {
                    (output.get("success") == Some(&false.into())).then(|| "the script reports no success".into())
                })
                .map(|message| Fault::new(ErrorCode::ScriptFailed, message, "")),
        };
        (output, fault)
    }

    /// Only those that the script mentions are built.
    fn variables(&self, arguments: &Map<String, Value>) -> rhai::Scope<'static> {
        let mut variables = rhai::Scope::new();
        for name in &self.survey.variables {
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

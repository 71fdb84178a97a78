//! Turns Rhai's errors into faults that point at a line and say what to try.

use std::path::Path;

use jineng_text::ErrorCode;
use rhai::{EvalAltResult, ParseError, Position};
use serde_json::{Map, Value};

use super::failures::FailedCall;
use super::lint::suggest_function;
use super::value::to_text;
use crate::fault::Fault;

pub(super) fn syntax(error: &ParseError, path: &Path) -> Fault {
    with_position(
        Fault::new(
            ErrorCode::ScriptInvalid,
            error.err_type().to_string(),
            "fix the script, and run `jineng check` to see whether it compiles",
        ),
        error.position(),
        path,
    )
}

/// Adds the position of `error` to a fault. A fault from another skill's script keeps its own position.
pub(super) fn locate(fault: Fault, error: Option<&EvalAltResult>, path: &Path) -> Fault {
    if fault.path.is_some() {
        fault
    } else {
        with_position(fault, error.map_or(Position::NONE, innermost_position), path)
    }
}

/// Returns the fault for a runtime error.
pub(super) fn failure(error: &EvalAltResult, path: &Path, arguments: &Map<String, Value>) -> Fault {
    let failed = |message: String, hint: String| Fault::new(ErrorCode::ScriptFailed, message, hint);
    let fault = match error.unwrap_inner() {
        EvalAltResult::ErrorRuntime(thrown, _) => {
            let message = to_text(thrown).unwrap_or_else(|cause| format!("what was thrown {cause}"));
            let compares_text = message.contains("cannot be compared") && message.contains("text");
            let hint = argument_type_hint(arguments).filter(|_| compares_text);
            failed(message, hint.unwrap_or_default())
        }
        EvalAltResult::ErrorFunctionNotFound(signature, _) => {
            let name = signature.split(' ').next().unwrap_or_default();
            let typed = || argument_type_hint(arguments).filter(|_| signature.contains("String"));
            let missing = || signature.contains("()").then(|| "`()` is a value that is missing".to_owned());
            let plain = signature.replace("&str | ImmutableString | String", "text");
            failed(
                format!("there is no function `{plain}`"),
                typed().or_else(|| suggest_function(name)).or_else(missing).unwrap_or_default(),
            )
        }
        EvalAltResult::ErrorVariableNotFound(name, _) => failed(
            format!("there is no variable `{name}`"),
            format!("if it is an argument, pass `{name}`, or read `ctx.{name} ?? DEFAULT`"),
        ),
        EvalAltResult::ErrorModuleNotFound(..) => {
            failed("a script cannot import another".into(), "use `call_skill(NAME, ARGUMENTS)`".into())
        }
        EvalAltResult::ErrorStackOverflow(_) => {
            Fault::limit("function calls are nested more than 64 deep", "look for endless recursion")
        }
        other => {
            let text = other.to_string();
            let typed =
                argument_type_hint(arguments).filter(|_| matches!(other, EvalAltResult::ErrorMismatchDataType(..)));
            failed(
                text.strip_suffix(&format!(" ({})", other.position())).unwrap_or(&text).into(),
                typed.unwrap_or_default(),
            )
        }
    };
    with_position(fault, innermost_position(error), path)
}

/// Returns the fault for a failed call that the script ignored. That call is reported as the cause, and any `later`
/// fault is only mentioned.
pub(super) fn unchecked_failure(failure: FailedCall, later: Option<Fault>, path: &Path) -> Fault {
    let later = later.map(|fault| format!(" (later, at line {}: {})", fault.line.unwrap_or(1), fault.message));
    let message = format!("`{}` failed: {}{}", failure.callee, failure.message, later.unwrap_or_default());
    with_position(
        Fault::failed(message, "if the script can continue without this result, check it with `is_error`"),
        failure.position,
        path,
    )
}

/// Returns a hint if a text argument looks like another JSON type. Arguments are text unless the caller says otherwise,
/// which is the usual cause of a type error.
fn argument_type_hint(arguments: &Map<String, Value>) -> Option<String> {
    let is_typed = |text: &str| serde_json::from_str::<Value>(text).is_ok_and(|value| !value.is_string());
    let typed =
        arguments.iter().filter_map(|(name, value)| Some((name, value.as_str().filter(|text| is_typed(text))?)));
    let examples: Vec<String> = typed.map(|(name, text)| format!("`--arg {name}:={text}`")).collect();
    (!examples.is_empty()).then(|| {
        format!("arguments are text unless passed as JSON, such as {}, or typed in `parameters`", examples.join(" or "))
    })
}

fn innermost_position(error: &EvalAltResult) -> Position {
    error.unwrap_inner().position().or_else(error.position())
}

fn with_position(fault: Fault, position: Position, path: &Path) -> Fault {
    let number = |count: Option<usize>| count.map(|count| count as u32);
    Fault { path: Some(path.into()), line: number(position.line()), column: number(position.position()), ..fault }
}

//! The functions through which a script reaches its run: tools, other skills, output, logs and time.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rhai::{Array, Dynamic, Engine, FLOAT, INT, Map, NativeCallContext};
use serde_json::{Value, json};

use super::frame::{Fallible, Frame};
use super::heed::Unheeded;
use super::value::{to_json, to_text};
use crate::Fault;

/// Each shorthand, its tool, and the argument that its one text becomes. Given a map, it passes that.
pub(super) const SHORTHANDS: [(&str, &str, &str); 7] = [
    ("exec", "exec", "command"),
    ("web_search", "web_search", "query"),
    ("web_fetch", "web_fetch", "url"),
    ("read_file", "read_file", "path"),
    ("write_file", "write_file", "path"),
    ("http_request", "http_request", "url"),
    ("message", "notification", "message"),
];

type Context<'a> = NativeCallContext<'a>;

pub(super) fn register(engine: &mut Engine) {
    engine.register_fn("call_tool", |at: Context<'_>, name: &str| call(&at, name, json!({})));
    engine.register_fn("call_tool", |at: Context<'_>, name: &str, map: Map| call(&at, name, argument(map)?));
    engine.register_fn("call_tool_json", |at: Context<'_>, name: &str, text: &str| {
        call(&at, name, serde_json::from_str(text).map_err(|error| format!("the arguments are not JSON: {error}"))?)
    });
    for (shorthand, tool, key) in SHORTHANDS {
        engine.register_fn(shorthand, move |at: Context<'_>, text: &str| call(&at, tool, json!({key: text})));
        engine.register_fn(shorthand, move |at: Context<'_>, map: Map| call(&at, tool, argument(map)?));
    }
    engine.register_fn("write_file", |at: Context<'_>, path: &str, content: &str| {
        call(&at, "write_file", json!({"path": path, "content": content}))
    });
    engine.register_fn("exec", |at: Context<'_>, script: &str, args: Array| {
        call(&at, "exec", json!({"script": script, "args": argument(args)?}))
    });
    engine.register_fn("call_skill", |at: Context<'_>, name: &str| call_skill(&at, name, Map::new()));
    engine.register_fn("call_skill", |at: Context<'_>, name: &str, map: Map| call_skill(&at, name, map));
    engine.register_fn("secret", secret);

    engine.register_fn("set_output", |value: Dynamic| set_output(argument(value)?));
    engine.register_fn("set_output_json", |value: Dynamic| match argument(value)? {
        Value::String(text) => set_output(serde_json::from_str(&text).unwrap_or(Value::String(text))),
        other => set_output(other),
    });

    engine.register_fn("log", |value: Dynamic| log("info", &to_text(&value)?));
    // Rhai's own `log` of a number is its logarithm.
    engine.register_fn("log", |number: FLOAT| log("info", &number.to_string()));
    engine.register_fn("log10", FLOAT::log10);
    engine.register_fn("log_warn", |value: Dynamic| log("warn", &to_text(&value)?));
    engine.on_print(|text| drop(log("info", text))).on_debug(|text, _, _| drop(log("info", text)));

    engine.register_fn("sleep", |seconds: INT| sleep(seconds as FLOAT));
    engine.register_fn("sleep", sleep);
    engine.register_fn("sleep_ms", |milliseconds: INT| sleep(milliseconds as FLOAT / 1e3));
    engine.register_fn("timestamp", || -> Fallible<INT> {
        let now = || SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs() as INT);
        Ok(Frame::current()?.scope.run.options.now.unwrap_or_else(now))
    });
}

fn argument(value: impl Into<Dynamic>) -> Fallible<Value> {
    to_json(&value.into()).map_err(|cause| format!("the value {cause}").into())
}

fn call(at: &Context<'_>, tool: &str, arguments: Value) -> Fallible<Dynamic> {
    let frame = Frame::current()?;
    // The arguments stay charged to the script, since the journal keeps them.
    let result = frame.outside(|| frame.scope.call_tool(tool, arguments, false));
    settle(&frame, at, tool, result)
}

fn call_skill(at: &Context<'_>, name: &str, arguments: Map) -> Fallible<Dynamic> {
    let frame = Frame::current()?;
    let arguments = if let Value::Object(arguments) = argument(arguments)? { arguments } else { Default::default() };
    let (output, fault) = frame.outside(|| frame.scope.call_skill(name, arguments));
    settle(&frame, at, name, fault.map_or(Ok(output), Err))
}

/// A failure becomes `#{error: "..."}`, and is remembered until the script looks at it.
fn settle(frame: &Frame, at: &Context<'_>, callee: &str, result: Result<Value, Fault>) -> Fallible<Dynamic> {
    match result {
        Ok(value) => frame.take_in(value),
        Err(fault) if fault.is_fatal() => Err(frame.stop(fault)),
        Err(fault) => {
            let failure = Unheeded { callee: callee.into(), message: fault.to_string(), position: at.call_position() };
            let mut result = frame.take_in(fault.as_result())?;
            frame.failures.borrow_mut().add(failure, &mut result);
            Ok(result)
        }
    }
}

fn secret(name: &str) -> Fallible<Dynamic> {
    let frame = Frame::current()?;
    let mut value = None;
    let read = frame.scope.journal("secret", json!({"name": name}), || {
        value = frame.scope.secret(name)?;
        Ok(Value::Null)
    });
    read.map_err(|fault| frame.stop(fault))?;
    value.map(Dynamic::from).ok_or_else(|| format!("the environment variable `{name}` is not set").into())
}

fn set_output(value: Value) -> Fallible<()> {
    Frame::current().map(|frame| frame.output.set(Some(value)))
}

fn log(level: &'static str, message: &str) -> Fallible<()> {
    Frame::current().map(|frame| frame.scope.run.log(level, message))
}

fn sleep(seconds: FLOAT) -> Fallible<()> {
    let frame = Frame::current()?;
    let time = Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Duration::MAX);
    frame.outside(|| frame.scope.sleep(time)).map_err(|fault| frame.stop(fault))
}

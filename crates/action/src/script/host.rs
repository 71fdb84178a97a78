//! The Rhai functions that use the run: tools, other skills, secrets, output, logs and time.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rhai::{Array, Dynamic, Engine, FLOAT, INT, Map, NativeCallContext};
use serde_json::{Value, json};

use super::failures::FailedCall;
use super::frame::{Frame, RhaiResult};
use super::value::{to_json, to_text};
use crate::fault::Fault;

/// Functions that call one tool: the function's name, the tool, and the tool argument that a single string becomes.
/// Each also accepts a map, which it passes on as the arguments.
pub(super) const SHORTHANDS: [(&str, &str, &str); 7] = [
    ("exec", "exec", "command"),
    ("web_search", "web_search", "query"),
    ("web_fetch", "web_fetch", "url"),
    ("read_file", "read_file", "path"),
    ("write_file", "write_file", "path"),
    ("http_request", "http_request", "url"),
    ("message", "notification", "message"),
];

type RhaiCall<'a> = NativeCallContext<'a>;

pub(super) fn register(engine: &mut Engine) {
    engine.register_fn("call_tool", |site: RhaiCall<'_>, name: &str| call(&site, name, json!({})));
    engine.register_fn("call_tool", |site: RhaiCall<'_>, name: &str, map: Map| call(&site, name, argument(map)?));
    engine.register_fn("call_tool_json", |site: RhaiCall<'_>, name: &str, text: &str| {
        call(&site, name, serde_json::from_str(text).map_err(|error| format!("the arguments are not JSON: {error}"))?)
    });
    for (shorthand, tool, key) in SHORTHANDS {
        engine.register_fn(shorthand, move |site: RhaiCall<'_>, text: &str| call(&site, tool, json!({key: text})));
        engine.register_fn(shorthand, move |site: RhaiCall<'_>, map: Map| call(&site, tool, argument(map)?));
    }
    engine.register_fn("write_file", |site: RhaiCall<'_>, path: &str, content: &str| {
        call(&site, "write_file", json!({"path": path, "content": content}))
    });
    engine.register_fn("exec", |site: RhaiCall<'_>, script: &str, args: Array| {
        call(&site, "exec", json!({"script": script, "args": argument(args)?}))
    });
    engine.register_fn("call_skill", |site: RhaiCall<'_>, name: &str| call_skill(&site, name, Map::new()));
    engine.register_fn("call_skill", |site: RhaiCall<'_>, name: &str, map: Map| call_skill(&site, name, map));
    engine.register_fn("notify_once", notify_once);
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
    engine.register_fn("timestamp", || -> RhaiResult<INT> {
        let now = || SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs() as INT);
        Ok(Frame::current()?.context.run.settings.now.unwrap_or_else(now))
    });
}

fn argument(value: impl Into<Dynamic>) -> RhaiResult<Value> {
    to_json(&value.into()).map_err(|cause| format!("the value {cause}").into())
}

fn call(site: &RhaiCall<'_>, tool: &str, arguments: Value) -> RhaiResult<Dynamic> {
    let frame = Frame::current()?;
    // The arguments still count towards the script's memory, because the record of the call holds them.
    let result = frame.unmetered(|| frame.context.call_tool(tool, arguments, false));
    to_script_value(&frame, site, tool, result)
}

/// Changes a stored value from `old` to `new`, and sends a notification only if this run was the one to change it. So
/// twin runs send it once. If it certainly did not arrive, the old value is put back for the next run to try again.
fn notify_once(site: RhaiCall<'_>, key: &str, old: Dynamic, new: Dynamic, message: Map) -> RhaiResult<Dynamic> {
    let frame = Frame::current()?;
    let (old, new, message) = (argument(old)?, argument(new)?, argument(message)?);
    let context = &frame.context;
    let swap = |from: &Value, to: &Value| {
        context.call_tool("storage", json!({"action": "swap", "key": key, "expected": from, "value": to}), false)
    };
    let result = frame.unmetered(|| {
        if old == new || swap(&old, &new)?["swapped"] != true {
            return Ok(json!({"status": "skipped"}));
        }
        context.call_tool("notification", message, false).inspect_err(|fault| {
            if fault.as_result()["may_have_arrived"] != true {
                let _ = swap(&new, &old);
            }
        })
    });
    to_script_value(&frame, &site, "notification", result)
}

fn call_skill(site: &RhaiCall<'_>, name: &str, arguments: Map) -> RhaiResult<Dynamic> {
    let frame = Frame::current()?;
    let arguments = if let Value::Object(arguments) = argument(arguments)? { arguments } else { Default::default() };
    let (output, fault) = frame.unmetered(|| frame.context.call_skill(name, arguments));
    to_script_value(&frame, site, name, fault.map_or(Ok(output), Err))
}

/// Turns the result of a call into a script value. A failure becomes `#{error: "..."}`, and is tracked until the script
/// checks it. A fatal fault stops the script.
fn to_script_value(
    frame: &Frame,
    site: &RhaiCall<'_>,
    callee: &str,
    result: Result<Value, Fault>,
) -> RhaiResult<Dynamic> {
    match result {
        Ok(value) => frame.import_value(value),
        Err(fault) if fault.is_fatal() => Err(frame.stop(fault)),
        Err(fault) => {
            let failure =
                FailedCall { callee: callee.into(), message: fault.to_string(), position: site.call_position() };
            let mut result = frame.import_value(fault.as_result())?;
            frame.failures.borrow_mut().add(failure, &mut result);
            Ok(result)
        }
    }
}

fn secret(name: &str) -> RhaiResult<Dynamic> {
    let frame = Frame::current()?;
    let mut value = None;
    let read = frame.context.record_call("secret", json!({"name": name}), || {
        value = frame.context.secret(name)?;
        Ok(Value::Null)
    });
    read.map_err(|fault| frame.stop(fault))?;
    value.map(Dynamic::from).ok_or_else(|| format!("the environment variable `{name}` is not set").into())
}

fn set_output(value: Value) -> RhaiResult<()> {
    Frame::current().map(|frame| frame.output.set(Some(value)))
}

fn log(level: &'static str, message: &str) -> RhaiResult<()> {
    Frame::current().map(|frame| frame.context.run.log(level, message))
}

fn sleep(seconds: FLOAT) -> RhaiResult<()> {
    let frame = Frame::current()?;
    let time = Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Duration::MAX);
    frame.unmetered(|| frame.context.sleep(time)).map_err(|fault| frame.stop(fault))
}

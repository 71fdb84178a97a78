//! Guards for bashkit's `find`, `sed` and `jq`.
//!
//! When these commands reach a limit they only print an error, and `2>/dev/null` would hide it. So a guard runs the
//! command in a separate interpreter, whose errors it can always inspect.

use std::io::Write;

use jineng_documents::THREAD_NAME;

use crate::invocation::call::CommandCall;
use crate::invocation::error::{CommandError, CommandResult};
use crate::limits::MAX_OUTPUT;

/// The stack size for jq. It recurses into values, and limits their size but not their depth. This stack is enough for
/// the deepest value within the size limit.
const JQ_STACK: usize = 1 << 30;
/// Redefines `fromjson` with a limit on its input, because it recurses before jq has a value whose size it can check.
const SAFE_FROMJSON: &str = r#"def _fromjson: fromjson; def fromjson: if length > 500000 then
    "jq: fromjson: limit of 500000 characters exceeded\n" | halt_error else _fromjson end; "#;

pub(super) fn run(call: &mut CommandCall) -> CommandResult {
    let stdin = if call.name == "find" { Vec::new() } else { call.open("-")?.into_bytes(MAX_OUTPUT)? };
    let words = if call.name == "jq" { with_safe_fromjson(call)? } else { call.args.clone() };
    let delegate = || call.run_nested(&format!("{} \"$@\"", call.name), &words, stdin);
    let output = match &*call.name {
        "jq" => std::thread::scope(|scope| {
            let thread = std::thread::Builder::new()
                .name(THREAD_NAME.into())
                .stack_size(JQ_STACK)
                .spawn_scoped(scope, delegate)?;
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        }),
        _ => delegate(),
    }?;
    call.write_error(&output.stderr);
    call.out.write_all(&output.stdout)?;
    Ok(output.code)
}

/// Returns jq's arguments, with [`SAFE_FROMJSON`] before the program if the program uses `fromjson`. If `-f` names a
/// program file, the file's content replaces its name.
fn with_safe_fromjson(call: &CommandCall) -> Result<Vec<String>, CommandError> {
    let mut words = call.args.clone();
    let mut at = 0;
    let mut is_file = false;
    while let Some(flag) = words.get(at).filter(|word| word.starts_with('-') && word.len() > 1) {
        match flag.as_str() {
            "--arg" | "--argjson" | "--slurpfile" | "--rawfile" => at += 3,
            "--indent" => at += 2,
            "-f" | "--from-file" => {
                is_file = true;
                words.remove(at);
            }
            short if !short.starts_with("--") && short.contains('f') => {
                is_file = true;
                words[at] = short.replace('f', "");
                at += 1;
            }
            _ => at += 1,
        }
    }
    if let Some(program) = words.get_mut(at) {
        if is_file {
            *program = format!(" {}", String::from_utf8_lossy(&call.open(program)?.into_bytes(MAX_OUTPUT)?));
        }
        if program.contains("fromjson") {
            program.insert_str(0, SAFE_FROMJSON);
        }
    }
    Ok(words)
}

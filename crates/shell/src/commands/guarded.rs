//! `find`, `sed` and `jq`, which are bashkit's. At a limit they only complain, and `2>/dev/null` would hide that, so
//! they run in an interpreter of their own whose errors are always seen.

use std::io::Write;

use jineng_documents::THREAD_NAME;

use crate::invocation::call::CommandCall;
use crate::invocation::error::{CommandError, CommandResult};
use crate::limits::MAX_OUTPUT;

/// jq recurses over values, and bounds only their size. This holds the deepest value that the bound allows.
const JQ_STACK: usize = 1 << 30;
/// `fromjson` recurses before there is a value to measure.
const SAFE_FROMJSON: &str = r#"def _fromjson: fromjson; def fromjson: if length > 500000 then
    "jq: fromjson: limit of 500000 characters exceeded\n" | halt_error else _fromjson end; "#;

pub(super) fn run(call: &mut CommandCall) -> CommandResult {
    let stdin = if call.name == "find" { Vec::new() } else { call.open("-")?.into_bytes(MAX_OUTPUT)? };
    let words = if call.name == "jq" { with_safe_fromjson(call)? } else { call.args.clone() };
    let delegate = || call.nested(&format!("{} \"$@\"", call.name), &words, stdin);
    let done = match &*call.name {
        "jq" => std::thread::scope(|scope| {
            let thread = std::thread::Builder::new()
                .name(THREAD_NAME.into())
                .stack_size(JQ_STACK)
                .spawn_scoped(scope, delegate)?;
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        }),
        _ => delegate(),
    }?;
    call.write_error(&done.stderr);
    call.out.write_all(&done.stdout)?;
    Ok(done.code)
}

/// jq's arguments, with the program in place of a file that holds it, and guarded if it needs to be.
fn with_safe_fromjson(call: &CommandCall) -> Result<Vec<String>, CommandError> {
    let mut words = call.args.clone();
    let mut at = 0;
    let mut is_file = false;
    while let Some(flag) = words.get(at).filter(|word| word.starts_with('-') && word.len() > 1) {
        match flag.as_str() {
            "--arg" | "--argjson" | "--slurpfile" | "--rawfile" => at += 3,
            "--indent" => at += 2,
            "-f" | "--from-file" => (is_file, _) = (true, words.remove(at)),
            short if !short.starts_with("--") && short.contains('f') => {
                (is_file, words[at]) = (true, short.replace('f', ""));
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

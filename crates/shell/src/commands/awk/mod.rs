//! The `awk` command, with the common extensions of gawk.
//!
//! It replaces bashkit's awk, which panics on any text that starts like `- 保险`. That includes every list item in a
//! Chinese document.
//!
//! `syntax` parses the program. `machine` holds the state of the running program, and `statement`, `expression`,
//! `builtins`, `fields` and `io` each add one group of methods to it.

mod array;
mod builtins;
mod compare;
mod escape;
mod expression;
mod fields;
mod flow;
mod io;
mod machine;
pub(super) mod printf;
mod record;
mod statement;
mod streams;
mod syntax;
mod value;

use self::machine::AwkMachine;
use crate::invocation::call::CommandCall;
use crate::invocation::error::CommandResult;
use crate::limits::MAX_LINE;
use crate::vfs::error::unix_message;

const USAGE: &str = "usage: awk [-F SEPARATOR] [-v NAME=VALUE]... 'PROGRAM' [FILE]...";

pub(super) fn run(call: &mut CommandCall) -> CommandResult {
    let mut source = None::<String>;
    let mut assignments = Vec::new();
    let mut words = call.args.clone().into_iter().peekable();
    while let Some(word) = words.next_if(|word| word.starts_with('-') && word.len() > 1) {
        let (flag, attached) = word.split_at(word.ceil_char_boundary(2));
        let mut value =
            || Some(attached.to_owned()).filter(|text| !text.is_empty()).or_else(|| words.next()).ok_or(USAGE);
        match flag {
            "--" if attached.is_empty() => break,
            "-F" => assignments.push(format!("FS={}", value()?)),
            "-v" => assignments.push(value()?),
            "-f" => {
                let file = value()?;
                let content = call.open(&file).map_err(|error| format!("{file}: {}", unix_message(&error)))?;
                source
                    .get_or_insert_default()
                    .push_str(&(String::from_utf8_lossy(&content.into_bytes(MAX_LINE)?) + "\n"));
            }
            _ => return Err(USAGE.into()),
        }
    }
    let program = syntax::parse(&source.or_else(|| words.next()).ok_or(USAGE)?)?;
    AwkMachine::new(call, &program, words.collect()).run(&assignments)
}

//! `awk`, with gawk's common extensions. bashkit's panics on any text that starts like `- 保险`, which is every
//! bullet of a Chinese document.

mod builtins;
mod expression;
mod format;
mod machine;
mod record;
mod statement;
mod streams;
mod syntax;
mod value;

pub(super) use self::format::format_number;
use self::machine::Machine;
use super::call::MAX_LINE;
use super::{Call, Outcome};
use crate::pattern::control;
use crate::vfs::reason;

const USAGE: &str = "usage: awk [-F SEPARATOR] [-v NAME=VALUE]... 'PROGRAM' [FILE]...";

pub(super) fn run(call: &mut Call) -> Outcome {
    let (mut source, mut assignments) = (None::<String>, Vec::new());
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
                let content = call.open(&file).map_err(|error| format!("{file}: {}", reason(&error)))?;
                source
                    .get_or_insert_default()
                    .push_str(&(String::from_utf8_lossy(&content.into_bytes(MAX_LINE)?) + "\n"));
            }
            _ => return Err(USAGE.into()),
        }
    }
    let program = syntax::parse(&source.or_else(|| words.next()).ok_or(USAGE)?)?;
    Machine::new(call, &program, words.collect()).run(&assignments)
}

/// Works out the C escapes in a quoted text or in a value from the command line.
fn unescape(mut text: &str) -> String {
    let mut out = String::new();
    while let Some((before, escape)) = text.split_once('\\') {
        let (digits, radix, most) = escape.strip_prefix('x').map_or((escape, 8, 3), |digits| (digits, 16, 2));
        let length = digits.chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
        let mut rest = escape.chars();
        let (character, after) = match u8::from_str_radix(&digits[..length], radix) {
            Ok(code) => (char::from(code), &digits[length..]),
            Err(_) => (rest.next().map_or('\\', control), rest.as_str()),
        };
        out.extend(before.chars().chain([character]));
        text = after;
    }
    out + text
}

//! The `head` command. It stops reading as soon as it has printed enough.

use std::io::{self, BufReader, Read, Write};

use crate::invocation::call::CommandCall;
use crate::invocation::error::{CommandError, CommandResult};
use crate::invocation::streams::read_line;
use crate::limits::MAX_OUTPUT;
use crate::vfs::content::FileContent;
use crate::vfs::error::unix_message;

/// Print the start of files
#[derive(clap::Parser)]
#[command(args_override_self = true)]
struct HeadOptions {
    /// How many lines to print; -N prints all but the last N
    #[arg(short = 'n', long, default_value = "10", allow_hyphen_values = true)]
    lines: String,
    /// How many bytes to print; -N prints all but the last N
    #[arg(short = 'c', long, allow_hyphen_values = true)]
    bytes: Option<String>,
    /// Never print file names
    #[arg(short, long)]
    quiet: bool,
    /// Always print file names
    #[arg(short, long)]
    verbose: bool,
    #[arg(default_value = "-")]
    files: Vec<String>,
}

pub(super) fn run(call: &mut CommandCall) -> CommandResult {
    let options: HeadOptions = call.parse_options(Some("--lines"))?;
    let count_text = options.bytes.as_ref().unwrap_or(&options.lines);
    let count = parse_count(count_text.trim_start_matches('-'))
        .ok_or_else(|| CommandError::from(format!("invalid number: '{count_text}'")))?;
    let mut code = 0;
    let mut gap = "";
    for operand in &options.files {
        let content = match call.open(operand) {
            Ok(content) => content,
            Err(error) => {
                call.print_error(&format!("cannot open '{operand}' for reading: {}", unix_message(&error)));
                code = 1;
                continue;
            }
        };
        if options.verbose || options.files.len() > 1 && !options.quiet {
            let name = if operand == "-" { "standard input" } else { operand };
            writeln!(call.out, "{}==> {name} <==", std::mem::replace(&mut gap, "\n"))?;
        }
        match (count_text.starts_with('-'), options.bytes.is_some()) {
            (true, in_bytes) => print_all_but_last(content, count, in_bytes, &mut call.out)?,
            (false, true) => drop(io::copy(&mut content.reader().take(count as u64), &mut call.out)?),
            (false, false) => {
                let mut reader = BufReader::new(content.reader());
                let mut line = Vec::new();
                let mut left = count;
                while left > 0 && read_line(&mut reader, b'\n', &mut line)? {
                    call.out.write_all(&line)?;
                    left -= 1;
                }
            }
        }
    }
    Ok(code)
}

fn print_all_but_last(content: FileContent, count: usize, in_bytes: bool, out: &mut impl Write) -> io::Result<()> {
    let bytes = content.into_bytes(MAX_OUTPUT)?;
    let dropped = match in_bytes {
        true => count,
        false => bytes.split_inclusive(|&byte| byte == b'\n').rev().take(count).map(<[u8]>::len).sum(),
    };
    out.write_all(&bytes[..bytes.len().saturating_sub(dropped)])
}

/// Parses a number with an optional unit, such as `4K`.
fn parse_count(text: &str) -> Option<usize> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let units =
        [("", 1), ("k", 1 << 10), ("K", 1 << 10), ("kB", 1000), ("M", 1 << 20), ("MB", 1_000_000), ("G", 1 << 30)];
    let (_, unit) = units.into_iter().find(|(suffix, _)| *suffix == &text[digits.len()..])?;
    digits.parse::<usize>().ok()?.checked_mul(unit)
}

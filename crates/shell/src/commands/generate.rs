//! The `seq` and `yes` commands. They stream their output, and stop when nothing reads it any more.

use std::io::Write;

use super::awk::printf::format_number;
use crate::invocation::call::CommandCall;
use crate::invocation::error::{CommandError, CommandResult};

/// Print numbers: seq [FIRST [STEP]] LAST
#[derive(clap::Parser)]
struct SeqOptions {
    /// The text between the numbers
    #[arg(short, long, default_value = "\n", allow_hyphen_values = true)]
    separator: String,
    /// Pad with zeros to equal width
    #[arg(short = 'w', long)]
    equal_width: bool,
    /// A printf format, such as %03g
    #[arg(short, long)]
    format: Option<String>,
    #[arg(required = true, num_args = 1..=3, allow_negative_numbers = true)]
    numbers: Vec<String>,
}

pub(super) fn seq(call: &mut CommandCall) -> CommandResult {
    let options: SeqOptions = call.parse_options(None)?;
    let [first, step, last] = match &options.numbers[..] {
        [last] => ["1", "1", last],
        [first, last] => [first, "1", last],
        [first, step, last] => [&**first, step, last],
        _ => return Err("extra operand".into()),
    };
    let decimals = |text: &str| text.split_once('.').map_or(0, |(_, fraction)| fraction.len().min(15));
    let places = decimals(first).max(decimals(step));
    let number = |text: &str| {
        text.parse::<f64>()
            .ok()
            .filter(|n| !n.is_nan())
            .ok_or_else(|| CommandError::from(format!("invalid number: '{text}'")))
    };
    let from = number(first)?;
    let by = number(step)?;
    let to = number(last)?;
    if by == 0.0 {
        return Err("invalid Zero increment value".into());
    }
    let width = if options.equal_width {
        format!("{from:.places$}").len().max(format!("{to:.places$}").len()).max(first.len())
    } else {
        0
    };
    // The small margin absorbs rounding errors. Without it, 0.1 + 0.2 would be past 0.3, and the last number would be
    // lost.
    let count = ((to - from) / by + 1e-10).floor() + 1.0;
    for index in 0..count as u64 {
        let value = from + by * index as f64;
        let separator = if index > 0 { &*options.separator } else { "" };
        match &options.format {
            Some(format) => write!(call.out, "{separator}{}", format_number(format, value)?)?,
            None if places == 0 => write!(call.out, "{separator}{:0width$}", value as i128)?,
            None => write!(call.out, "{separator}{value:0width$.places$}")?,
        }
    }
    if count >= 1.0 {
        writeln!(call.out)?;
    }
    Ok(0)
}

pub(super) fn yes(call: &mut CommandCall) -> CommandResult {
    let line = if call.args.is_empty() { "y".into() } else { call.args.join(" ") } + "\n";
    loop {
        call.out.write_all(line.as_bytes())?;
    }
}

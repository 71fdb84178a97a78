//! The `xargs` command. It replaces bashkit's, which reports a failure only if the last command fails.

use std::io::Write;

use crate::invocation::call::CommandCall;
use crate::invocation::error::{CommandError, CommandResult};
use crate::limits::MAX_LINE;
use crate::pattern::control_character;
use crate::vfs::error::unix_message;

/// Run a command with arguments from standard input
#[derive(clap::Parser)]
#[command(args_override_self = true)]
struct XargsOptions {
    /// Items end with NUL
    #[arg(short = '0', long)]
    null: bool,
    /// Items end with this character
    #[arg(short, long)]
    delimiter: Option<String>,
    /// Run once per line, with the line in place of this text
    #[arg(short = 'I', value_name = "TEXT")]
    replace: Option<String>,
    /// The most items per command
    #[arg(short = 'n', long)]
    max_args: Option<std::num::NonZeroUsize>,
    /// The most lines per command
    #[arg(short = 'L', long)]
    max_lines: Option<std::num::NonZeroUsize>,
    /// Run nothing if there is no input
    #[arg(short = 'r', long)]
    no_run_if_empty: bool,
    /// Read items from this file
    #[arg(short, long, default_value = "-")]
    arg_file: String,
    #[arg(short = 'P', long, hide = true)]
    max_procs: Option<usize>,
    #[arg(default_value = "echo", trailing_var_arg = true)]
    command: Vec<String>,
}

pub(super) fn run(call: &mut CommandCall) -> CommandResult {
    let options: XargsOptions = call.parse_options(None)?;
    let input =
        call.open(&options.arg_file).map_err(|error| format!("{}: {}", options.arg_file, unix_message(&error)))?;
    let lines = split_items(&String::from_utf8_lossy(&input.into_bytes(MAX_LINE)?), &options)?;
    let mut batches: Vec<Vec<String>> = match (&options.replace, options.max_lines) {
        (Some(_), _) => lines,
        (_, Some(max)) => lines.chunks(max.get()).map(<[_]>::concat).collect(),
        _ => lines.concat().chunks(options.max_args.map_or(5_000, |max| max.get())).map(Vec::from).collect(),
    };
    if batches.is_empty() && !options.no_run_if_empty && options.replace.is_none() {
        batches.push(Vec::new());
    }
    let mut code = 0;
    for batch in batches {
        call.check_stopped()?;
        let words: Vec<String> = match &options.replace {
            Some(placeholder) => {
                options.command.iter().map(|word| word.replace(placeholder, &batch.concat())).collect()
            }
            None => [options.command.clone(), batch].concat(),
        };
        let output = call.run_nested("\"$@\"", &words, Vec::new())?;
        call.out.write_all(&output.stdout)?;
        call.write_error(&output.stderr);
        match output.code {
            0 => {}
            126 | 127 => return Ok(output.code),
            255 => return Ok(124),
            _ => code = 123,
        }
    }
    Ok(code)
}

/// Returns the items in the input, grouped by line. Lines without items are left out.
fn split_items(input: &str, options: &XargsOptions) -> Result<Vec<Vec<String>>, CommandError> {
    let delimiter = options.delimiter.as_deref().and_then(|text| match text.strip_prefix('\\') {
        Some("0") => Some('\0'),
        Some(escaped) => escaped.chars().next().map(control_character),
        None => text.chars().next(),
    });
    match options.null.then_some('\0').or(delimiter) {
        Some(delimiter) => Ok(input.split_terminator(delimiter).map(|item| vec![item.to_owned()]).collect()),
        None => {
            let lines = input.lines().map(str::trim_ascii_start).filter(|line| !line.is_empty());
            lines.map(|line| split_words(line, options.replace.is_none())).collect()
        }
    }
}

/// Removes the quotes and backslashes from a line. If `split_at_blanks` is set, unquoted blanks separate words.
fn split_words(line: &str, split_at_blanks: bool) -> Result<Vec<String>, CommandError> {
    let mut words = Vec::new();
    let mut word = None::<String>;
    let mut quote = None;
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (None, ' ' | '\t') if split_at_blanks => words.extend(word.take()),
            (None, '"' | '\'') => {
                quote = Some(character);
                word.get_or_insert_default();
            }
            (None, '\\') => word.get_or_insert_default().extend(characters.next()),
            (Some(open), _) if open == character => quote = None,
            _ => word.get_or_insert_default().push(character),
        }
    }
    if quote.is_some() {
        Err("unmatched quote; use -d '\\n' or -0".into())
    } else {
        Ok(words.into_iter().chain(word).collect())
    }
}

//! The `column` command. It measures text as a terminal shows it, so a Chinese character takes two places.

use std::io::Write;

use unicode_width::UnicodeWidthStr;

use crate::invocation::call::CommandCall;
use crate::invocation::error::CommandResult;
use crate::limits::MAX_DOCUMENT;
use crate::vfs::error::unix_message;

const TAB: usize = 8;

/// Arrange lines in columns
#[derive(clap::Parser)]
#[command(args_override_self = true)]
struct ColumnOptions {
    /// Make a table of the fields of each line
    #[arg(short, long)]
    table: bool,
    /// The characters that separate fields [default: any run of spaces and tabs]
    #[arg(short, long, allow_hyphen_values = true)]
    separator: Option<String>,
    /// The text to print between columns
    #[arg(short, long, default_value = "  ", allow_hyphen_values = true)]
    output_separator: String,
    /// The names of the columns, separated by commas
    #[arg(short = 'N', long)]
    table_columns: Option<String>,
    /// The width to fill when not making a table
    #[arg(short = 'c', long, default_value_t = 80)]
    output_width: usize,
    /// Fill rows before columns
    #[arg(short = 'x', long)]
    fillrows: bool,
    #[arg(default_value = "-")]
    files: Vec<String>,
}

pub(super) fn run(call: &mut CommandCall) -> CommandResult {
    let options: ColumnOptions = call.parse_options(None)?;
    let mut text = String::new();
    for operand in &options.files {
        let content = call.open(operand).map_err(|error| format!("{operand}: {}", unix_message(&error)))?;
        text += &String::from_utf8_lossy(&content.into_bytes(MAX_DOCUMENT.saturating_sub(text.len()))?);
        text.push('\n');
    }
    let lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    match options.table {
        true => print_table(&lines, &options, &mut call.out),
        false => print_filled(&lines, &options, &mut call.out),
    }?;
    Ok(0)
}

fn print_table(lines: &[&str], options: &ColumnOptions, out: &mut impl Write) -> std::io::Result<()> {
    let names = options.table_columns.iter().filter(|_| !lines.is_empty()).map(|names| names.split(',').collect());
    let rows: Vec<Vec<&str>> = names
        .chain(lines.iter().map(|line| match &options.separator {
            Some(separators) => line.split(|c: char| separators.contains(c)).collect(),
            None => line.split([' ', '\t']).filter(|field| !field.is_empty()).collect(),
        }))
        .collect();
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for row in &rows {
        widths.iter_mut().zip(row).for_each(|(width, field)| *width = field.width().max(*width));
    }
    for row in &rows {
        for (at, width) in widths.iter().enumerate() {
            let field = row.get(at).copied().unwrap_or_default();
            match at + 1 == widths.len() {
                true => writeln!(out, "{field}"),
                false => write!(out, "{field}{}{}", " ".repeat(width - field.width()), options.output_separator),
            }?;
        }
    }
    Ok(())
}

/// Prints the lines side by side, in as many columns as fit. Each column ends at a tab stop.
fn print_filled(lines: &[&str], options: &ColumnOptions, out: &mut impl Write) -> std::io::Result<()> {
    let width = (lines.iter().map(|line| line.width()).max().unwrap_or(0) / TAB + 1) * TAB;
    let columns = (options.output_width / width).clamp(1, lines.len().max(1));
    let rows = lines.len().div_ceil(columns);
    for row in 0..rows {
        let index = |column: usize| if options.fillrows { row * columns + column } else { column * rows + row };
        let mut entries = (0..columns).filter_map(|column| lines.get(index(column))).peekable();
        while let Some(entry) = entries.next() {
            let tabs = if entries.peek().is_some() { width / TAB - entry.width() / TAB } else { 0 };
            write!(out, "{entry}{}", "\t".repeat(tabs))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

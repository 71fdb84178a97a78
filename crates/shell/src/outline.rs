//! Formats the outline of a document. The `outline` command prints it, and it replaces a `cat` that is too long.

use std::fmt::Write;

use jineng_documents::Document;
use jineng_text::counted;

/// A file's size, then its headings and tables with their lines.
pub(crate) fn format_outline(shown: &str, document: &Document) -> String {
    let headings = document
        .headings
        .iter()
        .map(|heading| (heading.line, format!("{} {}", "#".repeat(heading.level), heading.title)));
    let tables = document.tables.iter().map(|table| {
        let columns = jineng_text::clip(&table.header.cells.join("|"), 200).into_owned();
        (table.header.line, format!("table, {}: {columns}", counted(table.rows.len(), "row")))
    });
    let mut parts: Vec<_> = headings.chain(tables).collect();
    parts.sort();
    let mut text = format!("{shown}: {}\n", counted(document.text.lines().count(), "line"));
    for (line, part) in parts {
        let _ = writeln!(text, "{line} {part}");
    }
    text
}

//! Formats the outline of a document. The `outline` command prints it, and it replaces a `cat` that is too long.

use std::fmt::Write;

use jineng_documents::Document;
use jineng_text::counted;

/// Returns the document's name and line count, followed by its headings and tables with their line numbers.
pub(crate) fn format_outline(display_name: &str, document: &Document) -> String {
    let headings = document
        .headings
        .iter()
        .map(|heading| (heading.line, format!("{} {}", "#".repeat(heading.level), heading.title)));
    let tables = document.tables.iter().map(|table| {
        let columns = jineng_text::clip(&Vec::from_iter(table.header.texts()).join("|"), 200).into_owned();
        (table.header.line, format!("table, {}: {columns}", counted(table.rows.len(), "row")))
    });
    let mut parts: Vec<_> = headings.chain(tables).collect();
    parts.sort();
    let mut text = format!("{display_name}: {}\n", counted(document.text.lines().count(), "line"));
    for (line, part) in parts {
        let page = document.place_at(line).filter(|place| place.starts_with("page"));
        let _ = writeln!(text, "{line} {part}{}", page.map(|page| format!(" [{page}]")).unwrap_or_default());
    }
    text
}

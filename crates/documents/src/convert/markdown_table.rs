//! Writes rows as a Markdown table.

use std::fmt::Write;

/// Appends `rows` to `out` as a Markdown table. The first row is the header.
pub(super) fn write_table<'a>(out: &mut String, rows: impl Iterator<Item = &'a [String]> + Clone) {
    let width = rows.clone().map(<[String]>::len).max().unwrap_or(0);
    for (index, row) in rows.enumerate() {
        for cell in row {
            let _ = write!(out, "| {} ", jineng_text::one_line(cell).replace('|', "\\|").replace('*', "\\*"));
        }
        if index == 0 {
            // Markdown drops cells beyond the header's width, so the header is padded to the widest row.
            let _ = writeln!(out, "{}|", "|  ".repeat(width - row.len()));
            out.push_str(&"|---".repeat(width));
        }
        out.push_str("|\n");
    }
    out.push('\n');
}

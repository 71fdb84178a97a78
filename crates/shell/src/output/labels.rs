//! Adds labels to output: a file's name once above its matches, and a table's heading and header above its rows.
//!
//! A row without labels costs further commands to understand, and it can mislead. For example, a table of rates for men
//! and one for women both have a row for the same age.

use std::collections::BTreeSet;

use super::trace::{LineLocation, LineTracer, SourceDocument, TracedLine};
use crate::vfs::filesystem::Vfs;

const AMBIGUOUS_ROW: &str = "[this row is in several tables; grep -n shows which]\n";

/// Returns each line of `text`, with any labels that belong above it. `paths` are the files that the command line read.
pub(super) fn label_lines(vfs: &Vfs, text: &str, paths: &BTreeSet<String>) -> Vec<String> {
    let mut tracer = LineTracer::new(vfs, paths);
    let lines: Vec<&str> = text.split_terminator('\n').collect();
    let traced = tracer.trace(&lines);
    let mut labeller = Labeller {
        files: &tracer.files,
        name: None,
        file: None,
        heading: None,
        header: None,
        place: None,
        start_prefix: vfs.start_folder() + "/",
    };
    let mut pieces: Vec<String> = traced.iter().map(|line| labeller.label_line(line, paths.len() > 1)).collect();
    if let Some(last) = pieces.last_mut().filter(|_| !text.ends_with('\n')) {
        last.pop();
    }
    pieces
}

/// Remembers the labels that were shown last, so that they are not repeated.
struct Labeller<'a> {
    files: &'a [SourceDocument<'a>],
    name: Option<&'a str>,
    file: Option<usize>,
    heading: Option<LineLocation>,
    header: Option<LineLocation>,
    place: Option<(usize, &'a str)>,
    /// The shell's start folder with a trailing slash. It is removed from the paths in labels.
    start_prefix: String,
}

impl<'a> Labeller<'a> {
    fn label_line(&mut self, line: &TracedLine<'a>, has_several_files: bool) -> String {
        let mut piece = String::new();
        if let Some(name) = line.name.filter(|_| line.name != self.name) {
            piece += &format!("{name}:\n");
            self.heading = None;
            self.header = None;
        }
        if line.rest != "--" {
            self.name = line.name;
        }
        match line.location {
            Some(location) => piece += &self.table_labels(location, has_several_files && line.name.is_none()),
            None if line.candidates.iter().any(|&location| self.is_row(location))
                && self.tables_differ(&line.candidates) =>
            {
                piece += AMBIGUOUS_ROW;
                self.heading = None;
                self.header = None;
            }
            // Identical rows in one table have the same labels, so it does not matter which of them this is.
            None => piece.extend(
                line.candidates
                    .first()
                    .filter(|&&location| self.is_row(location))
                    .map(|&location| self.table_labels(location, has_several_files && line.name.is_none())),
            ),
        }
        piece.extend(line.location.and_then(|location| self.place_label(location, line.rest)));
        piece + line.rest + "\n"
    }

    /// Returns the label that says which page, sheet or slide a line is on, if that has changed since the last line.
    fn place_label(&mut self, (file, line): LineLocation, text: &str) -> Option<String> {
        let place = self.files[file].document.place_at(line).filter(|_| !text.trim().is_empty())?;
        let is_new = self.place.replace((file, place)) != Some((file, place));
        // A sheet and a slide are named by their headings, which a table's labels include.
        let is_named = text.contains("<!-- page")
            || !place.starts_with("page") && (self.header.is_some() || self.heading == Some((file, line)));
        (is_new && !is_named).then(|| format!("[{place}]\n"))
    }

    /// Returns the labels to print above a line. They are empty if the line is not in a table, or if the table's labels
    /// were just shown.
    fn table_labels(&mut self, (file, line): LineLocation, needs_name: bool) -> String {
        let SourceDocument { path, document, .. } = &self.files[file];
        let heading = document.heading_at(line);
        let Some(table) = document.table_at(line) else {
            if heading.is_some_and(|heading| heading.line == line) {
                self.file = Some(file);
                self.heading = Some((file, line));
                self.header = None;
            }
            return String::new();
        };
        let mut labels = String::new();
        let header = Some((file, table.header.line));
        if self.header == header {
            return labels;
        }
        if needs_name && self.file != Some(file) {
            labels += &format!("{}:\n", path.strip_prefix(&self.start_prefix).unwrap_or(path));
        }
        let section = heading.map(|heading| (file, heading.line));
        let title = document.full_title(table);
        let is_heading_shown =
            section.is_some() && self.heading == section || line == table.header.line && heading.is_none();
        if !is_heading_shown && !title.is_empty() {
            labels += &format!("{} {title}\n", "#".repeat(heading.map_or(1, |heading| heading.level)));
        }
        if line != table.header.line {
            let header_lines = document.text.lines().take(table.header_end.min(line - 1)).skip(table.header.line - 1);
            let texts = [table.caption.as_str()].into_iter().chain(header_lines.filter(|text| !is_delimiter_row(text)));
            labels.extend(texts.filter(|text| !text.is_empty()).flat_map(|text| [text, "\n"]));
        }
        self.file = Some(file);
        self.heading = section;
        self.header = header;
        labels
    }

    fn is_row(&self, (file, line): LineLocation) -> bool {
        let table = self.files[file].document.table_at(line);
        table.is_some_and(|table| table.rows.binary_search_by_key(&line, |row| row.line).is_ok())
    }

    fn tables_differ(&self, locations: &[LineLocation]) -> bool {
        let table = |&(file, line): &LineLocation| {
            (file, self.files[file].document.table_at(line).map(|table| table.header.line))
        };
        locations.iter().any(|location| table(location) != table(&locations[0]))
    }
}

/// Returns true for the line of dashes under the first row of a Markdown table.
fn is_delimiter_row(line: &str) -> bool {
    line.contains('-') && line.chars().all(|c| "|-: ".contains(c))
}

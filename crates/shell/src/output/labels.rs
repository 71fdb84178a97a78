//! Labelling output: a file's name once above its hits, and a table's heading and header above its rows.
//!
//! A bare row is not only costly but misleading: the same age has one row for men and one for women.

use std::collections::BTreeSet;

use super::trace::{LineLocation, LineTracer, SourceDocument, TracedLine};
use crate::vfs::filesystem::Vfs;

const UNCERTAIN: &str = "[this row is in several tables; grep -n tells which]\n";

/// Each line of `text`, with whatever labels belong above it.
pub(super) fn label_lines(vfs: &Vfs, text: &str, paths: &BTreeSet<String>) -> Vec<String> {
    let mut sources = LineTracer::new(vfs, paths);
    let lines: Vec<&str> = text.split_terminator('\n').collect();
    let traced = sources.trace(&lines);
    let mut shown = Labeller {
        files: &sources.files,
        name: None,
        file: None,
        heading: None,
        header: None,
        start: vfs.start() + "/",
    };
    let mut pieces: Vec<String> = traced.iter().map(|line| shown.piece(line, paths.len() > 1)).collect();
    if let Some(last) = pieces.last_mut().filter(|_| !text.ends_with('\n')) {
        last.pop();
    }
    pieces
}

/// What the reader has most recently seen.
struct Labeller<'a> {
    files: &'a [SourceDocument<'a>],
    name: Option<&'a str>,
    file: Option<usize>,
    heading: Option<LineLocation>,
    header: Option<LineLocation>,
    start: String,
}

impl<'a> Labeller<'a> {
    fn piece(&mut self, line: &TracedLine<'a>, among_files: bool) -> String {
        let mut piece = String::new();
        if let Some(name) = line.name.filter(|_| line.name != self.name) {
            piece += &format!("{name}:\n");
            self.heading = None;
            self.header = None;
        }
        if line.rest != "--" {
            self.name = line.name;
        }
        match line.place {
            Some(place) => piece += &self.labels(place, among_files && line.name.is_none()),
            None if line.candidates.iter().any(|&place| self.is_row(place)) && self.tables_differ(&line.candidates) => {
                piece += UNCERTAIN;
                self.heading = None;
                self.header = None;
            }
            // Repeats within one table have the same labels, whichever they are.
            None => piece.extend(
                line.candidates
                    .first()
                    .filter(|&&place| self.is_row(place))
                    .map(|&place| self.labels(place, among_files && line.name.is_none())),
            ),
        }
        piece + line.rest + "\n"
    }

    fn labels(&mut self, (file, line): LineLocation, needs_name: bool) -> String {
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
            labels += &format!("{}:\n", path.strip_prefix(&self.start).unwrap_or(path));
        }
        let section = heading.map(|heading| (file, heading.line));
        let subject = document.full_title(table);
        let is_in_view = section.is_some() && self.heading == section || line == table.header.line && heading.is_none();
        if !is_in_view && !subject.is_empty() {
            labels += &format!("{} {subject}\n", "#".repeat(heading.map_or(1, |heading| heading.level)));
        }
        if line != table.header.line {
            let header_text = document.text.lines().nth(table.header.line - 1).unwrap_or_default();
            labels.extend(
                [&table.caption, header_text].into_iter().filter(|text| !text.is_empty()).flat_map(|text| [text, "\n"]),
            );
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

    fn tables_differ(&self, places: &[LineLocation]) -> bool {
        let table = |&(file, line): &LineLocation| {
            (file, self.files[file].document.table_at(line).map(|table| table.header.line))
        };
        places.iter().any(|place| table(place) != table(&places[0]))
    }
}

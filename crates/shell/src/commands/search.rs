//! The `search` command, which finds the sections that best match some words. It ranks them with the index that also
//! ranks skills.

use std::io::Write;

use jineng_documents::Document;
use jineng_route::{AnalysedQuery, Index};
use jineng_text::clip;
use rayon::prelude::*;

use crate::invocation::call::CommandCall;
use crate::invocation::error::{CommandError, CommandResult};
use crate::limits::MAX_DOCUMENT;

/// A longer section is ranked in pieces of this many lines.
const MAX_SECTION_LINES: usize = 80;
/// The most characters that are shown of one line.
const MAX_SNIPPET: usize = 160;
/// The most matching lines that are shown for one section.
const LINES_SHOWN: usize = 2;

/// Rank the sections of documents by words, in English or Chinese: search WORDS... [PATH]...
#[derive(clap::Parser)]
struct SearchOptions {
    /// How many sections to show
    #[arg(short = 'n', long, default_value_t = 5)]
    limit: usize,
    /// Words, then any files or folders to search in. Write a folder with a slash, as in docs/
    #[arg(required = true)]
    words: Vec<String>,
}

struct SearchSection<'a> {
    display_name: &'a str,
    document: &'a Document,
    first_line: usize,
    lines: Vec<&'a str>,
}

pub(super) fn run(call: &mut CommandCall) -> CommandResult {
    let SearchOptions { limit, words } = call.parse_options(None)?;
    let is_path = |word: &&String| word.contains(['/', '.']) && call.find(word).is_ok();
    let (words, paths) = words.split_at(words.len() - words[1..].iter().rev().take_while(is_path).count());
    let documents = read_all(call, paths)?;
    let sections: Vec<SearchSection<'_>> =
        documents.iter().flat_map(|(display_name, document)| split_sections(display_name, document)).collect();
    let analysed: Vec<_> = sections.par_iter().map(SearchSection::to_index_document).collect();
    let query = AnalysedQuery::new(&words.join(" "));
    let mut best = Index::new(&Vec::from_iter(&analysed)).rank(&query).top(limit, |_| true);
    best.retain(|&(_, score)| score > 0.0);
    for &(at, _) in &best {
        sections[at].print(&query, &mut call.out)?;
    }
    if best.is_empty() {
        call.print_error("no section contains these words; try the words that the documents would use, or `outline`");
    }
    Ok(i32::from(best.is_empty()))
}

fn read_all(call: &mut CommandCall, paths: &[String]) -> Result<Vec<(String, Document)>, CommandError> {
    let mut documents = Vec::new();
    let mut bytes_left = MAX_DOCUMENT;
    for (display_name, file) in call.files_below(paths)? {
        call.check_stopped()?;
        // A file that cannot be read as text is skipped. Either the journal already has a note about it, or it is a
        // binary file such as an image.
        if call.vfs().open(&file).is_ok_and(|content| !content.is_binary()) {
            let too_much = || {
                CommandError::Limit(format!(
                    "there is over {} MiB of text; name a folder, or use grep",
                    MAX_DOCUMENT >> 20
                ))
            };
            match call.vfs().read_document(&file, bytes_left) {
                Ok(document) => {
                    bytes_left = bytes_left.saturating_sub(document.text.len());
                    documents.push((display_name, document));
                }
                Err(error) if error.kind() == std::io::ErrorKind::FileTooLarge => return Err(too_much()),
                Err(error) => call.print_io_error(&display_name, &error),
            }
        }
    }
    Ok(documents)
}

/// Splits a document at each heading. Sections without content are left out.
fn split_sections<'a>(display_name: &'a str, document: &'a Document) -> Vec<SearchSection<'a>> {
    let mut sections: Vec<SearchSection<'_>> = Vec::new();
    for (line, number) in document.text.lines().zip(1..) {
        let is_heading = document.heading_at(number).is_some_and(|heading| heading.line == number);
        match sections.last_mut() {
            Some(section) if !is_heading && section.lines.len() < MAX_SECTION_LINES => section.lines.push(line),
            _ => sections.push(SearchSection { display_name, document, first_line: number, lines: vec![line] }),
        }
    }
    sections.retain(|section| section.content().next().is_some());
    sections
}

impl SearchSection<'_> {
    /// Returns the section's lines with their numbers, without the heading and without empty lines.
    fn content(&self) -> impl Iterator<Item = (usize, &str)> {
        let heading = self.document.heading_at(self.first_line).map(|heading| heading.line);
        (self.first_line..)
            .zip(self.lines.iter().copied())
            .filter(move |(number, line)| Some(*number) != heading && !line.trim().is_empty())
    }

    fn to_index_document(&self) -> jineng_route::SearchDocument {
        let title = format!("{} {}", self.display_name, self.document.heading_path(self.first_line));
        let text: Vec<&str> = self.content().map(|(_, line)| line).collect();
        jineng_route::SearchDocument::new(
            &title,
            &text.join("\n"),
            self.document.headings.first().map_or("", |first| &first.title),
        )
    }

    /// Prints where the section is, followed by its best lines. If one of them is in a table, the header is printed
    /// too.
    fn print(&self, query: &AnalysedQuery, out: &mut impl Write) -> std::io::Result<()> {
        let last_line = self.content().last().map_or(self.first_line, |(number, _)| number);
        writeln!(
            out,
            "{}:{}-{last_line} {}",
            self.display_name,
            self.first_line,
            self.document.heading_path(self.first_line)
        )?;
        let content: Vec<_> = self.content().collect();
        let lines: Vec<_> = content.iter().map(|(_, line)| jineng_route::SearchDocument::new("", line, "")).collect();
        let mut best = Index::new(&Vec::from_iter(&lines)).rank(query).top(LINES_SHOWN, |_| true);
        best.truncate(best.iter().filter(|(_, score)| *score >= 0.5).count().max(1));
        let mut numbers: Vec<usize> = best.iter().map(|&(at, _)| content[at].0).collect();
        numbers
            .extend(numbers.iter().find_map(|&number| self.document.table_at(number)).map(|table| table.header.line));
        numbers.sort_unstable();
        numbers.dedup();
        let line = |number: usize| self.document.text.lines().nth(number - 1).unwrap_or_default();
        numbers.into_iter().try_for_each(|number| writeln!(out, "  {}", clip(line(number), MAX_SNIPPET)))
    }
}

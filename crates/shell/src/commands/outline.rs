//! The `outline` command, which lists a document's headings and tables, and the `section` command, which prints the
//! text under a heading.

use std::io::Write;
use std::ops::RangeInclusive;

use jineng_documents::{Document, Heading};

use crate::invocation::call::CommandCall;
use crate::invocation::error::CommandResult;
use crate::limits::MAX_DOCUMENT;
use crate::outline::format_outline;
use crate::vfs::node::NodeKind;

/// Show the headings and tables of documents, with their line numbers
#[derive(clap::Parser)]
struct OutlineOptions {
    /// Files, or folders of them [default: the current folder]
    paths: Vec<String>,
}

/// Print sections by heading: section FILE... HEADING...
#[derive(clap::Parser)]
struct SectionOptions {
    /// Files, then whole headings or parts of them, or pages and clauses such as 'page 3' and 第三条
    #[arg(required = true, num_args = 2..)]
    words: Vec<String>,
}

pub(super) fn outline(call: &mut CommandCall) -> CommandResult {
    let options: OutlineOptions = call.parse_options(None)?;
    let mut files = call.files_below(&options.paths)?;
    files.retain(|(display_name, file)| call.vfs().is_document(file) || options.paths.contains(display_name));
    let mut code = 0;
    for (display_name, file) in &files {
        match call.vfs().read_document(file, MAX_DOCUMENT) {
            Ok(document) => write!(call.out, "{}", format_outline(display_name, &document))?,
            Err(error) => {
                call.print_io_error(display_name, &error);
                code = 1;
            }
        }
    }
    Ok(code)
}

pub(super) fn section(call: &mut CommandCall) -> CommandResult {
    let SectionOptions { words } = call.parse_options(None)?;
    let is_file = |word: &&String| call.find(word).is_ok_and(|node| node.kind == NodeKind::File);
    let (paths, wanted) = words.split_at(words.iter().take_while(is_file).count().clamp(1, words.len() - 1));
    let files = call.files_below(paths)?;
    let mut missing = Vec::from_iter(wanted);
    let mut titles = Vec::new();
    for (display_name, file) in &files {
        let document = match call.vfs().read_document(file, MAX_DOCUMENT) {
            Ok(document) => document,
            Err(error) => {
                call.print_io_error(display_name, &error);
                continue;
            }
        };
        let lines: Vec<&str> = document.text.lines().collect();
        for title in wanted {
            let parts = matching_parts(&document, title, lines.len());
            let is_repeated = parts.len() > 1;
            for part in parts {
                missing.retain(|other| *other != title);
                call.vfs().journal.record().consulted.insert(file.path.clone());
                // Sections of one name are told apart by the headings above them.
                match Some(document.heading_path(*part.start())).filter(|path| is_repeated && path.contains(" > ")) {
                    Some(path) => writeln!(call.out, "==> {display_name}: {path} <==")?,
                    None if files.len() > 1 => writeln!(call.out, "==> {display_name} <==")?,
                    None => {}
                }
                writeln!(call.out, "{}", lines[part.start() - 1..lines.len().min(*part.end())].join("\n").trim_end())?;
            }
        }
        titles.extend(document.headings.into_iter().map(|heading| heading.title));
    }
    for title in &missing {
        let near = jineng_text::nearest(title, titles.iter().map(String::as_str));
        let hint = if near.is_empty() { "`outline` lists them".into() } else { format!("try '{}'", near[0]) };
        call.print_error(&format!("no heading contains '{title}'; {hint}"));
    }
    Ok(i32::from(!missing.is_empty()))
}

/// Returns the lines of the page or the clause with this name or, if there is none, of the sections with this title.
fn matching_parts(document: &Document, title: &str, lines: usize) -> Vec<RangeInclusive<usize>> {
    let wanted = normalise(title);
    let page = wanted.strip_prefix("page").and_then(|number| number.parse::<usize>().ok());
    let is_on_page = |name: &str| {
        let mut numbers = name
            .strip_prefix("page")
            .into_iter()
            .flat_map(|rest| rest.split(['s', ' ', '-']))
            .flat_map(str::parse::<usize>);
        numbers.any(|number| Some(number) == page)
    };
    let places = &document.places;
    if let Some(first) = places.iter().position(|place| is_on_page(&place.name)) {
        let after = places.iter().rposition(|place| is_on_page(&place.name)).and_then(|last| places.get(last + 1));
        return vec![places[first].line..=after.map_or(lines, |next| next.line - 1)];
    }
    let headings = matching_headings(document, title);
    let is_heading = |line: usize| document.heading_at(line).is_some_and(|heading| heading.line == line);
    let starts = document
        .clauses
        .iter()
        .enumerate()
        .filter(|(_, (line, number))| normalise(number) == wanted && !is_heading(*line));
    let clause = |(at, (line, number)): (usize, &(usize, String))| {
        let next_clause =
            document.clauses[at + 1..].iter().find(|(_, other)| !other.starts_with(&format!("{number}.")));
        let next_heading = document.headings.iter().map(|heading| heading.line).find(|other| other > line);
        *line..=next_clause.map(|(line, _)| *line).into_iter().chain(next_heading).min().map_or(lines, |next| next - 1)
    };
    match headings.is_empty() {
        true => starts.map(clause).collect(),
        false => headings.into_iter().map(|heading| heading.line..=heading.end).collect(),
    }
}

fn normalise(text: &str) -> String {
    jineng_route::fold(text).split_whitespace().collect()
}

/// Returns the headings with exactly this title or, if there are none, those that contain it. A heading is left out if
/// it is inside the section of another result.
fn matching_headings<'a>(document: &'a Document, title: &str) -> Vec<&'a Heading> {
    let wanted = normalise(title.trim_start_matches('#'));
    let select = |fits: &dyn Fn(String) -> bool| {
        Vec::from_iter(document.headings.iter().filter(|heading| fits(normalise(&heading.title))))
    };
    let mut found = select(&|title| title == wanted);
    if found.is_empty() && wanted.contains('>') {
        let has_path = |heading: &&Heading| normalise(&document.heading_path(heading.line)).ends_with(&wanted);
        found.extend(document.headings.iter().filter(has_path));
    }
    if found.is_empty() {
        found = select(&|title| title.contains(&wanted));
    }
    found.dedup_by(|later, earlier| later.line <= earlier.end);
    found
}

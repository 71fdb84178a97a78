//! The `outline` command, which lists a document's headings and tables, and the `section` command, which prints the
//! text under a heading.

use std::io::Write;

use jineng_documents::{Document, Heading, Syntax};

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
    /// Files, then whole headings or parts of them
    #[arg(required = true, num_args = 2..)]
    words: Vec<String>,
}

pub(super) fn outline(call: &mut CommandCall) -> CommandResult {
    let options: OutlineOptions = call.parse_options(None)?;
    let mut files = call.files_below(&options.paths)?;
    files
        .retain(|(display_name, file)| Syntax::of(&file.path) != Syntax::Other || options.paths.contains(display_name));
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
            for heading in matching_headings(&document, title) {
                missing.retain(|other| *other != title);
                if files.len() > 1 {
                    writeln!(call.out, "==> {display_name} <==")?;
                }
                writeln!(call.out, "{}", lines[heading.line - 1..heading.end.min(lines.len())].join("\n").trim_end())?;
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

/// Returns the headings with exactly this title or, if there are none, those that contain it. A heading is left out if
/// it is inside the section of another result.
fn matching_headings<'a>(document: &'a Document, title: &str) -> Vec<&'a Heading> {
    let normalise = |text: &str| jineng_route::fold(text).split_whitespace().collect::<String>();
    let wanted = normalise(title.trim_start_matches('#'));
    let select = |fits: &dyn Fn(String) -> bool| {
        Vec::from_iter(document.headings.iter().filter(|heading| fits(normalise(&heading.title))))
    };
    let mut found = select(&|title| title == wanted);
    if found.is_empty() {
        found = select(&|title| title.contains(&wanted));
    }
    found.dedup_by(|later, earlier| later.line <= earlier.end);
    found
}

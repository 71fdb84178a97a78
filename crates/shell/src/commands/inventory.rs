//! The `inventory` command, which says what was read from each file and what was not.

use std::io::Write;

use jineng_text::counted;
use rayon::prelude::*;

use crate::invocation::call::CommandCall;
use crate::invocation::error::CommandResult;
use crate::limits::MAX_DOCUMENT;
use crate::vfs::content::unread_cause;
use crate::vfs::document::LoadedDocument;

/// Report what is read from each file and what is not, with the problems first
///
/// The exit code is 1 if some file cannot be read in full.
#[derive(clap::Parser)]
struct InventoryOptions {
    /// List only the files that cannot be read in full
    #[arg(short, long)]
    problems: bool,
    /// Files, or folders of them [default: the current folder]
    paths: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Coverage {
    Nothing,
    Part,
    Whole,
}

pub(super) fn run(call: &mut CommandCall) -> CommandResult {
    let options: InventoryOptions = call.parse_options(None)?;
    let earlier = std::mem::take(&mut call.vfs().journal.record().unread);
    let files = call.files_below(&options.paths);
    // Walking the folders has recorded the links and folders that could not be entered.
    let not_entered = std::mem::replace(&mut call.vfs().journal.record().unread, earlier);
    let vfs = call.vfs();
    let stopped = &call.stopped;
    let files = files?;
    let running = files.par_iter().filter(|_| !stopped.load(std::sync::atomic::Ordering::Relaxed));
    let mut entries: Vec<(Coverage, String)> = running
        .map(|(name, file)| match vfs.load_document(file, MAX_DOCUMENT) {
            Ok(loaded) => describe(name, &loaded),
            Err(error) => (Coverage::Nothing, format!("{name} {}", unread_cause(&error))),
        })
        .collect();
    call.check_stopped()?;
    entries.extend(not_entered.into_iter().map(|(path, cause)| (Coverage::Nothing, format!("{path} {cause}"))));
    entries.sort_by_key(|(coverage, _)| *coverage);
    let count = |wanted: Coverage| entries.iter().filter(|(coverage, _)| *coverage == wanted).count();
    let [nothing, part, whole] = [Coverage::Nothing, Coverage::Part, Coverage::Whole].map(count);
    writeln!(call.out, "{}: {whole} read, {part} partly read, {nothing} not read", counted(entries.len(), "file"))?;
    for (_, text) in entries.iter().filter(|(coverage, _)| !options.problems || *coverage != Coverage::Whole) {
        writeln!(call.out, "{text}")?;
    }
    Ok(i32::from(whole < entries.len()))
}

fn describe(name: &str, loaded: &LoadedDocument) -> (Coverage, String) {
    let document = &loaded.document;
    let mut counts = Vec::new();
    if let Some((kind, last)) = document.places.last().and_then(|place| place.name.split_once(' ')) {
        counts.push(match kind {
            "sheet" | "slide" => counted(document.places.len(), kind),
            _ => format!("text up to page {}", last.rsplit('-').next().unwrap_or(last)),
        });
    }
    counts.push(counted(document.text.chars().filter(|c| !c.is_whitespace()).count(), "character"));
    counts.extend((!document.headings.is_empty()).then(|| counted(document.headings.len(), "heading")));
    if !document.tables.is_empty() {
        let rows = document.tables.iter().map(|table| table.rows.len()).sum();
        counts.push(format!("{} with {}", counted(document.tables.len(), "table"), counted(rows, "row")));
    }
    let gap = loaded.gap.iter().map(|gap| format!("\n  it {gap}"));
    let details: String = gap.chain(loaded.remarks.iter().map(|remark| format!("\n  {remark}"))).collect();
    (
        if loaded.gap.is_some() { Coverage::Part } else { Coverage::Whole },
        format!("{name}: {}{details}", counts.join(", ")),
    )
}

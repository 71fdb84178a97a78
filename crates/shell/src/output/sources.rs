//! Finds the files that the output of a command line came from, so that an answer can cite them.

use std::collections::BTreeSet;

use super::trace::LineTracer;
use crate::vfs::filesystem::Vfs;
use crate::vfs::journal::JournalRecord;

/// If the output does not show which of the files it came from, they are all named, unless there are more than this.
const MAX_UNTRACED: usize = 10;
/// A shorter line could be in any file.
const MIN_TRACED_LINE: usize = 8;

/// Returns the absolute paths of the files that `output` names or quotes, or else of those that were read to make it.
pub(crate) fn sources(vfs: &Vfs, folder: &str, output: &str, record: &JournalRecord) -> Vec<String> {
    let read = Vec::from_iter(record.sources.union(&record.consulted));
    if output.trim().is_empty() {
        return Vec::new();
    }
    let mut shown =
        BTreeSet::from_iter(read.iter().map(|path| path.as_str()).filter(|path| is_named(path, folder, output)));
    if read.len() > shown.len().max(1) {
        let mut tracer = LineTracer::new(vfs, &record.sources);
        let lines = Vec::from_iter(output.lines().filter(|line| line.chars().nth(MIN_TRACED_LINE).is_some()));
        let files = Vec::from_iter(tracer.trace(&lines).into_iter().filter_map(|line| line.location));
        shown.extend(files.into_iter().map(|(file, _)| tracer.files[file].path));
    }
    if shown.is_empty() && read.len() <= MAX_UNTRACED {
        return read.into_iter().cloned().collect();
    }
    shown.into_iter().map(Into::into).collect()
}

/// Returns true if the output has the path, whole or relative to `folder`, and not only as the end of another path.
fn is_named(path: &str, folder: &str, output: &str) -> bool {
    let relative = path.strip_prefix(folder).and_then(|rest| rest.strip_prefix('/')).unwrap_or(path);
    output.match_indices(relative).any(|(at, _)| {
        let before = &output[..at];
        let before =
            before.strip_suffix("./").or_else(|| before.strip_suffix('/')?.strip_suffix(folder)).unwrap_or(before);
        !before.ends_with(|c: char| c.is_alphanumeric() || "/-_.".contains(c))
    })
}

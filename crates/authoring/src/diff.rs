//! The difference between two versions of a skill, for a person to read.

use jineng_package::Tree;

/// Returns a unified diff of one file under a heading with its path. The file may be in only one of the versions.
pub(crate) fn of_file(path: &str, before: &Tree, after: &Tree) -> String {
    let [old, new] = [before, after].map(|tree| tree.0.get(path).map_or(&[][..], |file| &file.bytes));
    let gone = if after.0.contains_key(path) { "" } else { " (deleted)" };
    if old.contains(&0) || new.contains(&0) {
        return format!("=== {path}{gone}\nIt is not text, and goes from {} to {} bytes.\n", old.len(), new.len());
    }
    let [old, new] = [old, new].map(|bytes| String::from_utf8_lossy(bytes).replace("\r\n", "\n"));
    // Once the time is up, the rest of the diff is coarser, and still correct.
    let diff = similar::TextDiff::configure().timeout(std::time::Duration::from_secs(1)).diff_lines(&old, &new);
    format!("=== {path}{gone}\n{}\n", diff.unified_diff().missing_newline_hint(false).to_string().trim_end())
}

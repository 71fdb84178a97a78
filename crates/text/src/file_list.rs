//! Shortening a long list of files.

use std::collections::BTreeMap;
use std::path::Path;

use crate::phrase::counted;

/// A list of paths in which the largest folders are described instead of listed.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FileSummary<'a> {
    /// The paths that are still listed, in their original order.
    pub files: Vec<&'a str>,
    /// Each summarised folder with a `/` at its end, and a description such as "39 files, mostly .xsd".
    pub folders: Vec<(String, String)>,
}

/// Summarises the folders with the most files, until at most `limit` lines remain or no folder is left.
pub fn summarise_files<'a>(paths: &[&'a str], limit: usize) -> FileSummary<'a> {
    let mut summary = FileSummary { files: paths.to_vec(), folders: Vec::new() };
    while summary.files.len() + summary.folders.len() > limit {
        let mut counts = BTreeMap::<&str, usize>::new();
        for path in &summary.files {
            path.match_indices('/').for_each(|(at, _)| *counts.entry(&path[..=at]).or_default() += 1);
        }
        // The deepest folder that removes enough hides the least. If none does, the one with most of the excess goes first.
        let excess = summary.files.len() + summary.folders.len() - limit;
        let enough = counts.values().max().map_or(0, |most| (*most).div_ceil(2).min(excess + 1)).max(2);
        let candidates = counts.into_iter().filter(|(_, count)| *count >= enough);
        let Some((folder, count)) = candidates.max_by_key(|(folder, count)| (folder.matches('/').count(), *count))
        else {
            break;
        };
        let mut extensions = BTreeMap::<_, usize>::new();
        for path in summary.files.extract_if(.., |path| path.starts_with(folder)) {
            *extensions.entry(Path::new(path).extension()).or_default() += 1;
        }
        let common = extensions.into_iter().find(|(_, times)| times * 2 > count).and_then(|(extension, _)| extension);
        let kind = common.map(|extension| format!(", mostly .{}", extension.display())).unwrap_or_default();
        summary.folders.push((folder.into(), format!("{}{kind}", counted(count, "file"))));
    }
    summary.folders.sort();
    summary
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_large_folder_is_summarised_and_the_scripts_next_to_it_stay() {
        let schemas =
            Vec::from_iter((0..40).map(|number| format!("scripts/office/schemas/{}/{number}.xsd", number % 4)));
        let own = ["表单.md", "scripts/fill.py", "scripts/office/pack.py"];
        let paths = Vec::from_iter(own.into_iter().chain(schemas.iter().map(String::as_str)));
        let summary = summarise_files(&paths, 10);
        assert_eq!(summary.files, own);
        assert_eq!(summary.folders, [("scripts/office/schemas/".into(), "40 files, mostly .xsd".into())]);
        assert_eq!(summarise_files(&paths, 43).files, paths);
        assert_eq!(summarise_files(&["a", "b", "c"], 1).files.len(), 3);
    }
}

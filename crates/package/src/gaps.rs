//! Finds the content that a source only points to: submodules, Git LFS files, and links that lead out of it.

use std::collections::BTreeMap;

use crate::address::without_credentials;
use crate::listing::{FileListing, ListedItem, is_within, parent};
use crate::omission::Omission;
use crate::tree::Tree;

const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

impl FileListing {
    /// Reports the empty submodules whose path `is_wanted` accepts.
    pub(crate) fn missing_submodules(&self, is_wanted: impl Fn(&str) -> bool) -> Option<Omission> {
        let empty = self.empty_submodules.get_or_init(|| self.find_empty_submodules());
        let wanted = empty.iter().filter(|(path, _)| is_wanted(path));
        let named = wanted.map(|(path, url)| url.as_ref().map_or(path.clone(), |url| format!("{path} ({url})")));
        Omission::of_all("submodule_left_out", named, |list| {
            format!(
                "git submodules are not fetched: {list}; add each by its own address, or run `git clone --recurse-submodules` and add that folder"
            )
        })
    }

    fn find_empty_submodules(&self) -> BTreeMap<String, Option<String>> {
        let mut all = BTreeMap::from_iter(self.submodules.iter().map(|path| (path.clone(), None)));
        // A downloaded archive or a plain clone shows its submodules only in this file.
        for (file, top) in self.items.keys().filter_map(|file| Some((file, file.strip_suffix(".gitmodules")?))) {
            let text =
                self.read(file).map(|file| String::from_utf8_lossy(&file.bytes).into_owned()).unwrap_or_default();
            for section in text.split("[submodule") {
                let value = |key: &str| {
                    section
                        .lines()
                        .find_map(|line| Some(line.split_once('=').filter(|pair| pair.0.trim() == key)?.1.trim()))
                };
                all.extend(value("path").map(|path| (format!("{top}{path}"), value("url").map(without_credentials))));
            }
        }
        all.retain(|path, _| self.below(path).next().is_none());
        all
    }

    /// Reports the links in `folders`, or in any folder named `skills` below them, that lead to nothing in the source.
    pub(crate) fn links_that_leave(&self, folders: &[String]) -> Option<Omission> {
        let links = self.items.iter().filter_map(|(path, item)| {
            let ListedItem::Link(target) = item else { return None };
            let holds_skills = |folder: &String| {
                folder == parent(path) || is_within(path, folder) && path.split('/').any(|part| part == "skills")
            };
            (folders.iter().any(holds_skills) && !self.is_in_skill(path) && self.existing(path).is_none())
                .then(|| format!("{path} → {target}"))
        });
        Omission::of_all("link_left_out", links, |list| {
            format!("links that lead out of the source are not followed: {list}; add a target itself if it is a skill")
        })
    }
}

/// Reports the files that hold only a pointer to their content.
pub(crate) fn lfs_pointers(tree: &Tree) -> Option<Omission> {
    let pointers = tree.0.iter().filter(|(_, file)| file.bytes.starts_with(LFS_POINTER)).map(|(path, _)| path);
    Omission::of_all("lfs_left_out", pointers, |list| {
        format!("these are only Git LFS pointers: {list}; clone the repository, run `git lfs pull` and add that folder")
    })
}

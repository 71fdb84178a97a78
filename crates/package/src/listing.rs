//! The list of the files in a source. Contents are read only for the chosen skills, because a repository may be far
//! larger than the size limit of a skill.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::error::Error;
use crate::git::{GitEntry, Repository};
use crate::limits::{MAX_BYTES, MAX_FILES, too_large, too_many_entries};
use crate::tree::{Tree, TreeFile, is_junk, safe_path};

const MAX_LINK_HOPS: usize = 16;

/// The files of a folder, an archive or a commit.
#[derive(Default)]
pub struct FileListing {
    /// The folder name to assume for a skill at the top level of the source.
    pub(crate) name: String,
    pub(crate) items: BTreeMap<String, ListedItem>,
    pub(crate) repository: Option<Rc<Repository>>,
    /// The paths at which a commit has a submodule.
    pub(crate) submodules: Vec<String>,
    /// The submodules that have no files, with their addresses. They are found once, since every skill asks for them.
    pub(crate) empty_submodules: OnceCell<BTreeMap<String, Option<String>>>,
    /// The folder that was listed, if the source is one.
    pub(crate) folder: Option<PathBuf>,
    /// The paths that an archive stores in a Windows code page.
    pub(crate) read_as_gbk: Vec<String>,
}

pub(crate) enum ListedItem {
    Loaded(TreeFile),
    OnDisk(PathBuf),
    Blob {
        id: String,
        executable: bool,
    },
    /// A link, with its target. It is installed as a copy of the target, which must be inside the source.
    Link(String),
    /// An unusable entry. The error is reported only if a chosen skill contains the entry.
    Refused(Error),
}

impl FileListing {
    pub(crate) fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Lists files that are already in memory.
    pub fn of_tree(name: &str, tree: Tree) -> Result<Self, Error> {
        let items = tree.0.into_iter().map(|(path, file)| Ok((safe_path(&path)?, ListedItem::Loaded(file))));
        Ok(Self { items: items.collect::<Result<_, Error>>()?, ..Self::named(name) })
    }

    /// Lists the files of a commit. Their contents stay in the repository until they are read.
    pub(crate) fn from_commit(repository: &Rc<Repository>, commit: &str) -> Result<Self, Error> {
        let mut listing = Self { repository: Some(repository.clone()), ..Self::named(repository.name()) };
        for (path, entry) in repository.entries(commit)? {
            let item = match entry {
                GitEntry::Blob { id, executable } => ListedItem::Blob { id, executable },
                GitEntry::Link(target) => ListedItem::Link(target),
                GitEntry::Submodule => {
                    listing.submodules.push(path);
                    continue;
                }
            };
            listing.insert(&path, item);
        }
        Ok(listing)
    }

    /// Adds an entry. An unsafe or duplicate path causes an error only for the skill that contains it.
    pub(crate) fn insert(&mut self, written: &str, item: ListedItem) {
        let (path, item) =
            safe_path(written).map_or_else(|error| (written.into(), ListedItem::Refused(error)), |path| (path, item));
        let duplicate = self
            .items
            .contains_key(&path)
            .then(|| ListedItem::Refused(Error::package(format!("`{path}` is in the package twice"))));
        if !path.split('/').any(is_junk) {
            self.items.insert(path, duplicate.unwrap_or(item));
        }
    }

    /// Removes a file or folder on disk from the listing, such as the output of the running command.
    pub fn forget(&mut self, real: &Path) {
        self.items.retain(|_, item| !matches!(item, ListedItem::OnDisk(path) if path.starts_with(real)));
    }

    /// Returns the paths below `folder`, relative to `folder`.
    pub(crate) fn below<'a>(&'a self, folder: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        let prefix = join(folder, "");
        self.items.range(prefix.clone()..).map_while(move |(path, _)| path.strip_prefix(&prefix))
    }

    pub(crate) fn read(&self, path: &str) -> Result<TreeFile, Error> {
        match (self.items.get(&self.resolve(path)?), &self.repository) {
            (Some(ListedItem::Loaded(file)), _) => Ok(file.clone()),
            (Some(ListedItem::OnDisk(real)), _) if real.metadata().is_ok_and(|found| found.len() > MAX_BYTES) => {
                Err(too_large(path))
            }
            (Some(ListedItem::OnDisk(real)), _) => TreeFile::read(real).map_err(Error::io(real)),
            (Some(ListedItem::Blob { id, executable }), Some(repository)) => {
                Ok(TreeFile { bytes: repository.blob(id, path)?, executable: *executable })
            }
            (Some(ListedItem::Refused(error)), _) => Err(error.clone()),
            _ => Err(Error::package(format!("the link `{path}` points to nothing in the package"))),
        }
    }

    /// Reads everything below `folder` into a tree. Also returns the paths that were left out because they hold
    /// credentials.
    pub fn extract(&self, folder: &str) -> Result<(Tree, Vec<String>), Error> {
        let mut tree = Tree::default();
        let mut left_out = Vec::new();
        let mut bytes_left = MAX_BYTES;
        let mut seen = 0;
        let mut pending = vec![(folder.to_owned(), String::new())];
        while let Some((from, to)) = pending.pop() {
            for relative in self.below(&from) {
                let source = join(&from, relative);
                let path = join(&to, relative);
                let real = self.resolve(&source)?;
                seen += 1;
                if seen > MAX_FILES {
                    return Err(too_many_entries());
                }
                if !self.items.contains_key(&real) && self.below(&real).next().is_some() {
                    if source.starts_with(&join(&real, "")) {
                        return Err(Error::package(format!(
                            "the link `{source}` points to a folder that contains the link"
                        )));
                    }
                    pending.push((real, path));
                    continue;
                }
                let file = self.read(&source)?;
                if holds_credentials(&path, &file)
                    || holds_credentials(real.strip_prefix(folder).unwrap_or(&real), &file)
                {
                    left_out.push(path);
                    continue;
                }
                bytes_left = bytes_left.checked_sub(file.bytes.len() as u64).ok_or_else(|| too_large(&source))?;
                tree.0.insert(safe_path(&path)?, file);
            }
        }
        tree.check_collisions()?;
        Ok((tree, left_out))
    }

    /// Returns the real path of a file or folder, or `None` if the source has nothing there.
    pub(crate) fn existing(&self, path: &str) -> Option<String> {
        self.resolve(path).ok().filter(|real| self.items.contains_key(real) || self.below(real).next().is_some())
    }

    /// Returns the path with every link in it resolved.
    fn resolve(&self, path: &str) -> Result<String, Error> {
        let outside = || Error::package(format!("the link `{path}` leads out of the package"));
        let mut real = Vec::new();
        let mut pending = Vec::from_iter(path.rsplit('/'));
        let mut hops = 0;
        while let Some(part) = pending.pop() {
            match part {
                "" | "." => continue,
                ".." => drop(real.pop().ok_or_else(outside)?),
                _ => real.push(part),
            }
            if let Some(ListedItem::Link(target)) = self.items.get(&real.join("/")) {
                hops += 1;
                if target.starts_with(['/', '\\']) || target.get(1..2) == Some(":") {
                    return Err(outside());
                } else if hops > MAX_LINK_HOPS {
                    return Err(Error::package(format!("the link `{path}` is part of a loop of links")));
                }
                real.pop();
                pending.extend(target.rsplit(['/', '\\']));
            }
        }
        Ok(real.join("/"))
    }
}

pub(crate) fn join(folder: &str, path: &str) -> String {
    if folder.is_empty() { path.into() } else { format!("{folder}/{path}") }
}

/// Returns whether `path` is `folder`, or is below it.
pub(crate) fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Returns how many parts two paths share at their start.
pub(crate) fn shared_depth(a: &str, b: &str) -> usize {
    a.split('/').zip(b.split('/')).take_while(|(a, b)| a == b).count()
}

/// Returns the folder that holds `path`.
pub(crate) fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Returns the folders above `path`, from the nearest to the top of the source.
pub(crate) fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| (!path.is_empty()).then(|| parent(path))).skip(1)
}

pub(crate) fn holds_credentials(path: &str, file: &TreeFile) -> bool {
    let ends_with = |endings: &[&str]| endings.iter().any(|ending| path.to_lowercase().ends_with(ending));
    path.split('/').any(|name| jineng_library::is_private(name.as_ref()))
        || ends_with(&[".p12", ".pfx"])
        || ends_with(&[".pem", ".key", ".json"]) && String::from_utf8_lossy(&file.bytes).contains("PRIVATE KEY-----")
}

//! What a source holds, read only as far as the chosen skills need. A repository may be far larger than a skill may be.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::error::Error;
use crate::git::{GitEntry, Repository};
use crate::limits::{MAX_BYTES, MAX_FILES, too_large, too_many};
use crate::tree::{Tree, TreeFile, is_junk, safe_path};

const MAX_HOPS: usize = 16;

/// The files of a folder, an archive or a commit.
#[derive(Default)]
pub struct FileListing {
    /// Stands for the folder of a skill at the top.
    pub(crate) name: String,
    pub(crate) items: BTreeMap<String, ListedItem>,
    pub(crate) repository: Option<Rc<Repository>>,
}

pub(crate) enum ListedItem {
    Loaded(TreeFile),
    OnDisk(PathBuf),
    Blob {
        id: String,
        executable: bool,
    },
    /// It is installed as a copy of its target, which must be in the source.
    Link(String),
    /// Why, if a chosen skill holds it.
    Refused(Error),
}

impl FileListing {
    pub(crate) fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Files that are in memory already.
    pub fn of_tree(name: &str, tree: Tree) -> Result<Self, Error> {
        let items = tree.0.into_iter().map(|(path, file)| Ok((safe_path(&path)?, ListedItem::Loaded(file))));
        Ok(Self { items: items.collect::<Result<_, Error>>()?, ..Self::named(name) })
    }

    /// Lists the files of a commit. Their contents stay in the repository until they are read.
    pub(crate) fn of_commit(repository: &Rc<Repository>, commit: &str) -> Result<Self, Error> {
        let mut listing = Self { repository: Some(repository.clone()), ..Self::named(repository.name()) };
        for (path, entry) in repository.entries(commit)? {
            let item = match entry {
                GitEntry::Blob { id, executable } => ListedItem::Blob { id, executable },
                GitEntry::Link(target) => ListedItem::Link(target),
            };
            listing.insert(&path, item);
        }
        Ok(listing)
    }

    /// A bad path is held against only the skill that it is in.
    pub(crate) fn insert(&mut self, written: &str, item: ListedItem) {
        let (path, item) =
            safe_path(written).map_or_else(|error| (written.into(), ListedItem::Refused(error)), |path| (path, item));
        let twice = self
            .items
            .contains_key(&path)
            .then(|| ListedItem::Refused(Error::package(format!("`{path}` is there twice"))));
        if !path.split('/').any(is_junk) {
            self.items.insert(path, twice.unwrap_or(item));
        }
    }

    /// Leaves out a file or a folder on disk, such as the output of the work in hand.
    pub fn forget(&mut self, real: &Path) {
        self.items.retain(|_, item| !matches!(item, ListedItem::OnDisk(path) if path.starts_with(real)));
    }

    /// The paths below `folder`, without it.
    pub(crate) fn below<'a>(&'a self, folder: &str) -> impl Iterator<ListedItem = &'a str> + use<'a> {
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
            _ => Err(Error::package(format!("the link `{path}` leads to nothing in the package"))),
        }
    }

    /// Everything below `folder` as a tree, and the files left out of it because they hold credentials.
    pub fn extract(&self, folder: &str) -> Result<(Tree, Vec<String>), Error> {
        let mut tree = Tree::default();
        let mut private = Vec::new();
        let mut room = MAX_BYTES;
        let mut seen = 0;
        let mut ahead = vec![(folder.to_owned(), String::new())];
        while let Some((from, to)) = ahead.pop() {
            for relative in self.below(&from) {
                let source = join(&from, relative);
                let path = join(&to, relative);
                let real = self.resolve(&source)?;
                seen += 1;
                if seen > MAX_FILES {
                    return Err(too_many());
                }
                if !self.items.contains_key(&real) && self.below(&real).next().is_some() {
                    if source.starts_with(&join(&real, "")) {
                        return Err(Error::package(format!("the link `{source}` leads to a folder that holds it")));
                    }
                    ahead.push((real, path));
                    continue;
                }
                let file = self.read(&source)?;
                if holds_credentials(&path, &file)
                    || holds_credentials(real.strip_prefix(folder).unwrap_or(&real), &file)
                {
                    private.push(path);
                    continue;
                }
                room = room.checked_sub(file.bytes.len() as u64).ok_or_else(|| too_large(&source))?;
                tree.0.insert(safe_path(&path)?, file);
            }
        }
        tree.check_collisions()?;
        Ok((tree, private))
    }

    /// The path with every link on the way followed.
    fn resolve(&self, path: &str) -> Result<String, Error> {
        let outside = || Error::package(format!("the link `{path}` leads out of the package"));
        let mut real = Vec::new();
        let mut ahead = Vec::from_iter(path.rsplit('/'));
        let mut hops = 0;
        while let Some(part) = ahead.pop() {
            match part {
                "" | "." => continue,
                ".." => drop(real.pop().ok_or_else(outside)?),
                _ => real.push(part),
            }
            if let Some(ListedItem::Link(target)) = self.items.get(&real.join("/")) {
                hops += 1;
                if target.starts_with(['/', '\\']) || target.get(1..2) == Some(":") {
                    return Err(outside());
                } else if hops > MAX_HOPS {
                    return Err(Error::package(format!("the link `{path}` leads in a circle")));
                }
                real.pop();
                ahead.extend(target.rsplit(['/', '\\']));
            }
        }
        Ok(real.join("/"))
    }
}

pub(crate) fn join(folder: &str, path: &str) -> String {
    if folder.is_empty() { path.into() } else { format!("{folder}/{path}") }
}

fn holds_credentials(path: &str, file: &TreeFile) -> bool {
    let ends_with = |endings: &[&str]| endings.iter().any(|ending| path.to_lowercase().ends_with(ending));
    path.split('/').any(|name| jineng_library::is_private(name.as_ref()))
        || ends_with(&[".p12", ".pfx"])
        || ends_with(&[".pem", ".key", ".json"]) && String::from_utf8_lossy(&file.bytes).contains("PRIVATE KEY-----")
}

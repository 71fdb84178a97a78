//! What a source holds, read only as far as the chosen skills need. A repository may be far larger than a skill may be.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use jineng_text::ErrorCode;

use crate::archive::{self, MAX_STORED, too_large, too_many};
use crate::git::Repository;
use crate::tree::{MAX_BYTES, MAX_FILES, is_junk, safe_path};
use crate::{Error, File, Tree};

const MAX_LISTED: usize = 500_000;
const MAX_HOPS: usize = 16;

/// The files of a folder, an archive or a commit.
#[derive(Default)]
pub struct Listing {
    /// Stands for the folder of a skill at the top.
    pub(crate) name: String,
    pub(crate) items: BTreeMap<String, Item>,
    pub(crate) repository: Option<std::rc::Rc<Repository>>,
}

pub(crate) enum Item {
    Loaded(File),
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

impl Listing {
    pub(crate) fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Files that are in memory already.
    pub fn of_tree(name: &str, tree: Tree) -> Result<Self, Error> {
        let items = tree.0.into_iter().map(|(path, file)| Ok((safe_path(&path)?, Item::Loaded(file))));
        Ok(Self { items: items.collect::<Result<_, Error>>()?, ..Self::named(name) })
    }

    /// A folder, the folder of a SKILL.md, or an archive.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let real = dunce::canonicalize(path).map_err(Error::io(path))?;
        let name = real.file_name().unwrap_or_default().to_string_lossy();
        match real.metadata().map_err(Error::io(path))? {
            found if found.is_dir() => Self::of_folder(&real, &name),
            _ if name.eq_ignore_ascii_case("SKILL.md") => Self::open(real.parent().unwrap_or(&real)),
            found if !found.is_file() => Err(Error::package(format!("`{name}` is no regular file"))),
            found if found.len() > MAX_STORED => Err(too_large(&name)),
            _ => archive::unpack(&fs::read(&real).map_err(Error::io(path))?, &name),
        }
    }

    fn of_folder(folder: &Path, name: &str) -> Result<Self, Error> {
        let mut walk = ignore::WalkBuilder::new(folder);
        walk.standard_filters(false).filter_entry(|entry| !is_junk(&entry.file_name().to_string_lossy()));
        let mut listing = Self::named(name);
        for (seen, entry) in walk.build().enumerate() {
            let entry = entry.map_err(|error| Error::io(folder)(std::io::Error::other(error)))?;
            if seen > MAX_LISTED {
                return Err(Error::new(
                    ErrorCode::PackageTooLarge,
                    format!("`{name}` has over {MAX_LISTED} files"),
                    "name the skill's own folder",
                ));
            }
            let relative = entry.path().strip_prefix(folder).unwrap_or(entry.path());
            let item = match entry.file_type() {
                Some(kind) if kind.is_dir() => continue,
                _ if relative.to_str().is_none() => Item::Refused(Error::package(format!(
                    "the name `{}` is in an unknown encoding",
                    relative.display()
                ))),
                Some(kind) if kind.is_symlink() => {
                    let target = fs::read_link(entry.path()).map_err(Error::io(entry.path()))?;
                    let from_top = |inside: &Path| PathBuf::from("../".repeat(entry.depth() - 1)).join(inside);
                    Item::Link(
                        target
                            .strip_prefix(folder)
                            .map(from_top)
                            .unwrap_or_else(|_| target.clone())
                            .to_string_lossy()
                            .into(),
                    )
                }
                _ => Item::OnDisk(entry.path().into()),
            };
            listing.insert(&relative.to_string_lossy(), item);
        }
        Ok(listing)
    }

    /// A bad path is held against only the skill that it is in.
    pub(crate) fn insert(&mut self, written: &str, item: Item) {
        let (path, item) =
            safe_path(written).map_or_else(|error| (written.into(), Item::Refused(error)), |path| (path, item));
        let twice =
            self.items.contains_key(&path).then(|| Item::Refused(Error::package(format!("`{path}` is there twice"))));
        if !path.split('/').any(is_junk) {
            self.items.insert(path, twice.unwrap_or(item));
        }
    }

    /// Leaves out a file or a folder on disk, such as the output of the work in hand.
    pub fn forget(&mut self, real: &Path) {
        self.items.retain(|_, item| !matches!(item, Item::OnDisk(path) if path.starts_with(real)));
    }

    /// The paths below `folder`, without it.
    pub(crate) fn below<'a>(&'a self, folder: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        let prefix = join(folder, "");
        self.items.range(prefix.clone()..).map_while(move |(path, _)| path.strip_prefix(&prefix))
    }

    pub(crate) fn read(&self, path: &str) -> Result<File, Error> {
        match (self.items.get(&self.resolve(path)?), &self.repository) {
            (Some(Item::Loaded(file)), _) => Ok(file.clone()),
            (Some(Item::OnDisk(real)), _) if real.metadata().is_ok_and(|found| found.len() > MAX_BYTES) => {
                Err(too_large(path))
            }
            (Some(Item::OnDisk(real)), _) => File::read(real).map_err(Error::io(real)),
            (Some(Item::Blob { id, executable }), Some(repository)) => {
                Ok(File { bytes: repository.blob(id, path)?, executable: *executable })
            }
            (Some(Item::Refused(error)), _) => Err(error.clone()),
            _ => Err(Error::package(format!("the link `{path}` leads to nothing in the package"))),
        }
    }

    /// Everything below `folder` as a tree, and the files left out of it because they hold credentials.
    pub fn extract(&self, folder: &str) -> Result<(Tree, Vec<String>), Error> {
        let (mut tree, mut private, mut room, mut seen) = (Tree::default(), Vec::new(), MAX_BYTES, 0);
        let mut ahead = vec![(folder.to_owned(), String::new())];
        while let Some((from, to)) = ahead.pop() {
            for relative in self.below(&from) {
                let (source, path) = (join(&from, relative), join(&to, relative));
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
        let (mut real, mut ahead, mut hops) = (Vec::new(), Vec::from_iter(path.rsplit('/')), 0);
        while let Some(part) = ahead.pop() {
            match part {
                "" | "." => continue,
                ".." => drop(real.pop().ok_or_else(outside)?),
                _ => real.push(part),
            }
            if let Some(Item::Link(target)) = self.items.get(&real.join("/")) {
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

fn holds_credentials(path: &str, file: &File) -> bool {
    let ends_with = |endings: &[&str]| endings.iter().any(|ending| path.to_lowercase().ends_with(ending));
    path.split('/').any(|name| jineng_library::is_private(name.as_ref()))
        || ends_with(&[".p12", ".pfx"])
        || ends_with(&[".pem", ".key", ".json"]) && String::from_utf8_lossy(&file.bytes).contains("PRIVATE KEY-----")
}

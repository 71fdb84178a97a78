//! Listing the files of a folder or an archive on this machine.

use std::fs;
use std::path::{Path, PathBuf};

use jineng_text::ErrorCode;

use crate::archive;
use crate::error::Error;
use crate::limits::{MAX_STORED, too_large};
use crate::listing::{FileListing, ListedItem};
use crate::tree::is_junk;

const MAX_LISTED: usize = 500_000;

impl FileListing {
    /// Lists a folder or an archive. If the path is a SKILL.md, it lists the folder of that file.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let real = dunce::canonicalize(path).map_err(Error::io(path))?;
        let name = real.file_name().unwrap_or_default().to_string_lossy();
        match real.metadata().map_err(Error::io(path))? {
            found if found.is_dir() => Self::from_folder(&real, &name),
            _ if name.eq_ignore_ascii_case("SKILL.md") => Self::open(real.parent().unwrap_or(&real)),
            found if !found.is_file() => Err(Error::package(format!("`{name}` is not a regular file"))),
            found if found.len() > MAX_STORED => Err(too_large(&name)),
            _ => archive::unpack(&fs::read(&real).map_err(Error::io(path))?, &name),
        }
    }

    fn from_folder(folder: &Path, name: &str) -> Result<Self, Error> {
        let mut walk = ignore::WalkBuilder::new(folder);
        walk.standard_filters(false).filter_entry(|entry| !is_junk(&entry.file_name().to_string_lossy()));
        let mut listing = Self { folder: Some(folder.into()), ..Self::named(name) };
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
                _ if relative.to_str().is_none() => ListedItem::Refused(Error::package(format!(
                    "the name `{}` is in an unknown encoding",
                    relative.display()
                ))),
                Some(kind) if kind.is_symlink() => {
                    let target = fs::read_link(entry.path()).map_err(Error::io(entry.path()))?;
                    let from_top = |inside: &Path| PathBuf::from("../".repeat(entry.depth() - 1)).join(inside);
                    ListedItem::Link(
                        target
                            .strip_prefix(folder)
                            .map(from_top)
                            .unwrap_or_else(|_| target.clone())
                            .to_string_lossy()
                            .into(),
                    )
                }
                _ => ListedItem::OnDisk(entry.path().into()),
            };
            listing.insert(&relative.to_string_lossy(), item);
        }
        Ok(listing)
    }
}

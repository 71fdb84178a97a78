//! Reading the files that define a skill, without trusting them to be small, regular or where they seem.

use std::ffi::{OsStr, OsString};
use std::fs::{self, FileType};
use std::io::{self, Read as _};
use std::path::{Path, PathBuf};

use jineng_skill::{CODEX_FILE, Diagnostic, File, META_FILES, Sidecar, Source, parse};

use super::folder::{Listing, broken_link, list};
use crate::{Bundle, BundleError, Entry, Hidden};

/// The largest SKILL.md, in bytes: seven times the largest seen in use.
const MAX_FILE: u64 = 2 << 20;

pub(super) fn is_entry_name(name: &OsStr) -> bool {
    name.eq_ignore_ascii_case("SKILL.md")
}

/// Upper case sorts first, so `SKILL.md` wins over `skill.md`.
pub(super) fn entry_file(listing: &Listing) -> Option<&(OsString, FileType)> {
    listing.iter().find(|(name, kind)| is_entry_name(name) && !kind.is_dir())
}

#[derive(Default)]
pub(super) struct Read {
    pub entry: Option<Entry>,
    /// Where the entry file really is, if it is a link.
    pub linked_folder: Option<PathBuf>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Reads the skill whose entry file is shown as `path`, is at `real`, and is among `siblings`.
pub(super) fn read(path: &Path, real: &Path, kind: FileType, siblings: &Listing) -> Read {
    let mut read = Read::default();
    let outcome = match kind.is_symlink() {
        true => read.linked(path, real),
        false => read.parse(path, real, kind, parent(real), siblings),
    };
    read.diagnostics.extend(outcome.err());
    read
}

impl Read {
    /// Dotfile managers link each file, so a link to a SKILL.md stands for the skill where that file is.
    fn linked(&mut self, path: &Path, link: &Path) -> Result<(), Diagnostic> {
        let target = dunce::canonicalize(link).map_err(|error| {
            let broken = broken_link(path, &error);
            Diagnostic::error(path, 1, broken.code, broken.message)
        })?;
        self.linked_folder = Some(parent(&target).to_owned());
        let folder = parent(if target.file_name().is_some_and(is_entry_name) { &target } else { link });
        let kind = fs::metadata(&target).map_err(|error| unreadable(path, &error))?.file_type();
        self.parse(path, &target, kind, folder, &list(folder).map_err(|error| unreadable(path, &error))?)?;
        // Otherwise a cloned project could present any private file as a skill, and so hand it to a model.
        let looks_like_a_skill =
            is_markdown(&target) && self.diagnostics.iter().all(|d| d.code != "description-missing");
        if !looks_like_a_skill && !target.file_name().is_some_and(is_entry_name) {
            (self.entry, self.diagnostics) = (None, Vec::new());
            let message = "the link leads outside the skill, or to a file that is not one; put the text here instead";
            return Err(Diagnostic::error(path, 1, "link-outside", message));
        }
        Ok(())
    }

    fn parse(
        &mut self,
        path: &Path,
        real: &Path,
        kind: FileType,
        folder: &Path,
        siblings: &Listing,
    ) -> Result<(), Diagnostic> {
        if !kind.is_file() {
            let message = "this is a FIFO, socket, device or folder, not a regular file; replace it with one";
            return Err(Diagnostic::error(path, 1, "not-a-file", message));
        }
        let bytes = read_limited(real).map_err(|error| unreadable(path, &error))?.ok_or_else(|| {
            let message = format!("the file is larger than {} MiB; move its bulk to bundled files", MAX_FILE >> 20);
            Diagnostic::error(path, 1, "too-large", message)
        })?;
        let named = |wanted: &str| siblings.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted));
        let meta =
            META_FILES.into_iter().find_map(named).and_then(|(name, _)| self.sidecar(path, folder, Path::new(name)));
        let codex = named("agents").and_then(|_| self.sidecar(path, folder, Path::new(CODEX_FILE)));
        let entry = File { path, bytes: &bytes };
        let parsed = parse(&Source { entry, meta: as_sidecar(meta.as_ref()), codex: as_sidecar(codex.as_ref()) });
        self.diagnostics.extend(parsed.diagnostics);
        self.entry = parsed.skill.map(|skill| {
            let mut entry = Entry::new(skill, path.to_owned(), folder.to_owned());
            entry.has_files = siblings.len() > 1;
            entry.is_verbatim = entry.skill.text().as_bytes() == bytes;
            entry
        });
        Ok(())
    }

    /// The sidecar's path and, if it can be read, its bytes.
    fn sidecar(&mut self, entry: &Path, folder: &Path, name: &Path) -> Option<(PathBuf, Option<Vec<u8>>)> {
        let path = parent(entry).join(name);
        match Bundle::open(folder, Hidden::default()).and_then(|bundle| bundle.read(name, MAX_FILE)) {
            Ok(bytes) => Some((path, Some(bytes))),
            Err(BundleError::Missing) => None,
            Err(error) => {
                let message = format!("the file {error}; the skill stays restricted until that is mended");
                self.diagnostics.push(Diagnostic::error(&path, 1, error.code(), message));
                Some((path, None))
            }
        }
    }
}

fn as_sidecar(read: Option<&(PathBuf, Option<Vec<u8>>)>) -> Sidecar<'_> {
    match read {
        None => Sidecar::Absent,
        Some((_, None)) => Sidecar::Unreadable,
        Some((path, Some(bytes))) => Sidecar::Present(File { path, bytes }),
    }
}

/// The file's bytes, or `None` if there are too many.
fn read_limited(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::with_capacity(16 << 10);
    let size = fs::File::open(path)?.take(MAX_FILE + 1).read_to_end(&mut bytes)?;
    Ok((size as u64 <= MAX_FILE).then_some(bytes))
}

fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(path, 1, "unreadable", format!("the file cannot be read: {error}"))
}

fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
}

fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

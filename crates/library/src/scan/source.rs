//! Reads the files that define a skill. They are not trusted: a file may be huge, may not be a regular file, or may be
//! a link to somewhere else.

use std::fs::{self, FileType};
use std::io::{self, Read as _};
use std::path::{Path, PathBuf};

use jineng_skill::{CODEX_FILE, Diagnostic, META_FILES, Sidecar, SkillSource, SourceFile, parse};

use super::listing::{FolderListing, broken_link, is_entry_name, list};
use crate::bundle::{Bundle, BundleError};
use crate::entry::SkillEntry;
use crate::hidden::HiddenPaths;

/// The size limit for SKILL.md. It is seven times the size of the largest one seen in use.
const MAX_FILE_BYTES: u64 = 2 << 20;

#[derive(Default)]
pub(super) struct SkillReading {
    pub entry: Option<SkillEntry>,
    /// If the entry file is a link, the folder that holds its target.
    pub linked_folder: Option<PathBuf>,
    /// The sidecars that were looked for, relative to the folder.
    pub sidecars: Vec<PathBuf>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Reads a skill. `path` is the entry file's path for diagnostics, `real` is its location, and `siblings` lists its
/// folder.
pub(super) fn read(path: &Path, real: &Path, kind: FileType, siblings: &FolderListing) -> SkillReading {
    let mut read = SkillReading::default();
    let outcome = match kind.is_symlink() {
        true => read.parse_linked(path, real),
        false => read.parse(path, real, kind, parent(real), siblings),
    };
    read.diagnostics.extend(outcome.err());
    read
}

impl SkillReading {
    /// Reads an entry file that is a link. Dotfile managers link each file separately, so a link to a SKILL.md stands
    /// for the whole skill in the target's folder.
    fn parse_linked(&mut self, path: &Path, link: &Path) -> Result<(), Diagnostic> {
        let target = dunce::canonicalize(link).map_err(|error| {
            let broken = broken_link(path, &error);
            Diagnostic::error(path, 1, broken.code, broken.message)
        })?;
        self.linked_folder = Some(parent(&target).to_owned());
        let folder = parent(if target.file_name().is_some_and(is_entry_name) { &target } else { link });
        let kind = fs::metadata(&target).map_err(|error| unreadable(path, &error))?.file_type();
        self.parse(path, &target, kind, folder, &list(folder).map_err(|error| unreadable(path, &error))?)?;
        // Without this check, a cloned project could present any private file as a skill, and so reveal it to a model.
        let looks_like_a_skill =
            is_markdown(&target) && self.diagnostics.iter().all(|d| d.code != "description-missing");
        if !looks_like_a_skill && !target.file_name().is_some_and(is_entry_name) {
            self.entry = None;
            self.diagnostics.clear();
            let message =
                "the link leads outside the skill, or to a file that is not a skill; replace it with a regular file";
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
        siblings: &FolderListing,
    ) -> Result<(), Diagnostic> {
        if !kind.is_file() {
            let message =
                "this is a FIFO, socket, device or folder, not a regular file; replace it with a regular file";
            return Err(Diagnostic::error(path, 1, "not-a-file", message));
        }
        let bytes = read_limited(real).map_err(|error| unreadable(path, &error))?.ok_or_else(|| {
            let message =
                format!("the file is larger than {} MiB; move most of it to bundled files", MAX_FILE_BYTES >> 20);
            Diagnostic::error(path, 1, "too-large", message)
        })?;
        let named = |wanted: &str| siblings.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted));
        let meta =
            META_FILES.into_iter().find_map(named).and_then(|(name, _)| self.sidecar(path, folder, Path::new(name)));
        let codex = named("agents").and_then(|_| self.sidecar(path, folder, Path::new(CODEX_FILE)));
        let entry = SourceFile { path, bytes: &bytes };
        let parsed = parse(&SkillSource { entry, meta: as_sidecar(meta.as_ref()), codex: as_sidecar(codex.as_ref()) });
        self.diagnostics.extend(parsed.diagnostics);
        self.entry = parsed.skill.map(|skill| {
            let mut entry = SkillEntry::new(skill, path.to_owned(), folder.to_owned());
            entry.has_files = siblings.len() > 1;
            entry.is_verbatim = entry.skill.text().as_bytes() == bytes;
            entry
        });
        Ok(())
    }

    /// Returns the sidecar's path and, if it can be read, its bytes. Returns `None` if it does not exist.
    fn sidecar(&mut self, entry: &Path, folder: &Path, name: &Path) -> Option<(PathBuf, Option<Vec<u8>>)> {
        let path = parent(entry).join(name);
        self.sidecars.push(name.into());
        match Bundle::open(folder, HiddenPaths::default()).and_then(|bundle| bundle.read(name, MAX_FILE_BYTES)) {
            Ok(bytes) => Some((path, Some(bytes))),
            Err(BundleError::Missing) => None,
            Err(error) => {
                let message = format!("the file {error}; the skill stays restricted until that is fixed");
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
        Some((path, Some(bytes))) => Sidecar::Present(SourceFile { path, bytes }),
    }
}

/// Returns the file's bytes, or `None` if the file exceeds the size limit.
pub(super) fn read_limited(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::with_capacity(16 << 10);
    let size = fs::File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    Ok((size as u64 <= MAX_FILE_BYTES).then_some(bytes))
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

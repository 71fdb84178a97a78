//! The files that define a skill: its SKILL.md and its metadata files.

use std::fs;
use std::path::Path;

use jineng_library::{Bundle, HiddenPaths, SkillEntry};
use jineng_package::{MAX_BYTES, Tree, TreeFile};
use jineng_skill::{CODEX_FILE, META_FILES};

/// Returns those files, byte for byte as they are stored.
pub(super) fn definition_files(entry: &SkillEntry) -> Tree {
    let stored = if entry.is_verbatim { Some(entry.skill.text().into()) } else { fs::read(&entry.path).ok() };
    let entry_file =
        entry.path.file_name().zip(stored).map(|(name, bytes)| (name.to_string_lossy().into(), TreeFile::plain(bytes)));
    let bundle = entry.has_files.then(|| Bundle::open(&entry.folder, HiddenPaths::default()).ok()).flatten();
    let read =
        |name: &str| Some((name.to_owned(), TreeFile::plain(bundle.as_ref()?.read(Path::new(name), MAX_BYTES).ok()?)));
    Tree(META_FILES.into_iter().chain([CODEX_FILE]).filter_map(read).chain(entry_file).collect())
}

/// Returns whether a path that was given to `check` is an archive, and not a folder or a SKILL.md.
pub(super) fn is_archive(path: &Path) -> bool {
    path.is_file() && !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
}

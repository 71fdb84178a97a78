//! The files that define a skill, as the parser receives them.

use std::path::Path;

use jineng_text::{decode, one_line};

/// The file names that the `meta` sidecar may have, in order of precedence.
pub const META_FILES: [&str; 3] = ["meta.yaml", "meta.yml", "meta.json"];
/// Codex's sidecar.
pub const CODEX_FILE: &str = "agents/openai.yaml";

/// A file's bytes, and the path that diagnostics should name.
#[derive(Debug, Clone, Copy)]
pub struct SourceFile<'a> {
    /// The absolute path.
    pub path: &'a Path,
    /// The contents, not yet decoded.
    pub bytes: &'a [u8],
}

/// An optional file beside `SKILL.md` that holds more of the skill's settings.
#[derive(Debug, Clone, Copy, Default)]
pub enum Sidecar<'a> {
    /// The file does not exist.
    #[default]
    Absent,
    /// The file exists but could not be read. The caller reports the reason.
    Unreadable,
    /// The file was read.
    Present(SourceFile<'a>),
}

/// The files that define a skill. If they disagree, the entry file takes precedence, then `meta`.
#[derive(Debug, Clone, Copy)]
pub struct SkillSource<'a> {
    /// `SKILL.md`. If the skill has no `name`, it takes the name of this file's folder.
    pub entry: SourceFile<'a>,
    /// `meta.yaml` or `meta.json`.
    pub meta: Sidecar<'a>,
    /// Codex's `agents/openai.yaml`.
    pub codex: Sidecar<'a>,
}

impl<'a> SkillSource<'a> {
    /// Returns the source of a skill that has no sidecars.
    pub fn alone(path: &'a Path, bytes: &'a [u8]) -> Self {
        Self { entry: SourceFile { path, bytes }, meta: Sidecar::Absent, codex: Sidecar::Absent }
    }
}

impl Sidecar<'_> {
    pub(crate) fn text(&self) -> Option<String> {
        let Self::Present(file) = self else { return None };
        decode(file.bytes).ok().map(|decoded| decoded.text)
    }
}

/// Returns the name of the folder that holds an entry file.
pub(crate) fn folder_name(entry: &Path) -> String {
    entry.parent().and_then(Path::file_name).map(|name| one_line(&name.to_string_lossy())).unwrap_or_default()
}

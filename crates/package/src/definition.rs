//! Parsing the skill that the files of a tree define.

use std::path::{Path, PathBuf};

use jineng_skill::{CODEX_FILE, Diagnostic, META_FILES, Sidecar, Skill};

use crate::error::{Error, no_skill};
use crate::tree::{Tree, TreeFile};

impl Tree {
    /// Calls `work` with the files that define the skill. Diagnostics will show their paths as being in `folder`.
    /// Returns `None` if there is no SKILL.md.
    pub fn with_source<T>(&self, folder: &Path, work: impl FnOnce(&jineng_skill::SkillSource<'_>) -> T) -> Option<T> {
        let find = |wanted: &str| {
            self.0
                .iter()
                .find(|(name, _)| name.eq_ignore_ascii_case(wanted))
                .map(|(name, file)| (folder.join(name), file))
        };
        fn borrow_file<'a>((path, file): &'a (PathBuf, &TreeFile)) -> jineng_skill::SourceFile<'a> {
            jineng_skill::SourceFile { path, bytes: &file.bytes }
        }
        let entry = find("SKILL.md")?;
        let sidecars = [META_FILES.into_iter().find_map(find), find(CODEX_FILE)];
        let [meta, codex] = sidecars
            .each_ref()
            .map(|found| found.as_ref().map_or(Sidecar::Absent, |found| Sidecar::Present(borrow_file(found))));
        Some(work(&jineng_skill::SkillSource { entry: borrow_file(&entry), meta, codex }))
    }

    /// Parses the skill as if its files were in a folder of this name.
    pub fn skill(&self, folder: &str) -> Result<Skill, Error> {
        let parsed = self.with_source(Path::new(folder), jineng_skill::parse).ok_or_else(|| no_skill(folder))?;
        let cause = parsed.diagnostics.iter().find(|found| found.is_error()).map(Diagnostic::to_string);
        parsed.skill.filter(|_| cause.is_none()).ok_or_else(|| Error::package(cause.unwrap_or_default()))
    }
}

//! The library for a client that knows only the Agent Skills standard. Every skill is converted to conform to the
//! standard, and gets a name that it allows.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use jineng_library::{Bundle, BundledFile, Caller, SkillEntry, Snapshot};
use jineng_skill::standard::StandardForm;
use jineng_skill::{name, standard};

use crate::ReadSession;
use crate::operations::read::MAX_FILE;

/// The standard name of the entry file, whatever its letter case is on disk.
pub const ENTRY_FILE: &str = "SKILL.md";

/// The skills that a model may use, by standard name.
///
/// The standard has no way to say `disable-model-invocation`, so such skills are not here at all.
#[derive(Debug)]
pub struct StandardLibrary {
    session: ReadSession,
    snapshot: Arc<Snapshot>,
    skills: BTreeMap<String, Arc<SkillEntry>>,
}

/// One skill in standard form.
#[derive(Debug)]
pub struct StandardSkill {
    /// Its SKILL.md, converted.
    pub form: StandardForm,
    bundle: Bundle,
}

impl ReadSession {
    /// Returns the library as it is now, in standard form.
    pub fn standard_library(&self) -> StandardLibrary {
        let snapshot = self.snapshot();
        let open = snapshot.active().iter().filter(|entry| entry.is_open_to(Caller::Model));
        let mut named: Vec<_> = open.map(|entry| (name::slug(&entry.skill.name), entry)).collect();
        // A skill whose name is standard already keeps it.
        named.sort_by_key(|(slug, entry)| *slug != entry.skill.name);
        let mut skills = BTreeMap::new();
        for (slug, entry) in named {
            let stem = slug[..slug.len().min(name::MAX_LENGTH - 8)].trim_end_matches('-');
            let mut choices = [slug.clone()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
            skills.extend(choices.find(|choice| !skills.contains_key(choice)).map(|name| (name, entry.clone())));
        }
        StandardLibrary { session: self.acting_as(Caller::Model), snapshot, skills }
    }
}

impl StandardLibrary {
    /// Returns the standard names, sorted.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.skills.keys().map(String::as_str)
    }

    /// Opens the skill with this standard name.
    pub fn open(&self, name: &str) -> Option<StandardSkill> {
        let entry = self.skills.get(name)?;
        // An upload's files are repaired but not held, because a listing opens every skill.
        let library = &self.session.library;
        library.uploads().hold(entry, &library.snapshot()).ok()?;
        let bundle = self.session.bundle(&self.snapshot, entry).ok()?;
        Some(StandardSkill { form: standard::form(&entry.skill, name), bundle })
    }

    /// Counts a use of the skill with this standard name, after a client has read its entry file.
    pub fn count_load(&self, name: &str) {
        self.skills.get(name).inspect(|entry| self.session.record_load(&entry.key, true));
    }
}

impl StandardSkill {
    /// Returns the entry file, followed by the bundled files.
    pub fn files(&self) -> Vec<BundledFile> {
        let entry = BundledFile { path: ENTRY_FILE.into(), size: self.form.text.len() as u64 };
        let bundled = self.bundle.files().into_iter().filter(|file| !file.path.eq_ignore_ascii_case(ENTRY_FILE));
        [entry].into_iter().chain(bundled).collect()
    }

    /// Returns the exact bytes of one of [`Self::files`].
    pub fn read(&self, path: &str) -> Option<Vec<u8>> {
        match path {
            ENTRY_FILE => Some(self.form.text.clone().into_bytes()),
            _ => self.bundle.read(Path::new(path), MAX_FILE).ok(),
        }
    }
}

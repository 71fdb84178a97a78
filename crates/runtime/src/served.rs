//! The library as a host that knows only the standard must see it: every skill conforming, under a standard name.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use jineng_library::{Bundle, BundledFile, Caller, Entry, Snapshot};
pub use jineng_skill::standard::Form;
use jineng_skill::{name, standard};

use crate::Session;
use crate::operations::read::MAX_FILE;

/// The entry file's name, whatever it is on disk.
pub const ENTRY: &str = "SKILL.md";

/// The skills that a model may use, by standard name.
///
/// The standard has no way to say `disable-model-invocation`, so such skills are not here at all.
#[derive(Debug)]
pub struct Shelf {
    session: Session,
    snapshot: Arc<Snapshot>,
    skills: BTreeMap<String, Arc<Entry>>,
}

/// One skill in standard form.
#[derive(Debug)]
pub struct Served {
    /// Its entry file.
    pub form: Form,
    bundle: Bundle,
}

impl Session {
    /// The library as it is now, in standard form.
    pub fn shelf(&self) -> Shelf {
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
        Shelf { session: self.acting_as(Caller::Model), snapshot, skills }
    }
}

impl Shelf {
    /// The standard names, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.skills.keys().map(String::as_str)
    }

    /// The skill with this standard name.
    pub fn open(&self, name: &str) -> Option<Served> {
        let entry = self.skills.get(name)?;
        // A listing opens every skill, so the session does not hold their files.
        self.session.runtime.mirror_of(entry).ok()?;
        let bundle = self.session.bundle(&self.snapshot, entry).ok()?;
        Some(Served { form: standard::form(&entry.skill, name), bundle })
    }

    /// Counts a use of the skill with this standard name, whose entry file a host has read.
    pub fn count_load(&self, name: &str) {
        self.skills.get(name).inspect(|entry| self.session.note_load(entry, true));
    }
}

impl Served {
    /// The entry file, then the bundled files.
    pub fn files(&self) -> Vec<BundledFile> {
        let entry = BundledFile { path: ENTRY.into(), size: self.form.text.len() as u64 };
        let bundled = self.bundle.files().into_iter().filter(|file| !file.path.eq_ignore_ascii_case(ENTRY));
        [entry].into_iter().chain(bundled).collect()
    }

    /// The exact bytes of one of [`Self::files`].
    pub fn read(&self, path: &str) -> Option<Vec<u8>> {
        match path {
            ENTRY => Some(self.form.text.clone().into_bytes()),
            _ => self.bundle.read(Path::new(path), MAX_FILE).ok(),
        }
    }
}

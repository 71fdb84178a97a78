//! What has been found out about a skill's packages so far.

use jineng_text::{clip, one_line};

use crate::requirement::{Ecosystem, Requirement};

/// The most packages that one skill may ask for, not counting their own dependencies.
pub(crate) const MAX_PACKAGES: usize = 500;

/// The packages that a skill needs.
#[derive(Debug, Default)]
pub(crate) struct PackageNeeds {
    pub requirements: Vec<Requirement>,
    /// What was left out or could not be read, as sentences for the user.
    pub notes: Vec<String>,
    /// The highest minimum version of Python that the skill asks for.
    pub minimum_python: Option<(u32, u32)>,
    /// Whether the skill has a script that jineng can run.
    pub has_scripts: bool,
    /// Whether one of the skill's files that declare packages could not be read.
    pub is_incomplete: bool,
}

impl PackageNeeds {
    /// Adds a package that a file declares. Several files may each limit its version.
    pub fn declare(&mut self, ecosystem: Ecosystem, spec: &str, source: &str) {
        match Requirement::parse(ecosystem, spec, source) {
            Some(new) if self.is_full() || self.requirements.iter().any(|old| old.id() == new.id()) => {}
            Some(new) => self.requirements.push(new),
            None => self.leave_out(spec, source),
        }
    }

    /// Adds a package unless a more reliable source has named it already.
    pub fn add_if_new(&mut self, new: Requirement) {
        let is_same = |old: &Requirement| old.ecosystem == new.ecosystem && old.name == new.name;
        if !self.is_full() && !self.requirements.iter().any(is_same) {
            self.requirements.push(new);
        }
    }

    /// Returns whether there are so many packages that the plan will be refused, even if the user leaves some out.
    fn is_full(&self) -> bool {
        self.requirements.len() >= MAX_PACKAGES * 2
    }

    /// Notes that a file of the skill which declares packages cannot be opened.
    pub fn note_unread(&mut self, path: &str) {
        self.note_unusable(path, &format!("it is not text, or is over {} MiB", super::MAX_FILE_SIZE >> 20));
    }

    /// Notes why the packages in a file of the skill are unknown.
    pub fn note_unusable(&mut self, path: &str, cause: &str) {
        self.is_incomplete = true;
        self.note(format!("the packages in {path} are left out: {cause}"));
    }

    /// Notes something that names no package on the user's index.
    pub fn leave_out(&mut self, text: &str, source: &str) {
        // A URL may hold a password.
        let text = crate::credentials::without_credentials(text);
        self.note(format!(
            "`{}` in {source} is left out, because only packages from your own index are installed",
            clip(&text, 100)
        ));
    }

    pub fn note(&mut self, text: String) {
        let text = one_line(&text).to_string();
        if !self.notes.contains(&text) {
            self.notes.push(text);
        }
    }
}

//! The plan for `add`. Making it changes nothing.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jineng_skill::name;
use jineng_text::ErrorCode;

use super::location::InstallLocation;
use super::prepare::{Preparer, WantedSkill};
use super::step::{DesiredState, Step};
use crate::candidates::{Candidate, PassedOver};
use crate::error::Error;
use crate::fetched::Fetched;
use crate::fetcher::Fetcher;
use crate::lockfile::{Lock, Locked};
use crate::source::PackageSource;

/// How the chosen skills are installed.
#[derive(Debug, Clone, Default)]
pub struct AddOptions<'a> {
    /// The clients in whose folders they are linked.
    pub clients: BTreeSet<String>,
    /// Another name for the one skill that was chosen.
    pub rename: Option<&'a str>,
    /// The version or range of versions to take from a hub.
    pub range: Option<&'a str>,
    /// Whether a skill whose name is taken is passed over.
    pub skip_existing: bool,
    /// Whether the skills that they need are only named, and not installed.
    pub skip_needed: bool,
}

impl InstallLocation {
    /// Plans to install the `chosen` skills of a source, and those that they need.
    pub fn plan_add(
        &self,
        fetcher: &Fetcher<'_>,
        fetched: &Fetched,
        chosen: &[&Candidate],
        options: &AddOptions<'_>,
    ) -> Result<Vec<Step>, Error> {
        let source = match &fetched.source {
            PackageSource::Path { path } => PackageSource::Path { path: self.portable_path(&fetcher.base.join(path)) },
            other => other.clone(),
        };
        let lock = Lock::read(&self.lock)?.unwrap_or_default();
        let mut preparer = Preparer::new(self, fetcher, fetched, source, &lock);
        let folders = Vec::from_iter(chosen.iter().map(|candidate| preparer.assign_folder(candidate, options.rename)));
        let is_taken = |folder: &str| lock.find(folder).is_some() || self.root.join(folder).symlink_metadata().is_ok();
        let skipped = |folder: &str| Step {
            notes: vec!["it was skipped, because its name is taken".into()],
            ..Step::new(folder, Ok(DesiredState::Untouched))
        };
        let mut steps = Vec::<Step>::new();
        for (candidate, folder) in chosen.iter().zip(folders) {
            if options.skip_existing && is_taken(&folder) {
                steps.push(skipped(&folder));
                continue;
            }
            let range = options.range.map(Into::into);
            let wanted =
                WantedSkill { candidate, folder, range, clients: options.clients.clone(), needed_by: BTreeSet::new() };
            let mut step = preparer.step(wanted).map_err(|error| match chosen.len() {
                1 => error,
                _ => Error {
                    hint: format!("{}. `--skill NAME` installs the other skills without this one", error.hint),
                    ..error
                },
            })?;
            if steps.iter().any(|other| name::key(&other.name) == name::key(&step.name)) {
                let message = format!("two of its skills would be installed as `{}`", step.name);
                return Err(Error::new(
                    ErrorCode::PackageInvalid,
                    message,
                    "install one alone, with `--skill PATH --as NAME`",
                ));
            }
            if let PackageSource::Path { path } = &fetched.source {
                self.check_not_own_folder(&step.name, &fetcher.base.join(path).join(&candidate.path))?;
            }
            step.replaces_another =
                lock.find(&step.name).is_some_and(|(folder, old)| is_another_skill(fetched, candidate, folder, old));
            // A hub's skill shows its real name only once it is downloaded.
            steps.push(if options.skip_existing && is_taken(&step.name) { skipped(&step.name) } else { step });
        }
        preparer.add_needed(&mut steps, !options.skip_needed);
        Ok(steps)
    }

    fn check_not_own_folder(&self, folder: &str, from: &Path) -> Result<(), Error> {
        let place = dunce::canonicalize(self.root.join(folder)).ok();
        if place.is_none() || dunce::canonicalize(from).ok() != place {
            return Ok(());
        }
        let root = self.root.display();
        let message =
            format!("`{folder}` is already in {root}, and a skill cannot be installed from its own install folder");
        Err(Error::new(ErrorCode::Conflict, message, "use it as it is, or move it out and add it from there"))
    }

    /// Makes the path of a source inside the project relative to the lock file, so that it works in every clone.
    fn portable_path(&self, path: &Path) -> PathBuf {
        let real = dunce::canonicalize(path).unwrap_or_else(|_| path.into());
        let inside = self.boundary.as_ref().and_then(|project| real.strip_prefix(project).ok());
        inside
            .map_or_else(|| real.clone(), |inside| format!("./{}", inside.to_string_lossy().replace('\\', "/")).into())
    }
}

/// Returns whether an installed skill is not the candidate, nor the candidate before it moved, nor a copy of it.
fn is_another_skill(fetched: &Fetched, candidate: &Candidate, folder: &str, installed: &Locked) -> bool {
    let is_still_there = || {
        let both = Vec::from_iter(
            fetched.all().iter().filter(|other| [&installed.path, &candidate.path].contains(&&other.path)),
        );
        both.len() == 2 && both.iter().all(|one| one.passed_over != Some(PassedOver::Copy))
    };
    !installed.is_listed_as(folder, candidate.name())
        || fetched.files().is_some() && installed.path != candidate.path && is_still_there()
}

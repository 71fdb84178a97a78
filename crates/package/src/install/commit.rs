//! Applying one step. If it fails, nothing is changed. If the process is killed, repeating the command finishes the
//! step.

use std::fs;
use std::path::{Path, PathBuf};

use super::assess::AssessedStep;
use super::change::{Change, ChangeKind};
use super::history::{InstallHistory, UnfinishedChange};
use super::location::InstallLocation;
use super::swap::{StagingArea, duplicate, link, unlink};
use crate::error::Error;
use crate::failpoint;
use crate::lockfile::Lock;

/// Access to the grants, storage and schedules of the skills at or below a folder. These are stored in the database,
/// outside the install location.
pub trait SkillState {
    /// Ties the grants to the folder that is now at this path, so that they become invalid as soon as it is replaced.
    fn pin_grants(&self, folder: &Path) -> Result<(), Error>;
    /// Turns pinned grants back into ordinary ones if their folder is still at this path, and deletes them if it is
    /// not.
    fn unpin_grants(&self, folder: &Path) -> Result<(), Error>;
    /// Deletes the grants in one transaction. If `everything` is true, it also deletes the storage and the schedules.
    fn vacate(&self, folder: &Path, everything: bool) -> Result<(), Error>;
}

/// Exclusive use of an install location, with its lock file and history as they are on disk.
pub(super) struct Committer<'a> {
    pub location: &'a InstallLocation,
    pub state: &'a dyn SkillState,
    pub staging: StagingArea,
    pub lock: Lock,
    pub history: InstallHistory,
}

/// A completed part of a step, which is undone if a later part fails.
enum Effect {
    /// The history was updated. This holds the previous history.
    HistoryWritten(InstallHistory),
    GrantsPinned,
    Unlinked(PathBuf),
    /// The skill's folder was replaced. This holds the path where the old folder is now.
    Swapped(PathBuf),
    Linked(PathBuf),
    /// The lock file was written. This holds its previous contents.
    LockWritten(Lock),
}

impl Committer<'_> {
    /// Deletes what a killed `remove` left in the database, so that a new skill of the same name cannot inherit it.
    pub fn finish_removal(&mut self, name: &str) -> Result<(), Error> {
        if self.history.unfinished(name).is_removal && self.lock.find(name).is_none() {
            self.state.vacate(&self.location.root.join(name), true)?;
            self.history.finish(name, true)?;
        }
        Ok(())
    }

    pub fn commit(&mut self, step: &mut AssessedStep<'_>) -> Result<(), Error> {
        self.back_up(step)?;
        let mut effects = Vec::new();
        let made = self.make_change(step, &mut effects);
        let change = &mut step.change;
        if made.is_err() {
            // If undoing fails too, the state is one that a killed process could have left, so repeating the command
            // fixes it.
            let _ = effects.into_iter().rev().try_for_each(|effect| self.undo(effect, &change.path));
        }
        self.staging.clear();
        made?;
        // The change can no longer be undone, so an error here is reported as a note and not as a failure.
        if let Err(error) = self.history.finish(&change.name, step.new.is_none()) {
            change.add_note(&format!("{}; run the command again to finish", error.message));
        }
        Ok(())
    }

    fn back_up(&self, AssessedStep { change, obstructions, .. }: &mut AssessedStep<'_>) -> Result<(), Error> {
        if !obstructions.is_empty() {
            let time = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S%.3f").to_string();
            let backup = self.location.backups.join(format!("{}-{time}", change.name));
            obstructions
                .iter()
                .try_for_each(|(from, path)| duplicate(from, &backup.join(path), false))
                .map_err(Error::io(&backup))?;
            change.backup = Some(backup.display().to_string());
        }
        Ok(())
    }

    /// Makes the change and lists its effects. The deletion from the database comes last, because it is the only part
    /// that cannot be undone.
    fn make_change(&mut self, step: &AssessedStep<'_>, effects: &mut Vec<Effect>) -> Result<(), Error> {
        let AssessedStep { change, old, new, tree, .. } = step;
        let Change { name, path: place, .. } = change;
        let earlier = self.history.unfinished(name);
        if earlier.ends_grants || earlier.is_removal {
            self.state.unpin_grants(place)?;
        }
        let unfinished = UnfinishedChange {
            ends_grants: earlier.ends_grants || change.ends_grants && !change.ends_state,
            is_removal: change.ends_state,
            is_rollback: step.is_rollback,
        };
        let before = self.history.clone();
        self.history.begin(name, unfinished, new.as_ref().zip(*tree))?;
        effects.push(Effect::HistoryWritten(before));
        if change.ends_grants {
            self.state.pin_grants(place)?;
            effects.push(Effect::GrantsPinned);
        }
        if new.is_none() {
            let versions = old.iter().chain(self.history.of(name).last());
            let own = dunce::canonicalize(place).ok();
            let links = versions.flat_map(|version| self.location.links(name, version));
            for path in links.filter(|path| path.is_symlink() && dunce::canonicalize(path).ok() == own) {
                unlink(&path).map_err(Error::io(&path))?;
                effects.extend(own.is_some().then_some(Effect::Unlinked(path)));
            }
        }
        if change.action != ChangeKind::None && (tree.is_some() || new.is_none()) {
            let draft = self.draft(step)?;
            self.staging.swap(&draft, place).map_err(Error::io(place))?;
            effects.push(Effect::Swapped(draft));
        }
        for missing in new.iter().flat_map(|new| self.location.missing_links(name, new)) {
            let _ = fs::remove_file(&missing);
            link(&missing, place).map_err(Error::io(&missing))?;
            effects.push(Effect::Linked(missing));
        }
        if old != new {
            let mut lock = self.lock.clone();
            match new {
                Some(new) => lock.0.insert(name.clone(), new.clone()),
                None => lock.0.remove(name),
            };
            lock.write(&self.location.lock)?;
            effects.push(Effect::LockWritten(std::mem::replace(&mut self.lock, lock)));
        }
        if change.ends_grants {
            self.state.vacate(place, change.ends_state)?;
        }
        Ok(())
    }

    /// Builds the folder that will replace the skill's folder, and returns its path. If no folder should remain,
    /// nothing exists at that path.
    fn draft(&self, AssessedStep { change, new, tree, extras, .. }: &AssessedStep<'_>) -> Result<PathBuf, Error> {
        let draft = self.staging.unused_path();
        tree.map_or(Ok(()), |tree| tree.write(&draft))?;
        for extra in extras.iter().filter(|_| new.is_some() || !change.kept.is_empty()) {
            duplicate(extra, &draft.join(extra.strip_prefix(&change.path).unwrap_or(extra)), true)
                .map_err(Error::io(extra))?;
        }
        Ok(draft)
    }

    fn undo(&mut self, effect: Effect, place: &Path) -> Result<(), Error> {
        failpoint::step("undo").map_err(Error::io(place))?;
        match effect {
            Effect::HistoryWritten(history) => self.history.replace(history),
            Effect::GrantsPinned => self.state.unpin_grants(place),
            Effect::Unlinked(path) => link(&path, place).map_err(Error::io(&path)),
            Effect::Swapped(old) => self.staging.swap(&old, place).map_err(Error::io(place)),
            Effect::Linked(path) => unlink(&path).map_err(Error::io(&path)),
            Effect::LockWritten(lock) => lock.write(&self.location.lock).map(|()| self.lock = lock),
        }
    }
}

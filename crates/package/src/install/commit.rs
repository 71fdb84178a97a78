//! Carrying out one step, so that a failure changes nothing and a kill leaves what repeating the command can finish.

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

/// The grants, storage and schedules of the skills at or below a folder, which are kept outside the scope.
pub trait SkillState {
    /// Makes the grants valid only while this very folder is in its place, so that they end the moment it is swapped out.
    fn pin_grants(&self, folder: &Path) -> Result<(), Error>;
    /// Makes pinned grants ordinary again if their folder is still in its place, and deletes them if it is not.
    fn unpin_grants(&self, folder: &Path) -> Result<(), Error>;
    /// Deletes the grants, and with `everything` the storage and the schedules too, all or none.
    fn vacate(&self, folder: &Path, everything: bool) -> Result<(), Error>;
}

/// Sole use of a scope, with its lock file and history as they are on disk.
pub(super) struct Committer<'a> {
    pub scope: &'a InstallLocation,
    pub state: &'a dyn SkillState,
    pub workshop: StagingArea,
    pub lock: Lock,
    pub history: InstallHistory,
}

/// An effect that is taken back if a later one fails.
enum Effect {
    /// With the history as it was.
    Noted(InstallHistory),
    Pinned,
    Unlinked(PathBuf),
    /// With the place that now has the old folder.
    Swapped(PathBuf),
    Linked(PathBuf),
    /// With the lock as it was.
    Locked(Lock),
}

impl Committer<'_> {
    /// Deletes what a killed `remove` left in the database, so that it cannot pass to the skill that takes the name.
    pub fn finish_removal(&mut self, name: &str) -> Result<(), Error> {
        if self.history.unfinished(name).is_removal && self.lock.find(name).is_none() {
            self.state.vacate(&self.scope.root.join(name), true)?;
            self.history.finish(name, true)?;
        }
        Ok(())
    }

    pub fn commit(&mut self, step: &mut AssessedStep<'_>) -> Result<(), Error> {
        self.back_up(step)?;
        let mut effects = Vec::new();
        let made = self.make(step, &mut effects);
        let change = &mut step.change;
        if made.is_err() {
            // If this fails too, the state is one that a kill could have left.
            let _ = effects.into_iter().rev().try_for_each(|effect| self.undo(effect, &change.path));
        }
        self.workshop.clear();
        made?;
        // The change can no longer be taken back, so it is not reported as failed.
        if let Err(error) = self.history.finish(&change.name, step.new.is_none()) {
            change.note = Some(format!("{}; run the command again to finish", error.message));
        }
        Ok(())
    }

    fn back_up(&self, AssessedStep { change, in_the_way, .. }: &mut AssessedStep<'_>) -> Result<(), Error> {
        if !in_the_way.is_empty() {
            let time = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S%.3f").to_string();
            let backup = self.scope.backups.join(format!("{}-{time}", change.name));
            in_the_way
                .iter()
                .try_for_each(|(from, path)| duplicate(from, &backup.join(path), false))
                .map_err(Error::io(&backup))?;
            change.backup = Some(backup.display().to_string());
        }
        Ok(())
    }

    /// The deletion from the database comes last, because it alone cannot be taken back.
    fn make(&mut self, step: &AssessedStep<'_>, effects: &mut Vec<Effect>) -> Result<(), Error> {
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
        effects.push(Effect::Noted(before));
        if change.ends_grants {
            self.state.pin_grants(place)?;
            effects.push(Effect::Pinned);
        }
        if new.is_none() {
            let versions = old.iter().chain(self.history.of(name).last());
            let own = dunce::canonicalize(place).ok();
            let links = versions.flat_map(|version| self.scope.links(name, version));
            for path in links.filter(|path| path.is_symlink() && dunce::canonicalize(path).ok() == own) {
                unlink(&path).map_err(Error::io(&path))?;
                effects.extend(own.is_some().then_some(Effect::Unlinked(path)));
            }
        }
        if change.action != ChangeKind::None && (tree.is_some() || new.is_none()) {
            let draft = self.draft(step)?;
            self.workshop.swap(&draft, place).map_err(Error::io(place))?;
            effects.push(Effect::Swapped(draft));
        }
        for missing in new.iter().flat_map(|new| self.scope.missing_links(name, new)) {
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
            lock.write(&self.scope.lock)?;
            effects.push(Effect::Locked(std::mem::replace(&mut self.lock, lock)));
        }
        if change.ends_grants {
            self.state.vacate(place, change.ends_state)?;
        }
        Ok(())
    }

    /// Builds the folder that is to take the skill's place. If nothing is to, nothing is at the path that is returned.
    fn draft(&self, AssessedStep { change, new, tree, extras, .. }: &AssessedStep<'_>) -> Result<PathBuf, Error> {
        let draft = self.workshop.unused_path();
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
            Effect::Noted(history) => self.history.replace(history),
            Effect::Pinned => self.state.unpin_grants(place),
            Effect::Unlinked(path) => link(&path, place).map_err(Error::io(&path)),
            Effect::Swapped(old) => self.workshop.swap(&old, place).map_err(Error::io(place)),
            Effect::Linked(path) => unlink(&path).map_err(Error::io(&path)),
            Effect::Locked(lock) => lock.write(&self.scope.lock).map(|()| self.lock = lock),
        }
    }
}

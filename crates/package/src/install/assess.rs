//! Comparing a step with the disk, to find what it would change and whether anything conflicts with it.

use std::fs;
use std::path::PathBuf;

use jineng_text::ErrorCode;

use super::change::{Change, ChangeKind};
use super::disk::InstalledFolder;
use super::history::InstallHistory;
use super::location::InstallLocation;
use super::step::{DesiredState, Step};
use crate::error::Error;
use crate::lockfile::{Lock, Locked};
use crate::tree::{Tree, is_junk};

/// A step, set against the disk as it is now.
pub(super) struct AssessedStep<'a> {
    pub change: Change,
    pub old: Option<Locked>,
    pub new: Option<Locked>,
    pub tree: Option<&'a Tree>,
    pub extras: Vec<PathBuf>,
    /// All that `--force` would replace.
    pub in_the_way: Vec<(PathBuf, PathBuf)>,
    pub is_rollback: bool,
}

impl InstallLocation {
    pub(super) fn assess<'a>(
        &self,
        step: &'a Step,
        lock: &Lock,
        history: &InstallHistory,
        force: bool,
    ) -> AssessedStep<'a> {
        let (name, old) = lock.find(&step.name).map_or((&step.name, None), |(name, old)| (name, Some(old.clone())));
        let change =
            Change { name: name.clone(), path: self.root.join(name), note: step.note.clone(), ..Change::default() };
        let (mut new, tree) = match &step.target {
            Ok(DesiredState::Version(new, tree)) => (Some((**new).clone()), Some(tree)),
            Ok(DesiredState::Unchanged(new)) => (Some((**new).clone()), None),
            _ => (None, None),
        };
        new.iter_mut().for_each(|new| new.clients.extend(old.iter().flat_map(|old| old.clients.clone())));
        let mut assessed = AssessedStep {
            change,
            old,
            new,
            tree,
            extras: Vec::new(),
            in_the_way: Vec::new(),
            is_rollback: step.is_rollback,
        };
        assessed.change.error = match &step.target {
            Err(error) => Some(error.clone()),
            Ok(DesiredState::AlreadyRemoved) => None,
            _ if step.based_on.is_some() && step.based_on != assessed.old => {
                Some(Error::new(ErrorCode::Conflict, format!("another jineng has just changed `{name}`"), "try again"))
            }
            _ => self.compare(&mut assessed, history, force).err(),
        };
        assessed
    }

    fn compare(&self, assessed: &mut AssessedStep<'_>, history: &InstallHistory, force: bool) -> Result<(), Error> {
        let AssessedStep { change, old, new, tree, extras, in_the_way, .. } = assessed;
        let old = old.as_ref();
        let new = new.as_ref();
        let name = change.name.clone();
        let known: Vec<&Locked> = old.into_iter().chain(history.of(&name)).chain(new).collect();
        let disk = InstalledFolder::read(&change.path, &known)?;
        // After a pull, the lock is ahead of what is installed.
        let installed =
            known.iter().copied().find(|version| disk.drift(version).ok).or(history.of(&name).last()).or(old);
        let installed = installed.filter(|_| disk.0.values().any(|found| found.hash.is_some()));
        change.describe(installed, new);
        let unfinished = history.unfinished(&name);
        change.ends_grants = unfinished.ends_grants;
        if new.is_some() && tree.is_none() {
            change.action = ChangeKind::None;
            return Ok(());
        }
        let (edits, kept) = disk.sort_out(&known, old.or(installed), new);
        let is_whole = new.is_some_and(|new| disk.drift(new).ok && disk.0.len() == new.files.len() + kept.len());
        change.action = match (installed, new) {
            (_, None) => ChangeKind::Remove,
            _ if is_whole && old.is_some() => ChangeKind::None,
            (Some(installed), Some(new)) if old.is_some() && installed.content_id() == new.content_id() => {
                ChangeKind::Restore
            }
            (Some(_), _) if old.is_some() => ChangeKind::Update,
            _ => ChangeKind::Install,
        };
        let moves =
            history.of(&name).last().or(old).zip(new).map(|(before, new)| !before.source.is_same_place(&new.source));
        change.ends_grants |= moves.unwrap_or(!is_whole);
        // A skill that `sync` drops may be back with the next branch, and another source may be the next version.
        change.ends_state = new.is_none() && (old.is_some() || unfinished.is_removal);
        change.kept = kept.iter().filter_map(|path| worth_keeping(path)).map(Into::into).collect();
        change.kept.dedup();
        change.edits = edits.iter().map(|path| (*path).into()).collect();
        *extras = kept.iter().map(|path| disk.0[*path].path.clone()).collect();
        *in_the_way = edits.iter().map(|path| (disk.0[*path].path.clone(), path.into())).collect();
        *tree = tree.filter(|_| !is_whole || history.of(&name).last() != new);

        let conflict = |message: String, hint: &str| Err(Error::new(ErrorCode::Conflict, message, hint));
        if change.path.is_symlink() || change.path.is_file() {
            return conflict(
                format!("{} is a link or a file, which jineng did not put there", change.path.display()),
                "move it away",
            );
        }
        for place in new.iter().flat_map(|new| self.missing_links(&name, new)) {
            self.stay_inside(place.parent().unwrap_or(&place))?;
            // git without link support checks a link out as a file that holds its target.
            if place.exists()
                && !fs::read_to_string(&place).is_ok_and(|text| text.starts_with("../") && !text.contains('\n'))
            {
                return conflict(format!("{} exists, and is not this skill", place.display()), "move it away");
            }
        }
        match (old.zip(new).filter(|(old, new)| !old.source.is_same_place(&new.source)), &edits[..]) {
            _ if force => Ok(()),
            (_, [_, ..]) => conflict(
                format!("`{name}` has local changes in {}", edits.join(", ")),
                "`--force` replaces them, and keeps a backup",
            ),
            (Some((old, _)), _) => conflict(
                format!("`{name}` is installed from {}", old.source),
                "`--force` replaces it, and ends its grants",
            ),
            _ => Ok(()),
        }
    }
}

/// How an added file is named to the user, unless a tool can make it again. A repository counts as one.
fn worth_keeping(path: &str) -> Option<&str> {
    let mut end = 0;
    for part in path.split('/') {
        end += part.len() + 1;
        if is_junk(part) {
            return [".git", ".hg", ".svn"].contains(&part).then(|| &path[..end - 1]);
        }
    }
    Some(path)
}

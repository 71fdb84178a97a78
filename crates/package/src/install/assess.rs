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

/// A step that has been compared with the current state of the disk.
pub(super) struct AssessedStep<'a> {
    pub change: Change,
    pub old: Option<Locked>,
    pub new: Option<Locked>,
    pub tree: Option<&'a Tree>,
    /// The files that the user or the skill added. They are carried over to the new folder.
    pub extras: Vec<PathBuf>,
    /// The local edits that `--force` would replace, each as its path on disk and its path within the skill.
    pub obstructions: Vec<(PathBuf, PathBuf)>,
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
        let mut change = Change { name: name.clone(), path: self.root.join(name), ..Change::default() };
        step.notes.iter().for_each(|note| change.add_note(note));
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
            obstructions: Vec::new(),
            is_rollback: step.is_rollback,
        };
        assessed.change.error = match &step.target {
            Err(error) => Some(error.clone()),
            Ok(DesiredState::Untouched) => None,
            _ if step.based_on.is_some() && step.based_on != assessed.old => Some(Error::new(
                ErrorCode::Conflict,
                format!("another jineng process has just changed `{name}`"),
                "try again",
            )),
            _ => self.compare(&mut assessed, step.replaces_another, history, force).err(),
        };
        assessed
    }

    fn compare(
        &self,
        assessed: &mut AssessedStep<'_>,
        replaces_another: bool,
        history: &InstallHistory,
        force: bool,
    ) -> Result<(), Error> {
        let AssessedStep { change, old, new, tree, extras, obstructions, .. } = assessed;
        let old = old.as_ref();
        let new = new.as_ref();
        let name = change.name.clone();
        let known: Vec<&Locked> = old.into_iter().chain(history.of(&name)).chain(new).collect();
        let disk = InstalledFolder::read(&change.path, &known)?;
        // After a `git pull`, the lock file may name a newer version than the one that is installed.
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
        let (edits, kept) = disk.classify_user_files(&known, old.or(installed), new);
        let is_complete = new.is_some_and(|new| disk.drift(new).ok && disk.0.len() == new.files.len() + kept.len());
        change.action = match (installed, new) {
            (_, None) => ChangeKind::Remove,
            _ if is_complete && old.is_some() => ChangeKind::None,
            (Some(installed), Some(new)) if old.is_some() && installed.content_id() == new.content_id() => {
                ChangeKind::Restore
            }
            (Some(_), _) if old.is_some() => ChangeKind::Update,
            _ => ChangeKind::Install,
        };
        let changes_source =
            history.of(&name).last().or(old).zip(new).map(|(before, new)| !before.source.is_same_place(&new.source));
        change.ends_grants |= replaces_another || changes_source.unwrap_or(!is_complete);
        // Storage and schedules are deleted only by `remove`. A skill that `sync` drops may return with the next git
        // branch, and a skill from another source may be the next version of the same skill.
        change.ends_state = new.is_none() && (old.is_some() || unfinished.is_removal);
        change.kept = kept.iter().filter_map(|path| reported_name(path)).map(Into::into).collect();
        change.kept.dedup();
        change.edits = edits.iter().map(|path| (*path).into()).collect();
        *extras = kept.iter().map(|path| disk.0[*path].path.clone()).collect();
        *obstructions = edits.iter().map(|path| (disk.0[*path].path.clone(), path.into())).collect();
        *tree = tree.filter(|_| !is_complete || history.of(&name).last() != new);

        let conflict = |message: String, hint: &str| Err(Error::new(ErrorCode::Conflict, message, hint));
        if change.path.is_symlink() || change.path.is_file() {
            return conflict(
                format!("{} is a link or a file, which jineng did not put there", change.path.display()),
                "move it away",
            );
        }
        for place in new.iter().flat_map(|new| self.missing_links(&name, new)) {
            self.check_inside_boundary(place.parent().unwrap_or(&place))?;
            // Without support for links, git checks a link out as a file that contains the link's target.
            if place.exists()
                && !fs::read_to_string(&place).is_ok_and(|text| text.starts_with("../") && !text.contains('\n'))
            {
                return conflict(format!("{} exists, and is not this skill", place.display()), "move it away");
            }
        }
        match (old.zip(new).filter(|(old, new)| replaces_another || !old.source.is_same_place(&new.source)), &edits[..])
        {
            _ if force => Ok(()),
            (_, [_, ..]) => conflict(
                format!("`{name}` has local changes in {}", edits.join(", ")),
                "`--force` replaces them, and keeps a backup",
            ),
            (Some((old, _)), _) => conflict(
                format!("`{name}` is installed from {} {}", old.source, old.path),
                "`--force` replaces it, and revokes its grants",
            ),
            _ => Ok(()),
        }
    }
}

/// Returns the name under which an added file is reported to the user, or `None` if a tool can generate it again. All
/// the files in a version control folder such as `.git` are reported as that one folder.
fn reported_name(path: &str) -> Option<&str> {
    let mut end = 0;
    for part in path.split('/') {
        end += part.len() + 1;
        if is_junk(part) {
            return [".git", ".hg", ".svn"].contains(&part).then(|| &path[..end - 1]);
        }
    }
    Some(path)
}

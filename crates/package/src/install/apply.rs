//! Setting a plan against the disk, to show it or to carry it out.

use std::fs;
use std::path::{Path, PathBuf};

use jineng_text::ErrorCode;
use serde::Serialize;

use super::commit::{Committer, SkillState};
use super::disk::Disk;
use super::history::History;
use super::swap::Workshop;
use super::{Scope, Step, Target};
use crate::lockfile::{Lock, Locked};
use crate::scratch::Scratch;
use crate::tree::is_junk;
use crate::{Error, Tree};

/// What a step does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// It is as it should be.
    #[default]
    None,
    /// It was not there.
    Install,
    /// It moves to another version.
    Update,
    /// Its locked files are put back.
    Restore,
    /// It is uninstalled.
    Remove,
}

/// What a step does, or did, to one skill.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Change {
    /// Its folder's name.
    pub name: String,
    /// What happens.
    pub action: Action,
    /// Its folder.
    #[serde(serialize_with = "jineng_skill::serialize_path")]
    pub path: PathBuf,
    /// Where it comes from.
    pub source: String,
    /// The version before.
    pub from: Option<String>,
    /// The version after.
    pub to: Option<String>,
    /// What this version asks for and the one before did not.
    pub new_asks: Vec<String>,
    /// All that it asks for: permissions, `tool:NAME`, `has:rhai`, `has:scripts`, `has:hooks` and `unlimited`.
    pub asks: Vec<String>,
    /// Files that only the new version has.
    pub added: Vec<String>,
    /// Files that differ.
    pub changed: Vec<String>,
    /// Files that only the old version has.
    pub removed: Vec<String>,
    /// The user's edits that stand in the way.
    pub edits: Vec<String>,
    /// Files that the user or the skill added. They stay.
    pub kept: Vec<String>,
    /// Where the edits were saved.
    pub backup: Option<String>,
    /// The folder now holds another publisher's skill, or none, so what was granted to it must go.
    pub ends_grants: bool,
    /// The skill is uninstalled for good, so its storage and its schedules go too.
    pub ends_state: bool,
    /// Something for the user to know.
    pub note: Option<String>,
    /// Why it is not done.
    pub error: Option<Error>,
}

/// A step, set against the disk as it is now.
pub(super) struct Assessed<'a> {
    pub change: Change,
    pub old: Option<Locked>,
    pub new: Option<Locked>,
    pub tree: Option<&'a Tree>,
    pub extras: Vec<PathBuf>,
    /// All that `--force` would replace.
    pub in_the_way: Vec<(PathBuf, PathBuf)>,
    pub is_rollback: bool,
}

impl Scope {
    /// What [`Self::apply`] would do.
    pub fn preview(&self, steps: &[Step], force: bool) -> Result<Vec<Change>, Error> {
        let (lock, history) = (Lock::read(&self.lock)?.unwrap_or_default(), History::read(&self.history)?);
        Ok(steps.iter().map(|step| self.assess(step, &lock, &history, force).change).collect())
    }

    /// Carries out each step that can be.
    pub fn apply(&self, steps: &[Step], force: bool, state: &dyn SkillState) -> Result<Vec<Change>, Error> {
        [&self.root, &self.lock].into_iter().try_for_each(|path| self.stay_inside(path))?;
        let workshop = Workshop::enter(self)?;
        Scratch::remove_abandoned();
        let (lock, history) = (Lock::read(&self.lock)?.unwrap_or_default(), History::read(&self.history)?);
        let mut committer = Committer { scope: self, state, workshop, lock, history };
        let mut changes = Vec::new();
        for step in steps {
            let is_ready = match step.target {
                Ok(Target::Version(..)) => committer.finish_removal(&step.name),
                _ => Ok(()),
            };
            let mut assessed = self.assess(step, &committer.lock, &committer.history, force);
            if assessed.change.error.is_none() && !matches!(step.target, Ok(Target::Gone)) {
                assessed.change.error = is_ready.and_then(|()| committer.commit(&mut assessed)).err();
            }
            changes.push(assessed.change);
        }
        committer.workshop.clear();
        if changes.iter().all(|change| change.error.is_none()) {
            committer.history.finish_rollbacks(changes.iter().map(|change| change.name.as_str()))?;
        }
        Ok(changes)
    }

    fn assess<'a>(&self, step: &'a Step, lock: &Lock, history: &History, force: bool) -> Assessed<'a> {
        let (name, old) = lock.find(&step.name).map_or((&step.name, None), |(name, old)| (name, Some(old.clone())));
        let change =
            Change { name: name.clone(), path: self.root.join(name), note: step.note.clone(), ..Change::default() };
        let (mut new, tree) = match &step.target {
            Ok(Target::Version(new, tree)) => (Some((**new).clone()), Some(tree)),
            Ok(Target::Kept(new)) => (Some((**new).clone()), None),
            _ => (None, None),
        };
        new.iter_mut().for_each(|new| new.clients.extend(old.iter().flat_map(|old| old.clients.clone())));
        let mut assessed = Assessed {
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
            Ok(Target::Gone) => None,
            _ if step.based_on.is_some() && step.based_on != assessed.old => {
                Some(Error::new(ErrorCode::Conflict, format!("another jineng has just changed `{name}`"), "try again"))
            }
            _ => self.compare(&mut assessed, history, force).err(),
        };
        assessed
    }

    fn compare(&self, assessed: &mut Assessed<'_>, history: &History, force: bool) -> Result<(), Error> {
        let Assessed { change, old, new, tree, extras, in_the_way, .. } = assessed;
        let (old, new, name) = (old.as_ref(), new.as_ref(), change.name.clone());
        let known: Vec<&Locked> = old.into_iter().chain(history.of(&name)).chain(new).collect();
        let disk = Disk::read(&change.path, &known)?;
        // After a pull, the lock is ahead of what is installed.
        let installed =
            known.iter().copied().find(|version| disk.drift(version).ok).or(history.of(&name).last()).or(old);
        let installed = installed.filter(|_| disk.0.values().any(|found| found.hash.is_some()));
        change.describe(installed, new);
        let unfinished = history.unfinished(&name);
        change.ends_grants = unfinished.ends_grants;
        if new.is_some() && tree.is_none() {
            change.action = Action::None;
            return Ok(());
        }
        let (edits, kept) = disk.sort_out(&known, old.or(installed), new);
        let is_whole = new.is_some_and(|new| disk.drift(new).ok && disk.0.len() == new.files.len() + kept.len());
        change.action = match (installed, new) {
            (_, None) => Action::Remove,
            _ if is_whole && old.is_some() => Action::None,
            (Some(installed), Some(new)) if old.is_some() && installed.content_id() == new.content_id() => {
                Action::Restore
            }
            (Some(_), _) if old.is_some() => Action::Update,
            _ => Action::Install,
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

    fn stay_inside(&self, path: &Path) -> Result<(), Error> {
        let real = path.ancestors().find_map(|above| dunce::canonicalize(above).ok());
        match (&self.boundary, real) {
            (Some(boundary), Some(real)) if !real.starts_with(boundary) || real.starts_with(boundary.join(".git")) => {
                Err(Error::new(
                    ErrorCode::Conflict,
                    format!("{} leads out of the project, to {}", path.display(), real.display()),
                    "remove the link, or use `--global`",
                ))
            }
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

impl Change {
    fn describe(&mut self, old: Option<&Locked>, new: Option<&Locked>) {
        self.source = new.or(old).map(|version| version.source.to_string()).unwrap_or_default();
        (self.from, self.to) = (old.map(Locked::label), new.map(Locked::label));
        let Some(new) = new else { return };
        self.asks = new.asks.iter().map(|ask| jineng_text::one_line(ask)).collect();
        self.new_asks = self.asks.iter().filter(|ask| old.is_none_or(|old| !old.asks.contains(ask))).cloned().collect();
        let Some(old) = old else { return };
        let only_in =
            |a: &Locked, b: &Locked| a.files.keys().filter(|path| !b.files.contains_key(*path)).cloned().collect();
        (self.added, self.removed) = (only_in(new, old), only_in(old, new));
        let differs = |path: &String| {
            old.files.get(path).is_some_and(|hash| {
                *hash != new.files[path] || old.executable.contains(path) != new.executable.contains(path)
            })
        };
        self.changed = new.files.keys().filter(|path| differs(path)).cloned().collect();
    }
}

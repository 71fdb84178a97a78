//! The plans for `sync`, `update`, `remove` and `rollback`. Making a plan changes nothing.

use std::collections::{BTreeSet, HashMap};

use jineng_text::ErrorCode;

use super::disk::InstalledFolder;
use super::history::InstallHistory;
use super::location::InstallLocation;
use super::prepare::{Preparer, WantedSkill};
use super::step::{DesiredState, Step};
use crate::candidates::{Candidate, PassedOver};
use crate::error::Error;
use crate::fetched::Fetched;
use crate::fetcher::Fetcher;
use crate::lockfile::{Lock, Locked, matches_name};
use crate::tree::{Tree, TreeFile};

impl InstallLocation {
    /// Plans to make the disk match the lock file. This includes removing the skills that this machine installed and
    /// that the lock file no longer lists.
    pub fn plan_sync(&self, fetcher: &Fetcher<'_>) -> Result<Vec<Step>, Error> {
        let lock = self.locked()?;
        let history = InstallHistory::read(&self.history)?;
        let mut sources = SourceCache::default();
        let on_disk = history.skills.keys().filter(|name| self.root.join(name).exists());
        let known = BTreeSet::from_iter(on_disk.chain(history.unfinished.keys()));
        let dropped = known.into_iter().filter(|name| lock.find(name).is_none());
        let mut steps: Vec<Step> = dropped.map(|name| Step::new(name, Ok(DesiredState::Absent))).collect();
        for (name, locked) in &lock.0 {
            let on_disk = || {
                let disk = InstalledFolder::read(&self.root.join(name), &[locked]).ok()?;
                locked
                    .files
                    .keys()
                    .map(|path| Some((path.clone(), TreeFile::read(&disk.0.get(path)?.path).ok()?)))
                    .collect::<Option<_>>()
                    .map(Tree)
            };
            let local_copy = on_disk()
                .and_then(|tree| matching_lock(locked, tree))
                .or_else(|| matching_lock(locked, history.files(locked)?));
            let tree = local_copy.map_or_else(|| sources.locked_files(fetcher, name, locked), Ok);
            steps.push(step_from_entry(
                name,
                locked,
                tree.map(|tree| DesiredState::Version(locked.clone().into(), tree)),
            ));
        }
        Ok(steps)
    }

    /// Plans to update the named skills to the latest version in their sources. With no names, it updates every skill.
    pub fn plan_update(&self, fetcher: &Fetcher<'_>, names: &[String]) -> Result<Vec<Step>, Error> {
        let lock = self.locked()?;
        let wanted = self.named(names)?;
        let mut steps = Vec::new();
        let mut sources = Vec::from_iter(wanted.iter().map(|(_, locked)| &locked.source));
        while let Some(&source) = sources.first() {
            sources.retain(|other| *other != source);
            let of_source = wanted.iter().filter(|(_, locked)| locked.source == *source);
            let fetched = match fetcher.open(&source.clone().into()) {
                Ok(fetched) => fetched,
                Err(error) => {
                    steps.extend(of_source.map(|(name, old)| step_from_entry(name, old, Err(error.clone()))));
                    continue;
                }
            };
            let mut preparer = Preparer::new(self, fetcher, &fetched, source.clone(), &lock);
            for (name, old) in of_source {
                let Locked { range, clients, needed_by, .. } = old.clone();
                let step = find_again(&fetched, name, old, false).and_then(|candidate| {
                    preparer.step(WantedSkill { candidate, folder: name.clone(), range, clients, needed_by })
                });
                let (target, notes) =
                    step.map_or_else(|error| (Err(error), Vec::new()), |step| (step.target, step.notes));
                steps.push(match target {
                    Ok(DesiredState::Version(new, _))
                        if new.content_id() == old.content_id() && self.root.join(name).exists() =>
                    {
                        // Only a range can have news for a skill that has not changed: the version beyond it.
                        let notes = if old.range.is_some() { notes } else { Vec::new() };
                        Step { notes, ..step_from_entry(name, old, Ok(DesiredState::Unchanged(old.clone().into()))) }
                    }
                    target => Step { notes, ..step_from_entry(name, old, target) },
                });
            }
            preparer.add_needed(&mut steps, true);
        }
        steps.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(steps)
    }

    /// Plans to uninstall the named skills. A skill that an earlier `remove` already took out of the lock file does not
    /// stop the others.
    pub fn plan_remove(&self, names: &[String]) -> Result<Vec<Step>, Error> {
        let lock = self.locked()?;
        let history = InstallHistory::read(&self.history)?;
        let step = |wanted: &String| {
            let is_wanted = |name: &&String| matches_name(name, wanted);
            let begun = history.unfinished.keys().find(is_wanted).filter(|name| history.unfinished(name).is_removal);
            let done =
                history.removed.iter().find(is_wanted).filter(|name| !self.root.join(name).join("SKILL.md").exists());
            match (lock.find(wanted), begun, done) {
                (Some((name, locked)), ..) => Ok(step_from_entry(name, locked, Ok(DesiredState::Absent))),
                (_, Some(name), _) => Ok(Step::new(name, Ok(DesiredState::Absent))),
                (.., Some(name)) => Ok(Step {
                    notes: vec!["it was already removed".into()],
                    ..Step::new(name, Ok(DesiredState::Untouched))
                }),
                _ => Err(self.unknown_skill(&lock, wanted)),
            }
        };
        let mut steps: Vec<Step> = names.iter().map(step).collect::<Result<_, _>>()?;
        steps.sort_by(|a, b| a.name.cmp(&b.name));
        steps.dedup_by(|a, b| a.name == b.name);
        self.note_needs(&lock, &mut steps);
        match names.first() {
            Some(first) if steps.iter().all(|step| matches!(step.target, Ok(DesiredState::Untouched))) => {
                Err(self.unknown_skill(&lock, first))
            }
            _ => Ok(steps),
        }
    }

    /// Plans to return the named skills to the version that this machine had before.
    pub fn plan_rollback(&self, names: &[String]) -> Result<Vec<Step>, Error> {
        let history = InstallHistory::read(&self.history)?;
        let step = |(name, current): (String, Locked)| {
            let has_begun = history.unfinished(&name).is_rollback;
            let earlier =
                history.of(&name).iter().rfind(|version| has_begun || version.content_id() != current.content_id());
            let target = earlier.and_then(|earlier| {
                let version = Locked { clients: current.clients.clone(), ..earlier.clone() };
                Some(DesiredState::Version(version.into(), matching_lock(earlier, history.files(earlier)?)?))
            });
            let none = || {
                Error::new(
                    ErrorCode::NoEarlierVersion,
                    format!("this machine has no earlier version of `{name}`"),
                    "restore an older jineng.lock, then run `jineng sync`",
                )
            };
            Step { is_rollback: true, ..step_from_entry(&name, &current, target.ok_or_else(none)) }
        };
        Ok(self.named(names)?.into_iter().map(step).collect())
    }

    /// Returns the lock entries of the named skills, or all entries if there are no names.
    fn named(&self, names: &[String]) -> Result<Vec<(String, Locked)>, Error> {
        let lock = self.locked()?;
        let find = |wanted: &String| {
            let (name, locked) = lock.find(wanted).ok_or_else(|| self.unknown_skill(&lock, wanted))?;
            Ok((name.clone(), locked.clone()))
        };
        let chosen =
            if names.is_empty() { lock.clone() } else { Lock(names.iter().map(find).collect::<Result<_, Error>>()?) };
        Ok(chosen.0.into_iter().collect())
    }

    fn unknown_skill(&self, lock: &Lock, wanted: &str) -> Error {
        let near = jineng_text::nearest(wanted, lock.0.keys().map(String::as_str));
        let hint = near.first().map_or(
            "try `--global` or `--library`; jineng manages only the skills that it installed; any other is an ordinary folder, and `jineng disable` switches off a built-in one".into(),
            |near| format!("did you mean `{near}`?"),
        );
        Error::new(ErrorCode::UnknownSkill, format!("`{wanted}` is not in {}", self.lock.display()), hint)
    }
}

fn step_from_entry(name: &str, locked: &Locked, target: Result<DesiredState, Error>) -> Step {
    Step { based_on: Some(locked.clone()), ..Step::new(name, target) }
}

/// Returns the tree with the executable bits of the lock entry, or `None` if its files do not match the entry.
fn matching_lock(locked: &Locked, mut tree: Tree) -> Option<Tree> {
    tree.0.iter_mut().for_each(|(path, file)| file.executable = locked.executable.contains(path));
    tree.0
        .iter()
        .map(|(path, file)| (path, file.hash()))
        .eq(locked.files.iter().map(|(path, hash)| (path, hash.clone())))
        .then_some(tree)
}

/// Finds an installed skill in its source. A skill may move to another folder there. But if it was renamed, it counts as a
/// different skill, unless the source `is_pinned`.
fn find_again<'a>(fetched: &'a Fetched, name: &str, locked: &Locked, is_pinned: bool) -> Result<&'a Candidate, Error> {
    let is_wanted = |candidate: &&Candidate| locked.is_listed_as(name, candidate.name());
    let in_place = fetched.candidates.iter().find(|candidate| {
        candidate.path == locked.path && (is_pinned || candidate.skill.is_err() || is_wanted(candidate))
    });
    // If the skill is gone, a fixture or another plugin's skill of the same name must not take its place.
    let plugin = |path: &str| fetched.files()?.plugins.of_skill(path).map(|plugin| &plugin.name);
    let may_replace = |other: &&Candidate| {
        other.passed_over != Some(PassedOver::Fixture)
            && plugin(&locked.path).is_none_or(|own| plugin(&other.path).is_none_or(|others| others == own))
    };
    in_place.or_else(|| fetched.candidates.iter().filter(may_replace).find(is_wanted)).ok_or_else(|| {
        let message = format!("{} no longer has `{name}`", locked.source);
        Error::new(ErrorCode::UnknownSkill, message, "keep this version, or remove it")
    })
}

/// A cache of opened sources, so that each is fetched once even if many skills come from it.
#[derive(Default)]
struct SourceCache(HashMap<String, Result<Fetched, Error>>);

impl SourceCache {
    /// Fetches the files that a lock entry names. It repeats only the changes that the entry records.
    fn locked_files(&mut self, fetcher: &Fetcher<'_>, name: &str, locked: &Locked) -> Result<Tree, Error> {
        let Locked { source, pin, .. } = locked;
        let fetched = self.0.entry(format!("{source:?} {pin:?}")).or_insert_with(|| fetcher.open_pinned(source, pin));
        let fetched = fetched.as_ref().map_err(Clone::clone)?;
        let mut package = fetcher.take(fetched, find_again(fetched, name, locked, true)?, None)?.0;
        if let Some(files) = fetched.files() {
            files.apply_moves(&mut package, locked.moved.clone())?;
        }
        if locked.renamed_from.is_some() {
            package.rename(name)?;
        }
        matching_lock(locked, package.tree).ok_or_else(|| {
            let message = format!("{source} no longer has the files that the lock names for `{name}`");
            Error::new(ErrorCode::DigestMismatch, message, "see what changed with `jineng update --dry-run`")
        })
    }
}

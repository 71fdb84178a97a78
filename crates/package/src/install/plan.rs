//! The plans for `add`, `sync`, `update`, `remove` and `rollback`. Making a plan changes nothing.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use jineng_skill::name;
use jineng_text::ErrorCode;

use super::disk::InstalledFolder;
use super::history::InstallHistory;
use super::location::InstallLocation;
use super::step::{DesiredState, Step};
use crate::error::Error;
use crate::fetch::Fetched;
use crate::fetcher::Fetcher;
use crate::lockfile::{Lock, Locked, matches_name};
use crate::package::{Candidate, Package};
use crate::source::{PackageSource, Pin};
use crate::tree::{Tree, TreeFile};

impl InstallLocation {
    /// Plans to install the `chosen` skills of a source, with links for `clients`.
    pub fn plan_add(
        &self,
        fetcher: &Fetcher<'_>,
        fetched: &Fetched,
        chosen: &[&Candidate],
        clients: &BTreeSet<String>,
    ) -> Result<Vec<Step>, Error> {
        let source = match &fetched.source {
            PackageSource::Path { path } => PackageSource::Path { path: self.portable_path(&fetcher.base.join(path)) },
            other => other.clone(),
        };
        let mut steps = Vec::<Step>::new();
        for candidate in chosen {
            (fetcher.progress)(candidate.name());
            let (package, pin) = fetcher.take(fetched, candidate).map_err(|error| match chosen.len() {
                1 => error,
                _ => Error {
                    hint: format!("{}. `--skill NAME` installs the other skills without this one", error.hint),
                    ..error
                },
            })?;
            let folder = name::folder(&package.skill.name);
            let locked = Locked::new(&package, source.clone(), pin, clients.clone());
            if steps.iter().any(|step| name::key(&step.name) == name::key(&folder)) {
                return Err(Error::package(format!("two of its skills would be installed as `{folder}`")));
            }
            if let PackageSource::Path { path } = &fetched.source
                && let Ok(place) = dunce::canonicalize(self.root.join(&folder))
                && dunce::canonicalize(fetcher.base.join(path).join(&package.path)).is_ok_and(|from| from == place)
            {
                let message = format!(
                    "`{folder}` is already in {}, and a skill cannot be installed from its own install folder",
                    self.root.display()
                );
                return Err(Error::new(
                    ErrorCode::Conflict,
                    message,
                    "use it as it is, or move it out and add it from there",
                ));
            }
            let note = (!package.left_out.is_empty())
                .then(|| format!("left out because they hold credentials: {}", package.left_out.join(", ")));
            steps.push(Step { note, ..Step::new(&folder, Ok(DesiredState::Version(locked.into(), package.tree))) });
        }
        Ok(steps)
    }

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
        let mut sources = SourceCache::default();
        let step = |(name, old): (String, Locked)| {
            let target = sources.package(fetcher, &name, &old, None).map(|(package, pin)| {
                let new = Locked::new(&package, old.source.clone(), pin, old.clients.clone());
                match new.content_id() == old.content_id() && self.root.join(&name).exists() {
                    true => DesiredState::Unchanged(old.clone().into()),
                    false => DesiredState::Version(new.into(), package.tree),
                }
            });
            step_from_entry(&name, &old, target)
        };
        Ok(self.named(names)?.into_iter().map(step).collect())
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
                    note: Some("it was already removed".into()),
                    ..Step::new(name, Ok(DesiredState::AlreadyRemoved))
                }),
                _ => Err(self.unknown_skill(&lock, wanted)),
            }
        };
        let mut steps: Vec<Step> = names.iter().map(step).collect::<Result<_, _>>()?;
        steps.sort_by(|a, b| a.name.cmp(&b.name));
        steps.dedup_by(|a, b| a.name == b.name);
        match names.first() {
            Some(first) if steps.iter().all(|step| matches!(step.target, Ok(DesiredState::AlreadyRemoved))) => {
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
            "try `--global` or `--library`; jineng manages only the skills that it installed, and any other skill is an ordinary folder".into(),
            |near| format!("did you mean `{near}`?"),
        );
        Error::new(ErrorCode::UnknownSkill, format!("`{wanted}` is not in {}", self.lock.display()), hint)
    }

    /// Makes the path of a source inside the project relative to the lock file, so that it works in every clone.
    fn portable_path(&self, path: &Path) -> std::path::PathBuf {
        let real = dunce::canonicalize(path).unwrap_or_else(|_| path.into());
        let inside = self.boundary.as_ref().and_then(|project| real.strip_prefix(project).ok());
        inside
            .map_or_else(|| real.clone(), |inside| format!("./{}", inside.to_string_lossy().replace('\\', "/")).into())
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

/// A cache of opened sources, so that each is fetched once even if many skills come from it.
#[derive(Default)]
struct SourceCache(HashMap<String, Result<Fetched, Error>>);

impl SourceCache {
    fn package(
        &mut self,
        fetcher: &Fetcher<'_>,
        name: &str,
        locked: &Locked,
        pin: Option<&Pin>,
    ) -> Result<(Package, Pin), Error> {
        let fetched = self.0.entry(format!("{:?} {pin:?}", locked.source)).or_insert_with(|| match pin {
            Some(pin) => fetcher.open_pinned(&locked.source, pin),
            None => fetcher.open(&locked.source.clone().into()),
        });
        let fetched = fetched.as_ref().map_err(Clone::clone)?;
        // A skill may move to another folder of its source. But if it was renamed, it counts as a different skill.
        let is_wanted = |candidate: &&Candidate| {
            name::slug(candidate.name()) == name::slug(name) || name::folder(candidate.name()) == name
        };
        let in_place = fetched.candidates.iter().find(|candidate| {
            candidate.path == locked.path && (pin.is_some() || candidate.skill.is_err() || is_wanted(candidate))
        });
        let gone = || {
            Error::new(
                ErrorCode::UnknownSkill,
                format!("{} no longer has `{name}`", locked.source),
                "keep this version, or remove it",
            )
        };
        fetcher.take(fetched, in_place.or_else(|| fetched.candidates.iter().find(is_wanted)).ok_or_else(gone)?)
    }

    fn locked_files(&mut self, fetcher: &Fetcher<'_>, name: &str, locked: &Locked) -> Result<Tree, Error> {
        matching_lock(locked, self.package(fetcher, name, locked, Some(&locked.pin))?.0.tree).ok_or_else(|| {
            let message = format!("{} no longer has the files that the lock names for `{name}`", locked.source);
            Error::new(ErrorCode::DigestMismatch, message, "see what changed with `jineng update --dry-run`")
        })
    }
}

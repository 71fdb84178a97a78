//! The operations on environments: plan, install, open, remove and prune.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jineng_sandbox::{Interpreter, SandboxSettings};
use serde_json::json;

use crate::discover::{MAX_PACKAGES, PackageNeeds, discover};
use crate::error::Error;
use crate::host::HostInterpreters;
use crate::install::{self, InstallControl};
use crate::plan::{SetupChoices, SetupPlan, SetupState};
use crate::requirement::{Ecosystem, Requirement};
use crate::store::{EnvironmentStore, FORMAT_VERSION, Pruned, ReadyMarker, SkillBinding, key_of};

const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// The skill whose environment is meant.
#[derive(Debug, Clone, Copy)]
pub struct SkillLocation<'a> {
    /// The skill's normalised name.
    pub key: &'a str,
    /// Where it came from. An approval belongs to a key and an origin together, as a grant does.
    pub origin: &'a str,
    /// The folder that holds its files.
    pub folder: &'a Path,
}

/// The interpreters that a skill's scripts should run with. Its environment cannot be pruned until this is dropped.
#[derive(Debug, Default)]
pub struct OpenEnvironment {
    /// The Python that sees the skill's packages, if it has any.
    pub python: Option<Interpreter>,
    /// The Node that sees the skill's packages, if it has any.
    pub node: Option<Interpreter>,
    /// Whether the skill has been set up, and its environment has everything that the skill now declares.
    pub is_set_up: bool,
    _lock: Option<File>,
}

/// The environments in one folder. It remembers what the user's interpreters have installed, so it should not live long.
#[derive(Debug)]
pub struct Environments {
    store: EnvironmentStore,
    host: HostInterpreters,
}

impl Environments {
    /// Creates nothing on disk.
    pub fn new(folder: PathBuf) -> Self {
        Self { store: EnvironmentStore(folder), host: HostInterpreters::default() }
    }

    /// Returns what the skill needs and what it lacks, with the user's earlier choices and then the `newer` ones applied.
    pub fn plan(&self, skill: SkillLocation<'_>, newer: &SetupChoices) -> Result<SetupPlan, Error> {
        if let Some(bad) = newer.with.iter().find(|spec| Requirement::parse_typed(spec, "").is_none()) {
            let message = format!("`{}` is not the name of a package", jineng_text::clip(bad, 100));
            return Err(Error::new(message, "write it as `pypdf`, `pypdf>=4` or `npm:docx`"));
        }
        let binding = self.store.binding(&skill.id());
        let mut choices = binding.as_ref().map(|binding| binding.choices.clone()).unwrap_or_default();
        choices.update(newer);
        let mut needs = skill.needs(&choices, true);
        if needs.requirements.len() > MAX_PACKAGES {
            let message = format!("the skill asks for more than {MAX_PACKAGES} packages, which is the limit");
            return Err(Error::new(message, "give the skill a `.venv` of its own"));
        }
        let installed = binding.and_then(|binding| self.store.ready(&binding.environment)).unwrap_or_default();
        let is_installed = |package: &Requirement| installed.requirements.contains(&package.id());
        let is_in_use =
            installed.version != 0 && needs.requirements.iter().all(|package| package.guessed || is_installed(package));
        let is_missing = |package: &&Requirement| match is_in_use {
            true => !is_installed(package),
            false => !self.host.has(package, skill.folder),
        };
        let mut missing =
            Vec::from_iter(needs.requirements.iter().filter(is_missing).map(|package| package.name.clone()));
        missing.sort();
        missing.dedup();
        let state = match needs.requirements.len() {
            0 => SetupState::NothingNeeded,
            count if count == installed.requirements.len() && needs.requirements.iter().all(is_installed) => {
                SetupState::Ready
            }
            _ => SetupState::NotSetUp,
        };
        if state == SetupState::Ready && !installed.not_found.is_empty() {
            let names = installed.not_found.join(", ");
            needs.note(format!(
                "the index has no usable package for the guesses {names}; name the right one with `--with`"
            ));
        }
        self.note_old_python(&mut needs);
        Ok(SetupPlan {
            state,
            packages: needs.requirements,
            missing,
            notes: needs.notes,
            is_incomplete: needs.is_incomplete,
            choices,
            has_scripts: needs.has_scripts,
        })
    }

    /// Installs the packages of a plan that a person has approved, unless an equal environment exists, and makes the skill
    /// use them. If this fails or is killed, the skill keeps the environment that it had.
    pub fn install(
        &self,
        skill: SkillLocation<'_>,
        plan: &SetupPlan,
        sandbox: &SandboxSettings,
        control: InstallControl<'_>,
    ) -> Result<(), Error> {
        let used = [Ecosystem::Python, Ecosystem::Node].map(|ecosystem| {
            let is_used = plan.packages.iter().any(|package| package.ecosystem == ecosystem);
            is_used
                .then(|| self.host.get(ecosystem))
                .flatten()
                .map(|found| (found.program.to_string_lossy(), &found.version))
        });
        // A guess is never built from source and may be dropped, so it does not equal a declared package of the same name.
        let mut contents = Vec::from_iter(plan.packages.iter().map(|package| (package.id(), package.guessed)));
        contents.sort();
        let key = key_of(&json!([contents, used]));
        let lock = self.lock_for_setup(&key, control)?;
        if self.store.ready(&key).is_none() {
            self.store.delete(&key)?;
            let files = self.store.files(&key);
            fs::create_dir_all(&files)?;
            let built = install::build(&dunce::canonicalize(files)?, &plan.packages, &self.host, sandbox, control);
            let marker = built.inspect_err(|_| drop(self.store.delete(&key)))?;
            self.store
                .mark_ready(&key, &ReadyMarker { version: FORMAT_VERSION, requirements: plan.ids(), ..marker })?;
        }
        let choices = plan.choices.clone();
        self.store.bind(
            &skill.id(),
            &SkillBinding { version: FORMAT_VERSION, origin: skill.origin.into(), environment: key, choices },
        )?;
        drop(lock);
        Ok(())
    }

    /// Returns the interpreters for a run of one of the skill's scripts.
    ///
    /// An environment is not used once the skill declares something that it lacks, such as a newer version. The script would
    /// otherwise run with the old one, and nobody would know.
    pub fn open(&self, skill: SkillLocation<'_>) -> OpenEnvironment {
        let approved = || {
            let binding = self.store.binding(&skill.id())?;
            let lock = self.store.lock_file(&binding.environment).ok().filter(|lock| lock.try_lock_shared().is_ok())?;
            let marker = self.store.ready(&binding.environment)?;
            let needs = skill.needs(&binding.choices, false);
            let is_current = needs.requirements.iter().all(|package| marker.requirements.contains(&package.id()));
            is_current.then_some(OpenEnvironment {
                python: marker.python,
                node: marker.node,
                is_set_up: true,
                _lock: Some(lock),
            })
        };
        let found = approved().unwrap_or_default();
        OpenEnvironment {
            python: skill.own_python().or(found.python).or_else(|| self.host.already_found(Ecosystem::Python)),
            node: found.node.or_else(|| self.host.already_found(Ecosystem::Node)),
            ..found
        }
    }

    /// Makes the skill stop using its environment, and forgets the user's choices for it.
    pub fn remove(&self, skill: SkillLocation<'_>) -> Result<(), Error> {
        Ok(self.store.unbind(&skill.id())?)
    }

    /// Deletes the environments that no installed skill uses.
    pub fn prune(&self) -> Result<Pruned, Error> {
        Ok(self.store.prune()?)
    }

    /// Takes an environment's lock: shared if it is ready, since scripts may be using it, and otherwise exclusively.
    fn lock_for_setup(&self, key: &str, control: InstallControl<'_>) -> Result<File, Error> {
        loop {
            let lock = self.store.lock_file(key)?;
            let was_ready = self.store.ready(key).is_some();
            match if was_ready { lock.try_lock_shared() } else { lock.try_lock() } {
                Ok(()) if !was_ready || self.store.ready(key).is_some() => return Ok(lock),
                Ok(()) | Err(TryLockError::WouldBlock) => {}
                Err(TryLockError::Error(error)) => return Err(error.into()),
            }
            (control.progress)("waiting for another jineng that is installing the same packages");
            control.check()?;
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    fn note_old_python(&self, needs: &mut PackageNeeds) {
        let Some((major, minor)) = needs.minimum_python else { return };
        let Some(python) = self.host.get(Ecosystem::Python) else { return };
        if Vec::from_iter(python.version.split('.').map_while(|number| number.parse::<u32>().ok())) < vec![major, minor]
        {
            needs.note(format!(
                "the skill asks for Python {major}.{minor} or later, and the one on PATH is {}",
                python.version
            ));
        }
    }
}

impl SkillLocation<'_> {
    fn id(&self) -> String {
        key_of(&json!([self.key, self.origin]))
    }

    /// Returns the Python of the skill's own `.venv`. A link to one elsewhere is not followed, since the skill's scripts
    /// would be given that folder.
    fn own_python(&self) -> Option<Interpreter> {
        let folder = self.folder.join(".venv");
        (!folder.is_symlink()).then(|| Interpreter::of_virtual_environment(&folder))?
    }

    fn needs(&self, choices: &SetupChoices, with_guesses: bool) -> PackageNeeds {
        let mut needs = discover(self.folder, with_guesses);
        let added = Vec::from_iter(choices.with.iter().filter_map(|spec| Requirement::parse_typed(spec, "`--with`")));
        needs.requirements.retain(|found| {
            !choices.skip.iter().any(|name| found.is_named(name))
                && !added.iter().any(|new| new.ecosystem == found.ecosystem && new.name == found.name)
        });
        needs.requirements.extend(added);
        if !choices.skip.is_empty() {
            needs.note(format!("you chose to skip {}", choices.skip.join(", ")));
        }
        if self.own_python().is_some() {
            needs.requirements.retain(|found| found.ecosystem != Ecosystem::Python);
            needs.minimum_python = None;
            needs.note("its Python scripts use the skill's own .venv".into());
        } else if self.folder.join(".venv").exists() {
            needs.note(
                "the skill's own .venv is not used, because it is a link or its Python is not on this machine".into(),
            );
        }
        needs
    }
}

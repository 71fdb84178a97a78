//! `add`, `sync`, `update`, `remove`, `rollback`, `verify` and `import`: where they work, and what they mean for grants.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jineng_package::hub::Hub;
use jineng_package::install::{Change, Drift, Scope, Step};
use jineng_package::{Candidate, Fetched, Fetcher, Progress, Request, Source, import, lockfile};
use jineng_text::ErrorCode;

use super::vacate::StoredState;
use crate::clients::{Client, locate};
use crate::places::{absolute, digest, real};
use crate::{Error, ErrorKind, Runtime};

/// Where skills are installed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    /// The project's `.agents/skills`.
    Project,
    /// `~/.agents/skills`.
    Global,
    /// `$JINENG_HOME/skills`, where only jineng looks.
    Library,
}

/// What to plan, beside adding.
#[derive(Debug, Clone, Copy)]
pub enum Upkeep<'a> {
    /// Exactly what the lock says.
    Sync,
    /// These skills, or all, as their sources have them now.
    Update(&'a [String]),
    /// Uninstall these.
    Remove(&'a [String]),
    /// These as they were before.
    Rollback(&'a [String]),
    /// What this `skills-lock.json`, or the project's, lists.
    Import(Option<&'a Path>),
}

/// Plans and applies changes in one destination.
pub struct Installer<'a> {
    runtime: &'a Runtime,
    scope: Scope,
    hubs: Vec<Hub>,
    progress: Progress<'a>,
}

impl Runtime {
    /// `progress` is told what long work is doing.
    pub fn installer<'a>(&'a self, destination: Destination, progress: Progress<'a>) -> Result<Installer<'a>, Error> {
        let (places, clients) = (self.places(), Client::all(&self.config()));
        let has_lock = |folder: &&Path| [lockfile::FILE, import::FILE].iter().any(|name| folder.join(name).exists());
        let project = real(places.project_folders().find(has_lock).unwrap_or(&places.project));
        let no_home = || {
            Error::new(ErrorKind::Setup, ErrorCode::NoHome, "there is no home folder", "set HOME, or use `--library`")
        };
        // In the home folder, the project's skills are the user's.
        let is_home = places.user_home.as_deref().is_some_and(|home| real(home) == project);
        let destination =
            if is_home && destination == Destination::Project { Destination::Global } else { destination };
        let (base, root): (PathBuf, _) = match destination {
            Destination::Project => (project.clone(), ".agents/skills"),
            Destination::Global => (places.user_home.as_ref().ok_or_else(no_home)?.join(".agents"), "skills"),
            Destination::Library => (places.home.clone(), "skills"),
        };
        let folder = |client: Client| match destination {
            Destination::Project => Some(project.join(client.project?)),
            Destination::Global => locate(places, client.user?),
            Destination::Library => None,
        };
        let scope = Scope {
            lock: base.join(lockfile::FILE),
            root: base.join(root),
            clients: clients.into_iter().filter_map(|(name, client)| Some((name, folder(client)?))).collect(),
            boundary: (destination == Destination::Project).then(|| project.clone()),
            history: places.home.join("installs").join(digest([real(&base).as_os_str().as_encoded_bytes()])),
            backups: places.home.join("backups"),
        };
        Ok(Installer { runtime: self, scope, hubs: self.hubs(), progress })
    }
}

impl Installer<'_> {
    /// Opens a source as a user writes it. Also gives the skill that it names, if it does.
    pub fn open(&self, written: &str) -> Result<(Fetched, Option<String>), Error> {
        let written = Some(written)
            .filter(|path| path.starts_with("~/"))
            .and_then(|path| self.runtime.places().expand(path.as_ref()))
            .map_or(written.into(), |path| path.display().to_string());
        let mut request = Request::parse(&written, Path::exists)?;
        if let Some(Source::Path { path }) = &mut request.source {
            *path = absolute(path)?;
        }
        Ok((self.fetcher().open(&request)?, request.skill))
    }

    /// The first configured hub that has a skill of this name.
    pub(crate) fn open_in_hubs(&self, name: &str) -> Result<Fetched, Error> {
        Ok(self.fetcher().open(&Request::in_hubs(name))?)
    }

    /// The steps that install the `chosen` skills, linked for `clients` too.
    pub fn plan_add(&self, fetched: &Fetched, chosen: &[&Candidate], clients: &[String]) -> Result<Vec<Step>, Error> {
        let known = |client: &String| {
            Client::named(client, &self.runtime.config())?;
            let nowhere = || Error::invalid(format!("`{client}` has no folder of skills there"), "use `--global`");
            Some(jineng_skill::name::key(client)).filter(|key| self.scope.clients.contains_key(key)).ok_or_else(nowhere)
        };
        let clients: BTreeSet<String> = clients.iter().map(known).collect::<Result<_, Error>>()?;
        Ok(self.scope.plan_add(&self.fetcher(), fetched, chosen, &clients)?)
    }

    /// The steps of any other change.
    pub fn plan(&self, upkeep: Upkeep<'_>) -> Result<Vec<Step>, Error> {
        let (scope, fetcher) = (&self.scope, &self.fetcher());
        Ok(match upkeep {
            Upkeep::Sync => scope.plan_sync(fetcher),
            Upkeep::Update(names) => scope.plan_update(fetcher, names),
            Upkeep::Remove(names) => scope.plan_remove(names),
            Upkeep::Rollback(names) => scope.plan_rollback(names),
            Upkeep::Import(file) => import::plan(file.unwrap_or(&scope.lock.with_file_name(import::FILE)), fetcher),
        }?)
    }

    /// What the steps would do.
    pub fn preview(&self, steps: &[Step], force: bool) -> Result<Vec<Change>, Error> {
        Ok(self.scope.preview(steps, force)?)
    }

    /// Carries out each step that can be. A grant belongs to a folder, so it ends when another skill takes that folder.
    pub fn apply(&self, steps: &[Step], force: bool) -> Result<Vec<Change>, Error> {
        Ok(self.scope.apply(steps, force, &StoredState(self.runtime))?)
    }

    /// How the disk differs from the lock.
    pub fn verify(&self) -> Result<Vec<Drift>, Error> {
        Ok(self.scope.verify()?)
    }

    fn fetcher(&self) -> Fetcher<'_> {
        Fetcher {
            hubs: &self.hubs,
            base: self.scope.lock.parent().unwrap_or(&self.scope.lock),
            progress: self.progress,
        }
    }
}

//! Installing and uninstalling skills.

use std::path::{Path, PathBuf};

use jineng_api::Error;
use jineng_authoring::{AddRequest, Destination, Installer, Maintenance};
use jineng_core::paths::real_path;
use jineng_package::install::{Change, ChangeKind};

use crate::Jineng;

/// The options of [`Jineng::install`]. By default, every skill of the source is installed, and local edits are never replaced.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct InstallOptions {
    skills: Vec<String>,
    force: bool,
    dry_run: bool,
}

/// A skill that was installed, or would be.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Installed {
    /// The name of its folder.
    pub name: String,
    /// The name by which to load, run and grant it. This is `None` after a dry run, if the name is disabled, or if a
    /// skill in a folder of higher precedence has the same name.
    pub skill: Option<String>,
    /// Its folder.
    pub path: PathBuf,
    /// Whether any file changes. This is `false` if the same version was installed already.
    pub changed: bool,
    /// What it asks for, as in the output of `jineng add --json`. Installing it grants none of this.
    pub asks: Vec<String>,
}

impl InstallOptions {
    /// Installs only the skill with this name. Call it again to add more names.
    pub fn skill(mut self, name: impl Into<String>) -> Self {
        self.skills.push(name.into());
        self
    }

    /// Replaces local edits to an installed skill, after backing them up in `$JINENG_HOME/backups`.
    pub fn force(mut self, force: bool) -> Self {
        self.force = force;
        self
    }

    /// Only reports what would be installed, so that a person can look at it first.
    pub fn dry_run(mut self, dry_run: bool) -> Self {
        self.dry_run = dry_run;
        self
    }
}

/// Installing. Skills go into the first folder that was given to [`Builder::skills`](crate::Builder::skills), with a
/// `jineng.lock` next to them. If no folder was given, they go into `$JINENG_HOME/skills`.
impl Jineng {
    /// Installs skills from any source that `jineng add` takes: a folder, an archive, a git repository, a site or
    /// `hub:NAME`. As soon as this returns, each can be used by the name in [`Installed::skill`]. If one of them is refused, none is installed.
    pub fn install(&self, source: &str, options: InstallOptions) -> Result<Vec<Installed>, Error> {
        let installer = self.installer()?;
        let request = AddRequest { source, skills: &options.skills, ..AddRequest::default() };
        let plan = installer.plan_add(request, |all| (0..all.len()).collect())?.force(options.force);
        let report = if options.dry_run { plan.preview() } else { plan.apply() }?;
        let library = &self.0.library;
        library.wait_for_embeddings(&|_| {});
        let snapshot = library.snapshot();
        let usable_name = |folder: &Path| {
            let entry = snapshot.active().iter().find(|entry| !options.dry_run && entry.folder == real_path(folder))?;
            Some(entry.key.clone())
        };
        let installed = |Change { name, path, action, asks, .. }| Installed {
            name,
            skill: usable_name(&path),
            path,
            changed: action != ChangeKind::None,
            asks,
        };
        Ok(report.into_result()?.into_iter().map(installed).collect())
    }

    /// Uninstalls a skill that [`Self::install`] installed, with its grants, storage and schedules. It fails if the skill's
    /// files were edited.
    pub fn uninstall(&self, skill: &str) -> Result<(), Error> {
        self.installer()?.plan(Maintenance::Remove(&[skill.into()]))?.apply()?.into_result().map(drop)
    }

    fn installer(&self) -> Result<Installer<'_>, Error> {
        Installer::new(&self.0.library, Destination::FirstRoot, &|_| {})
    }
}

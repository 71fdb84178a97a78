//! Turns a request to change the installed skills into a plan. It fetches what the plan needs, and changes nothing.

use std::collections::BTreeSet;
use std::path::Path;

use jineng_core::client::Client;
use jineng_core::paths::absolute;
use jineng_core::{Error, Library};
use jineng_package::hub::Hub;
use jineng_package::install::{Drift, InstallLocation, Step};
use jineng_package::{Candidate, Fetcher, PackageSource, ProgressCallback, SourceRequest, import};

use super::{Destination, InstallPlan};
use crate::hubs;

/// What `add` is asked to install.
#[derive(Debug, Clone, Copy, Default)]
pub struct AddRequest<'a> {
    /// A folder, an archive, a repository, a site or a hub, as the user wrote it.
    pub source: &'a str,
    /// The names of the skills to take from the source. If this is empty, the user chooses, or all are taken.
    pub skills: &'a [String],
    /// The clients in whose folders the skills are also linked.
    pub clients: &'a [String],
}

/// A change to the skills that are already installed.
#[derive(Debug, Clone, Copy)]
pub enum Maintenance<'a> {
    /// Install exactly what the lock file names.
    Sync,
    /// Update these skills, or all, to what their sources have now.
    Update(&'a [String]),
    /// Uninstall these skills.
    Remove(&'a [String]),
    /// Return these skills to their previous versions.
    Rollback(&'a [String]),
    /// Install what this `skills-lock.json`, or the project's, lists.
    Import(Option<&'a Path>),
}

/// Plans changes in one destination.
pub struct Installer<'a> {
    library: &'a Library,
    location: InstallLocation,
    hubs: Vec<Hub>,
    progress: ProgressCallback<'a>,
}

impl<'a> Installer<'a> {
    /// Creates an installer. `progress` is told what any long step is doing.
    pub fn new(library: &'a Library, destination: Destination, progress: ProgressCallback<'a>) -> Result<Self, Error> {
        let location = destination.location(library)?;
        Ok(Self { library, location, hubs: hubs::configured(&library.config()), progress })
    }

    /// Plans to install skills from a source, all or none. If the request names no skill and the source has several,
    /// `choose` is given them and returns the indexes of those to install.
    pub fn plan_add(
        &self,
        request: AddRequest<'_>,
        choose: impl FnOnce(&[Candidate]) -> Vec<usize>,
    ) -> Result<InstallPlan<'_>, Error> {
        let source = self.parse_source(request.source)?;
        let fetched = self.fetcher().open(&source)?;
        let names = Vec::from_iter(request.skills.iter().cloned().chain(source.skill));
        let mut chosen = fetched.choose(&names)?;
        if names.is_empty() && chosen.len() > 1 {
            chosen =
                choose(&fetched.candidates).into_iter().filter_map(|index| fetched.candidates.get(index)).collect();
        }
        if chosen.is_empty() {
            return Ok(self.plan_of(Vec::new(), true));
        }
        let clients = request.clients.iter().map(|client| self.client_key(client));
        let clients: BTreeSet<String> = clients.collect::<Result<_, _>>()?;
        Ok(self.plan_of(self.location.plan_add(&self.fetcher(), &fetched, &chosen, &clients)?, true))
    }

    /// Plans to install a skill from the first configured hub that has it. The name is never read as a path or a URL.
    pub(crate) fn plan_add_from_hubs(&self, name: &str) -> Result<InstallPlan<'_>, Error> {
        let fetched = self.fetcher().open(&SourceRequest::in_hubs(name))?;
        let chosen = fetched.choose(&[name.into()])?;
        Ok(self.plan_of(self.location.plan_add(&self.fetcher(), &fetched, &chosen, &BTreeSet::new())?, true))
    }

    /// Plans any other change. `Remove` and `Rollback` are all-or-none. The others change each skill that they can, so
    /// that one unreachable source does not hold up the rest.
    pub fn plan(&self, maintenance: Maintenance<'_>) -> Result<InstallPlan<'_>, Error> {
        let steps = match maintenance {
            Maintenance::Sync => self.location.plan_sync(&self.fetcher()),
            Maintenance::Update(names) => self.location.plan_update(&self.fetcher(), names),
            Maintenance::Remove(names) => self.location.plan_remove(names),
            Maintenance::Rollback(names) => self.location.plan_rollback(names),
            Maintenance::Import(file) => {
                import::plan(file.unwrap_or(&self.location.lock.with_file_name(import::FILE)), &self.fetcher())
            }
        }?;
        Ok(self.plan_of(steps, matches!(maintenance, Maintenance::Remove(_) | Maintenance::Rollback(_))))
    }

    /// Returns how the installed files differ from the lock file.
    pub fn verify(&self) -> Result<Vec<Drift>, Error> {
        Ok(self.location.verify()?)
    }

    fn plan_of(&self, steps: Vec<Step>, is_all_or_none: bool) -> InstallPlan<'_> {
        InstallPlan { library: self.library, location: &self.location, steps, is_all_or_none, force: false }
    }

    fn parse_source(&self, text: &str) -> Result<SourceRequest, Error> {
        let in_home = text.starts_with("~/").then(|| self.library.paths().expand(text.as_ref())).flatten();
        let text = in_home.map_or(text.into(), |path| path.display().to_string());
        let mut request = SourceRequest::parse(&text, Path::exists)?;
        if let Some(PackageSource::Path { path }) = &mut request.source {
            *path = absolute(path)?;
        }
        Ok(request)
    }

    fn client_key(&self, name: &str) -> Result<String, Error> {
        let client = Client::named(name, &self.library.config())?;
        if !self.location.clients.contains_key(&client.name) {
            return Err(Error::invalid(format!("`{name}` has no folder of skills there"), "use `--global`"));
        }
        Ok(client.name)
    }

    fn fetcher(&self) -> Fetcher<'_> {
        let base = self.location.lock.parent().unwrap_or(&self.location.lock);
        Fetcher { hubs: &self.hubs, base, progress: self.progress }
    }
}

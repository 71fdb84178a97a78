//! Turns a request to change the installed skills into a plan. It fetches what the plan needs, and changes nothing.

use std::path::Path;

use jineng_core::client::Client;
use jineng_core::paths::absolute;
use jineng_core::{Error, Library, expand_patterns, marketplace_source};
use jineng_package::hub::Hub;
use jineng_package::install::{AddOptions, Drift, InstallLocation, Step};
use jineng_package::{Candidate, Fetcher, PackageSource, ProgressCallback, SourceRequest, import};
use jineng_skill::name;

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
    /// The Claude Code plugin to take the skills from.
    pub plugin: Option<&'a str>,
    /// Another name for the skill. Exactly one must be chosen.
    pub rename: Option<&'a str>,
    /// Whether a skill whose name is taken is passed over.
    pub skip_existing: bool,
    /// Whether the skills that they need are only named, and not installed.
    pub skip_needed: bool,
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
        choose: impl FnOnce(&[&Candidate]) -> Vec<usize>,
    ) -> Result<InstallPlan<'_>, Error> {
        if let Some(given) = request.rename.filter(|given| name::folder(given) != *given) {
            return Err(Error::invalid(
                format!("`{given}` cannot name a skill"),
                format!("try `{}`", name::folder(given)),
            ));
        }
        let source = self.parse_source(request.source)?;
        let mut fetched = self.fetcher().open(&source)?;
        let mut names = Vec::from_iter(request.skills.iter().cloned().chain(source.skill));
        let named_plugin = names.pop_if(|name| request.skills.len() <= 1 && fetched.is_only_plugin(name));
        if let Some(plugin) = request.plugin.or(source.plugin.as_deref()).or(named_plugin.as_deref()) {
            fetched = self.fetcher().open_plugin(fetched, plugin)?;
        }
        let takes_all = names.iter().all(|name| name == "*");
        let mut chosen = fetched.choose(&[]).unwrap_or_default();
        if !takes_all || chosen.is_empty() {
            let has_own_name =
                |candidate: &Candidate| chosen.iter().filter(|other| other.name() == candidate.name()).count() == 1;
            let known = chosen.iter().map(|found| if has_own_name(found) { found.name() } else { &found.path });
            chosen = fetched.choose(&expand_patterns(if takes_all { &[] } else { &names }, known)?)?;
        } else if names.is_empty() && chosen.len() > 1 {
            chosen = choose(&chosen).into_iter().filter_map(|index| chosen.get(index).copied()).collect();
        }
        if request.rename.is_some() && chosen.len() > 1 {
            return Err(Error::invalid(
                "`--as` renames one skill, and several are chosen",
                "choose one with `--skill NAME`",
            ));
        }
        let clients = request.clients.iter().map(|client| self.client_key(client)).collect::<Result<_, _>>()?;
        let AddRequest { rename, skip_existing, skip_needed, .. } = request;
        let options = AddOptions { clients, rename, range: source.range.as_deref(), skip_existing, skip_needed };
        let steps = self.location.plan_add(&self.fetcher(), &fetched, &chosen, &options)?;
        let omissions = if takes_all { fetched.omissions.clone() } else { Vec::from_iter(fetched.namesakes(&chosen)) };
        let omissions = Some(omissions.into_iter().map(|omission| omission.message).collect());
        Ok(InstallPlan { omissions, ..self.plan_of(steps, true) })
    }

    /// Plans to install a skill from the first configured hub that has it. The name is never read as a path or a URL.
    pub(crate) fn plan_add_from_hubs(&self, name: &str) -> Result<InstallPlan<'_>, Error> {
        let request = SourceRequest::in_hubs(name);
        let fetched = self.fetcher().open(&request)?;
        let chosen = fetched.choose(request.skill.as_slice())?;
        let options = AddOptions { range: request.range.as_deref(), ..AddOptions::default() };
        Ok(self.plan_of(self.location.plan_add(&self.fetcher(), &fetched, &chosen, &options)?, true))
    }

    /// Plans any other change. `Remove` and `Rollback` are all-or-none. The others change each skill that they can, so
    /// that one unreachable source does not hold up the rest.
    pub fn plan(&self, maintenance: Maintenance<'_>) -> Result<InstallPlan<'_>, Error> {
        let expanded = |names: &[String]| -> Result<Vec<String>, Error> {
            expand_patterns(names, self.location.locked()?.0.keys().map(String::as_str))
        };
        let steps = match maintenance {
            Maintenance::Sync => self.location.plan_sync(&self.fetcher()),
            Maintenance::Update(names) => self.location.plan_update(&self.fetcher(), &expanded(names)?),
            Maintenance::Remove(names) => self.location.plan_remove(&expanded(names)?),
            Maintenance::Rollback(names) => self.location.plan_rollback(&expanded(names)?),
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
        InstallPlan {
            library: self.library,
            location: &self.location,
            steps,
            is_all_or_none,
            force: false,
            omissions: None,
            reviews: Default::default(),
        }
    }

    fn parse_source(&self, text: &str) -> Result<SourceRequest, Error> {
        let in_home = text.starts_with("~/").then(|| self.library.paths().expand(text.as_ref())).flatten();
        let mut text = in_home.map_or(text.into(), |path| path.display().to_string());
        if let Some((plugin, marketplace)) = text.split_once('@')
            && let Some(source) = marketplace_source(self.library.paths(), marketplace)
        {
            text = format!("{plugin}@{source}");
        }
        // Only git knows refs, so `FOLDER#REF` means that folder of its repository.
        if let Some((folder, reference)) = text.split_once('#').filter(|_| !Path::new(&text).exists())
            && let Ok(folder) = dunce::canonicalize(folder)
            && folder.ancestors().any(|above| above.join(".git").exists())
            && let Ok(url) = url::Url::from_file_path(folder)
        {
            text = format!("{url}#{reference}");
        }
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

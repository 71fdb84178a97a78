//! Other agents' clients, such as Claude Code and Codex: their folders, their config files, their hooks and their
//! transcripts.
//!
//! `connect` writes two things into a client's config: the MCP server, through which its model loads a skill, and the
//! hook, which tells the model on each prompt which skills fit. The hook also sees the loads, as do the transcripts.

mod calls;
mod connect;
mod dialect;
mod folders;
mod hook;
mod transcripts;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

pub use connect::{Connection, Launch};
pub(crate) use folders::locate;
pub use hook::HookEvent;
use serde::Deserialize;
pub use transcripts::Imported;

use self::dialect::Dialect;
use crate::config::Config;
use crate::places::Places;
use crate::{Error, plugins};

/// Where a client looks for skills and MCP servers.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Client {
    /// As it is looked up.
    #[serde(skip)]
    name: String,
    /// Relative to a project.
    pub project: Option<PathBuf>,
    /// May start with `~`.
    pub user: Option<PathBuf>,
    /// Other folders of skills that it reads, of either kind.
    also: Vec<PathBuf>,
    /// The user's file of MCP servers. May start with `~`.
    mcp: Option<PathBuf>,
}

impl Client {
    pub fn all(config: &Config) -> BTreeMap<String, Self> {
        let mut clients: BTreeMap<String, Self> =
            toml_edit::de::from_str(include_str!("clients.toml")).expect("the built-in table is valid");
        clients.extend(config.clients.clone());
        clients.iter_mut().for_each(|(name, client)| client.name.clone_from(name));
        clients
    }

    pub fn named(name: &str, config: &Config) -> Result<Self, Error> {
        let mut clients = Self::all(config);
        clients.remove(&jineng_skill::name::key(name)).ok_or_else(|| {
            let known = clients.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
            Error::invalid(
                format!("no client is named `{name}`"),
                format!("use one of {known}, or add it to config.toml"),
            )
        })
    }

    /// How its hooks work, if it has any that jineng knows.
    fn dialect(&self) -> Option<&'static Dialect> {
        Dialect::named(&self.name)
    }

    /// Its folders of skills and its config files outside any project, which no skill may write to.
    pub fn user_paths(&self, places: &Places) -> impl Iterator<Item = PathBuf> {
        let folders = self.user.iter().chain(self.also.iter().filter(|folder| !is_in_project(folder)));
        let hooks = self.dialect().map(|dialect| Path::new(dialect.file));
        folders.chain(&self.mcp).map(PathBuf::as_path).chain(hooks).filter_map(|path| locate(places, path))
    }

    /// The real folders of the skills that the client finds. Clients look one level down and no further.
    pub fn own_skills(&self, places: &Places) -> HashSet<PathBuf> {
        let roots = self.roots(places);
        let children =
            roots.iter().filter_map(|root| root.read_dir().ok()).flatten().flatten().map(|child| child.path());
        // A plugin can name a skill's own folder as a root.
        children.chain(roots.clone()).filter_map(|folder| dunce::canonicalize(folder).ok()).collect()
    }

    fn roots(&self, places: &Places) -> Vec<PathBuf> {
        let (of_project, of_user): (Vec<_>, Vec<_>) = self.also.iter().partition(|folder| is_in_project(folder));
        let of_project = self.project.iter().chain(of_project);
        let of_project = of_project.flat_map(|folder| places.project_folders().map(move |base| base.join(folder)));
        let of_user = self.user.iter().chain(of_user).filter_map(|folder| locate(places, folder));
        let plugins = if self.name == "claude-code" { plugins::roots(places) } else { Vec::new() };
        of_project.chain(of_user).chain(plugins.into_iter().map(|root| root.folder)).collect()
    }
}

fn is_in_project(folder: &Path) -> bool {
    folder.is_relative() && !folder.to_string_lossy().starts_with(['~', '{'])
}

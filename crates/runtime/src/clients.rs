//! Other agents' clients, and the skills that they load without jineng.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use serde::Deserialize;

use crate::Error;
use crate::config::Config;
use crate::places::Places;

/// Where a client looks for skills.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Client {
    /// Relative to a project.
    pub project: Option<PathBuf>,
    /// May start with `~`.
    pub user: Option<PathBuf>,
    /// The user's file of MCP servers. May start with `~`.
    pub mcp: Option<PathBuf>,
    #[serde(skip)]
    has_plugins: bool,
}

impl Client {
    pub fn all(config: &Config) -> BTreeMap<String, Self> {
        let mut clients: BTreeMap<String, Self> =
            toml_edit::de::from_str(include_str!("clients.toml")).expect("the built-in table is valid");
        clients.extend(config.clients.clone());
        clients
    }

    pub fn named(name: &str, config: &Config) -> Result<Self, Error> {
        let mut clients = Self::all(config);
        let key = jineng_skill::name::key(name);
        let client = clients.remove(&key).ok_or_else(|| {
            let known = clients.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
            Error::invalid(
                format!("no client is named `{name}`"),
                format!("use one of {known}, or add it to config.toml"),
            )
        })?;
        Ok(Self { has_plugins: key == "claude-code", ..client })
    }

    /// The real folders of the skills that the client finds. Clients look one level down and no further.
    pub fn own_skills(&self, places: &Places) -> HashSet<PathBuf> {
        let project =
            self.project.iter().flat_map(|folder| places.project_folders().map(move |base| base.join(folder)));
        let user = self.user.iter().filter_map(|folder| places.expand(folder));
        let plugins = if self.has_plugins {
            crate::plugins::roots(places).into_iter().map(|root| root.folder).collect()
        } else {
            Vec::new()
        };
        let children = project.chain(user).chain(plugins).filter_map(|root| root.read_dir().ok()).flatten().flatten();
        children.filter_map(|child| dunce::canonicalize(child.path()).ok()).collect()
    }
}

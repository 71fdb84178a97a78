//! Where other agent programs, such as Claude Code and Codex, keep their skills and config files.
//!
//! The table is `clients.toml`, and the user's config can add to it. The catalog uses it to leave out skills that a
//! client loads itself, installs use it to link skills, and the workspace uses it to protect the clients' files.

mod folders;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

pub use folders::{FOLDER_VARIABLES, locate};

use crate::Error;
use crate::config::{ClientConfig, Config};
use crate::error::did_you_mean;
use crate::paths::Paths;
use crate::sources::plugins;

/// The file in which each client that has hooks keeps them.
const HOOK_FILES: [(&str, &str); 6] = [
    ("claude-code", "~/.claude/settings.json"),
    ("codex", "~/.codex/hooks.json"),
    ("cursor", "~/.cursor/hooks.json"),
    ("gemini", "{gemini-home}/.gemini/settings.json"),
    ("opencode", "{xdg-config}/opencode/plugins/jineng.js"),
    ("qwen", "{qwen}/settings.json"),
];

/// One client that jineng knows.
#[derive(Debug, Clone)]
pub struct Client {
    /// The name that users pass to `--client`.
    pub name: String,
    /// Where it looks for skills and MCP servers.
    pub config: ClientConfig,
}

impl Client {
    /// Returns every known client, sorted by name.
    pub fn all(config: &Config) -> Vec<Self> {
        let mut clients: BTreeMap<String, ClientConfig> =
            toml_edit::de::from_str(include_str!("clients.toml")).expect("the built-in table is valid");
        clients.extend(config.clients.clone());
        clients.into_iter().map(|(name, config)| Self { name, config }).collect()
    }

    /// Returns the client with this name.
    pub fn named(name: &str, config: &Config) -> Result<Self, Error> {
        let clients = Self::all(config);
        let key = jineng_skill::name::key(name);
        clients.iter().find(|client| client.name == key).cloned().ok_or_else(|| {
            let known = Vec::from_iter(clients.iter().map(|client| client.name.as_str())).join(", ");
            let hint = did_you_mean(name, clients.iter().map(|client| client.name.as_str()))
                .unwrap_or_else(|| format!("use one of {known}, or add it to config.toml"));
            Error::invalid(format!("no client is named `{name}`"), hint)
        })
    }

    /// Returns the user's file of hooks, if the client has hooks.
    pub fn hooks_file(&self, paths: &Paths) -> Option<PathBuf> {
        let (_, file) = HOOK_FILES.iter().find(|(client, _)| *client == self.name)?;
        locate(paths, file)
    }

    /// Returns its skill folders and config files outside any project. No skill may write to them.
    pub fn user_paths(&self, paths: &Paths) -> impl Iterator<Item = PathBuf> {
        let ClientConfig { user, also, mcp, .. } = &self.config;
        let folders = user.iter().chain(also.iter().filter(|folder| !is_in_project(folder)));
        folders.chain(mcp).filter_map(|path| locate(paths, path)).chain(self.hooks_file(paths))
    }

    /// Returns the real paths of the skills that the client finds by itself. Clients look only one level down.
    pub(crate) fn own_skills(&self, paths: &Paths) -> HashSet<PathBuf> {
        let roots = self.roots(paths);
        let children =
            roots.iter().filter_map(|root| root.read_dir().ok()).flatten().flatten().map(|child| child.path());
        // A plugin can name a skill's own folder as a root.
        children.chain(roots.clone()).filter_map(|folder| dunce::canonicalize(folder).ok()).collect()
    }

    /// Returns the folders in which the client looks for skills.
    pub fn roots(&self, paths: &Paths) -> Vec<PathBuf> {
        let ClientConfig { project, user, also, .. } = &self.config;
        let (of_project, of_user): (Vec<_>, Vec<_>) = also.iter().partition(|folder| is_in_project(folder));
        let of_project = project.iter().chain(of_project);
        let of_project = of_project.flat_map(|folder| paths.project_folders().map(move |base| base.join(folder)));
        let of_user = user.iter().chain(of_user).filter_map(|folder| locate(paths, folder));
        let plugins = if self.name == "claude-code" { plugins::roots(paths) } else { Vec::new() };
        of_project.chain(of_user).chain(plugins.into_iter().map(|root| root.folder)).collect()
    }
}

fn is_in_project(folder: &Path) -> bool {
    folder.is_relative() && !folder.to_string_lossy().starts_with(['~', '{'])
}

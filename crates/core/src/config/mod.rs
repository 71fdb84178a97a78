//! `config.toml`: reading it, and changing one key while keeping the user's comments.

pub mod file;
mod guided;
mod sections;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use jineng_text::ErrorCode;
use jineng_tools::mcp::McpServerConfig;
use jineng_tools::{CameraConfig, Channel, SandboxSettings, Setting, ToolSettings, WebSearchConfig};
pub use sections::{
    Budgets, ClientConfig, EmbedConfig, HubConfig, KEY_VARIABLE, KnowledgeConfig, LearnConfig, ModelConfig, Provider,
    RunConfig, ServeConfig, ShellConfig,
};
use serde::Deserialize;
use tokio::sync::watch;
use toml_edit::DocumentMut;

use crate::paths::Paths;
use crate::{Error, ErrorKind};

/// The format version that this build writes, and the newest that it reads.
const VERSION: i64 = 1;

/// The user's settings. docs/configuration.md describes every key.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    #[serde(rename = "version")]
    _version: i64,
    /// More folders of skills, which are searched after the project's folders and `$JINENG_HOME/skills`.
    pub roots: Vec<PathBuf>,
    /// The names of the skills that are switched off.
    pub disabled: Vec<String>,
    /// The token budgets.
    pub budget: Budgets,
    /// The settings of the knowledge shell.
    pub shell: ShellConfig,
    /// The documents of each skill, by the skill's name.
    pub knowledge: BTreeMap<String, KnowledgeConfig>,
    /// Clients that add to or replace those in the built-in table.
    pub clients: BTreeMap<String, ClientConfig>,
    /// A SQLite file or a PostgreSQL URL.
    pub database: Option<Setting>,
    /// The settings of the HTTP server.
    pub serve: ServeConfig,
    /// The embedding model.
    pub embed: EmbedConfig,
    /// The agent's language model.
    pub model: ModelConfig,
    /// The time limit of runs, and how long their records are kept.
    pub run: RunConfig,
    /// Whether search learns from requests.
    pub learn: LearnConfig,
    /// The hubs, by name.
    pub hubs: BTreeMap<String, HubConfig>,
    /// The notification channels, by name.
    pub notify: BTreeMap<String, Channel>,
    /// The provider of `web_search`.
    pub search: Option<WebSearchConfig>,
    /// Base URLs that replace those of data services, by the service's name.
    pub endpoints: BTreeMap<String, Setting>,
    /// A key for CoinGecko.
    pub coingecko_key: Option<Setting>,
    /// A key for Blockscout.
    pub blockscout_key: Option<Setting>,
    /// A key for Safe's service.
    pub safe_key: Option<Setting>,
    /// An input that replaces the system's cameras.
    pub camera: Option<CameraConfig>,
    /// The limits of bundled scripts.
    pub sandbox: SandboxSettings,
    /// The MCP servers that skills can call, including those in `mcp.json`.
    #[serde(rename = "mcpServers", alias = "mcp_servers")]
    pub servers: BTreeMap<String, McpServerConfig>,
}

/// The config that is currently in use. Clones share it, and a reload replaces it for all of them.
#[derive(Debug, Clone)]
pub(crate) struct LiveConfig(watch::Sender<Arc<Config>>);

impl LiveConfig {
    pub fn new(config: Config) -> Self {
        Self(watch::Sender::new(Arc::new(config)))
    }

    pub fn get(&self) -> Arc<Config> {
        self.0.borrow().clone()
    }

    /// Reads the files again. If that fails, the previous config stays in use.
    pub fn reload(&self, paths: &Paths) -> Result<(), Error> {
        self.0.send_replace(Arc::new(Config::read(paths)?));
        Ok(())
    }
}

impl Config {
    /// Reads `config.toml` and `mcp.json`. A missing file counts as an empty one.
    pub(crate) fn read(paths: &Paths) -> Result<Self, Error> {
        let path = paths.config_file();
        let text = read_document(&path)?.to_string();
        let mut config: Self = toml_edit::de::from_str(&text)
            .map_err(|error| file::invalid_at(&path, &text, error.span(), error.message()))?;
        let services = ToolSettings::SERVICES.map(|(name, _)| name);
        if let Some(unknown) = config.endpoints.keys().find(|name| !services.contains(&name.as_str())) {
            let known = services.join(", ");
            return Err(file::invalid(&path, &format_args!("[endpoints] names `{unknown}`; the services are {known}")));
        }
        config.sandbox.read = config.sandbox.read.iter().filter_map(|path| paths.expand(path)).collect();
        config.servers = read_servers(&paths.servers_file())?.into_iter().chain(config.servers).collect();
        Ok(config)
    }

    /// Returns the settings that the tools need.
    pub fn tool_settings(&self) -> ToolSettings {
        let keys = [("coingecko", &self.coingecko_key), ("blockscout", &self.blockscout_key), ("safe", &self.safe_key)];
        ToolSettings {
            notify: self.notify.clone(),
            search: self.search.clone(),
            endpoints: self.endpoints.clone(),
            keys: keys.into_iter().filter_map(|(service, key)| Some((service, key.clone()?))).collect(),
            camera: self.camera.clone(),
            sandbox: self.sandbox.clone(),
        }
    }

    /// Returns every configured value that must never be shown or stored.
    pub fn secrets(&self) -> Vec<String> {
        let keys = self.hubs.values().filter_map(|hub| hub.token.as_ref()).chain(&self.embed.key);
        let of_servers = self.servers.values().flat_map(McpServerConfig::secrets);
        let others = self.tool_settings().secrets().into_iter().chain(self.model.secrets());
        keys.filter_map(|key| key.get().ok()).chain(of_servers).chain(others).collect()
    }

    /// Applies `change` to the file while holding a lock, and then replaces the file in one step.
    pub fn edit(path: &Path, change: impl FnOnce(&mut DocumentMut)) -> Result<(), Error> {
        let unwritable = |error: io::Error| {
            let message = format!("{} cannot be written: {error}", path.display());
            let hint = "free some space, or set JINENG_HOME to a writable folder";
            Error::new(ErrorKind::Setup, ErrorCode::ConfigUnwritable, message, hint)
        };
        fs::create_dir_all(path.parent().unwrap_or(path)).map_err(unwritable)?;
        let lock = fs::File::create(path.with_extension("lock")).map_err(unwritable)?;
        lock.lock().map_err(unwritable)?;
        let mut document = read_document(path)?;
        document.entry("version").or_insert(toml_edit::value(VERSION));
        change(&mut document);
        // The user may add tokens later, so a new file is readable only by its owner.
        let mut private = fs::OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut private, 0o600);
        private.append(true).create(true).open(path).map_err(unwritable)?;
        Ok(jineng_package::replace_file(path, document.to_string().as_bytes())?)
    }
}

/// Reads the servers from a file in the format that other clients use, and ignores the file's other keys.
fn read_servers(path: &Path) -> Result<BTreeMap<String, McpServerConfig>, Error> {
    #[derive(Deserialize)]
    struct ServersFile {
        #[serde(default, rename = "mcpServers", alias = "servers")]
        servers: BTreeMap<String, McpServerConfig>,
    }
    match file::read_text(path)?.trim_end() {
        "" => Ok(BTreeMap::new()),
        text => serde_json::from_str::<ServersFile>(text)
            .map(|parsed| parsed.servers)
            .map_err(|error| file::invalid(path, &file::without_quoted_value(&error.to_string()))),
    }
}

/// Parses the file, and refuses one that was written for a newer release.
fn read_document(path: &Path) -> Result<DocumentMut, Error> {
    let text = file::read_text(path)?;
    let document = text.parse::<DocumentMut>();
    let document = document.map_err(|error| file::invalid_at(path, &text, error.span(), error.message()))?;
    match document.get("version").and_then(toml_edit::Item::as_integer) {
        Some(version) if version > VERSION => {
            let message = format!("{} has format version {version}; this jineng reads up to {VERSION}", path.display());
            Err(Error::new(ErrorKind::Setup, ErrorCode::ConfigTooNew, message, "upgrade jineng"))
        }
        _ => Ok(document),
    }
}

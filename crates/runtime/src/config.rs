//! `config.toml`: reading it, and changing one key while keeping the user's comments.

use std::collections::BTreeMap;
use std::io;
use std::num::{NonZeroU16, NonZeroU32};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use jineng_text::ErrorCode;
use jineng_tools::mcp::Server;
use jineng_tools::{Channel, SandboxSettings, Search, Setting, Settings};
use serde::Deserialize;
use toml_edit::DocumentMut;

use crate::clients::Client;
use crate::knowledge::Knowledge;
use crate::places::Places;
use crate::{Error, ErrorKind};

/// The format that this build writes, and the newest that it reads.
const VERSION: i64 = 1;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    #[serde(rename = "version")]
    _version: i64,
    /// Searched after the project's folders and `$JINENG_HOME/skills`.
    pub roots: Vec<PathBuf>,
    pub disabled: Vec<String>,
    pub budget: Budgets,
    pub shell: ShellConfig,
    /// By the name of the skill.
    pub knowledge: BTreeMap<String, Knowledge>,
    pub clients: BTreeMap<String, Client>,
    pub database: Option<Setting>,
    pub serve: ServeConfig,
    pub embed: EmbedConfig,
    pub model: ModelConfig,
    pub run: RunConfig,
    pub learn: LearnConfig,
    pub hubs: BTreeMap<String, HubConfig>,
    pub notify: BTreeMap<String, Channel>,
    pub search: Option<Search>,
    pub endpoints: BTreeMap<String, Setting>,
    pub coingecko_key: Option<Setting>,
    pub sandbox: SandboxSettings,
    /// Joined by those in `mcp.json`.
    #[serde(rename = "mcpServers", alias = "mcp_servers")]
    pub servers: BTreeMap<String, Server>,
}

/// In tokens.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Budgets {
    pub catalog: usize,
    pub load: usize,
    pub read: usize,
    pub shell: usize,
    pub run: usize,
}

impl Default for Budgets {
    fn default() -> Self {
        // Claude Code refuses a tool result above 25,000 tokens.
        Self { catalog: 2_000, load: 20_000, read: 10_000, shell: 2_000, run: 10_000 }
    }
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ShellConfig {
    /// In seconds.
    pub timeout: NonZeroU32,
}

impl Default for ShellConfig {
    fn default() -> Self {
        Self { timeout: const { NonZeroU32::new(10).unwrap() } }
    }
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct RunConfig {
    /// In seconds.
    pub timeout: NonZeroU32,
    /// How many records of each skill are kept, and for how long.
    pub keep_runs: NonZeroU32,
    pub keep_days: NonZeroU16,
}

impl Default for RunConfig {
    fn default() -> Self {
        const {
            Self {
                timeout: NonZeroU32::new(120).unwrap(),
                keep_runs: NonZeroU32::new(1_000).unwrap(),
                keep_days: NonZeroU16::new(90).unwrap(),
            }
        }
    }
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct LearnConfig {
    /// Whether requests are stored, and search learns from them.
    pub enabled: bool,
}

impl Default for LearnConfig {
    fn default() -> Self {
        Self { enabled: true }
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct HubConfig {
    pub url: Setting,
    pub token: Option<Setting>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct EmbedConfig {
    pub model: Option<String>,
    pub url: Option<Setting>,
    pub key: Option<Setting>,
}

/// Holds the model's key, unless the config has one for that server.
pub(crate) const KEY_VARIABLE: &str = "JINENG_API_KEY";

/// A build without the agent reads it too, so that one file serves both.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ModelConfig {
    pub name: Option<String>,
    pub url: Option<Setting>,
    pub key: Option<Setting>,
    /// Without it, `url` is taken for an OpenAI-compatible server and has no default.
    pub provider: Option<Provider>,
    /// In tokens.
    pub context: Option<std::num::NonZeroUsize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Provider {
    /// OpenAI itself, or any server of its chat completions.
    OpenAi,
    /// Any server of OpenAI's Responses API.
    #[serde(rename = "openai-responses")]
    Responses,
    Anthropic,
    Gemini,
}

impl ModelConfig {
    pub fn secrets(&self) -> Vec<String> {
        self.key.iter().filter_map(|key| key.get().ok()).chain(std::env::var(KEY_VARIABLE)).collect()
    }
}

/// `[serve]` in the config.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServeConfig {
    /// The names by which it is reached, beside `localhost` and any address.
    pub hosts: Vec<String>,
    /// Anyone may read the hub's index and archives.
    pub public_hub: bool,
    /// Requests a second, for each token that was issued.
    pub rate: NonZeroU32,
}

impl Default for ServeConfig {
    fn default() -> Self {
        Self { hosts: Vec::new(), public_hub: false, rate: const { NonZeroU32::new(1_000).unwrap() } }
    }
}

impl Config {
    /// A missing file is an empty one.
    pub fn read(places: &Places) -> Result<Self, Error> {
        let path = places.config_file();
        let text = document(&path)?.to_string();
        let mut config: Self =
            toml_edit::de::from_str(&text).map_err(|error| misread(&path, &text, error.span(), error.message()))?;
        if let Some(unknown) =
            config.endpoints.keys().find(|name| Settings::SERVICES.iter().all(|(known, _)| known != name))
        {
            let known = Settings::SERVICES.map(|(name, _)| name).join(", ");
            return Err(unusable(&path, &format_args!("[endpoints] names `{unknown}`; the services are {known}")));
        }
        config.sandbox.read = config.sandbox.read.iter().filter_map(|path| places.expand(path)).collect();
        config.servers = servers_in(&places.servers_file())?.into_iter().chain(config.servers).collect();
        Ok(config)
    }

    /// The part of it that sets up the tools.
    pub fn tool_settings(&self) -> Settings {
        Settings {
            notify: self.notify.clone(),
            search: self.search.clone(),
            endpoints: self.endpoints.clone(),
            coingecko_key: self.coingecko_key.clone(),
            sandbox: self.sandbox.clone(),
        }
    }

    /// The values that must never be shown or stored.
    pub fn secrets(&self) -> Vec<String> {
        let keys = self.hubs.values().filter_map(|hub| hub.token.as_ref()).chain(&self.embed.key);
        let of_servers = self.servers.values().flat_map(Server::secrets);
        let others = self.tool_settings().secrets().into_iter().chain(self.model.secrets());
        keys.filter_map(|key| key.get().ok()).chain(of_servers).chain(others).collect()
    }

    /// Applies `change` under a lock, then replaces the file whole.
    pub fn edit(path: &Path, change: impl FnOnce(&mut DocumentMut)) -> Result<(), Error> {
        let unwritable = |error: io::Error| {
            let message = format!("{} cannot be written: {error}", path.display());
            Error::new(
                ErrorKind::Setup,
                ErrorCode::ConfigUnwritable,
                message,
                "free some space, or set JINENG_HOME to a writable folder",
            )
        };
        let folder = |path: &Path| path.parent().unwrap_or(path).to_owned();
        fs::create_dir_all(folder(path)).map_err(unwritable)?;
        let lock = fs::File::create(path.with_extension("lock")).map_err(unwritable)?;
        lock.lock().map_err(unwritable)?;
        let mut document = document(path)?;
        document.entry("version").or_insert(toml_edit::value(VERSION));
        change(&mut document);
        // It may come to hold tokens, so a new one is private.
        let mut private = fs::OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut private, 0o600);
        private.append(true).create(true).open(path).map_err(unwritable)?;
        Ok(jineng_package::replace_file(path, document.to_string().as_bytes())?)
    }
}

/// The servers in a file of the shape that other clients use, whose other keys are not jineng's concern.
fn servers_in(path: &Path) -> Result<BTreeMap<String, Server>, Error> {
    #[derive(Deserialize)]
    struct File {
        #[serde(default, rename = "mcpServers", alias = "servers")]
        servers: BTreeMap<String, Server>,
    }
    match text(path)?.trim_end() {
        "" => Ok(BTreeMap::new()),
        text => serde_json::from_str::<File>(text)
            .map(|file| file.servers)
            .map_err(|error| unusable(path, &unquoted(&error.to_string()))),
    }
}

pub(crate) fn text(path: &Path) -> Result<String, Error> {
    let bytes = match fs::read(path) {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Vec::new(),
        read => read.map_err(|error| unusable(path, &error))?,
    };
    let decoded = jineng_text::decode(&bytes).map_err(|error| unusable(path, &error))?;
    match decoded.damaged_line {
        Some(line) => Err(unusable(path, &format_args!("line {line} is not UTF-8"))),
        None => Ok(decoded.text),
    }
}

fn document(path: &Path) -> Result<DocumentMut, Error> {
    let text = text(path)?;
    let document: DocumentMut =
        text.parse().map_err(|error: toml_edit::TomlError| misread(path, &text, error.span(), error.message()))?;
    match document.get("version").and_then(toml_edit::Item::as_integer) {
        Some(version) if version > VERSION => {
            let message = format!("{} has format version {version}; this jineng reads up to {VERSION}", path.display());
            Err(Error::new(ErrorKind::Setup, ErrorCode::ConfigTooNew, message, "upgrade jineng"))
        }
        _ => Ok(document),
    }
}

/// Points at the line without quoting it, since it may hold a token.
pub(crate) fn misread(path: &Path, text: &str, span: Option<Range<usize>>, message: &str) -> Error {
    let line = span.and_then(|span| text.get(..span.start)).map_or(1, |before| before.matches('\n').count() + 1);
    unusable(path, &format_args!("line {line}: {}", unquoted(message)))
}

/// serde repeats a text that is in the wrong place.
fn unquoted(message: &str) -> String {
    match (message.split_once(" \""), message.rsplit_once('"')) {
        (Some((before, _)), Some((_, after))) => format!("{before}{after}"),
        _ => message.into(),
    }
}

pub(crate) fn unusable(path: &Path, cause: &dyn fmt::Display) -> Error {
    let message = format!("{} cannot be used: {}", path.display(), cause.to_string().trim_end());
    Error::new(
        ErrorKind::Setup,
        ErrorCode::ConfigInvalid,
        message,
        "mend the file, or move it away to use the defaults",
    )
}

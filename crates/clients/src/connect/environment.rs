//! The environment variables that a client must pass on to the server. Only the names of secrets are ever written.

use std::collections::BTreeSet;

use jineng_action::Permission;
use jineng_core::client::FOLDER_VARIABLES;
use jineng_core::config::file::read_text;
use jineng_execution::Executor;
use jineng_tools::Setting;

/// The variables that jineng and its libraries read, apart from those that the user's config and skills name.
const USUAL: [&str; 17] = [
    "JINENG_HOME",
    "JINENG_DATABASE",
    "JINENG_API_KEY",
    "GITHUB_TOKEN",
    "HF_ENDPOINT",
    "HF_HOME",
    "HF_TOKEN",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    "ALL_PROXY",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NO_PROXY",
    "all_proxy",
    "https_proxy",
    "http_proxy",
    "no_proxy",
];

/// How a client's servers get a variable.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum VariablePassing {
    /// They inherit all of them.
    Inherited,
    /// Its name must be in the list `env_vars`.
    Listed,
    /// Its name must be in `env`, after this text and before a closing brace.
    ByReference(&'static str),
    /// It gets none, unless the user writes the value in the file.
    Never,
}

impl VariablePassing {
    pub fn of(client: &str) -> Self {
        match client {
            "codex" => Self::Listed,
            "copilot" | "gemini" => Self::ByReference("${"),
            "claude-desktop" => Self::Never,
            _ => Self::Inherited,
        }
    }
}

/// The environment variables that the server needs.
#[derive(Debug, Default)]
pub(super) struct ServerEnvironment {
    /// The variables that are written with their values. They are not secret, and a client started from a desktop lacks them.
    pub values: Vec<(String, String)>,
    /// The names in the config, in the skills' requirements and in the grants.
    pub named: BTreeSet<String>,
}

impl ServerEnvironment {
    pub fn of(executor: &Executor) -> Self {
        let paths = executor.library().paths();
        let files = [paths.config_file(), paths.servers_file()].map(|file| read_text(&file).unwrap_or_default());
        let lines = files.iter().flat_map(|text| text.lines()).filter(|line| !line.trim_start().starts_with('#'));
        let mut named = BTreeSet::from_iter(lines.flat_map(Setting::names_in).map(String::from));
        named.extend(executor.library().snapshot().active().iter().flat_map(|entry| entry.skill.requires.env.clone()));
        // The rest is still worth passing on if the database cannot be read.
        let granted =
            executor.grants().all().unwrap_or_default().into_iter().filter_map(|grant| grant.permission.parse().ok());
        named.extend(
            granted.filter_map(|permission| if let Permission::Secret(name) = permission { Some(name) } else { None }),
        );
        // A skill could otherwise write any text into the client's config.
        named.retain(|name| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'));
        let home = is_set("JINENG_HOME").then(|| ("JINENG_HOME".into(), paths.home.to_string_lossy().into_owned()));
        Self { values: Vec::from_iter(home), named }
    }

    /// Returns every name that may matter. This is for a client that skips the variables that are not set.
    pub fn all(&self) -> impl Iterator<Item = &str> {
        USUAL.into_iter().chain(FOLDER_VARIABLES).chain(self.named.iter().map(String::as_str))
    }

    /// Returns the names that are known to matter. This is for a client that passes an unset variable as an empty one.
    pub fn needed(&self) -> impl Iterator<Item = &str> {
        self.all().filter(|name| self.named.contains(*name) || USUAL.contains(name) && is_set(name))
    }
}

fn is_set(name: &str) -> bool {
    std::env::var_os(name).is_some_and(|value| !value.is_empty())
}

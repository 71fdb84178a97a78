//! The environment variables that a client must pass on to the server. Only the names of secrets are ever written.

use std::collections::BTreeSet;

use jineng_action::Permission;
use jineng_tools::Setting;

use crate::Runtime;
use crate::clients::folders;

/// What jineng and the libraries in it read, beside what the user's config and skills name.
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
pub(super) enum Passing {
    /// They inherit all of them.
    Inherited,
    /// Its name must be in the list `env_vars`.
    Listed,
    /// Its name must be in `env`, after this text and before a closing brace.
    ByReference(&'static str),
    /// Only its value in the file would do.
    Never,
}

impl Passing {
    pub fn of(client: &str) -> Self {
        match client {
            "codex" => Self::Listed,
            "copilot" | "gemini" => Self::ByReference("${"),
            "claude-desktop" => Self::Never,
            _ => Self::Inherited,
        }
    }
}

/// What the server needs of the environment.
#[derive(Debug, Default)]
pub(super) struct Environment {
    /// Those that are no secret and are written as they are, since a client started from a desktop would lack them.
    pub values: Vec<(String, String)>,
    /// The names in the config, in the skills' requirements and in the grants.
    pub named: BTreeSet<String>,
}

impl Environment {
    pub fn of(runtime: &Runtime) -> Self {
        let places = runtime.places();
        let files =
            [places.config_file(), places.servers_file()].map(|file| crate::config::text(&file).unwrap_or_default());
        let lines = files.iter().flat_map(|text| text.lines()).filter(|line| !line.trim_start().starts_with('#'));
        let mut named = BTreeSet::from_iter(lines.flat_map(Setting::names_in).map(String::from));
        named.extend(runtime.snapshot().active().iter().flat_map(|entry| entry.skill.requires.env.clone()));
        // The rest is still worth passing on if the database cannot be read.
        let granted =
            runtime.grants().unwrap_or_default().into_iter().filter_map(|grant| grant.permission.parse().ok());
        named.extend(
            granted.filter_map(|permission| if let Permission::Secret(name) = permission { Some(name) } else { None }),
        );
        // A skill could otherwise write any text into the client's config.
        named.retain(|name| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'));
        let home = is_set("JINENG_HOME").then(|| ("JINENG_HOME".into(), places.home.to_string_lossy().into_owned()));
        Self { values: Vec::from_iter(home), named }
    }

    /// Every name that may matter, for a client that passes on only those that are set.
    pub fn all(&self) -> impl Iterator<Item = &str> {
        USUAL.into_iter().chain(folders::VARIABLES).chain(self.named.iter().map(String::as_str))
    }

    /// The names that are known to matter, for a client that passes one that is not set as empty.
    pub fn needed(&self) -> impl Iterator<Item = &str> {
        self.all().filter(|name| self.named.contains(*name) || USUAL.contains(name) && is_set(name))
    }
}

fn is_set(name: &str) -> bool {
    std::env::var_os(name).is_some_and(|value| !value.is_empty())
}

//! One entry of `mcpServers`, in the shape that other clients use.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;

use crate::Setting;

/// How to reach a server. Keys that only other clients know are ignored.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Server {
    pub(super) command: Option<Setting>,
    pub(super) args: Vec<Setting>,
    pub(super) env: BTreeMap<String, Setting>,
    pub(super) cwd: Option<Setting>,
    #[serde(alias = "serverUrl", alias = "httpUrl")]
    pub(super) url: Option<Setting>,
    pub(super) headers: BTreeMap<String, Setting>,
    #[serde(rename = "type")]
    pub(super) transport: Option<String>,
    /// It is never started.
    pub disabled: bool,
    /// Tools that the user vouches for, where the server marks none as read-only.
    pub(super) read_only_tools: Vec<String>,
    timeout: Option<u32>,
}

impl Server {
    /// How long it may take to start, or to answer one call.
    pub(super) fn timeout(&self) -> Duration {
        match self.timeout.unwrap_or(60).into() {
            // Some clients count seconds and some milliseconds.
            seconds @ ..=3_600 => Duration::from_secs(seconds),
            milliseconds => Duration::from_millis(milliseconds),
        }
    }

    /// The values that must never be shown: those of variables and headers that are named like credentials.
    pub fn secrets(&self) -> Vec<String> {
        let is_sensitive = |name: &str| {
            ["key", "token", "secret", "pass", "auth", "cookie", "credential"].iter().any(|part| name.contains(part))
        };
        let sensitive = self.env.iter().chain(&self.headers).filter(|(name, _)| is_sensitive(&name.to_lowercase()));
        let values = sensitive.filter_map(|(_, value)| value.get().ok());
        let urls = self.url.iter().filter_map(|url| url.get().ok()).filter(|url| url.contains(['?', '@']));
        values.map(|value| value.trim_start_matches("Bearer ").to_owned()).chain(urls).collect()
    }
}

//! One entry of `mcpServers`, in the same format that other clients use.

use std::collections::BTreeMap;
use std::time::Duration;

use jineng_action::{Fault, Setting};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde::Deserialize;

use super::oauth::settings::OAuthSettings;

/// How to start or connect to an MCP server. Keys that only other clients know are ignored.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct McpServerConfig {
    pub(super) command: Option<Setting>,
    pub(super) args: Vec<Setting>,
    pub(super) env: BTreeMap<String, Setting>,
    pub(super) cwd: Option<Setting>,
    #[serde(alias = "serverUrl", alias = "httpUrl")]
    pub(super) url: Option<Setting>,
    pub(super) headers: BTreeMap<String, Setting>,
    #[serde(deserialize_with = "OAuthSettings::lenient")]
    pub(super) oauth: OAuthSettings,
    #[serde(rename = "type")]
    pub(super) transport: Option<String>,
    /// Whether the server is switched off. If so, it is never started.
    pub disabled: bool,
    /// Tools that the user declares to be read-only, for a server that does not mark them itself.
    pub(super) read_only_tools: Vec<String>,
    timeout: Option<u32>,
}

impl McpServerConfig {
    /// Returns how long the server may take to start, or to answer one call.
    pub(super) fn timeout(&self) -> Duration {
        match self.timeout.unwrap_or(60).into() {
            // Some clients count seconds and some milliseconds.
            seconds @ ..=3_600 => Duration::from_secs(seconds),
            milliseconds => Duration::from_millis(milliseconds),
        }
    }

    /// Returns the URL, unless the server is a program that jineng starts.
    pub(super) fn remote_url(&self) -> Option<&Setting> {
        self.url.as_ref().filter(|_| self.command.is_none())
    }

    /// Returns whether the entry has its own `Authorization` header. If so, no login is used.
    pub(super) fn has_authorization(&self) -> bool {
        self.headers.keys().any(|name| name.eq_ignore_ascii_case("authorization"))
    }

    /// Returns the headers with their variables expanded.
    pub(super) fn header_map(&self) -> Result<HeaderMap, Fault> {
        let header = |(name, value): (&String, &Setting)| {
            let pair = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value.get()?).ok());
            pair.ok_or_else(|| Fault::failed(format!("its header `{name}` is not valid"), ""))
        };
        self.headers.iter().map(header).collect()
    }

    /// Returns the values that must never be shown: those whose name suggests a credential, and passwords in URLs.
    pub fn secrets(&self) -> Vec<String> {
        let settings = || self.env.values().chain(self.headers.values()).chain(&self.args).chain(&self.url);
        let expanded = |(name, value): (&String, &Setting)| Some((name.clone(), value.get().ok()?));
        let mut named: Vec<(String, String)> = self.env.iter().chain(&self.headers).filter_map(expanded).collect();
        named.extend(settings().flat_map(Setting::variables));
        named.extend(self.oauth.client_secret.iter().filter_map(|secret| Some(("secret".into(), secret.get().ok()?))));
        let words: Vec<String> = self.args.iter().filter_map(|word| word.get().ok()).collect();
        for (at, word) in words.iter().enumerate() {
            let next = words.get(at + 1).filter(|next| word.starts_with("--") && !next.starts_with('-'));
            let pair = word.split_once('=').or(word.split_once(": ")).or(next.map(|next| (&**word, &**next)));
            // Only the last word of a flag describes its value. The value of `--token-limit` is not a token.
            named.extend(pair.and_then(|(name, value)| Some((name.rsplit('-').next()?.into(), value.into()))));
        }
        for url in settings().filter_map(|setting| url::Url::parse(&setting.get().ok()?).ok()) {
            named.extend(url.password().map(|password| ("password".into(), password.into())));
            named.extend(url.query_pairs().into_owned());
        }
        let is_mode =
            |value: &str| ["true", "false", "none", "oauth", "basic", "bearer"].contains(&&*value.to_lowercase());
        named.retain(|(name, value)| jineng_text::names_credential(name) && !is_mode(value));
        let urls = self.url.iter().filter_map(|url| url.get().ok()).filter(|url| url.contains(['?', '@']));
        named.iter().map(|(_, value)| value.trim_start_matches("Bearer ").to_owned()).chain(urls).collect()
    }
}

#[test]
fn a_credential_is_found_in_arguments_urls_headers_and_variables() {
    let server = serde_json::json!({
        "args": ["${PWD:-.}", "--token-limit", "4096", "--auth", "none",
            "--api-key", "one", "--token=two", "postgres://ann:three@db/a", "--header", "Authorization: Bearer four"],
        "env": {"AUTHOR": "ann", "USE_AUTH": "true", "PGPASSWORD": "five"},
        "oauth": {"clientId": "app", "clientSecret": "six"},
    });
    let mut secrets =
        serde_json::from_value::<McpServerConfig>(server).map(|server| server.secrets()).unwrap_or_default();
    secrets.sort();
    assert_eq!(secrets, ["five", "four", "one", "six", "three", "two"]);
}

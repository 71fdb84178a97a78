//! A config value that may refer to environment variables.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use url::Url;

use crate::fault::Fault;
use crate::redact::REDACTED;

/// A string in the config. `${NAME}` and `${NAME:-default}` in it are expanded from the environment each time it is
/// used.
#[derive(Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "serde_json::Value")]
pub struct Setting(String);

impl Setting {
    /// Returns the base URL of the endpoint called `name`: the one in `configured`, or else the one in `defaults`.
    pub fn endpoint(configured: &BTreeMap<String, Self>, defaults: &[(&str, &str)], name: &str) -> Self {
        let default = defaults.iter().find(|(known, _)| *known == name).map(|(_, base)| Self((*base).into()));
        configured.get(name).cloned().or(default).unwrap_or_default()
    }

    /// Returns the name and value of each variable that the setting refers to and that is set.
    pub fn variables(&self) -> impl Iterator<Item = (String, String)> {
        Self::names_in(&self.0).filter_map(|name| Some((name.into(), std::env::var(name).ok()?)))
    }

    /// Returns the names of the variables that `text` refers to.
    pub fn names_in(text: &str) -> impl Iterator<Item = &str> {
        text.split("${").skip(1).filter_map(|piece| piece.trim_start_matches("env:").split([':', '}']).next())
    }

    /// Returns the string with its variables expanded. Fails if a variable is not set and has no default.
    pub fn get(&self) -> Result<String, Fault> {
        // A bare `$` may be part of a password, so only the braced form is expanded.
        let mut expanded = String::new();
        for (index, piece) in self.0.split("${").enumerate() {
            let Some((inside, rest)) = piece.split_once('}').filter(|_| index > 0) else {
                expanded += if index > 0 { "${" } else { "" };
                expanded += piece;
                continue;
            };
            let (name, default) =
                inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default)));
            let name = name.trim_start_matches("env:");
            // As in a shell, an empty variable gets the default. Some clients pass on an unset variable as an empty
            // one.
            let value = std::env::var(name).ok().filter(|value| !value.is_empty() || default.is_none());
            expanded += &value.or(default.map(Into::into)).ok_or_else(|| {
                Fault::failed(
                    format!("the config needs the environment variable `{name}`"),
                    "set it where jineng starts",
                )
            })?;
            expanded += rest;
        }
        Ok(expanded)
    }

    /// Expands the setting as a base URL and appends `path`. Fails unless the result is an HTTP or HTTPS URL.
    pub fn url(&self, path: &str) -> Result<Url, Fault> {
        let base = self.get()?;
        let text = if path.is_empty() { base } else { format!("{}{path}", base.trim_end_matches('/')) };
        let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        url.ok_or_else(|| Fault::failed("a URL in the config is not valid", "it must start with http:// or https://"))
    }
}

/// Accepts any JSON value, because people write a chat id or a port without quotes.
impl From<serde_json::Value> for Setting {
    fn from(value: serde_json::Value) -> Self {
        Self(value.as_str().map_or_else(|| value.to_string(), Into::into))
    }
}

impl fmt::Debug for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(REDACTED)
    }
}

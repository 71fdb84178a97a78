//! A config value that may refer to environment variables.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use url::Url;

use crate::fault::Fault;
use crate::redact::REDACTED;

/// A text in the config, in which `${NAME}` and `${NAME:-default}` are filled from the environment when it is used.
#[derive(Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "serde_json::Value")]
pub struct Setting(String);

impl Setting {
    /// Returns the base URL of the endpoint called `name`: the one in `configured`, or else the one in `defaults`.
    pub fn endpoint(configured: &BTreeMap<String, Self>, defaults: &[(&str, &str)], name: &str) -> Self {
        let default = defaults.iter().find(|(known, _)| *known == name).map(|(_, base)| Self((*base).into()));
        configured.get(name).cloned().or(default).unwrap_or_default()
    }
    /// The variables that fill it, with their values.
    pub fn variables(&self) -> impl Iterator<Item = (String, String)> {
        Self::names_in(&self.0).filter_map(|name| Some((name.into(), std::env::var(name).ok()?)))
    }

    /// The names of the variables that a text refers to.
    pub fn names_in(text: &str) -> impl Iterator<Item = &str> {
        text.split("${").skip(1).filter_map(|piece| piece.trim_start_matches("env:").split([':', '}']).next())
    }

    /// The text, filled in.
    pub fn get(&self) -> Result<String, Fault> {
        // A bare `$` may be part of a password, so only the braced form is expanded.
        let mut filled = String::new();
        for (at, piece) in self.0.split("${").enumerate() {
            let Some((inside, rest)) = piece.split_once('}').filter(|_| at > 0) else {
                filled += if at > 0 { "${" } else { "" };
                filled += piece;
                continue;
            };
            let (name, default) =
                inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default)));
            let name = name.trim_start_matches("env:");
            // As in a shell. Some clients pass on a variable that is not set as an empty one.
            let value = std::env::var(name).ok().filter(|value| !value.is_empty() || default.is_none());
            filled += &value.or(default.map(Into::into)).ok_or_else(|| {
                Fault::failed(
                    format!("the config needs the environment variable `{name}`"),
                    "set it where jineng starts",
                )
            })?;
            filled += rest;
        }
        Ok(filled)
    }

    /// The text as a base URL, followed by `path`.
    pub fn url(&self, path: &str) -> Result<Url, Fault> {
        let base = self.get()?;
        let text = if path.is_empty() { base } else { format!("{}{path}", base.trim_end_matches('/')) };
        let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        url.ok_or_else(|| Fault::failed("a URL in the config is not valid", "it must start with http:// or https://"))
    }
}

/// People write a chat id or a port without quotes.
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

//! Writes the sections that the guided set-up asks about, so that nobody has to edit the file.

use jineng_tools::{Channel, Setting};
use serde::de::DeserializeOwned;
use serde_json::Value;
use toml_edit::{Item, Table, value};

use super::{Config, ModelConfig};
use crate::Error;
use crate::paths::Paths;

/// The keys of a section, with their values.
pub type SectionFields<'a> = &'a [(&'static str, String)];

impl Config {
    /// Writes `[notify.NAME]`, and replaces any section of that name.
    pub fn save_channel(paths: &Paths, name: &str, fields: SectionFields<'_>) -> Result<(), Error> {
        let section = checked::<Channel>(fields)?;
        Self::edit(&paths.config_file(), |document| {
            let mut implicit = Table::new();
            implicit.set_implicit(true);
            if let Some(channels) = document.entry("notify").or_insert(Item::Table(implicit)).as_table_like_mut() {
                channels.insert(name, section);
            }
        })
    }

    /// Replaces `[model]`. Nothing of the old section is kept, because its key must not go to another server.
    pub fn save_model(paths: &Paths, fields: SectionFields<'_>) -> Result<(), Error> {
        let section = checked::<ModelConfig>(fields)?;
        Self::edit(&paths.config_file(), |document| drop(document.insert("model", section)))
    }
}

/// Returns the section, if the config could be read with it.
fn checked<T: DeserializeOwned>(fields: SectionFields<'_>) -> Result<Item, Error> {
    if let Some((_, url)) = fields.iter().find(|(key, text)| *key == "url" && !text.contains("${")) {
        Setting::from(Value::from(url.as_str()))
            .url("")
            .map_err(|fault| Error::invalid("the URL is not valid", fault.hint))?;
    }
    let as_json = Value::from_iter(fields.iter().cloned());
    T::deserialize(as_json).map_err(|error| Error::invalid(error.to_string(), "see docs/configuration.md"))?;
    Ok(Item::Table(fields.iter().map(|(key, text)| (*key, value(text))).collect()))
}

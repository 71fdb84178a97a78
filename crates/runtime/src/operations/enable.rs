//! `enable` and `disable`, which the config remembers by name.

use jineng_skill::name;
use toml_edit::{Array, value};

use crate::config::Config;
use crate::{Error, Session};

impl Session {
    /// Switches skills on or off, all or none. Returns their names as written.
    pub fn set_enabled(&self, names: &[String], enabled: bool) -> Result<Vec<String>, Error> {
        let (snapshot, config) = (self.snapshot(), self.runtime.config());
        let same = |a: &str, b: &str| name::key(a) == name::key(b);
        let as_written = |name: &String| {
            let installed = snapshot.get(name).map(|(entry, _)| &entry.skill.name);
            // A skill that has since been removed can still be taken off the list.
            let listed = || config.disabled.iter().find(|listed| same(listed, name));
            installed.or_else(listed).cloned().ok_or_else(|| self.unknown(&snapshot, name))
        };
        let names: Vec<String> = names.iter().map(as_written).collect::<Result<_, _>>()?;
        Config::edit(&self.runtime.places().config_file(), |document| {
            let Some(disabled) = document.entry("disabled").or_insert(value(Array::new())).as_array_mut() else {
                return;
            };
            for name in &names {
                let is_it = |listed: &toml_edit::Value| listed.as_str().is_some_and(|listed| same(listed, name));
                if enabled {
                    disabled.retain(|listed| !is_it(listed));
                } else if !disabled.iter().any(is_it) {
                    disabled.push(name);
                }
            }
        })?;
        Ok(names)
    }
}

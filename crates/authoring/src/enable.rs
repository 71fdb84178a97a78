//! `enable` and `disable`, which edit the list of disabled names in the config.

use std::collections::BTreeMap;

use jineng_core::config::Config;
use jineng_core::{Error, Library, ReadSession};
use jineng_library::{Caller, Status};
use jineng_skill::name;
use toml_edit::{Array, value};

/// Switches skills on or off, and returns their names as their authors wrote them. If one is unknown, nothing changes.
pub fn set_enabled(library: &Library, names: &[String], enabled: bool) -> Result<Vec<String>, Error> {
    let snapshot = library.snapshot();
    let config = library.config();
    let is_same = |a: &str, b: &str| name::key(a) == name::key(b);
    let look_up = |name: &String| {
        let installed = snapshot.get(name).map(|(entry, _)| &entry.skill.name);
        // A skill that has since been removed can still be taken off the list.
        let listed = || config.disabled.iter().find(|listed| is_same(listed, name));
        let unknown = || ReadSession::new(library, Caller::User).unknown_skill(&snapshot, name);
        installed.or_else(listed).cloned().ok_or_else(unknown)
    };
    let names: Vec<String> = names.iter().map(look_up).collect::<Result<_, _>>()?;
    Config::edit(&library.paths().config_file(), |document| {
        let Some(disabled) = document.entry("disabled").or_insert(value(Array::new())).as_array_mut() else {
            return;
        };
        for name in &names {
            let matches = |listed: &toml_edit::Value| listed.as_str().is_some_and(|listed| is_same(listed, name));
            if enabled {
                disabled.retain(|listed| !matches(listed));
            } else if !disabled.iter().any(matches) {
                disabled.push(name);
            }
        }
    })?;
    Ok(names)
}

/// Returns the names of the built-in skills in a group. A group is a part of their `category`, or `built-in` for all.
pub fn built_in_group(library: &Library, group: &str) -> Result<Vec<String>, Error> {
    let snapshot = library.snapshot();
    // A user's own skill of the same name is not switched off with the group.
    let in_use =
        snapshot.all().iter().filter(|(entry, status)| *status != Status::Shadowed && library.is_built_in(entry));
    let mut groups = BTreeMap::<&str, Vec<String>>::new();
    for (entry, _) in in_use {
        for part in entry.skill.category.iter().flat_map(|category| category.split('/')).chain(["built-in"]) {
            groups.entry(part).or_default().push(entry.skill.name.clone());
        }
    }
    groups.remove(group.to_lowercase().as_str()).ok_or_else(|| {
        let known = Vec::from_iter(groups.into_keys()).join(", ");
        Error::invalid(
            format!("there is no group `{}`", jineng_text::clip(group, 40)),
            format!("the groups are {known}"),
        )
    })
}

//! Claude Code's plugins: which of them are enabled in this project, and which folders hold their skills.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use jineng_skill::plugin_folders;
use serde_json::Value;

use crate::paths::Paths;

/// The prefix in the qualified names of the built-in skills. A plugin with this name gets no prefix.
pub(crate) const BUILT_IN_PREFIX: &str = "jineng";
const KNOWN_MARKETPLACES: &str = "plugins/known_marketplaces.json";
const MARKETPLACE: &str = ".claude-plugin/marketplace.json";

/// A folder of a plugin that is a skill or has skills below it.
#[derive(Debug, Clone)]
pub(crate) struct PluginRoot {
    pub folder: PathBuf,
    /// The name that qualifies its skills, as in `PLUGIN:NAME`.
    pub plugin: Option<String>,
}

/// Returns the skill folders of the plugins that are installed, enabled, and meant for this project.
pub(crate) fn roots(paths: &Paths) -> Vec<PluginRoot> {
    let Some(claude) = paths.claude() else { return Vec::new() };
    let Some(installed) = read_json(&claude.join("plugins/installed_plugins.json")) else {
        return vec![PluginRoot { folder: claude.join("plugins/cache"), plugin: None }];
    };
    let files = project_settings(paths).chain([claude.join("settings.json")]);
    let settings = Vec::from_iter(files.filter_map(|file| read_json(&file)));
    let mut marketplaces = HashMap::new();
    let mut roots = Vec::new();
    for (id, installations) in installed["plugins"].as_object().into_iter().flatten() {
        if settings.iter().find_map(|file| file["enabledPlugins"][id].as_bool()) == Some(false) {
            continue;
        }
        let (name, source) = id.split_once('@').unwrap_or((id, ""));
        let marketplace = marketplaces.entry(source).or_insert_with(|| read_marketplace(claude, source));
        // Version 1 of the file has one installation for each plugin, and version 2 has a list.
        let installations = jineng_text::one_or_many(installations);
        let is_for_here =
            |install: &&Value| install["projectPath"].as_str().is_none_or(|project| paths.current.starts_with(project));
        for folder in installations.iter().filter(is_for_here).filter_map(|install| install["installPath"].as_str()) {
            roots.extend(roots_of(&claude.join(folder), name, marketplace.as_ref()));
        }
    }
    roots
}

/// Returns the project's files that enable and disable plugins. They take precedence over the user's file, and the
/// first file that names a plugin decides.
pub(crate) fn project_settings(paths: &Paths) -> impl Iterator<Item = PathBuf> {
    let files = [".claude/settings.local.json", ".claude/settings.json"].into_iter();
    files.flat_map(|file| paths.project_folders().map(move |folder| folder.join(file)))
}

/// Returns the repository or folder of a marketplace that the user has added to Claude Code under this name.
pub fn marketplace_source(paths: &Paths, name: &str) -> Option<String> {
    let known = read_json(&paths.claude()?.join(KNOWN_MARKETPLACES))?;
    let source = &known[name]["source"];
    let place = ["repo", "url", "path"].iter().find_map(|key| source[key].as_str())?;
    Some(source["ref"].as_str().map_or(place.into(), |reference| format!("{place}#{reference}")))
}

fn read_marketplace(claude: &Path, name: &str) -> Option<Value> {
    let known = read_json(&claude.join(KNOWN_MARKETPLACES)).unwrap_or_default();
    let usual = || claude.join("plugins/marketplaces").join(name);
    read_json(&known[name]["installLocation"].as_str().map_or_else(usual, PathBuf::from).join(MARKETPLACE))
}

fn roots_of(plugin: &Path, name: &str, marketplace: Option<&Value>) -> Vec<PluginRoot> {
    let manifest = read_json(&plugin.join(".claude-plugin/plugin.json")).unwrap_or_default();
    // A plugin that is a whole marketplace has a copy of its list, from the time when it was installed.
    let own_copy = read_json(&plugin.join(MARKETPLACE));
    let mut entries = own_copy.iter().chain(marketplace).filter_map(|file| file["plugins"].as_array()).flatten();
    let entry = entries.find(|entry| entry["name"] == name).unwrap_or(&Value::Null);
    let is_shared = matches!(entry["source"].as_str(), Some("./" | "."));
    let mut folders = plugin_folders(&manifest, &entry["skills"], is_shared, |path| folder_in(plugin, path.as_ref()));
    if folders.is_empty() {
        folders.push(plugin.into());
    }
    let prefix =
        Some(manifest["name"].as_str().unwrap_or(name)).filter(|name| jineng_skill::name::key(name) != BUILT_IN_PREFIX);
    folders.into_iter().map(|folder| PluginRoot { folder, plugin: prefix.map(Into::into) }).collect()
}

/// Returns the folder at this path, if it exists and is inside the plugin.
fn folder_in(plugin: &Path, path: &Path) -> Option<PathBuf> {
    let is_inside = path.components().all(|part| matches!(part, Component::CurDir | Component::Normal(_)));
    Some(plugin.join(path).components().collect::<PathBuf>()).filter(|folder| is_inside && folder.is_dir())
}

fn read_json(path: &Path) -> Option<Value> {
    let parsed = jineng_text::parse_json(&std::fs::read(path).ok()?);
    parsed.inspect_err(|error| tracing::warn!("{} is ignored: {error}", path.display())).ok()
}

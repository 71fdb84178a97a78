//! Where a Claude Code plugin keeps its skills.

use serde_json::Value;

/// Returns the folders that hold a plugin's skills. If there is none, the plugin's own folder holds them.
///
/// `manifest` is its `plugin.json`, and `listed` is the `skills` of its entry in a marketplace. `existing` resolves a
/// path in the plugin, if there is such a folder. Several plugins can share the marketplace's own folder, as `is_shared`
/// says, and then each has only the skills that it lists.
pub fn plugin_folders<T>(
    manifest: &Value,
    listed: &Value,
    is_shared: bool,
    existing: impl Fn(&str) -> Option<T>,
) -> Vec<T> {
    let named = |paths| jineng_text::one_or_many(paths).iter().filter_map(Value::as_str).filter_map(&existing);
    let mut folders = Vec::from_iter(named(listed));
    if folders.is_empty() || !is_shared {
        folders.splice(..0, existing("skills").into_iter().chain(named(&manifest["skills"])));
    }
    folders
}

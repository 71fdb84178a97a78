//! Gives a skill another name, and changes nothing else in its files.

use jineng_text::decode;
use serde_json::Value;

use crate::entries::{YamlEntries, YamlEntry};
use crate::frontmatter;
use crate::yaml::same_key;

/// Returns the entry file with this name in its frontmatter, or `None` if the frontmatter cannot be read.
pub fn rename_entry_file(bytes: &[u8], name: &str) -> Option<Vec<u8>> {
    let text = decode(bytes).ok()?.text;
    let layout = frontmatter::split(&text).ok()?;
    let mut entries = YamlEntries::read(layout.header.map_or("", |header| header.yaml))?;
    if !set_name(&mut entries, name) {
        entries.list.insert(0, YamlEntry::text("name", name));
    }
    Some(format!("---\n{}---\n\n{}", entries.write(), &text[layout.body_start..]).into_bytes())
}

/// Returns a `meta.yaml` or `meta.json` with this name, or `None` if the file gives no name.
pub fn rename_sidecar(file: &str, bytes: &[u8], name: &str) -> Option<Vec<u8>> {
    if file.to_lowercase().ends_with(".json") {
        let mut meta = jineng_text::parse_json(bytes).ok()?;
        *meta.get_mut("name")? = Value::from(name);
        return Some(format!("{meta:#}\n").into_bytes());
    }
    let mut entries = YamlEntries::read(&decode(bytes).ok()?.text)?;
    set_name(&mut entries, name).then(|| entries.write().into_bytes())
}

/// Returns whether there was a name to replace.
fn set_name(entries: &mut YamlEntries, name: &str) -> bool {
    let mut was_found = false;
    for entry in entries.list.iter_mut().filter(|entry| same_key(&entry.key, "name")) {
        let comments = std::mem::take(&mut entry.comments);
        *entry = YamlEntry::text("name", name);
        entry.comments = comments;
        was_found = true;
    }
    was_found
}

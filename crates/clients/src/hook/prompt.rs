//! Finds the skills that a user names in a prompt, and the names by which the client itself knows skills.

use std::path::{Path, PathBuf};

use jineng_library::{SkillEntry, Snapshot};

/// Returns the name by which the client knows the skill, if the skill is in one of the client's `roots` under its own name.
pub(super) fn name_in_client(entry: &SkillEntry, roots: &[PathBuf], snapshot: &Snapshot) -> Option<String> {
    let folder = entry.path.parent()?.file_name()?.to_str()?;
    if jineng_skill::name::key(folder) != entry.own_key() {
        return None;
    }
    let is_skill = |path: &Path| dunce::canonicalize(path).is_ok_and(|real| real == entry.folder);
    let is_in_roots = roots.iter().any(|root| is_skill(&root.join(folder)) || is_skill(root));
    let prefix = snapshot.namespace_of(entry).map(|namespace| format!("{}:", namespace.prefix));
    is_in_roots.then(|| prefix.unwrap_or_default() + folder)
}

/// Returns the command's name if the prompt is a slash command. A prompt that starts with a path is not one.
pub(super) fn slash_command(prompt: &str) -> Option<&str> {
    prompt.strip_prefix('/')?.split_whitespace().next().filter(|name| !name.contains(['/', '.']))
}

/// Returns the words that the client may take as names of skills: `/name` at the start, or `$name` anywhere.
pub(super) fn typed_names(prompt: &str, sigil: char) -> impl Iterator<Item = &str> {
    let anywhere = prompt.split('$').skip(1).filter(move |_| sigil == '$');
    let names =
        anywhere.filter_map(|rest| rest.split(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c)).next());
    names.chain(slash_command(prompt).filter(|_| sigil == '/'))
}

//! What would stop a skill when it acts: its script, its parameters and its permissions.

use std::sync::LazyLock;

use jineng_action::{Actor, Permission, SCRIPT_FILE, Schema, Script};
use jineng_library::Entry;
use jineng_skill::Diagnostic;

use crate::acting::{Toolkit, read_script};

pub(super) fn check(entry: &Entry) -> Vec<Diagnostic> {
    static TOOLS: LazyLock<Toolkit> = LazyLock::new(Toolkit::detached);
    let actor = Actor::new(&entry.skill, entry.folder.clone(), false, None);
    let mut found = Vec::new();
    let has_script = match if entry.has_files { read_script(&entry.folder) } else { Ok(None) } {
        Ok(None) => false,
        Ok(Some((path, source))) => {
            let shown = entry.path.with_file_name(path.file_name().unwrap_or_default());
            found = Script::new(shown, source).lint(&actor, &TOOLS.specs());
            true
        }
        Err(error) => {
            return vec![Diagnostic::error(
                &entry.path.with_file_name(SCRIPT_FILE),
                1,
                "script-unreadable",
                error.to_string(),
            )];
        }
    };
    let unknown = entry.skill.permissions.iter().flatten().filter_map(|written| written.parse::<Permission>().err());
    found.extend(unknown.map(|complaint| Diagnostic::warning(&entry.path, 1, "unknown-permission", complaint)));
    if let Some(flaw) = actor.parameters.as_ref().filter(|_| has_script).and_then(Schema::flaw) {
        found.push(Diagnostic::error(
            &entry.path,
            1,
            "parameters-invalid",
            format!("`parameters` is no JSON Schema: {flaw}"),
        ));
    }
    found
}

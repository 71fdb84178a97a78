//! Checks what would stop a skill when it runs: its script, its parameters and its permissions.

use jineng_action::{Actor, Permission, SCRIPT_FILE, Schema, Script};
use jineng_execution::{Toolkit, read_script};
use jineng_library::SkillEntry;
use jineng_skill::Diagnostic;

pub(super) fn check(entry: &SkillEntry, toolkit: &Toolkit) -> Vec<Diagnostic> {
    let script = match if entry.has_files { read_script(&entry.folder) } else { Ok(None) } {
        Ok(script) => script,
        Err(error) => {
            let path = entry.path.with_file_name(SCRIPT_FILE);
            return vec![Diagnostic::error(&path, 1, "script-unreadable", error.to_string())];
        }
    };
    let mut found = Vec::new();
    if let Some((path, source)) = script {
        let actor = Actor::new(&entry.skill, entry.folder.clone(), false, None);
        let shown = entry.path.with_file_name(path.file_name().unwrap_or_default());
        found = Script::new(shown, source).lint(&actor, &toolkit.specs());
        if let Some(flaw) = actor.parameters.as_ref().and_then(Schema::flaw) {
            let message = format!("`parameters` is not a valid JSON Schema: {flaw}");
            found.push(Diagnostic::error(&entry.path, 1, "parameters-invalid", message));
        }
    }
    let unknown = entry.skill.permissions.iter().flatten().filter_map(|text| text.parse::<Permission>().err());
    found.extend(unknown.map(|message| Diagnostic::warning(&entry.path, 1, "unknown-permission", message)));
    found
}

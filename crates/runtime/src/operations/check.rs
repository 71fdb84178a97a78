//! `check`: the same parser as loading, with a verdict.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use jineng_action::{Actor, Permission, SCRIPT_FILE, Schema, Script};
use jineng_library::{Entry, Scanner, Snapshot};
use jineng_skill::{Diagnostic, standard};
use rayon::prelude::*;
use serde::Serialize;

use crate::Error;
use crate::acting::{Toolkit, read_script};
use crate::places::skills_folder;

/// Whose rules to check against.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// Only what stops jineng from using a skill is an error.
    #[default]
    Jineng,
    /// The Agent Skills standard.
    Spec,
}

/// What a check found.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// How many skills loaded and were checked.
    pub checked: usize,
    /// By path, then line.
    pub diagnostics: Vec<Diagnostic>,
}

impl Report {
    /// Whether no diagnostic is an error.
    pub fn passed(&self) -> bool {
        !self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

/// Checks every skill at or below `paths`.
pub fn check(paths: &[impl AsRef<Path>], target: Target) -> Result<Report, Error> {
    let roots: Vec<PathBuf> = paths.iter().map(|path| skills_folder(path.as_ref())).collect::<Result<_, _>>()?;
    let snapshot = Snapshot::new(Scanner::default().scan(&roots), &[]);
    let mut by_file = HashMap::<&Path, Vec<Diagnostic>>::new();
    for diagnostic in snapshot.diagnostics() {
        by_file.entry(&diagnostic.path).or_default().push(diagnostic.clone());
    }
    let skills: Vec<_> = snapshot.all().iter().map(|(entry, _)| (entry, by_file.remove(&*entry.path))).collect();
    let mut diagnostics: Vec<Diagnostic> = (skills.into_par_iter())
        .flat_map_iter(|(entry, found)| {
            let mut found = found.unwrap_or_default();
            match target {
                Target::Spec => standard::check(&entry.skill, &entry.path, &mut found),
                Target::Jineng => {
                    let unavailable = entry.unavailable().map(|reason| format!("on this machine the skill {reason}"));
                    found
                        .extend(unavailable.map(|message| Diagnostic::warning(&entry.path, 1, "unavailable", message)));
                    found.extend(check_acting(entry));
                }
            }
            found
        })
        .collect();
    diagnostics.extend(by_file.into_values().flatten());
    for root in &roots {
        let real = dunce::canonicalize(root).unwrap_or_else(|_| root.clone());
        let has_skill =
            snapshot.all().iter().any(|(entry, _)| entry.path.starts_with(root) || entry.folder.starts_with(&real));
        if !has_skill && !diagnostics.iter().any(|found| found.is_error() && found.path.starts_with(root)) {
            diagnostics.push(Diagnostic::error(root, 1, "no-skills", "there is no SKILL.md in or below this folder"));
        }
    }
    diagnostics.sort();
    Ok(Report { checked: snapshot.all().len(), diagnostics })
}

/// What would stop the skill when it acts: its script, its parameters and its permissions.
fn check_acting(entry: &Entry) -> Vec<Diagnostic> {
    static TOOLS: LazyLock<Toolkit> = LazyLock::new(Toolkit::detached);
    let actor = Actor::new(&entry.skill, entry.folder.clone(), false, None);
    let mut found = Vec::new();
    let has_script = match read_script(&entry.folder) {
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

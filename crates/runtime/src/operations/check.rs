//! `check`: the same parser as loading, with a verdict.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use jineng_library::{Scanner, Snapshot};
use jineng_skill::{Diagnostic, standard};
use rayon::prelude::*;
use serde::Serialize;

use crate::Error;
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
                Target::Jineng => found.extend(entry.unavailable().map(|reason| {
                    Diagnostic::warning(&entry.path, 1, "unavailable", format!("on this machine the skill {reason}"))
                })),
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

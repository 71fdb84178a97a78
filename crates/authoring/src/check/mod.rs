//! `check`: loads skills with the usual parser, applies further rules, and reports every problem.

mod definition;
mod files;
mod fix;
mod script;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use files::TokenCost;
pub use fix::fix;
use jineng_core::Error;
use jineng_core::paths::{absolute, skills_folder};
use jineng_execution::Toolkit;
use jineng_library::{Bundle, HiddenPaths, Scanner, SkillEntry, Snapshot};
use jineng_package::{FileListing, MAX_BYTES};
use jineng_skill::{Diagnostic, TargetDialect, name, standard};
use rayon::prelude::*;
use serde::Serialize;

use self::definition::{definition_files, is_archive};
use crate::scaffold::is_sample_description;

/// Counting tokens takes longer than all other checks together, so it is skipped for more skills than this.
const MAX_COUNTED: usize = 200;

/// What a check found.
#[derive(Debug, Clone, Default, Serialize)]
pub struct CheckReport {
    /// How many skills loaded and were checked.
    pub checked: usize,
    /// The problems, sorted by path and then by line.
    pub diagnostics: Vec<Diagnostic>,
    /// What each skill costs in tokens. This is empty if there are more than 200 skills.
    pub tokens: Vec<TokenCost>,
    /// What a user should know that is no fault of the skills, such as features that jineng does not run.
    pub notes: Vec<String>,
    /// The skills that were checked in folders. This is empty if there are more than 200.
    #[serde(skip)]
    pub skills: Vec<Arc<SkillEntry>>,
}

impl CheckReport {
    /// Returns whether no diagnostic is an error.
    pub fn passed(&self) -> bool {
        !self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

/// Checks every skill at or below `paths`, each of which is a folder or an archive. Scripts are checked against the tools
/// in `toolkit`.
pub fn check(paths: &[impl AsRef<Path>], target: TargetDialect, toolkit: &Toolkit) -> Result<CheckReport, Error> {
    let (archives, folders): (Vec<&Path>, Vec<&Path>) =
        paths.iter().map(AsRef::as_ref).partition(|path| is_archive(path));
    let roots: Vec<PathBuf> = folders.into_iter().map(skills_folder).collect::<Result<_, _>>()?;
    let mut report = check_folders(&roots, target, toolkit);
    for archive in archives {
        let path = absolute(archive)?;
        match check_archive(&path, target, toolkit) {
            Ok(of_archive) => {
                report.checked += of_archive.checked;
                report.diagnostics.extend(of_archive.diagnostics);
                report.tokens.extend(of_archive.tokens);
                report.notes.extend(of_archive.notes);
            }
            Err(error) => report.diagnostics.push(Diagnostic::error(&path, 1, "archive-invalid", error.to_string())),
        }
    }
    report.diagnostics.sort();
    Ok(report)
}

/// Checks an archive in a temporary folder. The diagnostics name each file as if the archive were a folder.
fn check_archive(
    archive: &Path,
    target: TargetDialect,
    toolkit: &Toolkit,
) -> Result<CheckReport, jineng_package::Error> {
    let listing = FileListing::open(archive)?;
    let (tree, left_out) = listing.extract("")?;
    let scratch = tempfile::tempdir().map_err(jineng_package::Error::io(archive))?;
    // A skill at the top of the archive has no folder yet, so it gets the one that it would be installed in.
    let at_top = listing.candidates("").into_iter().find(|candidate| candidate.path.is_empty());
    let root = scratch.path().join(name::folder(at_top.as_ref().map_or("skill", |candidate| candidate.name())));
    fs::create_dir(&root).map_err(jineng_package::Error::io(&root))?;
    tree.write(&root)?;
    let mut report = check_folders(std::slice::from_ref(&root), target, toolkit);
    for found in &mut report.diagnostics {
        found.path = archive.join(found.path.strip_prefix(&root).unwrap_or(&found.path)).components().collect();
    }
    let message = "this file may hold credentials; pack it again without it";
    report
        .diagnostics
        .extend(left_out.iter().map(|path| Diagnostic::warning(&archive.join(path), 1, "secret", message)));
    Ok(report)
}

fn check_folders(roots: &[PathBuf], target: TargetDialect, toolkit: &Toolkit) -> CheckReport {
    let snapshot = Snapshot::new(Scanner::default().scan(roots), &[]);
    let mut by_folder = HashMap::<Option<&Path>, Vec<Diagnostic>>::new();
    for diagnostic in snapshot.diagnostics() {
        by_folder.entry(diagnostic.path.parent()).or_default().push(diagnostic.clone());
    }
    let skills: Vec<_> =
        snapshot.all().iter().map(|(entry, _)| (entry, by_folder.remove(&entry.path.parent()))).collect();
    let tokens: Vec<TokenCost> =
        skills.par_iter().filter(|_| skills.len() <= MAX_COUNTED).map(|(entry, _)| TokenCost::of(entry)).collect();
    let mut diagnostics: Vec<Diagnostic> =
        tokens.iter().zip(&skills).filter_map(|(cost, (entry, _))| cost.length_warning(entry)).collect();
    let of_skills = skills
        .into_par_iter()
        .flat_map_iter(|(entry, found)| check_skill(entry, target, toolkit, found.unwrap_or_default()));
    let (duplicates, ()) = rayon::join(|| near_duplicates(&snapshot), || diagnostics.par_extend(of_skills));
    for (entry, _) in snapshot.all().iter().filter(|_| target == TargetDialect::Jineng) {
        // A link to a missing skill is already reported as a dead link.
        let declared = snapshot
            .missing_skills(entry)
            .into_iter()
            .filter(|name| entry.skill.linked_siblings().all(|linked| linked != name));
        diagnostics.extend(declared.map(|name| {
            let message =
                format!("it needs the skill `{name}`, which is not beside it; add that skill, or say where to get it");
            Diagnostic::warning(&entry.path, 1, "missing-skill", message)
        }));
    }
    diagnostics.extend(by_folder.into_values().flatten().chain(duplicates));
    for root in roots {
        let real = dunce::canonicalize(root).unwrap_or_else(|_| root.clone());
        let has_skill =
            snapshot.all().iter().any(|(entry, _)| entry.path.starts_with(root) || entry.folder.starts_with(&real));
        if !has_skill && !diagnostics.iter().any(|found| found.is_error() && found.path.starts_with(root)) {
            diagnostics.push(Diagnostic::error(root, 1, "no-skills", "there is no SKILL.md in or below this folder"));
        }
    }
    let checked = snapshot.all().len();
    let entries = || snapshot.all().iter().map(|(entry, _)| entry).filter(|_| target == TargetDialect::Jineng);
    let notes = entries().flat_map(|entry| {
        let unedited = is_sample_description(&entry.skill.description)
            .then_some("still has the sample description from `jineng new`, so search finds it for the wrong job");
        entry.skill.features_not_run().into_iter().chain(unedited).map(|note| format!("`{}` {note}", entry.skill.name))
    });
    let skills = entries().filter(|_| checked <= MAX_COUNTED).cloned().collect();
    CheckReport { checked, diagnostics, tokens, notes: notes.collect(), skills }
}

/// Returns one warning for each group of skills with nearly the same description, on the group's first skill.
fn near_duplicates(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let skills = snapshot.active();
    let warn = |group: Vec<usize>| {
        let first = &skills[group[0]];
        let others = Vec::from_iter(group[1..].iter().take(5).map(|&at| skills[at].skill.name.as_str())).join("`, `");
        let more = if group.len() > 6 { format!(" and {} more", group.len() - 6) } else { String::new() };
        let message = format!(
            "`{}` has nearly the same description as `{others}`{more}, so a model cannot tell them apart; say what differs",
            first.skill.name
        );
        Diagnostic::warning(&first.path, 1, "near-duplicate", message)
    };
    let descriptions = Vec::from_iter(skills.iter().map(|entry| entry.skill.description.as_str()));
    jineng_library::near_duplicates(&descriptions).into_iter().map(warn).collect()
}

/// Checks one skill. `found` holds the diagnostics from loading it, which a stricter target may turn into errors.
fn check_skill(
    entry: &SkillEntry,
    target: TargetDialect,
    toolkit: &Toolkit,
    mut found: Vec<Diagnostic>,
) -> Vec<Diagnostic> {
    if target == TargetDialect::Jineng {
        let unavailable = entry.unavailable().map(|reason| format!("on this machine the skill {reason}"));
        found.extend(unavailable.map(|message| Diagnostic::warning(&entry.path, 1, "unavailable", message)));
    } else {
        let folder = entry.path.parent().unwrap_or(&entry.folder);
        definition_files(entry).with_source(folder, |source| standard::check(&entry.skill, source, target, &mut found));
    }
    if matches!(target, TargetDialect::Jineng | TargetDialect::Blockcell) {
        found.extend(script::check(entry, toolkit));
    }
    let size = || {
        Bundle::open(&entry.folder, HiddenPaths::default())
            .map_or(0, |bundle| bundle.files().iter().map(|file| file.size).sum())
    };
    if target == TargetDialect::DolphinX && size() > MAX_BYTES {
        let message = "the skill has more than 30 MiB; leave out its largest files";
        found.push(Diagnostic::error(&entry.path, 1, "too-large", message));
    }
    found.extend(files::check(entry));
    found
}

//! `check`: the same parser as loading, with a verdict.

mod acting;
mod files;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

pub use files::Cost;
use jineng_library::{Bundle, Entry, Hidden, Scanner, Snapshot};
use jineng_package::{File, Listing, MAX_BYTES, Tree, replace_file};
use jineng_skill::{CODEX_FILE, Diagnostic, META_FILES, Sidecar, Target, name, standard};
use rayon::prelude::*;
use serde::Serialize;

use crate::Error;
use crate::places::{absolute, skills_folder};

/// Counting tokens is slower than all else together, so it is left out for more skills than this.
const MAX_COSTED: usize = 200;

/// What a check found.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// How many skills loaded and were checked.
    pub checked: usize,
    /// By path, then line.
    pub diagnostics: Vec<Diagnostic>,
    /// What each skill costs. It is empty for more than 200.
    pub tokens: Vec<Cost>,
}

impl Report {
    /// Whether no diagnostic is an error.
    pub fn passed(&self) -> bool {
        !self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

/// Checks every skill at or below `paths`, each a folder or an archive.
pub fn check(paths: &[impl AsRef<Path>], target: Target) -> Result<Report, Error> {
    let (archives, folders): (Vec<&Path>, Vec<&Path>) =
        paths.iter().map(AsRef::as_ref).partition(|path| is_archive(path));
    let mut report = check_folders(&folders.into_iter().map(skills_folder).collect::<Result<Vec<_>, _>>()?, target);
    for archive in archives {
        let path = absolute(archive)?;
        let refused = |error: jineng_package::Error| Report {
            diagnostics: vec![Diagnostic::error(&path, 1, "archive-invalid", error.to_string())],
            ..Report::default()
        };
        let inner = check_archive(&path, target).unwrap_or_else(refused);
        report.checked += inner.checked;
        report.diagnostics.extend(inner.diagnostics);
        report.tokens.extend(inner.tokens);
    }
    report.diagnostics.sort();
    Ok(report)
}

/// Makes the safe repairs to the skills at or below `paths`. Returns the files that it changed.
pub fn fix(paths: &[impl AsRef<Path>]) -> Result<Vec<PathBuf>, Error> {
    if paths.iter().any(|path| is_archive(path.as_ref())) {
        return Err(Error::invalid(
            "an archive cannot be mended in place",
            "unpack it, or mend its source and pack it again",
        ));
    }
    let roots: Vec<PathBuf> = paths.iter().map(|path| skills_folder(path.as_ref())).collect::<Result<_, _>>()?;
    let mut changed = Vec::new();
    for entry in Scanner::default().scan(&roots).entries {
        let mended = defining_files(&entry).with_source(&entry.folder, |source| {
            let meta = if let Sidecar::Present(file) = source.meta { Some(file.path) } else { None };
            let files = [Some(source.entry.path), meta].into_iter().zip(jineng_skill::fix(source));
            files.filter_map(|(path, bytes)| Some((path?.to_owned(), bytes?))).collect::<Vec<_>>()
        });
        for (path, bytes) in mended.unwrap_or_default() {
            replace_file(&path, &bytes)?;
            changed.push(path);
        }
        let is_alone =
            || fs::read_dir(&entry.folder).into_iter().flatten().flatten().all(|other| other.file_name() != "SKILL.md");
        let proper = entry.path.with_file_name("SKILL.md");
        if entry.path != proper && is_alone() && fs::rename(&entry.path, &proper).is_ok() {
            changed.push(proper);
        }
    }
    changed.dedup();
    Ok(changed)
}

fn is_archive(path: &Path) -> bool {
    path.is_file() && !path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("md"))
}

/// Diagnostics name each file by its path below the archive's.
fn check_archive(archive: &Path, target: Target) -> Result<Report, jineng_package::Error> {
    let listing = Listing::open(archive)?;
    let ((tree, left_out), scratch) =
        (listing.extract("")?, tempfile::tempdir().map_err(jineng_package::Error::io(archive))?);
    // A skill at the top has no folder yet, so it gets the one that it would be installed in.
    let at_top = listing.candidates("").into_iter().find(|candidate| candidate.path.is_empty());
    let root = scratch.path().join(name::folder(at_top.as_ref().map_or("skill", |candidate| candidate.name())));
    fs::create_dir(&root).map_err(jineng_package::Error::io(&root))?;
    tree.write(&root)?;
    let mut report = check_folders(std::slice::from_ref(&root), target);
    for found in &mut report.diagnostics {
        found.path = archive.join(found.path.strip_prefix(&root).unwrap_or(&found.path)).components().collect();
    }
    let private = left_out.iter().map(|path| {
        Diagnostic::warning(
            &archive.join(path),
            1,
            "secret",
            "this file may hold credentials; pack it again without it",
        )
    });
    report.diagnostics.extend(private);
    Ok(report)
}

fn check_folders(roots: &[PathBuf], target: Target) -> Report {
    let snapshot = Snapshot::new(Scanner::default().scan(roots), &[]);
    let mut by_folder = HashMap::<Option<&Path>, Vec<Diagnostic>>::new();
    for diagnostic in snapshot.diagnostics() {
        by_folder.entry(diagnostic.path.parent()).or_default().push(diagnostic.clone());
    }
    let skills: Vec<_> =
        snapshot.all().iter().map(|(entry, _)| (entry, by_folder.remove(&entry.path.parent()))).collect();
    let tokens: Vec<Cost> =
        skills.par_iter().filter(|_| skills.len() <= MAX_COSTED).map(|(entry, _)| Cost::of(entry)).collect();
    let mut diagnostics: Vec<Diagnostic> =
        tokens.iter().zip(&skills).filter_map(|(cost, (entry, _))| cost.advice(entry)).collect();
    let checked =
        skills.into_par_iter().flat_map_iter(|(entry, found)| check_skill(entry, target, found.unwrap_or_default()));
    let (alike, ()) = rayon::join(|| near_duplicates(&snapshot), || diagnostics.par_extend(checked));
    diagnostics.extend(by_folder.into_values().flatten().chain(alike));
    for root in roots {
        let real = dunce::canonicalize(root).unwrap_or_else(|_| root.clone());
        let has_skill =
            snapshot.all().iter().any(|(entry, _)| entry.path.starts_with(root) || entry.folder.starts_with(&real));
        if !has_skill && !diagnostics.iter().any(|found| found.is_error() && found.path.starts_with(root)) {
            diagnostics.push(Diagnostic::error(root, 1, "no-skills", "there is no SKILL.md in or below this folder"));
        }
    }
    Report { checked: snapshot.all().len(), diagnostics, tokens }
}

/// One warning for each group, on its first skill.
fn near_duplicates(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let skills = snapshot.active();
    let warn = |group: Vec<usize>| {
        let others = Vec::from_iter(group[1..].iter().take(5).map(|&at| skills[at].skill.name.as_str())).join("`, `");
        let more = if group.len() > 6 { format!(" and {} more", group.len() - 6) } else { String::new() };
        let first = &skills[group[0]];
        let message = format!(
            "`{}` is described nearly as `{others}`{more}, so a model cannot tell them apart; say what differs",
            first.skill.name
        );
        Diagnostic::warning(&first.path, 1, "near-duplicate", message)
    };
    jineng_library::near_duplicates(&Vec::from_iter(skills.iter().map(|entry| entry.skill.description.as_str())))
        .into_iter()
        .map(warn)
        .collect()
}

fn check_skill(entry: &Entry, target: Target, mut found: Vec<Diagnostic>) -> Vec<Diagnostic> {
    if target == Target::Jineng {
        let unavailable = entry.unavailable().map(|reason| format!("on this machine the skill {reason}"));
        found.extend(unavailable.map(|message| Diagnostic::warning(&entry.path, 1, "unavailable", message)));
    } else {
        let folder = entry.path.parent().unwrap_or(&entry.folder);
        defining_files(entry).with_source(folder, |source| standard::check(&entry.skill, source, target, &mut found));
    }
    if matches!(target, Target::Jineng | Target::Blockcell) {
        found.extend(acting::check(entry));
    }
    let size = || {
        Bundle::open(&entry.folder, Hidden::default())
            .map_or(0, |bundle| bundle.files().iter().map(|file| file.size).sum())
    };
    if target == Target::DolphinX && size() > MAX_BYTES {
        found.push(Diagnostic::error(
            &entry.path,
            1,
            "too-large",
            "the skill has more than 30 MiB; leave out its largest files",
        ));
    }
    found.extend(files::check(entry));
    found
}

/// The entry file and the sidecars, as they are stored.
fn defining_files(entry: &Entry) -> Tree {
    let stored = if entry.is_verbatim { Some(entry.skill.text().into()) } else { fs::read(&entry.path).ok() };
    let own =
        entry.path.file_name().zip(stored).map(|(name, bytes)| (name.to_string_lossy().into(), File::plain(bytes)));
    let bundle = entry.has_files.then(|| Bundle::open(&entry.folder, Hidden::default()).ok()).flatten();
    let read =
        |name: &str| Some((name.to_owned(), File::plain(bundle.as_ref()?.read(Path::new(name), MAX_BYTES).ok()?)));
    Tree(META_FILES.into_iter().chain([CODEX_FILE]).filter_map(read).chain(own).collect())
}

//! `audit`: what a skill's files say that it does, and what of that deserves a person's look.
//!
//! It finds facts by pattern, and can never show that a skill is safe. `fact.rs` has the result, `patterns.rs` what is looked
//! for, and `scan.rs` reads one file.

mod fact;
mod patterns;
mod scan;

use std::collections::HashSet;
use std::path::PathBuf;

pub use fact::{AuditFact, FactKind};
use jineng_action::Permission;
use jineng_core::{Error, Library, ReadSession};
use jineng_library::{Caller, SkillEntry};
use jineng_package::{FileListing, Tree};
use jineng_skill::Skill;
use rayon::prelude::*;
use serde::Serialize;

/// What was found in one skill.
#[derive(Debug, Clone, Serialize)]
pub struct SkillAudit {
    /// The skill's name.
    pub name: String,
    /// Its folder.
    #[serde(serialize_with = "jineng_skill::serialize_path")]
    pub path: PathBuf,
    /// The `permissions` that it declares, if it limits them.
    pub declares: Option<Vec<String>>,
    /// The facts, with those that deserve a look first.
    pub facts: Vec<AuditFact>,
}

impl SkillAudit {
    /// Returns whether something deserves a person's look.
    pub fn is_flagged(&self) -> bool {
        self.facts.iter().any(|fact| fact.concern.is_some())
    }
}

/// Audits the skills with these names or patterns, or in these folders or archives. With none, it audits every skill in use
/// that is not built in.
pub fn audit(library: &Library, wanted: &[String]) -> Result<Vec<SkillAudit>, Error> {
    let snapshot = library.snapshot();
    let (paths, names): (Vec<String>, Vec<String>) =
        wanted.iter().cloned().partition(|text| snapshot.get(text).is_none() && std::path::Path::new(text).exists());
    let find = |name: &String| {
        let unknown = || ReadSession::new(library, Caller::User).unknown_skill(&snapshot, name);
        snapshot.get(name).map(|(entry, _)| &**entry).ok_or_else(unknown)
    };
    let mut entries: Vec<&SkillEntry> = library.expand_names(&names)?.iter().map(find).collect::<Result<_, _>>()?;
    entries.extend(
        snapshot.active().iter().map(|entry| &**entry).filter(|entry| wanted.is_empty() && !library.is_built_in(entry)),
    );
    let installed = |entry: &SkillEntry| {
        audit_folder(&entry.skill, FileListing::open(&entry.folder).as_ref(), "", entry.folder.clone())
    };
    let mut audits: Vec<SkillAudit> = entries.into_par_iter().map(installed).collect();
    for path in paths {
        let listing = FileListing::open(path.as_ref())?;
        let candidates = listing.candidates("");
        if candidates.is_empty() {
            return Err(Error::invalid(
                format!("there is no SKILL.md in `{path}`"),
                "name a skill, or a folder of skills",
            ));
        }
        for candidate in candidates.iter().filter(|found| found.passed_over != Some(jineng_package::PassedOver::Nested))
        {
            let mut unloadable = Skill::default();
            unloadable.name = candidate.name().into();
            let folder = PathBuf::from(&path).join(&candidate.path).components().collect();
            audits.push(audit_folder(
                candidate.skill.as_ref().unwrap_or(&unloadable),
                Ok(&listing),
                &candidate.path,
                folder,
            ));
        }
    }
    Ok(audits)
}

/// Audits one skill of a listing. If its files cannot be read, that is flagged, and its instructions are still audited.
fn audit_folder(
    skill: &Skill,
    listing: Result<&FileListing, &jineng_package::Error>,
    folder: &str,
    path: PathBuf,
) -> SkillAudit {
    let facts = match listing.map_err(Clone::clone).and_then(|listing| listing.extract(folder)) {
        Ok((tree, _)) => facts_of(skill, &tree),
        Err(error) => {
            let unread =
                AuditFact::flagged(FactKind::Unread, ".", 1, &error.message, "only its SKILL.md could be read");
            arrange(std::iter::once(unread).chain(scan::file("SKILL.md", skill.text().as_bytes())).collect())
        }
    };
    SkillAudit { name: skill.name.clone(), path, declares: skill.permissions.clone(), facts }
}

/// Returns the facts about a skill with these files.
pub(crate) fn facts_of(skill: &Skill, tree: &Tree) -> Vec<AuditFact> {
    let mut facts = Vec::from_iter(tree.0.iter().flat_map(|(path, file)| scan::file(path, &file.bytes)));
    if let Some(declared) = &skill.permissions {
        let declared: Vec<Permission> = declared.iter().filter_map(|written| written.parse().ok()).collect();
        // Instructions may show a command or an address for the user, so only code is held to the declaration.
        for fact in facts.iter_mut().filter(|fact| fact.concern.is_none() && scan::is_code(&fact.file)) {
            fact.concern = needed_permission(fact)
                .filter(|needed| !is_declared(needed, &declared))
                .map(|needed| format!("it does not declare `{needed}`"));
        }
    }
    arrange(facts)
}

/// Sorts the facts, and keeps only the first place of each. A flagged one is kept once for each file.
fn arrange(mut facts: Vec<AuditFact>) -> Vec<AuditFact> {
    facts.sort_by_key(|fact| (fact.concern.is_none(), fact.kind));
    let mut seen = HashSet::new();
    facts.retain(|fact| {
        seen.insert((fact.kind, fact.subject.clone(), fact.concern.as_ref().map(|_| fact.file.clone())))
    });
    facts
}

fn needed_permission(fact: &AuditFact) -> Option<Permission> {
    match fact.kind {
        FactKind::Host => Some(Permission::Host(fact.subject.clone(), None)),
        FactKind::Program => Some(Permission::Exec),
        FactKind::Credential => {
            Some(Permission::Secret(fact.subject.clone())).filter(|_| !fact.subject.starts_with('.'))
        }
        _ => None,
    }
}

fn is_declared(needed: &Permission, declared: &[Permission]) -> bool {
    declared.iter().any(|held| match held {
        Permission::Host(host, _) => Permission::Host(host.clone(), None).includes(needed),
        _ => held.includes(needed),
    })
}

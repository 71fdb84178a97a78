//! What a person should see of a change before agreeing to it: the audit, the diff, and skills of the same name.

use jineng_core::Library;
use jineng_core::paths::real_path;
use jineng_package::install::{Change, ChangeKind, DesiredState, Step};
use jineng_package::{FileListing, Tree};
use jineng_skill::name;
use serde::Serialize;

use crate::audit::{AuditFact, facts_of};
use crate::diff;

/// What the new version of one skill holds.
#[derive(Debug, Clone, Serialize)]
pub struct ChangeReview {
    /// The name of the skill's folder.
    pub name: String,
    /// What an audit finds in the new version and not in the installed one.
    pub facts: Vec<AuditFact>,
    /// The difference from the installed files, if this is an update.
    pub diff: Option<String>,
}

impl ChangeReview {
    /// Returns `None` unless the step brings a new version.
    pub(super) fn new(step: &Step, change: &Change) -> Option<Self> {
        let (Ok(DesiredState::Version(_, tree)), ChangeKind::Install | ChangeKind::Update) =
            (&step.target, change.action)
        else {
            return None;
        };
        let facts = |tree: &Tree| tree.skill(&change.name).map(|skill| facts_of(&skill, tree)).unwrap_or_default();
        let mut review = Self { name: change.name.clone(), facts: facts(tree), diff: None };
        if change.action == ChangeKind::Update {
            let installed =
                FileListing::open(&change.path).and_then(|listing| listing.extract("")).unwrap_or_default().0;
            let known = facts(&installed);
            let is_same = |a: &AuditFact, b: &AuditFact| {
                (a.kind, &a.subject, &a.concern) == (b.kind, &b.subject, &b.concern)
                    && (a.concern.is_none() || a.file == b.file)
            };
            review.facts.retain(|fact| !known.iter().any(|old| is_same(old, fact)));
            let paths = change.changed.iter().chain(&change.added).chain(&change.removed);
            review.diff = Some(paths.map(|path| diff::of_file(path, &installed, tree)).collect());
        }
        Some(review)
    }
}

/// Adds a note if the library has a skill of the same name in another folder.
pub(super) fn note_shadowing(library: &Library, change: &mut Change) {
    if change.action != ChangeKind::Install || change.error.is_some() {
        return;
    }
    let snapshot = library.snapshot();
    let (key, folder) = (name::key(&change.name), real_path(&change.path));
    let namesakes = Vec::from_iter(snapshot.all().iter().map(|(entry, _)| entry).filter(|entry| entry.key == key));
    let Some(other) = namesakes.iter().find(|entry| entry.folder != folder) else { return };
    let other = match library.is_built_in(other) {
        true => "the built-in skill of that name".into(),
        false => format!("the skill in {}", other.folder.display()),
    };
    let effect = match namesakes.iter().position(|entry| entry.folder == folder) {
        Some(0) => format!("it shadows {other}"),
        Some(_) => format!("it is shadowed by {other}, and so is not used"),
        None => format!("it has the name of another skill, and one will shadow the other: {other}"),
    };
    change.add_note(&format!("{effect}; `--as NAME` installs it under another name"));
}

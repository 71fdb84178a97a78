//! How the facts from an audit are shown.

use jineng_authoring::audit::{AuditFact, FactKind};
use jineng_text::{clip, one_line};

use super::output::{FAINT, WARNING};

/// The kinds of facts that need not deserve a look, with their labels.
const LABELS: [(FactKind, &str); 4] = [
    (FactKind::Host, "hosts"),
    (FactKind::Program, "programs"),
    (FactKind::Credential, "credentials"),
    (FactKind::Path, "paths"),
];

/// Returns a line for each of the first `limit` facts that deserve a look.
pub fn warnings(facts: &[AuditFact], limit: usize) -> String {
    let all = Vec::from_iter(facts.iter().filter_map(AuditFact::warning));
    let mut text: String =
        all.iter().take(limit).map(|warning| format!("  {WARNING}look at{WARNING:#} {warning}\n")).collect();
    text.extend((all.len() > limit).then(|| format!("  and {} more, which `jineng audit` shows\n", all.len() - limit)));
    text
}

/// Returns a short line for each other kind of fact. `are_new` says that they were not in the previous version.
pub fn summary(facts: &[AuditFact], are_new: bool) -> String {
    let line = |(label, subjects): (&str, Vec<&AuditFact>)| {
        let list = Vec::from_iter(subjects.iter().map(|fact| fact.subject.as_str())).join(", ");
        format!("  {FAINT}{}{label}{FAINT:#}: {}\n", if are_new { "new " } else { "" }, clip(&list, 200))
    };
    by_kind(facts).map(line).collect()
}

/// Returns each of the other facts with its place.
pub fn details(facts: &[AuditFact]) -> String {
    let line =
        |fact: &AuditFact| format!("    {}  {FAINT}{}:{}{FAINT:#}\n", fact.subject, one_line(&fact.file), fact.line);
    by_kind(facts)
        .map(|(label, facts)| format!("  {label}:\n{}", facts.into_iter().map(line).collect::<String>()))
        .collect()
}

fn by_kind(facts: &[AuditFact]) -> impl Iterator<Item = (&'static str, Vec<&AuditFact>)> {
    let of_kind = |kind| Vec::from_iter(facts.iter().filter(|fact| fact.kind == kind && fact.concern.is_none()));
    LABELS.into_iter().map(move |(kind, label)| (label, of_kind(kind))).filter(|(_, facts)| !facts.is_empty())
}

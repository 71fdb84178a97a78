//! Checks a skill against the rules of blockcell, which reads all of a skill's settings from `meta.yaml`.

use crate::diagnostic::{Diagnostic, Severity};
use crate::source::{Sidecar, SkillSource};
use crate::yaml;

pub(super) fn check(source: &SkillSource<'_>, diagnostics: &mut Vec<Diagnostic>) {
    let Sidecar::Present(meta) = source.meta else {
        let message = "blockcell reads no frontmatter, and there is no meta.yaml; write one with `jineng convert`";
        return diagnostics.push(Diagnostic::error(source.entry.path, 1, "meta-missing", message));
    };
    diagnostics.iter_mut().filter(|found| found.path == meta.path).for_each(|found| found.severity = Severity::Error);
    let Some(root) = source.meta.text().and_then(|text| yaml::read(&text, 1).ok()).map(|read| read.root) else {
        return;
    };
    for (key, code) in [("name", "name-missing"), ("description", "description-missing")] {
        if root.get(key).and_then(yaml::YamlNode::scalar).is_none() {
            diagnostics.push(Diagnostic::error(meta.path, 1, code, format!("the file has no `{key}`; add it")));
        }
    }
    let is_list_key = |pair: &&yaml::YamlPair| ["triggers", "permissions", "tools"].contains(&pair.key.as_str());
    for pair in root.pairs().iter().filter(is_list_key).filter(|pair| !matches!(pair.value, yaml::YamlNode::List(_))) {
        diagnostics.push(Diagnostic::error(
            meta.path,
            pair.line,
            "field-type",
            format!("`{}` must be a list", pair.key),
        ));
    }
    if root.get("triggers").is_none() {
        diagnostics.push(Diagnostic::warning(
            meta.path,
            1,
            "triggers-missing",
            "blockcell finds a skill by its `triggers`; add some",
        ));
    }
}

//! Produces an entry file that meets the standard, from a skill in any dialect.

use std::collections::HashSet;

use jineng_text::clip;
use serde_json::{Map, Value};

use super::rules::{header, is_fully_conforming};
use crate::limits::{MAX_COMPATIBILITY, MAX_DESCRIPTION};
use crate::model::Skill;
use crate::yaml::{YamlNode, is_unambiguous_text, quoted};

/// An entry file, and its frontmatter exactly as any YAML parser reads it.
#[derive(Debug, Clone, PartialEq)]
pub struct StandardForm {
    /// The whole `SKILL.md`.
    pub text: String,
    /// The parsed frontmatter. It always has `name` and `description`, and both are strings.
    pub frontmatter: Map<String, Value>,
}

/// Returns a standard entry file for the skill, under the standard name `name`. The original file is returned if it
/// already conforms. Otherwise it gets a new header.
pub fn form(skill: &Skill, name: &str) -> StandardForm {
    if let Some(frontmatter) = written_frontmatter(skill, name) {
        return StandardForm { text: skill.text().to_owned(), frontmatter };
    }
    let frontmatter = standard_frontmatter(skill, name);
    let mut text = String::from("---\n");
    for (key, value) in &frontmatter {
        match value {
            Value::Object(map) => {
                text += &format!("{key}:\n");
                text.extend(map.iter().map(|(key, value)| format!("  {}: {}\n", quoted(key), quoted(&as_text(value)))));
            }
            _ => text += &format!("{key}: {}\n", quoted(&as_text(value))),
        }
    }
    StandardForm { text: format!("{text}---\n\n{}\n", skill.body()), frontmatter }
}

fn written_frontmatter(skill: &Skill, name: &str) -> Option<Map<String, Value>> {
    let header = header(skill).filter(|header| header.repaired.is_none() && skill.text().starts_with("---\n"))?;
    let has_standard_closing = skill.head().trim_end().ends_with("\n---");
    let conforms = has_standard_closing
        && is_fully_conforming(header.root.pairs(), name)
        && has_only_portable_strings(&header.root);
    match header.root.to_json() {
        Value::Object(map) if conforms && map.get("description")?.as_str()?.chars().count() <= MAX_DESCRIPTION => {
            Some(map)
        }
        _ => None,
    }
}

/// Returns whether the node holds only maps and strings, which YAML 1.1 and 1.2 parsers all read in the same way.
fn has_only_portable_strings(node: &YamlNode) -> bool {
    match node {
        YamlNode::Scalar { text, plain } => !text.is_empty() && (!plain || is_unambiguous_text(text)),
        YamlNode::List(_) => false,
        YamlNode::Map(pairs) => {
            let mut seen = HashSet::new();
            pairs.iter().all(|pair| {
                seen.insert(&pair.key) && is_unambiguous_text(&pair.key) && has_only_portable_strings(&pair.value)
            })
        }
    }
}

fn standard_frontmatter(skill: &Skill, name: &str) -> Map<String, Value> {
    let joined = |list: &[String], separator: &str| (!list.is_empty()).then(|| list.join(separator));
    let present = |(key, value): (&str, Option<String>)| Some((key.to_owned(), Value::from(value?)));
    let mut metadata: Map<String, Value> = (skill.metadata.iter())
        .filter(|(key, _)| !key.starts_with("io.modelcontextprotocol/") && key.len() < 256)
        .map(|(key, value)| (key.clone(), as_text(value).into()))
        .collect();
    let extensions = [
        ("version", skill.version.clone()),
        ("display-name", skill.display_name.clone().or_else(|| (skill.name != name).then(|| skill.name.clone()))),
        ("category", skill.category.clone()),
        ("when-to-use", skill.when_to_use.clone()),
        ("argument-hint", skill.argument_hint.clone()),
        ("triggers", joined(&skill.triggers, ", ")),
        ("user-invocable", (!skill.user_invocable).then(|| "false".into())),
    ];
    metadata.extend(extensions.into_iter().filter_map(present));
    let standard = [
        ("name", Some(name.to_owned())),
        ("description", Some(clip(&skill.description, MAX_DESCRIPTION).into_owned())),
        ("license", skill.license.clone()),
        ("compatibility", skill.compatibility.as_deref().map(|text| clip(text, MAX_COMPATIBILITY).into_owned())),
        ("allowed-tools", joined(&skill.allowed_tools, " ")),
    ];
    let metadata = (!metadata.is_empty()).then(|| ("metadata".to_owned(), metadata.into()));
    standard.into_iter().filter_map(present).chain(metadata).collect()
}

fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

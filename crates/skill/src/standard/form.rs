//! A skill as an entry file that meets the standard.

use std::collections::HashSet;

use jineng_text::clip;
use serde_json::{Map, Value};

use super::rules::{header, is_spotless};
use super::{MAX_COMPATIBILITY, MAX_DESCRIPTION};
use crate::Skill;
use crate::yaml::{Node, is_word, quoted};

/// An entry file, and its frontmatter exactly as any YAML parser reads it.
#[derive(Debug, Clone, PartialEq)]
pub struct Form {
    /// The whole `SKILL.md`.
    pub text: String,
    /// Holds `name` and `description`, both text.
    pub frontmatter: Map<String, Value>,
}

/// The skill's entry file under the standard `name`: as written if that will do, else with a new header.
pub fn form(skill: &Skill, name: &str) -> Form {
    if let Some(frontmatter) = written_frontmatter(skill, name) {
        return Form { text: skill.text().to_owned(), frontmatter };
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
    Form { text: format!("{text}---\n\n{}\n", skill.body()), frontmatter }
}

fn written_frontmatter(skill: &Skill, name: &str) -> Option<Map<String, Value>> {
    let header = header(skill).filter(|header| header.repaired.is_none() && skill.text().starts_with("---\n"))?;
    let closes_plainly = skill.text()[..skill.body_start].trim_end().ends_with("\n---");
    let conforms = closes_plainly && is_spotless(header.root.pairs(), name) && is_plainly_text(&header.root);
    match header.root.to_json() {
        Value::Object(map) if conforms && map.get("description")?.as_str()?.chars().count() <= MAX_DESCRIPTION => {
            Some(map)
        }
        _ => None,
    }
}

/// Whether parsers of YAML 1.1 and 1.2 all read the node as the same maps of text.
fn is_plainly_text(node: &Node) -> bool {
    match node {
        Node::Scalar { text, plain } => !text.is_empty() && (!plain || is_word(text)),
        Node::List(_) => false,
        Node::Map(pairs) => {
            let mut seen = HashSet::new();
            pairs.iter().all(|pair| seen.insert(&pair.key) && is_word(&pair.key) && is_plainly_text(&pair.value))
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

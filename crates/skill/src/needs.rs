//! The other skills that a skill needs. The standard has no field for them, so authors use several.

use serde_json::Value;

use crate::model::Skill;
use crate::name;

/// Another skill that a skill declares.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct SkillNeed {
    /// The name, without any version or plugin.
    pub name: String,
    /// What else the field in which it was found may list.
    pub field: NeedField,
}

/// How surely a field lists skills, from most to least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum NeedField {
    /// `depends` and `requires.skills` list only skills.
    Skills,
    /// A plain `requires` may also list programs.
    SkillsOrPrograms,
    /// `dependencies` usually lists packages, so an item counts only if a skill of that name is at hand.
    Anything,
}

impl Skill {
    /// Returns the skills that this one declares that it needs, sorted by name.
    pub fn needs(&self) -> Vec<SkillNeed> {
        let mut needs = Vec::new();
        for (key, value) in &self.metadata {
            let key = key.replace(['-', '_'], "").to_lowercase();
            // The keys of a map of versions, and the words of a text, may name anything.
            let keys = value
                .as_object()
                .into_iter()
                .flat_map(|map| map.keys())
                .map(String::as_str)
                .filter(|_| key != "requires");
            let words = value.as_str().into_iter().flat_map(str::split_whitespace);
            let possible =
                keys.chain(words).filter(|_| ["requires", "depends", "dependson", "dependencies"].contains(&&*key));
            let (value, field) = match key.as_str() {
                "requires" | "depends" | "dependencies" if value.is_object() => (&value["skills"], NeedField::Skills),
                "depends" | "dependson" | "requiredskills" | "requiresskills" => (value, NeedField::Skills),
                "requires" => (value, NeedField::SkillsOrPrograms),
                "dependencies" => (value, NeedField::Anything),
                // OpenClaw and similar clients write `metadata.<host>.requires.skills`.
                _ => (&value["requires"]["skills"], NeedField::Skills),
            };
            needs.extend(names(value).map(|name| SkillNeed { name: name.into(), field }));
            needs.extend(
                possible
                    .filter(|word| is_name(word))
                    .map(|name| SkillNeed { name: name.into(), field: NeedField::Anything }),
            );
        }
        needs.retain(|need| name::key(&need.name) != name::key(&self.name));
        needs.sort();
        needs.dedup_by(|later, first| later.name == first.name);
        needs
    }

    /// Returns each NAME for which the instructions mention `../NAME/SKILL.md`.
    pub fn linked_siblings(&self) -> impl Iterator<Item = &str> {
        let body = self.body();
        let mut names = Vec::from_iter(body.match_indices("/SKILL.md").filter_map(|(at, _)| {
            let (before, name) = body[..at].rsplit_once('/')?;
            let is_sibling = before.strip_suffix("..").is_some_and(|start| !start.ends_with("../"));
            (is_sibling && is_name(name) && name::key(name) != name::key(&self.name)).then_some(name)
        }));
        names.sort_unstable();
        names.dedup();
        names.into_iter()
    }
}

/// Reads a list, or a text with commas. An item that cannot be a name, such as a sentence, is ignored.
fn names(value: &Value) -> impl Iterator<Item = &str> {
    let items = jineng_text::one_or_many(value).iter();
    let texts = items.filter_map(|item| item.as_str().or(item["name"].as_str()).or(item["skill"].as_str()));
    let names = texts.flat_map(|text| text.split([',', '，', '、'])).filter_map(|item| {
        let without_version = item.split(['@', '>', '<', '=', '^', '~']).next()?;
        Some(without_version.rsplit([':', '/']).next()?.trim_matches([' ', '[', ']', '"', '\'']))
    });
    names.filter(|name| is_name(name) && !["none", "无"].contains(&&*name.to_lowercase()))
}

fn is_name(text: &str) -> bool {
    (1..=name::MAX_LENGTH).contains(&text.chars().count())
        && text.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
}

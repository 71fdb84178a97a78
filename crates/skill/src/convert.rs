//! Converts a skill to another dialect without losing anything.
//!
//! A key that the target does not support moves to `meta.yaml`, together with its comments. If a value has to change,
//! its original is kept in `meta.yaml`, and a later conversion restores it from there.

use jineng_text::clip;

use crate::entries::{YamlEntries, YamlEntry};
use crate::limits::{MAX_COMPATIBILITY, MAX_DESCRIPTION};
use crate::model::Skill;
use crate::source::SkillSource;
use crate::target::TargetDialect;
use crate::yaml::{self, YamlNode, YamlPair, same_key};
use crate::{frontmatter, name};

/// The contents of a skill's files after conversion.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Converted {
    /// The name that the skill's folder must have.
    pub folder: String,
    /// `SKILL.md`.
    pub entry: String,
    /// `meta.yaml`, if anything belongs there.
    pub meta: Option<String>,
    /// `agents/openai.yaml`, if it has to change.
    pub codex: Option<String>,
}

/// Converts `skill`, which was parsed from `source`. Returns `None` if a sidecar is too broken to be converted.
pub fn convert(skill: &Skill, source: &SkillSource<'_>, target: TargetDialect) -> Option<Converted> {
    let header = frontmatter::split(skill.text()).ok()?.header;
    let mut front = YamlEntries::read(header.as_ref().map_or("", |header| header.yaml))?;
    let mut rest = YamlEntries::read(&source.meta.text().unwrap_or_default())?;
    let preamble = header.iter().flat_map(|header| skill.text().lines().take(header.first_line.saturating_sub(2)));
    let preamble: String = preamble.filter(|line| !line.trim().is_empty()).flat_map(|line| [line, "\n"]).collect();
    let skill = &restore_originals(skill, &mut front, &rest);
    merge(front, &mut rest);

    let is_name_accepted =
        target.accepts_name(&skill.name) && (target == TargetDialect::Blockcell || name::is_standard(&skill.name));
    let name = if is_name_accepted { skill.name.clone() } else { name::slug(&skill.name) };
    let body = format!("{preamble}{}\n", skill.body());
    let entry = if target == TargetDialect::Blockcell {
        complete_for_blockcell(skill, &mut rest);
        // If the start of the body could be mistaken for frontmatter, the name is written above it.
        if frontmatter::split(&body).map_or(true, |layout| layout.header.is_some()) {
            format!("{}\n\n{body}", skill.name)
        } else {
            body
        }
    } else {
        let mut list: Vec<YamlEntry> =
            target.keys().filter_map(|key| take_entry(key, wanted(skill, &name, key), &mut rest, target)).collect();
        list = list.into_iter().map(YamlEntry::in_portable_style).collect();
        let tail = if rest.list.is_empty() { std::mem::take(&mut rest.tail) } else { String::new() };
        format!("---\n{}---\n\n{body}", YamlEntries { list, tail }.write())
    };
    let codex =
        (target == TargetDialect::Codex && skill.disable_model_invocation).then(|| restricted_codex_sidecar(source));
    Some(Converted {
        folder: name::folder(&name),
        entry,
        meta: (!rest.list.is_empty()).then(|| rest.write()),
        codex: codex.map_or(Some(None), |closed| closed.map(Some))?,
    })
}

/// Restores the values that an earlier conversion had to change, unless the author has edited them since.
fn restore_originals(skill: &Skill, front: &mut YamlEntries, meta: &YamlEntries) -> Skill {
    let mut skill = skill.clone();
    let mut restore = |key: &str, current: &mut String, changed: &dyn Fn(&str) -> String| {
        let original =
            meta.list.iter().rfind(|entry| entry.key == key).and_then(|entry| entry.value.scalar()).map(str::trim);
        if let Some(original) = original.filter(|original| changed(original) == *current && original != current) {
            *current = original.into();
            front.list.retain(|entry| entry.key != key);
        }
    };
    restore("name", &mut skill.name, &name::slug);
    restore("description", &mut skill.description, &|text| clip(text, MAX_DESCRIPTION).into());
    skill
        .compatibility
        .iter_mut()
        .for_each(|text| restore("compatibility", text, &|text| clip(text, MAX_COMPATIBILITY).into()));
    skill
}

/// Merges the frontmatter into `into`, leaving one entry for each key. As in parsing, the frontmatter takes precedence,
/// and the two `metadata` maps are combined.
fn merge(front: YamlEntries, into: &mut YamlEntries) {
    let all = std::mem::take(&mut into.list).into_iter().chain(front.list);
    for mut entry in all {
        let Some(at) = into.list.iter().position(|known| has_key(known, &entry.key)) else {
            into.list.push(entry);
            continue;
        };
        let earlier = &into.list[at];
        let comments = format!("{}{}", earlier.comments, entry.comments);
        if entry.value.is_null() {
            entry = earlier.clone();
        } else if entry.key == "metadata" && !entry.value.pairs().is_empty() {
            let kept =
                earlier.value.pairs().iter().filter(|pair| entry.value.pairs().iter().all(|new| new.key != pair.key));
            entry = YamlEntry::new("metadata", YamlNode::Map(kept.chain(entry.value.pairs()).cloned().collect()));
        }
        entry.comments = comments;
        into.list[at] = entry;
    }
    into.tail += &front.tail;
}

fn has_key(entry: &YamlEntry, key: &str) -> bool {
    same_key(&entry.key.replace("invokable", "invocable"), &key.replace("invokable", "invocable"))
}

/// Returns the entry that the frontmatter should have for a key with a fixed type. The value comes from the parsed
/// skill, so it does not matter which file it was written in.
fn wanted(skill: &Skill, name: &str, key: &str) -> Option<YamlEntry> {
    let text = match key {
        "name" => Some(name.into()),
        "description" => Some(clip(&skill.description, MAX_DESCRIPTION).into()),
        "compatibility" => skill.compatibility.as_deref().map(|text| clip(text, MAX_COMPATIBILITY).into()),
        "license" => skill.license.clone(),
        // A tool name that contains a space would be split in a space-separated string, so a list is written.
        "allowed-tools"
            if skill.allowed_tools.iter().any(|tool| tool.split('(').next().is_some_and(|name| name.contains(' '))) =>
        {
            let items = skill.allowed_tools.iter().map(|tool| YamlEntry::text(key, tool).value);
            return Some(YamlEntry::new(key, YamlNode::List(items.collect())));
        }
        "allowed-tools" => (!skill.allowed_tools.is_empty()).then(|| skill.allowed_tools.join(" ")),
        "when_to_use" => skill.when_to_use.clone(),
        "argument-hint" => skill.argument_hint.clone(),
        "version" => skill.version.clone(),
        "displayName" => skill.display_name.clone(),
        "category" => skill.category.clone(),
        "disable-model-invocation" => return Some(YamlEntry::flag(key, skill.disable_model_invocation)),
        "user-invocable" => return Some(YamlEntry::flag(key, skill.user_invocable)),
        _ => None,
    };
    text.map(|text| YamlEntry::text(key, &text))
}

/// Returns the frontmatter entry for `key`, and removes the key from `rest`. The key stays in `rest` if the frontmatter
/// cannot hold its whole value.
fn take_entry(
    key: &str,
    wanted: Option<YamlEntry>,
    rest: &mut YamlEntries,
    target: TargetDialect,
) -> Option<YamlEntry> {
    let Some(at) = rest.list.iter().position(|entry| has_key(entry, key)) else {
        let is_default = |entry: &YamlEntry| entry.value.to_json() == (key == "user-invocable");
        return wanted.filter(|entry| !is_default(entry));
    };
    let written = &rest.list[at];
    let mut entry = match wanted {
        Some(wanted)
            if written.value.to_json().as_str().map(str::trim) == wanted.value.scalar()
                && !wanted.value.to_json().is_boolean() =>
        {
            written.clone()
        }
        Some(wanted) if written.value.to_json() == wanted.value.to_json() => written.clone(),
        Some(wanted) if ["name", "description", "compatibility"].contains(&key) && written.value.scalar().is_some() => {
            return Some(wanted);
        }
        Some(wanted) => wanted,
        None if written.value.is_null() || !can_move_unchanged(key, &written.value, target) => return None,
        None => written.clone(),
    };
    if entry.key != key {
        entry = YamlEntry::new(key, entry.value);
    }
    entry.comments = rest.list.remove(at).comments;
    Some(entry)
}

/// Returns whether a value for which `wanted` gave no entry can move to the frontmatter as it is.
fn can_move_unchanged(key: &str, value: &YamlNode, target: TargetDialect) -> bool {
    let is_text = |pair: &YamlPair| pair.value.scalar().is_some();
    match key {
        "metadata" => !value.pairs().is_empty() && (target != TargetDialect::Spec || value.pairs().iter().all(is_text)),
        "license" | "compatibility" | "allowed-tools" | "version" | "displayName" | "category" | "argument-hint" => {
            false
        }
        _ => true,
    }
}

/// Adds the keys that blockcell reads to `meta`, and rewrites those whose spelling or type it would not accept.
fn complete_for_blockcell(skill: &Skill, meta: &mut YamlEntries) {
    let list = |key: &str, items: &[String]| {
        YamlEntry::new(
            key,
            YamlNode::List(items.iter().map(|item| YamlNode::Scalar { text: item.clone(), plain: false }).collect()),
        )
    };
    let lists = [
        ("triggers", Some(&skill.triggers).filter(|all| !all.is_empty())),
        ("permissions", skill.permissions.as_ref()),
        ("tools", skill.tools.as_ref()),
    ];
    let lists = lists.into_iter().filter_map(|(key, items)| Some(list(key, items?)));
    for (place, mut wanted) in
        [YamlEntry::text("name", &skill.name), YamlEntry::text("description", &skill.description)]
            .into_iter()
            .chain(lists)
            .enumerate()
    {
        let same_kind = |value: &YamlNode| {
            !value.is_null() && std::mem::discriminant(value) == std::mem::discriminant(&wanted.value)
        };
        match meta.list.iter_mut().find(|entry| has_key(entry, &wanted.key)) {
            Some(written) if written.key == wanted.key && same_kind(&written.value) => {}
            Some(written) => {
                wanted.comments = std::mem::take(&mut written.comments);
                *written = wanted;
            }
            None => meta.list.insert(place.min(meta.list.len()), wanted),
        }
    }
}

/// Returns Codex's sidecar with the policy that is equivalent to `disable-model-invocation: true`.
fn restricted_codex_sidecar(source: &SkillSource<'_>) -> Option<String> {
    const KEY: &str = "allow_implicit_invocation";
    let mut entries = YamlEntries::read(&source.codex.text().unwrap_or_default())?;
    let written = entries.list.iter().find(|entry| entry.key == "policy").map(|entry| entry.value.clone());
    if written.as_ref().and_then(|policy| policy.get(KEY)).is_none_or(|allowed| allowed.to_json() != false) {
        let others = written.iter().flat_map(YamlNode::pairs).filter(|pair| !yaml::same_key(&pair.key, KEY)).cloned();
        let closed = YamlPair { key: KEY.into(), line: 0, value: YamlEntry::flag(KEY, false).value };
        entries.list.retain(|entry| entry.key != "policy");
        entries.list.push(YamlEntry::new("policy", YamlNode::Map(others.chain([closed]).collect())));
    }
    Some(entries.write())
}

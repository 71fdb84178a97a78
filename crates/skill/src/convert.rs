//! A skill in another dialect. Nothing is lost: a key that the target lacks moves to `meta.yaml` with its comments, and
//! a value that has to change leaves its original there, from where a later conversion takes it back.

use jineng_text::clip;

use crate::entries::{Entries, Entry};
use crate::standard::{MAX_COMPATIBILITY, MAX_DESCRIPTION};
use crate::yaml::{self, Node, Pair, same_key};
use crate::{Skill, Source, Target, frontmatter, name};

/// The files that define a skill, rewritten.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Converted {
    /// What its folder must be named.
    pub folder: String,
    /// `SKILL.md`.
    pub entry: String,
    /// `meta.yaml`, if anything belongs there.
    pub meta: Option<String>,
    /// `agents/openai.yaml`, if it has to change.
    pub codex: Option<String>,
}

/// Rewrites the `skill` that `source` was parsed to. `None` if a sidecar is too broken to be carried over.
pub fn convert(skill: &Skill, source: &Source<'_>, target: Target) -> Option<Converted> {
    let header = frontmatter::split(skill.text()).ok()?.header;
    let mut front = Entries::read(header.as_ref().map_or("", |header| header.yaml))?;
    let mut rest = Entries::read(&source.meta.text().unwrap_or_default())?;
    let preamble = header.iter().flat_map(|header| skill.text().lines().take(header.first_line.saturating_sub(2)));
    let preamble: String = preamble.filter(|line| !line.trim().is_empty()).flat_map(|line| [line, "\n"]).collect();
    let skill = &with_originals(skill, &mut front, &rest);
    merge(front, &mut rest);

    let is_fit = target.takes_name(&skill.name) && (target == Target::Blockcell || name::is_standard(&skill.name));
    let name = if is_fit { skill.name.clone() } else { name::slug(&skill.name) };
    let body = format!("{preamble}{}\n", skill.body());
    let entry = if target == Target::Blockcell {
        complete_for_blockcell(skill, &mut rest);
        // Its first line must not be taken for the start of a header.
        if frontmatter::split(&body).map_or(true, |layout| layout.header.is_some()) {
            format!("{}\n\n{body}", skill.name)
        } else {
            body
        }
    } else {
        let mut list: Vec<Entry> =
            target.keys().filter_map(|key| take(key, wanted(skill, &name, key), &mut rest, target)).collect();
        list = list.into_iter().map(Entry::in_plainest_style).collect();
        let tail = if rest.list.is_empty() { std::mem::take(&mut rest.tail) } else { String::new() };
        format!("---\n{}---\n\n{body}", Entries { list, tail }.write())
    };
    let codex = (target == Target::Codex && skill.disable_model_invocation).then(|| closed_to_models(source));
    Some(Converted {
        folder: name::folder(&name),
        entry,
        meta: (!rest.list.is_empty()).then(|| rest.write()),
        codex: codex.map_or(Some(None), |closed| closed.map(Some))?,
    })
}

/// Takes back the values that an earlier conversion had to change, unless they were edited since.
fn with_originals(skill: &Skill, front: &mut Entries, meta: &Entries) -> Skill {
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

/// One entry for each key. As in parsing, the frontmatter wins, and the two `metadata` maps are joined.
fn merge(front: Entries, into: &mut Entries) {
    let all = std::mem::take(&mut into.list).into_iter().chain(front.list);
    for mut entry in all {
        let Some(at) = into.list.iter().position(|known| is_key(known, &entry.key)) else {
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
            entry = Entry::new("metadata", Node::Map(kept.chain(entry.value.pairs()).cloned().collect()));
        }
        entry.comments = comments;
        into.list[at] = entry;
    }
    into.tail += &front.tail;
}

fn is_key(entry: &Entry, key: &str) -> bool {
    same_key(&entry.key.replace("invokable", "invocable"), &key.replace("invokable", "invocable"))
}

/// The value that a key with a fixed type must have, wherever it was read from.
fn wanted(skill: &Skill, name: &str, key: &str) -> Option<Entry> {
    let text = match key {
        "name" => Some(name.into()),
        "description" => Some(clip(&skill.description, MAX_DESCRIPTION).into()),
        "compatibility" => skill.compatibility.as_deref().map(|text| clip(text, MAX_COMPATIBILITY).into()),
        "license" => skill.license.clone(),
        // A space would split such a name, so the list stays a list.
        "allowed-tools"
            if skill.allowed_tools.iter().any(|tool| tool.split('(').next().is_some_and(|name| name.contains(' '))) =>
        {
            let items = skill.allowed_tools.iter().map(|tool| Entry::text(key, tool).value);
            return Some(Entry::new(key, Node::List(items.collect())));
        }
        "allowed-tools" => (!skill.allowed_tools.is_empty()).then(|| skill.allowed_tools.join(" ")),
        "when_to_use" => skill.when_to_use.clone(),
        "argument-hint" => skill.argument_hint.clone(),
        "version" => skill.version.clone(),
        "displayName" => skill.display_name.clone(),
        "category" => skill.category.clone(),
        "disable-model-invocation" => return Some(Entry::flag(key, skill.disable_model_invocation)),
        "user-invocable" => return Some(Entry::flag(key, skill.user_invocable)),
        _ => None,
    };
    text.map(|text| Entry::text(key, &text))
}

/// The frontmatter's entry for `key`, which leaves `rest` unless some of it would be lost.
fn take(key: &str, wanted: Option<Entry>, rest: &mut Entries, target: Target) -> Option<Entry> {
    let Some(at) = rest.list.iter().position(|entry| is_key(entry, key)) else {
        let is_default = |entry: &Entry| entry.value.to_json() == (key == "user-invocable");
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
        None if written.value.is_null() || !fits(key, &written.value, target) => return None,
        None => written.clone(),
    };
    if entry.key != key {
        entry = Entry::new(key, entry.value);
    }
    entry.comments = rest.list.remove(at).comments;
    Some(entry)
}

fn fits(key: &str, value: &Node, target: Target) -> bool {
    let is_text = |pair: &Pair| pair.value.scalar().is_some();
    match key {
        "metadata" => !value.pairs().is_empty() && (target != Target::Spec || value.pairs().iter().all(is_text)),
        "license" | "compatibility" | "allowed-tools" | "version" | "displayName" | "category" | "argument-hint" => {
            false
        }
        _ => true,
    }
}

fn complete_for_blockcell(skill: &Skill, meta: &mut Entries) {
    let list = |key: &str, items: &[String]| {
        Entry::new(
            key,
            Node::List(items.iter().map(|item| Node::Scalar { text: item.clone(), plain: false }).collect()),
        )
    };
    let lists = [
        ("triggers", Some(&skill.triggers).filter(|all| !all.is_empty())),
        ("permissions", skill.permissions.as_ref()),
        ("tools", skill.tools.as_ref()),
    ];
    let lists = lists.into_iter().filter_map(|(key, items)| Some(list(key, items?)));
    for (place, mut wanted) in [Entry::text("name", &skill.name), Entry::text("description", &skill.description)]
        .into_iter()
        .chain(lists)
        .enumerate()
    {
        let same_kind =
            |value: &Node| !value.is_null() && std::mem::discriminant(value) == std::mem::discriminant(&wanted.value);
        match meta.list.iter_mut().find(|entry| is_key(entry, &wanted.key)) {
            Some(written) if written.key == wanted.key && same_kind(&written.value) => {}
            Some(written) => {
                wanted.comments = std::mem::take(&mut written.comments);
                *written = wanted;
            }
            None => meta.list.insert(place.min(meta.list.len()), wanted),
        }
    }
}

/// Codex's sidecar, with the policy that stands for `disable-model-invocation`.
fn closed_to_models(source: &Source<'_>) -> Option<String> {
    const KEY: &str = "allow_implicit_invocation";
    let mut entries = Entries::read(&source.codex.text().unwrap_or_default())?;
    let written = entries.list.iter().find(|entry| entry.key == "policy").map(|entry| entry.value.clone());
    if written.as_ref().and_then(|policy| policy.get(KEY)).is_none_or(|allowed| allowed.to_json() != false) {
        let others = written.iter().flat_map(Node::pairs).filter(|pair| !yaml::same_key(&pair.key, KEY)).cloned();
        let closed = Pair { key: KEY.into(), line: 0, value: Entry::flag(KEY, false).value };
        entries.list.retain(|entry| entry.key != "policy");
        entries.list.push(Entry::new("policy", Node::Map(others.chain([closed]).collect())));
    }
    Some(entries.write())
}

//! Rewrites a skill's files so that they validly say what the lenient parser already takes them to mean. Comments and
//! the order of keys are kept.

use jineng_text::decode;

use crate::entries::{YamlEntries, YamlEntry};
use crate::model::Skill;
use crate::parse::parse;
use crate::source::{Sidecar, SkillSource, SourceFile, folder_name};
use crate::{frontmatter, lint, name};

/// Returns the repaired entry file and the repaired `meta` sidecar, with `None` for a file that needs no repair. Both
/// are `None` if the repairs would change the skill's meaning.
pub fn fix(source: &SkillSource<'_>) -> [Option<Vec<u8>>; 2] {
    let repair = || {
        let before = parse(source).skill?;
        let entry = rewritten(source.entry.bytes, |text| repaired_entry_file(text, &before, source));
        let meta = match source.meta {
            Sidecar::Present(file) if file.path.extension().is_some_and(|ending| ending != "json") => {
                rewritten(file.bytes, |text| Some(repaired_entries(text)?.write())).map(|bytes| (file.path, bytes))
            }
            _ => None,
        };
        let after = parse(&SkillSource {
            entry: SourceFile { bytes: entry.as_deref().unwrap_or(source.entry.bytes), ..source.entry },
            meta: meta.as_ref().map_or(source.meta, |(path, bytes)| Sidecar::Present(SourceFile { path, bytes })),
            ..*source
        });
        means_the_same(before, after.skill?).then(|| [entry, meta.map(|(_, bytes)| bytes)])
    };
    repair().unwrap_or_default()
}

/// Applies `change` to a file's text, and encodes the result as UTF-8 with no byte order mark and with the file's
/// original line endings. Returns `None` if the file cannot be changed or does not need to be.
fn rewritten(bytes: &[u8], change: impl FnOnce(&str) -> Option<String>) -> Option<Vec<u8>> {
    let old = decode(bytes).ok().filter(|decoded| decoded.damaged_line.is_none())?.text;
    let new = change(&lint::without_invisible(&old))?;
    let has_byte_order_mark = matches!(bytes, [0xEF, 0xBB, 0xBF, ..] | [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]);
    let ending = if bytes.contains(&b'\r') { "\r\n" } else { "\n" };
    (has_byte_order_mark || new.trim_end() != old.trim_end()).then(|| new.replace('\n', ending).into_bytes())
}

fn repaired_entry_file(text: &str, skill: &Skill, source: &SkillSource<'_>) -> Option<String> {
    let layout = frontmatter::split(text).ok()?;
    let Some(header) = layout.header else { return Some(text.into()) };
    let mut entries = repaired_entries(header.yaml)?;
    let folder = folder_name(source.entry.path);
    match entries.list.iter_mut().rfind(|entry| entry.key == "name") {
        None if matches!(source.meta, Sidecar::Absent) => entries.list.insert(0, YamlEntry::text("name", &skill.name)),
        // Both spellings have the same lookup key, so renaming the skill breaks no grant or reference.
        Some(entry) if skill.name != folder && name::key(&skill.name) == folder && name::is_standard(&folder) => {
            let comments = std::mem::take(&mut entry.comments);
            *entry = YamlEntry::text("name", &folder);
            entry.comments = comments;
        }
        _ => {}
    }
    let above = text.lines().take(header.first_line.saturating_sub(2)).filter(|line| !line.trim().is_empty());
    let above: String = above.flat_map(|line| [line, "\n"]).collect();
    let gap = if text[..layout.body_start].ends_with("\n\n") { "\n" } else { "" };
    Some(format!("---\n{}---\n{gap}{above}{}", entries.write(), &text[layout.body_start..]))
}

fn repaired_entries(yaml: &str) -> Option<YamlEntries> {
    let mut entries = YamlEntries::read(yaml)?;
    // If a key is set twice, the overridden entry is kept as a comment.
    while let Some(at) =
        (0..entries.list.len()).find(|&at| entries.list[at + 1..].iter().any(|later| later.key == entries.list[at].key))
    {
        let overridden = entries.list.remove(at);
        let lines: String = overridden.lines().lines().map(|line| format!("# {line}\n")).collect();
        entries.list[at].comments.insert_str(0, &(overridden.comments + &lines));
    }
    Some(entries)
}

fn means_the_same(before: Skill, after: Skill) -> bool {
    let normalised = |skill: Skill| {
        let description = lint::without_invisible(&skill.description).into_owned();
        Skill { name: name::key(&skill.name), description, text: Default::default(), body_start: 0, ..skill }
    };
    after.body().ends_with(lint::without_invisible(before.body()).trim()) && normalised(before) == normalised(after)
}

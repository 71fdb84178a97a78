//! Repairs that write down what lenient loading already takes a file to mean, keeping its comments and order.

use jineng_text::decode;

use crate::entries::{Entries, Entry};
use crate::parse::folder_name;
use crate::{File, Sidecar, Skill, Source, frontmatter, lint, name, parse};

/// The entry file and the `meta` sidecar, each if it needs mending. Nothing is mended if its meaning would change.
pub fn fix(source: &Source<'_>) -> [Option<Vec<u8>>; 2] {
    let mend = || {
        let before = parse(source).skill?;
        let entry = rewritten(source.entry.bytes, |text| entry_file(text, &before, source));
        let meta = match source.meta {
            Sidecar::Present(file) if file.path.extension().is_some_and(|ending| ending != "json") => {
                rewritten(file.bytes, |text| Some(mended(text)?.write())).map(|bytes| (file.path, bytes))
            }
            _ => None,
        };
        let after = parse(&Source {
            entry: File { bytes: entry.as_deref().unwrap_or(source.entry.bytes), ..source.entry },
            meta: meta.as_ref().map_or(source.meta, |(path, bytes)| Sidecar::Present(File { path, bytes })),
            ..*source
        });
        means_the_same(before, after.skill?).then(|| [entry, meta.map(|(_, bytes)| bytes)])
    };
    mend().unwrap_or_default()
}

/// As UTF-8 with no byte order mark, in the file's own line endings.
fn rewritten(bytes: &[u8], change: impl FnOnce(&str) -> Option<String>) -> Option<Vec<u8>> {
    let old = decode(bytes).ok().filter(|decoded| decoded.damaged_line.is_none())?.text;
    let new = change(&lint::without_invisible(&old))?;
    let is_marked = matches!(bytes, [0xEF, 0xBB, 0xBF, ..] | [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]);
    let ending = if bytes.contains(&b'\r') { "\r\n" } else { "\n" };
    (is_marked || new.trim_end() != old.trim_end()).then(|| new.replace('\n', ending).into_bytes())
}

fn entry_file(text: &str, skill: &Skill, source: &Source<'_>) -> Option<String> {
    let layout = frontmatter::split(text).ok()?;
    let Some(header) = layout.header else { return Some(text.into()) };
    let mut entries = mended(header.yaml)?;
    let folder = folder_name(source.entry.path);
    match entries.list.iter_mut().rfind(|entry| entry.key == "name") {
        None if matches!(source.meta, Sidecar::Absent) => entries.list.insert(0, Entry::text("name", &skill.name)),
        // It is looked up alike, so no grant or reference is lost.
        Some(entry) if skill.name != folder && name::key(&skill.name) == folder && name::is_standard(&folder) => {
            let comments = std::mem::take(&mut entry.comments);
            *entry = Entry::text("name", &folder);
            entry.comments = comments;
        }
        _ => {}
    }
    let above = text.lines().take(header.first_line.saturating_sub(2)).filter(|line| !line.trim().is_empty());
    let above: String = above.flat_map(|line| [line, "\n"]).collect();
    let gap = if text[..layout.body_start].ends_with("\n\n") { "\n" } else { "" };
    Some(format!("---\n{}---\n{gap}{above}{}", entries.write(), &text[layout.body_start..]))
}

fn mended(yaml: &str) -> Option<Entries> {
    let mut entries = Entries::read(yaml)?;
    // A value that a later one overrides stays, as a comment.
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
    let essence = |skill: Skill| {
        let description = lint::without_invisible(&skill.description).into_owned();
        Skill { name: name::key(&skill.name), description, text: String::new(), body_start: 0, ..skill }
    };
    after.body().ends_with(lint::without_invisible(before.body()).trim()) && essence(before) == essence(after)
}

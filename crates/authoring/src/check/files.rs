//! Checks a skill's files for secrets, hidden text and dead links, and counts their tokens.

use std::path::Path;

use jineng_library::{Bundle, HiddenPaths, SkillEntry, catalog};
use jineng_skill::{Diagnostic, lint};
use jineng_text::tokens;
use serde::Serialize;

/// A file with more bytes than this is taken to be data, and is not read.
const MAX_READ: u64 = 2 << 20;
/// The standard advises that a skill's body have at most this many tokens.
const ADVISED_TOKENS: usize = 5_000;

/// How many tokens a skill costs at each stage of its use.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
#[schemars(rename = "Cost")]
pub struct TokenCost {
    /// The skill's name.
    pub name: String,
    /// The tokens of its line in the catalog, which is part of every conversation.
    pub catalog: usize,
    /// The tokens of its instructions, which are added when it is loaded.
    pub instructions: usize,
    /// The tokens of all its other text files, if each were read.
    pub files: usize,
}

impl TokenCost {
    /// Counts the tokens of a skill.
    pub fn of(entry: &SkillEntry) -> Self {
        let mut files = 0;
        each_text(entry, |_, text| files += tokens::count(text));
        let catalog = tokens::count(&catalog::line(entry, jineng_skill::standard::MAX_DESCRIPTION));
        Self { name: entry.skill.name.clone(), catalog, instructions: tokens::count(entry.skill.body()), files }
    }

    /// Returns a warning if the body is longer than the standard advises.
    pub(super) fn length_warning(&self, entry: &SkillEntry) -> Option<Diagnostic> {
        let message = format!(
            "the body has {} tokens, and {ADVISED_TOKENS} are advised; move detail to other files",
            self.instructions
        );
        (self.instructions > ADVISED_TOKENS)
            .then(|| Diagnostic::warning(&entry.path, entry.skill.body_line(), "body-tokens", message))
    }
}

pub(super) fn check(entry: &SkillEntry) -> Vec<Diagnostic> {
    let mut found = lint::content(&entry.path, entry.skill.text());
    found.extend(dead_references(&entry.path, entry.skill.text(), &entry.folder, &entry.folder));
    if !entry.has_files {
        return found;
    }
    each_text(entry, |relative, text| {
        let path = entry.path.with_file_name(relative);
        found.extend(lint::content(&path, text));
        // Only references are checked, because templates and samples link to files of the project that they are for.
        if relative.starts_with("reference") && relative.ends_with(".md") {
            let file_folder = entry.folder.join(relative).with_file_name("");
            let links = dead_references(&path, text, &file_folder, &entry.folder);
            found.extend(links.filter(|dead| dead.code == "dead-link"));
        }
    });
    if entry.folder.join(".env").exists() {
        found.push(Diagnostic::warning(
            &entry.path.with_file_name(".env"),
            1,
            "secret",
            "`pack` leaves this out, but git or a copy would share it",
        ));
    }
    found
}

/// Warns about each path in the text that exists neither in the file's own folder nor in the skill's.
fn dead_references<'a>(
    path: &'a Path,
    text: &str,
    file_folder: &'a Path,
    skill_folder: &'a Path,
) -> impl Iterator<Item = Diagnostic> + use<'a> {
    let dead = lint::references(text)
        .into_iter()
        .filter(|found| !file_folder.join(&found.path).exists() && !skill_folder.join(&found.path).exists());
    dead.map(|found| {
        let (code, noun) = if found.is_script { ("missing-script", "script") } else { ("dead-link", "linked file") };
        let message = format!(
            "the {noun} `{}` is not in the skill; add it, or fix the path",
            jineng_text::clip(&found.path, 200)
        );
        Diagnostic::warning(path, found.line, code, message)
    })
}

/// Visits each bundled text file except SKILL.md files, since a nested skill is checked separately.
fn each_text(entry: &SkillEntry, mut visit: impl FnMut(&str, &str)) {
    let Ok(bundle) = Bundle::open(&entry.folder, HiddenPaths::default()) else { return };
    for file in bundle.files().iter().filter(|file| !Path::new(&file.path.to_lowercase()).ends_with("skill.md")) {
        let text = bundle.read(Path::new(&file.path), MAX_READ).ok().and_then(|bytes| jineng_text::decode(&bytes).ok());
        if let Some(decoded) = text {
            visit(&file.path, &decoded.text);
        }
    }
}

//! A skill's files: what they hide, what they point at, and what they cost.

use std::path::Path;

use jineng_library::{Bundle, Entry, Hidden, catalog};
use jineng_skill::{Diagnostic, lint};
use jineng_text::tokens;
use serde::Serialize;

/// A larger file is data, and is not read. In bytes.
const MAX_READ: u64 = 2 << 20;
/// The standard's advice on a body.
const ADVISED_TOKENS: usize = 5_000;

/// What each stage of disclosure costs, in tokens.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Cost {
    /// The skill's name.
    pub name: String,
    /// Its line in the catalog, which every conversation pays.
    pub catalog: usize,
    /// Its instructions, once it is loaded.
    pub instructions: usize,
    /// All its other text files, if each were read.
    pub files: usize,
}

impl Cost {
    pub(crate) fn of(entry: &Entry) -> Self {
        let mut files = 0;
        each_text(entry, |_, text| files += tokens::count(text));
        let catalog = tokens::count(&catalog::line(entry, jineng_skill::standard::MAX_DESCRIPTION));
        Self { name: entry.skill.name.clone(), catalog, instructions: tokens::count(entry.skill.body()), files }
    }

    pub(super) fn advice(&self, entry: &Entry) -> Option<Diagnostic> {
        let message = format!(
            "the body has {} tokens, and {ADVISED_TOKENS} are advised; move detail to other files",
            self.instructions
        );
        (self.instructions > ADVISED_TOKENS)
            .then(|| Diagnostic::warning(&entry.path, entry.skill.body_line(), "body-tokens", message))
    }
}

pub(super) fn check(entry: &Entry) -> Vec<Diagnostic> {
    let mut found = lint::content(&entry.path, entry.skill.text());
    found.extend(dead_references(&entry.path, entry.skill.text(), &entry.folder, &entry.folder));
    if !entry.has_files {
        return found;
    }
    each_text(entry, |relative, text| {
        let path = entry.path.with_file_name(relative);
        found.extend(lint::content(&path, text));
        // Templates and samples link to files of the project that they are for.
        if relative.starts_with("reference") && relative.ends_with(".md") {
            let beside = entry.folder.join(relative).with_file_name("");
            let links = dead_references(&path, text, &beside, &entry.folder);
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

fn dead_references<'a>(
    path: &'a Path,
    text: &str,
    beside: &'a Path,
    top: &'a Path,
) -> impl Iterator<Item = Diagnostic> + use<'a> {
    let dead = lint::references(text)
        .into_iter()
        .filter(|found| !beside.join(&found.path).exists() && !top.join(&found.path).exists());
    dead.map(|found| {
        let (code, noun) = if found.is_script { ("missing-script", "script") } else { ("dead-link", "linked file") };
        let message = format!(
            "the {noun} `{}` is not in the skill; add it, or mend the path",
            jineng_text::clip(&found.path, 200)
        );
        Diagnostic::warning(path, found.line, code, message)
    })
}

/// Each bundled text file but the entry files, whose skills are checked by themselves.
fn each_text(entry: &Entry, mut visit: impl FnMut(&str, &str)) {
    let Ok(bundle) = Bundle::open(&entry.folder, Hidden::default()) else { return };
    for file in bundle.files().iter().filter(|file| !Path::new(&file.path.to_lowercase()).ends_with("skill.md")) {
        let text = bundle.read(Path::new(&file.path), MAX_READ).ok().and_then(|bytes| jineng_text::decode(&bytes).ok());
        text.inspect(|decoded| visit(&file.path, &decoded.text));
    }
}

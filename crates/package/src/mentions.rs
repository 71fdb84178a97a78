//! Finds the paths in a skill's text that lead out of its folder.
//!
//! A lock file records where such paths were moved, and `sync` repeats the rewriting to get the locked hashes. So what is
//! found here is part of the lock file's format.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::listing::{FileListing, join, parent};

/// Matches a path that starts at the plugin's root (group 1), above the skill's folder (2) or above the file's own. Group 3
/// is the rest.
static PATH: LazyLock<Regex> = LazyLock::new(|| {
    let plugin = r#"("\$\{?CLAUDE_PLUGIN_ROOT\}?"/|\$\{?CLAUDE_PLUGIN_ROOT\}?/)"#;
    let skill = r"(\{baseDir\}/|\$\{?(?:CLAUDE_)?SKILL_DIR\}?/)?(?:\./)?(?:\.\./)+";
    Regex::new(&format!(r"(?:{plugin}|{skill})([\w%+@-][\w.%+@/-]*|\.\w[\w.%+@/-]*)")).expect("the pattern is valid")
});
/// Matches the words before a path that is worked in or written to. A copy would be no substitute for it.
static DESTINATION: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i)(?:\bcd|[^-=\s] >>?|-o|--out\w*|\b(?:save|write|append)\b[^.;]{0,40}\b(?:to|into)|保存到|写入|输出到)[\s`'\x22]*$";
    Regex::new(pattern).expect("the pattern is valid")
});
const SCRIPT_ENDINGS: [&str; 7] = [".py", ".sh", ".js", ".ts", ".mjs", ".cjs", ".rhai"];

/// One such path.
pub(crate) struct Mention<'a> {
    /// Its place in the text.
    pub span: Range<usize>,
    /// The path as it is written.
    pub written: &'a str,
    /// The path from the top of the source, which may still have `..` in it.
    pub route: String,
    /// What it leads to, if the source has that.
    pub target: Option<String>,
    /// The folder that a replacement starts from, as it is written: `../` for each level of the file, or a placeholder.
    pub skill_folder: String,
    /// Whether it is in the body of a Markdown file, where another relative path means the same.
    pub can_be_rewritten: bool,
    /// Whether it is a link or names a Markdown file, and so is unlikely to be an example.
    pub is_reference: bool,
}

/// The skill whose text is searched.
#[derive(Clone, Copy)]
pub(crate) struct SkillPlace<'a> {
    pub listing: &'a FileListing,
    pub folder: &'a str,
    pub plugin_root: &'a str,
}

impl SkillPlace<'_> {
    /// Returns the mentions in one of the skill's files, in order.
    pub fn mentions<'t>(&self, file: &str, text: &'t str) -> Vec<Mention<'t>> {
        let is_markdown = is_markdown(file);
        if !is_markdown && !is_script(file) || !text.contains("../") && !text.contains("CLAUDE_PLUGIN_ROOT") {
            return Vec::new();
        }
        let has_header = text.trim_start_matches('\u{FEFF}').starts_with("---");
        let body_start = text.find("\n---").filter(|_| has_header).unwrap_or(0);
        let mut found = Vec::new();
        let mut start = 0;
        let mut fence = None;
        for line in text.split_inclusive('\n') {
            if let Some(language) = line.trim().strip_prefix("```") {
                fence = fence.is_none().then_some(language);
            }
            for mut mention in self.in_line(file, line) {
                // Sample code has paths of the project that it is for, such as `../../tsconfig.json`.
                let is_sample = fence
                    .is_some_and(|language| !["", "sh", "bash", "shell", "console"].contains(&language))
                    && mention.written.starts_with('.')
                    && !self::is_markdown(mention.written);
                let before =
                    &line[line.floor_char_boundary(mention.span.start.saturating_sub(100))..mention.span.start];
                mention.can_be_rewritten =
                    is_markdown && start >= body_start && !is_sample && !DESTINATION.is_match(before);
                mention.is_reference &= is_markdown && fence.is_none();
                mention.span = start + mention.span.start..start + mention.span.end;
                found.push(mention);
            }
            start += line.len();
        }
        found
    }

    fn in_line<'t>(&self, file: &str, line: &'t str) -> Vec<Mention<'t>> {
        let mention = |found: regex::Captures<'t>| {
            let (whole, rest) = (found.get(0)?, found.get(3)?);
            let before = &line[..whole.start()];
            let is_tail = before.ends_with(|c: char| c.is_ascii_alphanumeric() || "./".contains(c));
            // A script joins its own folder and such a path, as in `$(dirname "$0")/../lib.sh`.
            if is_tail && !(is_script(file) && before.ends_with('/')) {
                return None;
            }
            let levels = line[whole.start()..rest.start()].matches("../").count();
            let placeholder = found.get(2).map(|placeholder| placeholder.as_str());
            let depth = file.matches('/').count();
            let base = match (found.get(1), placeholder) {
                (Some(_), _) => self.plugin_root.to_owned(),
                (_, Some(_)) => self.folder.to_owned(),
                _ if levels <= depth => return None,
                _ => join(self.folder, parent(file)),
            };
            let in_brackets = line[rest.start()..].split_once('>').filter(|_| before.ends_with("](<"));
            let path = in_brackets
                .map_or_else(|| without_prose(rest.as_str()), |(path, _)| path.split('#').next().unwrap_or(path));
            let decoded = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
            let route = join(&base, &format!("{}{decoded}", "../".repeat(levels)));
            let span = whole.start()..rest.start() + path.len();
            // In `../docs/*.md` or `../docs/{name}.md`, the pattern stops before the end of the path.
            let is_whole = !line[span.end..].starts_with(['{', '<', '$']) || path.ends_with('/');
            Some(Mention {
                written: &line[span.clone()],
                target: self.listing.existing(&route).filter(|_| is_whole),
                skill_folder: placeholder.map_or_else(|| "../".repeat(depth), Into::into),
                can_be_rewritten: false,
                is_reference: is_whole && (before.ends_with("](") || is_markdown(path)),
                route,
                span,
            })
        };
        PATH.captures_iter(line).filter_map(mention).collect()
    }
}

/// Cuts off what follows a path with no space between: a full stop, or Chinese after a file's extension.
fn without_prose(path: &str) -> &str {
    let extension = path.rfind('.').filter(|at| path[at + 1..].starts_with(|c: char| c.is_ascii_alphabetic()));
    let end = extension
        .and_then(|at| Some(at + path[at..].find(|c: char| !c.is_ascii()).filter(|_| !path[at..].contains('/'))?));
    path[..end.unwrap_or(path.len())].trim_end_matches('.')
}

pub(crate) fn is_markdown(path: &str) -> bool {
    path.to_lowercase().ends_with(".md")
}

pub(crate) fn is_script(path: &str) -> bool {
    SCRIPT_ENDINGS.iter().any(|ending| path.ends_with(ending))
}

//! Finds things in a skill's files that a reader could miss: invisible characters, credentials, and references to other
//! files.

use std::borrow::Cow;
use std::path::Path;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag};
use regex::{Captures, Regex};

use crate::diagnostic::Diagnostic;

/// Captures invisible characters in group 1. Some flag emoji are made of tag characters, so they are matched first and
/// not captured. Zero-width joiners are allowed, because some writing systems need them.
static INVISIBLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\x{1F3F4}[\x{E0061}-\x{E007A}]{5}\x{E007F}|([\x{200B}\x{202A}-\x{202E}\x{2060}-\x{2064}\x{2066}-\x{2069}\x{FEFF}\x{E0000}-\x{E007F}]+|[\x{E0100}-\x{E01EF}]{2,})",
    )
});

const CREDENTIALS: [(&str, &str); 9] = [
    ("an AWS key", "AKIA[0-9A-Z]{16}"),
    ("a GitHub token", "gh[pousr]_[0-9A-Za-z]{36}|github_pat_[0-9A-Za-z_]{40}"),
    ("a GitLab token", "glpat-[0-9A-Za-z_-]{20}"),
    ("an API key", "sk-(?:ant-|proj-)[0-9A-Za-z_-]{32}|sk-[0-9A-Za-z]{32}|sk_live_[0-9A-Za-z]{20}"),
    ("a Slack token", "xox[abprs]-[0-9]{6}[0-9A-Za-z-]{16}"),
    ("a Google key", "AIza[0-9A-Za-z_-]{35}"),
    ("a Hugging Face token", "hf_[0-9A-Za-z]{34}"),
    ("a Telegram token", ":AA[0-9A-Za-z_-]{33}"),
    ("a private key", r"PRIVATE KEY-----(?:\n|\\n)[0-9A-Za-z+/]{4}"),
];

static ANY_CREDENTIAL: LazyLock<Regex> =
    LazyLock::new(|| pattern(&CREDENTIALS.map(|(_, one)| format!("({one})")).join("|")));

fn pattern(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// Reports the first invisible text and the first credential in a file. The messages do not quote either of them.
pub fn content(path: &Path, text: &str) -> Vec<Diagnostic> {
    let hidden = invisible_text(text).next().map(|(at, first)| {
        let message = format!(
            "this line has invisible characters that a model would read, starting with U+{:04X}; remove them",
            u32::from(first)
        );
        Diagnostic::warning(path, line_of(text, at), "invisible-character", message)
    });
    let is_real = |found: &Captures<'_>| {
        !["xxxx", "example", "your", "0000000", "1234567"].iter().any(|sample| found[0].to_lowercase().contains(sample))
    };
    let credential = ANY_CREDENTIAL.captures_iter(text).find(is_real).and_then(|found| {
        let (group, (kind, _)) = found.iter().skip(1).zip(CREDENTIALS).find(|(group, _)| group.is_some())?;
        let message = format!("this looks like {kind}; revoke it, and let the skill read it from the environment");
        Some(Diagnostic::warning(path, line_of(text, group?.start()), "secret", message))
    });
    hidden.into_iter().chain(credential).collect()
}

/// Replaces what looks like a credential, so that the text can be quoted.
pub fn without_credentials(text: &str) -> Cow<'_, str> {
    ANY_CREDENTIAL.replace_all(text, "[secret]")
}

/// Returns the offset and the first character of each run of invisible characters.
pub fn invisible_text(text: &str) -> impl Iterator<Item = (usize, char)> {
    let runs = (!text.is_ascii()).then(|| INVISIBLE.captures_iter(text)).into_iter().flatten();
    runs.filter_map(|found| found.get(1)).filter_map(|run| Some((run.start(), run.as_str().chars().next()?)))
}

/// Removes the characters that a reader cannot see.
pub fn without_invisible(text: &str) -> Cow<'_, str> {
    INVISIBLE.replace_all(
        text,
        |found: &Captures<'_>| if found.get(1).is_some() { String::new() } else { found[0].to_owned() },
    )
}

/// A place in Markdown that refers to a file.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reference {
    /// The relative path, with `/` as its separator.
    pub path: String,
    /// The line, counted from 1.
    pub line: usize,
    /// True if the text mentions a script, and false if it links to the file.
    pub is_script: bool,
}

/// Returns the first reference to each file.
pub fn references(markdown: &str) -> Vec<Reference> {
    static SCRIPT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"scripts/[0-9A-Za-z_./-]+\.(?:py|sh|mjs|cjs|js|ts)(?-u:\b)"));
    let link = |(event, span): (Event<'_>, std::ops::Range<usize>)| {
        let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event else { return None };
        let path = percent_encoding::percent_decode_str(dest_url.split(['#', '?']).next()?).decode_utf8_lossy();
        // URLs, absolute paths and template placeholders do not refer to files of the skill.
        let is_file = path.contains(['.', '/'])
            && !path.starts_with(['/', '~'])
            && !path.contains([':', '{', '$', '<', '*', '@']);
        is_file.then(|| (path.into_owned(), span.start, false))
    };
    // Most texts link only to the web, and need not be parsed.
    let has_links = memchr::memchr_iter(b']', markdown.as_bytes()).any(|at| {
        let target = ["](", "]:"].iter().find_map(|opening| markdown[at..].strip_prefix(opening)).map(str::trim_start);
        target.is_some_and(|target| !["http://", "https://", "#"].iter().any(|start| target.starts_with(start)))
    });
    let links = has_links.then(|| Parser::new(markdown).into_offset_iter().filter_map(link)).into_iter().flatten();
    let scripts = SCRIPT.find_iter(markdown).filter(|found| {
        let before = &markdown[..found.start()];
        let before = ["./", "{baseDir}/", "SKILL_DIR}/", "SKILL_DIR/"]
            .iter()
            .find_map(|own| before.strip_suffix(own).filter(|rest| *own != "./" || !rest.ends_with('.')).map(|_| ""))
            .unwrap_or(before);
        !before.ends_with(|c: char| c.is_ascii_alphanumeric() || "/._-".contains(c))
    });
    let mut found: Vec<_> =
        links.chain(scripts.map(|found| (found.as_str().to_owned(), found.start(), true))).collect();
    found.sort();
    found.dedup_by(|later, first| later.0 == first.0);
    found.into_iter().map(|(path, at, is_script)| Reference { path, line: line_of(markdown, at), is_script }).collect()
}

fn line_of(text: &str, offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count() + 1
}

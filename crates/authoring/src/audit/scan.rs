//! Finds the facts in one file.

use jineng_skill::lint;

use super::fact::{AuditFact, FactKind};
use super::patterns::{
    CONTACT, INSTRUCTION, RULES, SECRET_NAME, SHELL_WORDS, STARTED_PROGRAM, SYSTEM_PATH, UNRENDERED, URL,
};

const CODE_ENDINGS: [&str; 12] = ["py", "sh", "bash", "zsh", "js", "mjs", "cjs", "ts", "rhai", "ps1", "rb", "bat"];
/// The first bytes of programs for Linux, Windows and macOS.
const PROGRAM_SIGNATURES: [&[u8]; 4] = [b"\x7FELF", b"MZ", b"\xCF\xFA\xED\xFE", b"\xCA\xFE\xBA\xBE"];
/// The most matches of one pattern in one file that are reported.
const MAX_MATCHES: usize = 200;

/// What a line of a file holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LineKind {
    Prose,
    Shell,
    OtherCode,
}

struct ScannedFile<'a> {
    path: &'a str,
    text: &'a str,
    /// The offset at which each line starts, with what it holds.
    lines: Vec<(usize, LineKind)>,
}

pub(super) fn is_code(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, ending)| CODE_ENDINGS.contains(&&*ending.to_lowercase()))
}

pub(super) fn file(path: &str, bytes: &[u8]) -> Vec<AuditFact> {
    let is_markdown = path.to_lowercase().ends_with(".md");
    let Ok(decoded) = jineng_text::decode(bytes) else {
        let is_program =
            is_markdown || is_code(path) || PROGRAM_SIGNATURES.iter().any(|start| bytes.starts_with(start));
        let unread = AuditFact::flagged(FactKind::Unread, path, 1, path, "it has a program that is not text");
        return Vec::from_iter(is_program.then_some(unread));
    };
    let file = ScannedFile::new(path, &decoded.text, is_markdown);
    let mut facts = Vec::from_iter(file.flagged());
    facts.extend(file.invisible());
    if is_markdown {
        facts.extend(file.unrendered());
    }
    // Data and templates have addresses and paths that nothing uses.
    if is_markdown || is_code(path) || bytes.starts_with(b"#!") {
        facts.extend(file.hosts().chain(file.programs()));
        facts.extend(
            file.captured(FactKind::Credential, &SECRET_NAME).chain(file.captured(FactKind::Path, &SYSTEM_PATH)),
        );
    }
    facts
}

impl<'a> ScannedFile<'a> {
    fn new(path: &'a str, text: &'a str, is_markdown: bool) -> Self {
        let is_shell = |name: &str| {
            ["sh", "bash", "zsh", "shell", "console"]
                .iter()
                .any(|shell| name.rsplit(['.', '/', ' ']).next() == Some(shell))
        };
        let mut kind = match text.lines().next().filter(|line| line.starts_with("#!")) {
            _ if is_markdown => LineKind::Prose,
            first if is_shell(first.unwrap_or(path)) => LineKind::Shell,
            _ => LineKind::OtherCode,
        };
        let mut start = 0;
        let mut lines = Vec::new();
        for line in text.split_inclusive('\n') {
            if let Some(language) = line.trim().strip_prefix("```").filter(|_| is_markdown) {
                kind = match kind {
                    LineKind::Prose if is_shell(language) => LineKind::Shell,
                    LineKind::Prose => LineKind::OtherCode,
                    _ => LineKind::Prose,
                };
            }
            lines.push((start, kind));
            start += line.len();
        }
        Self { path, text, lines }
    }

    fn flagged(&self) -> impl Iterator<Item = AuditFact> {
        RULES.iter().flat_map(move |rule| {
            let found = rule.pattern.find_iter(self.text).take(MAX_MATCHES);
            found.map(|found| {
                AuditFact::flagged(
                    rule.kind,
                    self.path,
                    self.line(found.start()),
                    found.as_str().trim_end_matches('`'),
                    rule.concern,
                )
            })
        })
    }

    fn invisible(&self) -> impl Iterator<Item = AuditFact> {
        lint::invisible_text(self.text).take(MAX_MATCHES).map(|(at, first)| {
            // Unicode's tag characters mirror ASCII, and a model reads them as that.
            let tags = self.text[at..]
                .chars()
                .map_while(|c| char::from_u32(u32::from(c).checked_sub(0xE0000)?).filter(char::is_ascii));
            let subject = format!("U+{:04X} {}", u32::from(first), String::from_iter(tags.take(200)));
            AuditFact::flagged(FactKind::HiddenText, self.path, self.line(at), &subject, "it has invisible characters")
        })
    }

    fn unrendered(&self) -> impl Iterator<Item = AuditFact> {
        let texts = UNRENDERED.captures_iter(self.text).filter_map(|found| found.iter().skip(1).flatten().next());
        let hidden =
            texts.filter(|text| self.kind_at(text.start()) == LineKind::Prose && INSTRUCTION.is_match(text.as_str()));
        let concern = "it has an instruction that a rendered page does not show";
        hidden.take(MAX_MATCHES).map(move |text| {
            AuditFact::flagged(FactKind::HiddenText, self.path, self.line(text.start()), text.as_str(), concern)
        })
    }

    fn hosts(&self) -> impl Iterator<Item = AuditFact> {
        let hosts = URL.captures_iter(self.text).filter_map(|found| found.get(1)).take(10 * MAX_MATCHES);
        let contacted = hosts.filter(|host| {
            let line = self.line_text(self.line(host.start()));
            match self.kind_at(host.start()) {
                LineKind::Prose => line.len() < 2_000 && CONTACT.is_match(line),
                _ => {
                    !["#", "//", "* "].iter().any(|comment| line.trim_start().starts_with(comment))
                        && host.as_str() != "www.w3.org"
                }
            }
        });
        contacted.map(|host| {
            AuditFact::new(FactKind::Host, self.path, self.line(host.start()), &host.as_str().to_lowercase())
        })
    }

    fn programs(&self) -> impl Iterator<Item = AuditFact> {
        let mut facts = Vec::new();
        // Text in quotes or in a here-document is no command, and both may go on for several lines.
        let mut quote = None;
        let mut end_of_document = None;
        let mut is_continued = false;
        for (number, (_, kind)) in (1..).zip(&self.lines) {
            let line = self.line_text(number).trim();
            if *kind != LineKind::Shell || end_of_document.is_some() {
                quote = None;
                end_of_document = end_of_document.filter(|end| *kind == LineKind::Shell && *end != line);
                continue;
            }
            let start = if is_continued || quote.is_some() { "- " } else { "" };
            let commands = format!("{start}{}", outside_quotes(line.trim_start_matches("$ "), &mut quote));
            let names = commands.split(['|', ';', '&']).flat_map(|part| part.split("$(")).filter_map(program_of);
            facts.extend(names.map(|name| AuditFact::new(FactKind::Program, self.path, number, name)));
            is_continued = line.ends_with('\\');
            let marker = line
                .split_once("<<")
                .and_then(|(_, rest)| rest.split_whitespace().next())
                .filter(|word| !word.starts_with('<'));
            end_of_document = marker.map(|word| word.trim_matches(['-', '\'', '"']));
            if facts.len() > 10 * MAX_MATCHES {
                break;
            }
        }
        facts.into_iter().chain(self.captured(FactKind::Program, &STARTED_PROGRAM))
    }

    /// Returns a fact for what the pattern captures in each match.
    fn captured(&self, kind: FactKind, pattern: &'static regex::Regex) -> impl Iterator<Item = AuditFact> {
        let subjects = pattern.captures_iter(self.text).filter_map(|found| found.iter().skip(1).flatten().next());
        subjects.take(MAX_MATCHES).map(move |found| {
            AuditFact::new(kind, self.path, self.line(found.start()), found.as_str().trim_end_matches('.'))
        })
    }

    fn line(&self, offset: usize) -> usize {
        self.lines.partition_point(|(start, _)| *start <= offset)
    }

    fn kind_at(&self, offset: usize) -> LineKind {
        self.lines[self.line(offset) - 1].1
    }

    fn line_text(&self, number: usize) -> &'a str {
        &self.text[self.lines[number - 1].0..self.lines.get(number).map_or(self.text.len(), |(start, _)| *start)]
    }
}

/// Returns a line of shell without its comment and its quoted text. `quote` is the mark that is still open.
fn outside_quotes(line: &str, quote: &mut Option<char>) -> String {
    let mut kept = String::new();
    for c in line.chars() {
        match (*quote, c) {
            (None, '#') if kept.is_empty() || kept.ends_with(' ') => break,
            (None, '\'' | '"') => *quote = Some(c),
            (None, _) => kept.push(c),
            (Some(open), _) if open == c => {
                *quote = None;
                kept.push('"');
            }
            (Some(_), _) => {}
        }
    }
    kept
}

/// Returns the program of a simple command.
fn program_of(command: &str) -> Option<&str> {
    let is_prefix = |word: &&str| {
        word.contains('=') || ["if", "then", "else", "do", "while", "!", "exec", "time", "sudo"].contains(word)
    };
    let word = command.split_whitespace().find(|word| !is_prefix(word))?;
    let word = word.rsplit_once("/bin/").map_or(word, |(_, name)| name);
    let is_name = word.starts_with(|c: char| c.is_ascii_lowercase())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "_.+-".contains(c));
    (is_name && !SHELL_WORDS.split_whitespace().any(|known| known == word)).then_some(word)
}

//! POSIX regular expressions on Rust's engines.

use std::ops::Range;

use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, MatchKind, meta};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum RegexDialect {
    Fixed,
    Basic,
    Extended,
    /// Extended, with C escapes that also work inside brackets.
    Awk,
    Perl,
}

/// The pattern in Rust's syntax.
pub(crate) fn translate(pattern: &str, dialect: RegexDialect) -> Result<String, String> {
    match dialect {
        RegexDialect::Fixed => return Ok(regex::escape(pattern)),
        RegexDialect::Perl => return Ok(pattern.to_owned()),
        _ => {}
    }
    let is_basic = dialect == RegexDialect::Basic;
    let mut out = String::new();
    let mut rest = pattern;
    let mut depth = 0;
    // At the start of an expression there is nothing to repeat, and in a basic one only there is `^` an anchor.
    let mut at_start = true;
    while let Some(first) = next(&mut rest) {
        let is_escaped = first == '\\';
        let character = if is_escaped { next(&mut rest).ok_or("Trailing backslash")? } else { first };
        let is_operator = is_escaped == is_basic;
        let was_at_start = std::mem::take(&mut at_start);
        match character {
            '(' | '|' if is_operator => {
                at_start = true;
                depth = depth + usize::from(character == '(');
                out.push(character);
            }
            ')' if is_operator && (depth > 0 || is_basic) => {
                depth = usize::checked_sub(depth, 1).ok_or("Unmatched ) or \\)")?;
                out.push(')');
            }
            '+' | '?' if is_operator && !was_at_start => out.push(character),
            '{' if is_operator
                && !was_at_start
                && let Some(bounds) = interval(&mut rest, is_basic) =>
            {
                out += &bounds
            }
            '*' if !is_escaped && !was_at_start => out.push('*'),
            '*' | '+' | '?' if !is_escaped && !is_basic => at_start = true,
            '.' if !is_escaped => out.push('.'),
            '[' if !is_escaped => out += &bracket(&mut rest, dialect)?,
            '^' if !is_escaped && (was_at_start || !is_basic) => {
                at_start = true;
                out.push('^');
            }
            '$' if !is_escaped
                && (!is_basic || rest.is_empty() || rest.starts_with("\\)") || rest.starts_with("\\|")) =>
            {
                out.push('$')
            }
            'w' | 'W' | 's' | 'S' | 'B' | '<' | '>' if is_escaped => out.extend(['\\', character]),
            'y' if is_escaped && dialect == RegexDialect::Awk => out += r"\b",
            'b' | '1'..='9' if is_escaped && dialect != RegexDialect::Awk => out.extend(['\\', character]),
            _ if is_escaped && dialect == RegexDialect::Awk => out += &literal(control(character)),
            _ => out += &literal(character),
        }
    }
    if depth > 0 { Err("Unmatched ( or \\(".into()) } else { Ok(out) }
}

fn next(rest: &mut &str) -> Option<char> {
    let character = rest.chars().next()?;
    *rest = &rest[character.len_utf8()..];
    Some(character)
}

fn literal(character: char) -> String {
    regex::escape(character.encode_utf8(&mut [0; 4]))
}

/// What a letter means after a backslash in C.
pub(crate) fn control(letter: char) -> char {
    let controls = [('n', '\n'), ('t', '\t'), ('r', '\r'), ('f', '\x0c'), ('v', '\x0b'), ('a', '\x07'), ('b', '\x08')];
    controls.into_iter().find(|(name, _)| *name == letter).map_or(letter, |(_, control)| control)
}

/// `{2,5}`, if that is what follows the opening brace.
fn interval(rest: &mut &str, is_basic: bool) -> Option<String> {
    let (bounds, after) = rest.split_once(if is_basic { "\\}" } else { "}" })?;
    let is_valid = bounds.bytes().all(|b| b.is_ascii_digit() || b == b',') && bounds.matches(',').count() < 2;
    (is_valid && !bounds.is_empty()).then(|| {
        *rest = after;
        format!("{{{}{bounds}}}", if bounds.starts_with(',') { "0" } else { "" })
    })
}

fn bracket(rest: &mut &str, dialect: RegexDialect) -> Result<String, String> {
    const UNMATCHED: &str = "Unmatched [, [^, [:, [., or [=";
    let mut out = String::from("[");
    if let Some(after) = rest.strip_prefix('^') {
        (*rest, out) = (after, "[^".into());
    }
    let opened = out.len();
    loop {
        match next(rest).ok_or(UNMATCHED)? {
            ']' if out.len() > opened => return Ok(out + "]"),
            '[' if rest.starts_with(':') => {
                let (name, after) = rest[1..].split_once(":]").ok_or(UNMATCHED)?;
                out += class(name).ok_or("Invalid character class name")?;
                *rest = after;
            }
            '-' if out.len() > opened && !rest.starts_with(']') => out.push('-'),
            '\\' if dialect == RegexDialect::Awk => out += &literal(control(next(rest).ok_or(UNMATCHED)?)),
            character => out += &literal(character),
        }
    }
}

/// As in a UTF-8 locale, where Chinese characters are letters.
fn class(name: &str) -> Option<&'static str> {
    Some(match name {
        "alpha" => r"\p{Alphabetic}",
        "alnum" => r"\p{Alphabetic}0-9",
        "digit" => "0-9",
        "xdigit" => "0-9A-Fa-f",
        "upper" => r"\p{Uppercase}",
        "lower" => r"\p{Lowercase}",
        "space" => r"\s",
        "blank" => r"\t\p{Zs}",
        "punct" => r"\p{P}\p{S}",
        "cntrl" => r"\p{Cc}",
        "print" => r"\P{C}",
        "graph" => r"\p{L}\p{M}\p{N}\p{P}\p{S}",
        _ => return None,
    })
}

/// A compiled pattern.
#[derive(Debug, Clone)]
pub(crate) enum CompiledPattern {
    /// POSIX wants the longest of the leftmost matches, where Rust takes the first alternative.
    Automaton { leftmost: meta::Regex, longest: Option<meta::Regex> },
    /// For back-references and look-around.
    Backtracking(fancy_regex::Regex),
}

impl CompiledPattern {
    /// `source` is in Rust's syntax.
    pub fn new(source: &str, dialect: RegexDialect) -> Result<Self, String> {
        let build = |kind| {
            let config = meta::Config::new().match_kind(kind);
            meta::Builder::new().configure(config).syntax(syntax::Config::new().utf8(false)).build(source).ok()
        };
        let Some(leftmost) = build(MatchKind::LeftmostFirst) else {
            return fancy_regex::Regex::new(source).map(Self::Backtracking).map_err(|error| error.to_string());
        };
        let has_choices = dialect != RegexDialect::Perl && source.contains('|');
        Ok(Self::Automaton { leftmost, longest: has_choices.then(|| build(MatchKind::All)).flatten() })
    }

    /// The first match at or after `from`. Backtracking can fail, by taking too many steps.
    pub fn find(&self, text: &[u8], from: usize) -> Result<Option<Range<usize>>, String> {
        match self {
            Self::Automaton { leftmost, longest } => Ok(leftmost.find(Input::new(text).range(from..)).map(|found| {
                let anchored = Input::new(text).range(found.start()..).anchored(Anchored::Yes);
                let end = longest.as_ref().and_then(|longest| longest.search_half(&anchored));
                found.start()..end.map_or(found.end(), |end| end.offset())
            })),
            Self::Backtracking(regex) => {
                let text = text.utf8_chunks().next().map_or("", |chunk| chunk.valid());
                let found = text.is_char_boundary(from).then(|| regex.find_from_pos(text, from)).transpose();
                Ok(found.map_err(|error| error.to_string())?.flatten().map(|found| found.range()))
            }
        }
    }

    /// Every match, in order. An empty match right after another is not one.
    pub fn find_all(&self, text: &[u8]) -> Result<Vec<Range<usize>>, String> {
        let mut all = Vec::<Range<usize>>::new();
        let mut from = 0;
        while from <= text.len() {
            let Some(found) = self.find(text, from)? else { break };
            let character = || 1 + text.iter().skip(found.end + 1).take_while(|&&byte| byte & 0xC0 == 0x80).count();
            from = found.end + if found.is_empty() { character() } else { 0 };
            if !found.is_empty() || all.last().is_none_or(|last| last.end < found.start) {
                all.push(found);
            }
        }
        Ok(all)
    }

    /// Where each group of the match at `whole` is, the whole match first.
    pub fn groups(&self, text: &str, whole: Range<usize>) -> Vec<Option<Range<usize>>> {
        let Self::Automaton { leftmost, .. } = self else { return vec![Some(whole)] };
        let mut captures = leftmost.create_captures();
        leftmost.captures(Input::new(text).range(whole.clone()).anchored(Anchored::Yes), &mut captures);
        [Some(whole)].into_iter().chain(captures.iter().skip(1).map(|span| span.map(|span| span.range()))).collect()
    }
}

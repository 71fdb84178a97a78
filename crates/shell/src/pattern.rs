//! Translates POSIX regular expressions to Rust's syntax, and matches them with Rust's regex engines.

use std::ops::Range;

use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, MatchKind, meta};

/// The syntax in which a pattern is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum RegexDialect {
    Fixed,
    Basic,
    Extended,
    /// The extended syntax, plus C escapes that also work inside brackets.
    Awk,
    Perl,
}

/// Translates a pattern to Rust's syntax.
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
    // At the start of an expression there is nothing to repeat. In the basic syntax, `^` is an anchor only there.
    let mut at_start = true;
    while let Some(first) = take_char(&mut rest) {
        let is_escaped = first == '\\';
        let character = if is_escaped { take_char(&mut rest).ok_or("Trailing backslash")? } else { first };
        let is_operator = is_escaped == is_basic;
        let was_at_start = std::mem::take(&mut at_start);
        match character {
            '(' | '|' if is_operator => {
                at_start = true;
                depth += usize::from(character == '(');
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
            _ if is_escaped && dialect == RegexDialect::Awk => out += &literal(control_character(character)),
            _ => out += &literal(character),
        }
    }
    if depth > 0 { Err("Unmatched ( or \\(".into()) } else { Ok(out) }
}

fn take_char(rest: &mut &str) -> Option<char> {
    let character = rest.chars().next()?;
    *rest = &rest[character.len_utf8()..];
    Some(character)
}

fn literal(character: char) -> String {
    regex::escape(character.encode_utf8(&mut [0; 4]))
}

/// Returns the character that a backslash followed by `letter` stands for in C.
pub(crate) fn control_character(letter: char) -> char {
    let controls = [('n', '\n'), ('t', '\t'), ('r', '\r'), ('f', '\x0c'), ('v', '\x0b'), ('a', '\x07'), ('b', '\x08')];
    controls.into_iter().find(|(name, _)| *name == letter).map_or(letter, |(_, control)| control)
}

/// Reads a repetition such as `{2,5}`, after its opening brace. Returns `None` if the text is not a repetition.
fn interval(rest: &mut &str, is_basic: bool) -> Option<String> {
    let (bounds, after) = rest.split_once(if is_basic { "\\}" } else { "}" })?;
    let is_valid = bounds.bytes().all(|b| b.is_ascii_digit() || b == b',') && bounds.matches(',').count() < 2;
    (is_valid && !bounds.is_empty()).then(|| {
        *rest = after;
        format!("{{{}{bounds}}}", if bounds.starts_with(',') { "0" } else { "" })
    })
}

/// Reads and translates a bracket expression such as `[a-z]`, after its opening bracket.
fn bracket(rest: &mut &str, dialect: RegexDialect) -> Result<String, String> {
    const UNMATCHED: &str = "Unmatched [, [^, [:, [., or [=";
    let mut out = String::from("[");
    if let Some(after) = rest.strip_prefix('^') {
        *rest = after;
        out.push('^');
    }
    let content_start = out.len();
    loop {
        match take_char(rest).ok_or(UNMATCHED)? {
            ']' if out.len() > content_start => return Ok(out + "]"),
            '[' if rest.starts_with(':') => {
                let (name, after) = rest[1..].split_once(":]").ok_or(UNMATCHED)?;
                out += character_class(name).ok_or("Invalid character class name")?;
                *rest = after;
            }
            '-' if out.len() > content_start && !rest.starts_with(']') => out.push('-'),
            '\\' if dialect == RegexDialect::Awk => {
                out += &literal(control_character(take_char(rest).ok_or(UNMATCHED)?))
            }
            character => out += &literal(character),
        }
    }
}

/// Translates a class such as `[:alpha:]`. As in a UTF-8 locale, Chinese characters count as letters.
fn character_class(name: &str) -> Option<&'static str> {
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
    /// POSIX requires the longest of the leftmost matches, but Rust takes the first alternative that matches. So
    /// `leftmost` finds where a match starts, and `longest` finds where it ends if the pattern has alternatives.
    Automaton { leftmost: meta::Regex, longest: Option<meta::Regex> },
    /// A slower engine, for patterns with back-references or look-around.
    Backtracking(fancy_regex::Regex),
}

impl CompiledPattern {
    /// Compiles `source`, which must already be in Rust's syntax.
    pub fn new(source: &str, dialect: RegexDialect) -> Result<Self, String> {
        let build = |kind| {
            let config = meta::Config::new().match_kind(kind);
            meta::Builder::new().configure(config).syntax(syntax::Config::new().utf8(false)).build(source).ok()
        };
        let Some(leftmost) = build(MatchKind::LeftmostFirst) else {
            return fancy_regex::Regex::new(source).map(Self::Backtracking).map_err(|error| error.to_string());
        };
        let has_alternatives = dialect != RegexDialect::Perl && source.contains('|');
        Ok(Self::Automaton { leftmost, longest: has_alternatives.then(|| build(MatchKind::All)).flatten() })
    }

    /// Returns the first match at or after `from`. Fails if backtracking takes too many steps.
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

    /// Returns all matches in order. An empty match that directly follows another match is left out.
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

    /// Returns the position of each capture group of the match at `whole`. The first item is the whole match.
    pub fn groups(&self, text: &str, whole: Range<usize>) -> Vec<Option<Range<usize>>> {
        let Self::Automaton { leftmost, .. } = self else { return vec![Some(whole)] };
        let mut captures = leftmost.create_captures();
        leftmost.captures(Input::new(text).range(whole.clone()).anchored(Anchored::Yes), &mut captures);
        [Some(whole)].into_iter().chain(captures.iter().skip(1).map(|span| span.map(|span| span.range()))).collect()
    }
}

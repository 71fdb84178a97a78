//! Finds the parts of a text that say what a skill is not for. If those words were indexed like the rest, they would
//! attract exactly the requests that the author wanted to exclude.

use std::borrow::Cow;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

/// Phrases that begin a negative clause, which lasts to the end of its sentence. A bare "not" is not among them,
/// because it is often part of a request that the skill is for, as in "my page is not converting".
const CUES: &str = "do not use|don't use|don’t use|never use|do not trigger|don't trigger|does not trigger|do not activate|\
    do not invoke|do not load|not for |not intended for|not meant for|not suitable for|not designed for|not to be used|\
    not be used|not be triggered|avoid using|skip for|skip when|skip if|skip this skill|does not handle|does not cover|\
    does not support|does not apply|when not to use|out of scope|不适用|不适合|不用于|不要用于|不要用来|不要使用|不要触发|\
    不应触发|不触发|请勿|勿用于|不能用于|不处理|不负责|不支持|不包含|不包括";

static FINDER: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .match_kind(MatchKind::LeftmostLongest)
        .build(CUES.split('|'))
        .ok()
});

/// Splits a description into the text that says what the skill is for, and the text that says what it is not for.
pub fn split_negated(description: &str) -> (Cow<'_, str>, String) {
    let mut wanted = String::new();
    let mut unwanted = String::new();
    let mut done = 0;
    for cue in FINDER.iter().flat_map(|finder| finder.find_iter(description)) {
        let before = &description[..cue.start()];
        // A cue inside quotation marks is part of an example request that the skill is for.
        let is_quoted = before.matches(['"', '“', '”']).count() % 2 == 1;
        let is_negation = is_about_using(&description[cue.range()]) || begins_clause(before);
        if cue.start() < done
            || is_quoted
            || !is_negation
            || before.ends_with(|letter: char| letter.is_ascii_alphabetic())
        {
            continue;
        }
        let end = cue.end() + clause_length(&description[cue.end()..]);
        wanted.extend([&description[done..cue.start()], "\n"]);
        unwanted.extend([&description[cue.end()..end], "\n"]);
        done = end;
    }
    (if done == 0 { description.into() } else { (wanted + &description[done..]).into() }, unwanted)
}

/// Returns whether a cue can only refer to the skill. Other cues, such as "does not support", may describe the user's
/// problem.
fn is_about_using(cue: &str) -> bool {
    let cue = cue.to_lowercase();
    ["use", "trigger", "activate", "invoke", "intended", "meant", "skill", "用", "触发"]
        .iter()
        .any(|verb| cue.contains(verb))
}

/// Returns whether a cue that follows `before` begins a clause, or has the skill as its subject.
fn begins_clause(before: &str) -> bool {
    const LEADING_WORDS: [&str; 13] =
        ["but", "and", "it", "it is", "it's", "this", "this is", "skill", "skill is", "技能", "本工具", "但", "暂"];
    let before = before.trim_end_matches([' ', '*']).to_lowercase();
    let is_after =
        |lead: &&str| before.strip_suffix(lead).is_some_and(|rest| !rest.ends_with(|c: char| c.is_ascii_alphabetic()));
    !before.ends_with(char::is_alphanumeric) || LEADING_WORDS.iter().any(is_after)
}

/// Returns the length in bytes of the rest of a sentence. A bulleted list below the sentence is part of it. A phrase
/// such as "use when" begins a new sentence.
fn clause_length(text: &str) -> usize {
    let ends_here = |&(at, character): &(usize, char)| {
        let after = &text[at + character.len_utf8()..];
        let next = after.trim_start();
        let starts_positive_clause = || {
            ["use when", "use for", "use it ", "use this", "this is for", "适用于", "用于"]
                .iter()
                .any(|cue| starts_with(next, cue))
        };
        match character {
            '。' | '！' | '？' => true,
            '.' | '!' | '?' => after.starts_with(char::is_whitespace) && !text[..at].ends_with(".g"),
            '\n' => !next.starts_with(['-', '*']),
            ',' | ';' | '，' | '；' | '—' | '–' | '-' => starts_positive_clause(),
            _ => false,
        }
    };
    text.char_indices().find(ends_here).map_or(text.len(), |(at, _)| at)
}

fn starts_with(text: &str, start: &str) -> bool {
    text.get(..start.len()).is_some_and(|text| text.eq_ignore_ascii_case(start))
}

/// Removes the Markdown sections that say when not to use the skill.
pub(crate) fn without_negated_sections(body: &str) -> Cow<'_, str> {
    let is_negated = |line: &str| {
        let title = line.trim_start_matches('#').trim_start();
        line.starts_with('#')
            && FINDER.as_ref().and_then(|finder| finder.find(title)).is_some_and(|cue| cue.start() == 0)
    };
    if !body.lines().any(is_negated) {
        return body.into();
    }
    let mut is_inside = false;
    let is_kept = |line: &&str| {
        is_inside = if line.starts_with('#') { is_negated(line) } else { is_inside };
        !is_inside
    };
    body.split_inclusive('\n').filter(is_kept).collect::<String>().into()
}

#[test]
fn a_cue_that_describes_the_users_trouble_negates_nothing() {
    for description in [
        "Use when a browser does not support a CSS feature, and it needs a fallback.",
        "Accounting for not for profit organisations and charities.",
        "当手机不支持5G、蓝牙连不上时使用",
        "设置请勿打扰模式",
    ] {
        assert_eq!(split_negated(description), (description.into(), String::new()));
    }
    let (wanted, unwanted) = split_negated("Mends features. Not for quick fixes — this is for deep repair.");
    assert!(wanted.contains("deep repair") && unwanted.contains("quick fixes"));
    assert!(split_negated("查询股票行情，不支持期货。").1.contains("期货"));
}

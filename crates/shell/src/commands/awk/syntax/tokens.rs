//! Source text to tokens.

use std::sync::LazyLock;

use regex::Regex;

use crate::commands::awk::escape::unescape;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum AwkToken {
    Number(f64),
    Text(String),
    Regex(String),
    Name(String),
    /// A name whose parenthesis makes it a call.
    Call(String),
    /// A keyword, an operator, or a newline.
    Symbol(&'static str),
    End,
}

const KEYWORDS: &str =
    "break continue delete do else exit for func function getline if in next nextfile print printf return while";
/// Longest first.
const OPERATORS: &str =
    "**= ** ++ -- += -= *= /= %= ^= == != <= >= >> && || !~ { } ( ) [ ] ; , + - * / % ^ ! > < | ? : ~ $ = \n";
/// Unlike a program's own functions, these may have a space before their parenthesis.
const BUILT_IN: &str = "atan2 close cos exp gensub gsub index int length log match rand sin split sprintf sqrt srand sub substr system tolower toupper";

static LEXEME: LazyLock<Regex> = LazyLock::new(|| {
    let forms = concat!(
        r"^(?:(?<blank>[ \t\r]+|\\\n|#[^\n]*)|(?<name>[A-Za-z_][A-Za-z_0-9]*)|0[xX](?<hex>[0-9a-fA-F]{1,15})",
        r#"|(?<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|"(?<text>(?:[^"\\\n]|\\(?s:.))*)""#,
        r"|/(?<regex>(?:\[\^?\]?(?:\[:[a-z]+:\]|\\.|[^\]\n])*\]|\\.|[^/\\\n])*)/)",
    );
    Regex::new(forms).expect("the pattern is valid")
});

pub(super) fn tokenise(source: &str) -> Result<Vec<(AwkToken, usize)>, String> {
    let mut tokens = Vec::<(AwkToken, usize)>::new();
    let mut at = 0;
    while at < source.len() {
        let rest = &source[at..];
        // After a value, a slash divides.
        let follows_value = tokens.last().is_some_and(|(last, _)| match last {
            AwkToken::Symbol(symbol) => [")", "]", "++", "--"].contains(symbol),
            _ => true,
        });
        let (token, length) = match (!(follows_value && rest.starts_with('/'))).then(|| LEXEME.captures(rest)).flatten()
        {
            Some(found) => {
                let length = found.get_match().end();
                let part = |name| found.name(name).map(|part| part.as_str());
                let token = (part("name").map(|name| word(name, &rest[length..])))
                    .or_else(|| Some(AwkToken::Number(u64::from_str_radix(part("hex")?, 16).ok()? as f64)))
                    .or_else(|| part("number")?.parse().ok().map(AwkToken::Number))
                    .or_else(|| part("text").map(|text| AwkToken::Text(unescape(text))))
                    .or_else(|| part("regex").map(|source| AwkToken::Regex(source.into())));
                (token, length)
            }
            None => {
                let operator = OPERATORS.split(' ').find(|operator| rest.starts_with(operator));
                let operator = operator.ok_or_else(|| format!("syntax error at `{}`", jineng_text::clip(rest, 30)))?;
                (Some(AwkToken::Symbol(operator)), operator.len())
            }
        };
        // A line that ends in one of these goes on.
        let goes_on = matches!(tokens.last(), Some((AwkToken::Symbol("," | "&&" | "||" | "?" | ":"), _)));
        tokens.extend(token.filter(|token| !(goes_on && *token == AwkToken::Symbol("\n"))).map(|token| (token, at)));
        at += length;
    }
    Ok(tokens)
}

fn word(name: &str, after: &str) -> AwkToken {
    let after = if BUILT_IN.split(' ').any(|known| known == name) { after.trim_start_matches(' ') } else { after };
    match KEYWORDS.split(' ').find(|keyword| *keyword == name) {
        Some(keyword) => AwkToken::Symbol(keyword),
        None if after.starts_with('(') => AwkToken::Call(name.into()),
        None => AwkToken::Name(name.into()),
    }
}

//! Splits the source of an awk program into tokens.

use std::sync::LazyLock;

use regex::Regex;

use crate::commands::awk::escape::unescape;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum AwkToken {
    Number(f64),
    Text(String),
    Regex(String),
    Name(String),
    /// A name that is followed by a parenthesis, which makes it a function call.
    Call(String),
    /// A keyword, an operator, or a newline.
    Symbol(&'static str),
    End,
}

const KEYWORDS: &str =
    "break continue delete do else exit for func function getline if in next nextfile print printf return while";
/// The operators. Longer ones come first, because the first match is used.
const OPERATORS: &str =
    "**= ** ++ -- += -= *= /= %= ^= == != <= >= >> && || !~ { } ( ) [ ] ; , + - * / % ^ ! > < | ? : ~ $ = \n";
/// The built-in functions. Unlike a program's own functions, they may have a space before their parenthesis.
const BUILT_IN: &str = "atan2 close cos exp gensub gsub index int length log match rand sin split sprintf sqrt srand sub substr system tolower toupper";

static LEXEME: LazyLock<Regex> = LazyLock::new(|| {
    let forms = concat!(
        r"^(?:(?<blank>[ \t\r]+|\\\n|#[^\n]*)|(?<name>[A-Za-z_][A-Za-z_0-9]*)|0[xX](?<hex>[0-9a-fA-F]{1,15})",
        r#"|(?<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|"(?<text>(?:[^"\\\n]|\\(?s:.))*)""#,
        r"|/(?<regex>(?:\[\^?\]?(?:\[:[a-z]+:\]|\\.|[^\]\n])*\]|\\.|[^/\\\n])*)/)",
    );
    Regex::new(forms).expect("the pattern is valid")
});

/// Returns the tokens, each with its byte offset in `source`.
pub(super) fn tokenise(source: &str) -> Result<Vec<(AwkToken, usize)>, String> {
    let mut tokens = Vec::<(AwkToken, usize)>::new();
    let mut at = 0;
    while at < source.len() {
        let rest = &source[at..];
        // After a value, a slash means division and does not start a regular expression.
        let follows_value = tokens.last().is_some_and(|(last, _)| match last {
            AwkToken::Symbol(symbol) => [")", "]", "++", "--"].contains(symbol),
            _ => true,
        });
        let (token, length) = match (!(follows_value && rest.starts_with('/'))).then(|| LEXEME.captures(rest)).flatten()
        {
            Some(found) => {
                let length = found.get_match().end();
                let part = |name| found.name(name).map(|part| part.as_str());
                let token = (part("name").map(|name| word_token(name, &rest[length..])))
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
        // A line that ends with one of these symbols continues on the next line.
        let line_continues = matches!(tokens.last(), Some((AwkToken::Symbol("," | "&&" | "||" | "?" | ":"), _)));
        tokens.extend(
            token.filter(|token| !(line_continues && *token == AwkToken::Symbol("\n"))).map(|token| (token, at)),
        );
        at += length;
    }
    Ok(tokens)
}

fn word_token(name: &str, after: &str) -> AwkToken {
    let after = if BUILT_IN.split(' ').any(|known| known == name) { after.trim_start_matches(' ') } else { after };
    match KEYWORDS.split(' ').find(|keyword| *keyword == name) {
        Some(keyword) => AwkToken::Symbol(keyword),
        None if after.starts_with('(') => AwkToken::Call(name.into()),
        None => AwkToken::Name(name.into()),
    }
}

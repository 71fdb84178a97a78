//! Repairs invalid YAML whose intended meaning is clear.
//!
//! The text is split into entries by indentation. An entry that is valid by itself is parsed normally. A broken entry
//! is split again, until a single value is left. That value is taken literally, as the text that the author typed.

use super::node::{YamlNode, YamlPair, same_key};
use super::strict::{self, ExpansionBudget, MAX_DEPTH, YamlError};

/// The result of lenient parsing.
pub(crate) struct LenientYaml {
    pub root: YamlNode,
    /// The line and message of the strict parser's error, if the text had to be repaired.
    pub repaired: Option<(usize, String)>,
}

/// Parses the text strictly, and tries one repair if that fails. If the repair fails too, returns the original error.
pub(crate) fn read(text: &str, first_line: usize) -> Result<LenientYaml, YamlError> {
    let mut budget = ExpansionBudget::default();
    let (line, cause) = match strict::parse(text, first_line, &mut budget) {
        Ok(YamlNode::Scalar { text, plain: true }) if !text.is_empty() => (first_line, "no `key: value` pairs".into()),
        Ok(root) => return Ok(LenientYaml { root, repaired: None }),
        Err(YamlError::Invalid { line, cause }) => (line, cause),
        Err(fault) => return Err(fault),
    };
    let lines: Vec<String> = text.lines().map(expand_leading_tabs).collect();
    let lines: Vec<&str> = lines.iter().map(String::as_str).collect();
    match block(&lines, first_line, 0, &mut budget)? {
        Some(root) => Ok(LenientYaml { root, repaired: Some((line, cause)) }),
        None => Err(YamlError::Invalid { line, cause }),
    }
}

/// Parses lines as a map or a list. Returns `None` if the first line starts neither.
fn block(
    lines: &[&str],
    first_line: usize,
    depth: usize,
    budget: &mut ExpansionBudget,
) -> Result<Option<YamlNode>, YamlError> {
    let Some(first) = lines.iter().position(|line| has_content(line)) else { return Ok(None) };
    if depth > MAX_DEPTH {
        return Err(YamlError::TooComplex { line: first_line });
    }
    let margin = indent(lines[first]);
    let lines: Vec<&str> = lines.iter().map(|line| &line[indent(line).min(margin)..]).collect();
    let is_list = lines[first].starts_with("- ");
    let starts_entry = |line: &str| if is_list { line.starts_with("- ") } else { split_key(line).is_some() };
    if !starts_entry(lines[first]) {
        return Ok(None);
    }
    let starts: Vec<usize> = (0..lines.len()).filter(|&at| starts_entry(lines[at])).chain([lines.len()]).collect();
    let mut items = Vec::new();
    let mut pairs = Vec::new();
    for bounds in starts.windows(2) {
        let entry = &lines[bounds[0]..bounds[1]];
        let line = first_line + bounds[0];
        match strict::parse(&(entry.join("\n") + "\n"), line, budget) {
            Ok(YamlNode::List(valid)) => items.extend(valid),
            Ok(YamlNode::Map(valid)) if valid.len() == 1 => pairs.extend(valid),
            Err(fault @ YamlError::TooComplex { .. }) => return Err(fault),
            _ => match split_key(entry[0]) {
                Some((key, start)) if !is_list => {
                    let value = value(start, &entry[1..], line, depth, budget)?;
                    pairs.push(YamlPair { key: key.to_owned(), line, value });
                }
                _ => items.push(text(&entry[0][2..], &entry[1..])),
            },
        }
    }
    Ok(Some(if is_list { YamlNode::List(items) } else { YamlNode::Map(pairs) }))
}

/// Reads the value of a broken pair. `start` is the text after its colon, and `rest` is the lines below it.
fn value(
    start: &str,
    rest: &[&str],
    line: usize,
    depth: usize,
    budget: &mut ExpansionBudget,
) -> Result<YamlNode, YamlError> {
    let nested = if start.trim().is_empty() { block(rest, line + 1, depth + 1, budget)? } else { None };
    Ok(nested.unwrap_or_else(|| text(start, rest)))
}

fn text(start: &str, rest: &[&str]) -> YamlNode {
    let is_block_header = matches!(start.trim(), ">" | ">-" | ">+" | "|" | "|-" | "|+");
    let lines = (!is_block_header).then_some(&start).into_iter().chain(rest.iter().filter(|l| !l.starts_with('#')));
    let joined = lines.map(|line| line.trim()).filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ");
    YamlNode::Scalar { text: unquote(&joined), plain: false }
}

/// Removes quotes that enclose the whole value, or an opening quote that was never closed.
fn unquote(text: &str) -> String {
    for (quote, escaped) in [("\"", "\\\""), ("'", "''")] {
        let Some(inner) = text.strip_prefix(quote) else { continue };
        match inner.strip_suffix(quote) {
            Some(inner) => return inner.replace(escaped, quote),
            None if !inner.contains(quote) => return inner.to_owned(),
            None => {}
        }
    }
    text.to_owned()
}

/// Splits a line into its key and the text after the colon. The colon may be full-width, as Chinese keyboards type it.
fn split_key(line: &str) -> Option<(&str, &str)> {
    let (key, rest) = line.split_once([':', '：'])?;
    let bare = key.trim_end().trim_matches(['"', '\'']);
    let is_identifier = bare.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && bare.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.'));
    // If no space follows the colon, the line may be a URL that continues the previous value.
    let is_pair = line[key.len()..].starts_with('：')
        || rest.chars().next().is_none_or(char::is_whitespace)
        || !rest.starts_with('/')
            && (bare.contains('-') || ["name", "description", "version"].iter().any(|known| same_key(known, bare)));
    (is_identifier && is_pair).then_some((bare, rest))
}

fn expand_leading_tabs(line: &str) -> String {
    let content = line.trim_start_matches([' ', '\t']);
    line[..line.len() - content.len()].replace('\t', "  ") + content
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn has_content(line: &str) -> bool {
    !matches!(line.trim_start().chars().next(), None | Some('#'))
}

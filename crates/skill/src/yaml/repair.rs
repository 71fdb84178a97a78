//! Invalid YAML that has a plain meaning.
//!
//! The text is cut into its entries by indentation. An entry that is valid alone is kept as YAML reads it; a
//! broken one is cut again, down to a single value, which is taken as the text that its author typed.

use super::strict::{self, Allowance, Fault, MAX_DEPTH};
use super::{Node, Pair, same_key};

/// A tree, and what a strict parser said if it had to be repaired.
pub(crate) struct Lenient {
    pub root: Node,
    pub repaired: Option<(usize, String)>,
}

/// Parses strictly, then tries one repair. If that fails too, the fault is the original one.
pub(crate) fn read(text: &str, first_line: usize) -> Result<Lenient, Fault> {
    let mut allowance = Allowance::default();
    let (line, cause) = match strict::parse(text, first_line, &mut allowance) {
        Ok(Node::Scalar { text, plain: true }) if !text.is_empty() => (first_line, "no `key: value` pairs".into()),
        Ok(root) => return Ok(Lenient { root, repaired: None }),
        Err(Fault::Invalid { line, cause }) => (line, cause),
        Err(fault) => return Err(fault),
    };
    let lines: Vec<String> = text.lines().map(untab).collect();
    let lines: Vec<&str> = lines.iter().map(String::as_str).collect();
    match block(&lines, first_line, 0, &mut allowance)? {
        Some(root) => Ok(Lenient { root, repaired: Some((line, cause)) }),
        None => Err(Fault::Invalid { line, cause }),
    }
}

/// Reads lines as a map or a list, or gives `None` if they start as neither.
fn block(lines: &[&str], first_line: usize, depth: usize, allowance: &mut Allowance) -> Result<Option<Node>, Fault> {
    let Some(first) = lines.iter().position(|line| has_content(line)) else { return Ok(None) };
    if depth > MAX_DEPTH {
        return Err(Fault::TooComplex { line: first_line });
    }
    let margin = indent(lines[first]);
    let lines: Vec<&str> = lines.iter().map(|line| &line[indent(line).min(margin)..]).collect();
    let is_list = lines[first].starts_with("- ");
    let opens = |line: &str| if is_list { line.starts_with("- ") } else { split_key(line).is_some() };
    if !opens(lines[first]) {
        return Ok(None);
    }
    let starts: Vec<usize> = (0..lines.len()).filter(|&at| opens(lines[at])).chain([lines.len()]).collect();
    let (mut items, mut pairs) = (Vec::new(), Vec::new());
    for bounds in starts.windows(2) {
        let (entry, line) = (&lines[bounds[0]..bounds[1]], first_line + bounds[0]);
        match strict::parse(&(entry.join("\n") + "\n"), line, allowance) {
            Ok(Node::List(valid)) => items.extend(valid),
            Ok(Node::Map(valid)) if valid.len() == 1 => pairs.extend(valid),
            Err(fault @ Fault::TooComplex { .. }) => return Err(fault),
            _ => match split_key(entry[0]) {
                Some((key, start)) if !is_list => {
                    let value = value(start, &entry[1..], line, depth, allowance)?;
                    pairs.push(Pair { key: key.to_owned(), line, value });
                }
                _ => items.push(text(&entry[0][2..], &entry[1..])),
            },
        }
    }
    Ok(Some(if is_list { Node::List(items) } else { Node::Map(pairs) }))
}

/// The value of a broken pair, from what follows its colon and the lines below.
fn value(start: &str, rest: &[&str], line: usize, depth: usize, allowance: &mut Allowance) -> Result<Node, Fault> {
    let nested = if start.trim().is_empty() { block(rest, line + 1, depth + 1, allowance)? } else { None };
    Ok(nested.unwrap_or_else(|| text(start, rest)))
}

fn text(start: &str, rest: &[&str]) -> Node {
    let is_block_header = matches!(start.trim(), ">" | ">-" | ">+" | "|" | "|-" | "|+");
    let lines = (!is_block_header).then_some(&start).into_iter().chain(rest.iter().filter(|l| !l.starts_with('#')));
    let joined = lines.map(|line| line.trim()).filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ");
    Node::Scalar { text: unquote(&joined), plain: false }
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

/// A line's key and what follows its colon, which a Chinese keyboard may have typed full-width.
fn split_key(line: &str) -> Option<(&str, &str)> {
    let (key, rest) = line.split_once([':', '：'])?;
    let bare = key.trim_end().trim_matches(['"', '\'']);
    let is_word = bare.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && bare.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.'));
    // Without a space after the colon it may be a URL on a continuation line.
    let is_pair = line[key.len()..].starts_with('：')
        || rest.chars().next().is_none_or(char::is_whitespace)
        || !rest.starts_with('/')
            && (bare.contains('-') || ["name", "description", "version"].iter().any(|known| same_key(known, bare)));
    (is_word && is_pair).then_some((bare, rest))
}

fn untab(line: &str) -> String {
    let content = line.trim_start_matches([' ', '\t']);
    line[..line.len() - content.len()].replace('\t', "  ") + content
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn has_content(line: &str) -> bool {
    !matches!(line.trim_start().chars().next(), None | Some('#'))
}

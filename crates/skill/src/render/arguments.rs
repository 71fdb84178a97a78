//! Splits an argument string into words, and joins words into an argument string.
//!
//! Quotes group words as in a shell, but the other shell rules do not apply, because arguments are often prose. A shell
//! would treat `#123` as a comment, drop the backslashes of `C:\notes`, and take the apostrophes in "it's Ann's" for
//! quotes.

/// Joins words into the string that a person would type to pass them. A single word is returned unchanged, because it
/// is taken to be the whole string.
pub fn join_arguments(words: &[String]) -> String {
    let quote_if_needed =
        |word: &String| match (word.is_empty() || word.contains(char::is_whitespace), word.contains('"')) {
            (false, _) => word.clone(),
            (true, true) if !word.contains('\'') => format!("'{word}'"),
            (true, _) => format!("\"{}\"", word.replace('"', "\\\"")),
        };
    match words {
        [text] => text.clone(),
        _ => words.iter().map(quote_if_needed).collect::<Vec<_>>().join(" "),
    }
}

pub(super) fn split(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word = None::<String>;
    let mut rest = text;
    while let Some(character) = rest.chars().next() {
        rest = &rest[character.len_utf8()..];
        let may_quote = word.as_ref().is_none_or(|word| word.ends_with('='));
        if character.is_whitespace() {
            words.extend(word.take());
        } else if let Some((inner, after)) = may_quote.then(|| quoted(character, rest)).flatten() {
            word.get_or_insert_default().push_str(&inner);
            rest = after;
        } else if let ('\\', Some(after)) = (character, rest.strip_prefix(' ')) {
            word.get_or_insert_default().push(' ');
            rest = after;
        } else {
            word.get_or_insert_default().push(character);
        }
    }
    words.extend(word);
    words
}

/// If `opening` is a quotation mark that is closed in `rest`, returns the quoted text and the text after it.
fn quoted(opening: char, rest: &str) -> Option<(String, &str)> {
    let closing = match opening {
        '"' | '\'' => opening,
        '“' => '”',
        _ => return None,
    };
    let (end, _) = rest.match_indices(closing).find(|(at, _)| closing != '"' || !rest[..*at].ends_with('\\'))?;
    let inner = if closing == '"' { rest[..end].replace("\\\"", "\"") } else { rest[..end].to_owned() };
    Some((inner, &rest[end + closing.len_utf8()..]))
}

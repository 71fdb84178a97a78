//! Makes small changes to JSON values, and finds where a value still occurs.

use serde_json::{Value, json};

/// Returns other values of the same kind, the nearest first. The distant numbers are there to cross a threshold.
pub(crate) fn variants(value: &Value, schema: &Value) -> Vec<Value> {
    if let Some(choices) = schema["enum"].as_array() {
        return choices.iter().filter(|choice| *choice != value).cloned().collect();
    }
    match value {
        Value::Null => vec!["x".into(), 1.into()],
        Value::Bool(flag) => vec![(!flag).into()],
        Value::String(text) => vec![other_text(text).into()],
        Value::Number(number) => {
            let moved = |by: i64| {
                number.as_i64().map_or_else(
                    || json!(number.as_f64().map(|old| old + by as f64)),
                    |old| old.saturating_add(by).into(),
                )
            };
            let limits = ["minimum", "maximum"].into_iter().filter_map(|key| schema.get(key).cloned());
            [1, -1, 1 << 30, -(1 << 30)].map(moved).into_iter().chain([0.into()]).chain(limits).collect()
        }
        Value::Array(items) => {
            let firsts = variants(items.first().unwrap_or(&Value::Null), &schema["items"]);
            firsts.into_iter().map(|first| [first].into_iter().chain(items.iter().skip(1).cloned()).collect()).collect()
        }
        Value::Object(fields) => {
            let with = |key: &String, field: Value| {
                let mut changed = value.clone();
                changed[key] = field;
                changed
            };
            let of_field = |(key, field)| {
                variants(field, &schema["properties"][key]).into_iter().map(move |field| with(key, field))
            };
            fields.iter().flat_map(of_field).collect()
        }
    }
}

/// Changes the last digit of a text, or else its last letter, so that a code or a date keeps its form.
pub(crate) fn other_text(text: &str) -> String {
    let last = |is_wanted: fn(&char) -> bool| text.char_indices().rfind(|(_, character)| is_wanted(character));
    let Some((at, old)) = last(char::is_ascii_digit).or_else(|| last(|character| character.is_alphabetic())) else {
        return format!("{text}x");
    };
    let new = match old {
        '1' => '2',
        '0'..='9' => '1',
        'x' | 'X' => char::from(old as u8 + 1),
        'A'..='Z' => 'X',
        _ => 'x',
    };
    format!("{}{new}{}", &text[..at], &text[at + old.len_utf8()..])
}

/// Returns the texts and numbers in a value.
pub(crate) fn leaves(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        // A script prints 1600.0 and 1600 alike, and the sign may have become a word.
        Value::Number(number) => vec![number.to_string().trim_start_matches('-').trim_end_matches(".0").into()],
        Value::Array(items) => items.iter().flat_map(leaves).collect(),
        Value::Object(fields) => fields.values().flat_map(leaves).collect(),
        _ => Vec::new(),
    }
}

/// Returns whether a text is too long to occur somewhere by chance.
pub(crate) fn is_distinctive(text: &str) -> bool {
    let has_digit = text.contains(|character: char| character.is_ascii_digit());
    text.chars().count()
        >= if !text.is_ascii() {
            2
        } else if has_digit {
            3
        } else {
            4
        }
}

/// Returns where `part` occurs in `text`, other than inside a longer word or number.
fn places<'a>(text: &'a str, part: &'a str) -> impl Iterator<Item = usize> + 'a {
    let joins = |edge: Option<char>, next: Option<char>| {
        edge.zip(next).is_some_and(|(edge, next)| {
            [char::is_ascii_digit, char::is_ascii_alphabetic].iter().any(|kind| kind(&edge) && kind(&next))
        })
    };
    let stands_alone = move |at: &usize| {
        !joins(part.chars().next(), text[..*at].chars().next_back())
            && !joins(part.chars().next_back(), text[at + part.len()..].chars().next())
    };
    text.match_indices(part).map(|(at, _)| at).filter(stands_alone)
}

pub(crate) fn mentions(value: &Value, part: &str) -> bool {
    leaves(value).iter().any(|text| places(text, part).next().is_some())
}

/// Replaces `old` in every text and number of a value.
pub(crate) fn replace(value: &mut Value, old: &str, new: &str) {
    let replaced = |text: &str| {
        let mut result = text.to_owned();
        Vec::from_iter(places(text, old))
            .into_iter()
            .rev()
            .for_each(|at| result.replace_range(at..at + old.len(), new));
        result
    };
    match value {
        Value::String(text) => *text = replaced(text),
        Value::Number(number) => *number = replaced(&number.to_string()).parse().unwrap_or_else(|_| number.clone()),
        Value::Array(items) => items.iter_mut().for_each(|item| replace(item, old, new)),
        Value::Object(fields) => fields.values_mut().for_each(|field| replace(field, old, new)),
        _ => {}
    }
}

/// Changes every word and number in a value.
pub(crate) fn scramble(value: &mut Value) {
    match value {
        Value::String(text) => *text = text.split_inclusive(|c: char| !c.is_alphanumeric()).map(other_text).collect(),
        Value::Number(number) => *number = other_text(&number.to_string()).parse().unwrap_or_else(|_| number.clone()),
        Value::Array(items) => items.iter_mut().for_each(scramble),
        Value::Object(fields) => fields.values_mut().for_each(scramble),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_text_keeps_its_form() {
        assert_eq!(
            ["600519.SH", "2026-03-01", "Paris", "北京", ""].map(other_text),
            ["600511.SH", "2026-03-02", "Parix", "北x", "x"]
        );
    }

    #[test]
    fn a_number_is_replaced_in_texts_and_numbers_but_not_inside_another() {
        let mut value = json!({"price": -4.2, "text": "跌4.2%，14.2 and 4.25"});
        replace(&mut value, "4.2", "4.1");
        assert_eq!(value, json!({"price": -4.1, "text": "跌4.1%，14.2 and 4.25"}));
        assert!(!mentions(&value, "4.2") && mentions(&value, "14.2"));
    }
}

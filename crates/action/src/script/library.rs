//! The Rhai functions that work on values: the helpers that scripts written for blockcell expect, and size-limited
//! versions of the standard functions that could allocate any amount in one step.

use regex::RegexBuilder;
use rhai::{Array, Blob, Dynamic, Engine, FLOAT, INT, ImmutableString, Map};

use super::frame::{Frame, RhaiResult};
use super::value::{MAX_VALUE_BYTES, from_json, size, to_json, to_text};
use crate::fault::Fault;

pub(super) fn register(engine: &mut Engine) {
    engine.register_fn("is_map", |value: Dynamic| value.is_map());
    engine.register_fn("is_string", |value: Dynamic| value.is_string());
    engine.register_fn("is_array", |value: Dynamic| value.is_array());
    engine.register_fn("len", |(): ()| 0 as INT);
    engine.register_fn("to_json", json_text).register_fn("to_json", |map: Map| json_text(map.into()));
    engine.register_fn("from_json", |text: &str| {
        serde_json::from_str(text).map(|json| from_json(&json)).unwrap_or_default()
    });

    engine.register_fn("str_sub", |text: &str, start: INT, length: INT| -> String {
        text.chars().skip(count(start)).take(count(length)).collect()
    });
    engine.register_fn("str_truncate", |text: &str, length: INT| text.chars().take(count(length)).collect::<String>());
    engine.register_fn("str_lines", |text: &str, lines: INT| {
        text.lines().take(count(lines)).map(Into::into).collect::<Array>()
    });
    engine.register_fn("arr_join", join).register_fn("join", join);
    engine.register_fn("match_regex", match_regex);
    engine.register_fn("fixed", |number: FLOAT, places: INT| format!("{number:.*}", count(places).min(20)));
    engine.register_fn("fixed", |number: INT, places: INT| format!("{:.*}", count(places).min(20), number as FLOAT));
    engine.register_fn("parse_int", |number: INT| number).register_fn("parse_int", |number: FLOAT| number as INT);
    engine.register_fn("parse_float", |number: FLOAT| number).register_fn("parse_float", |number: INT| number as FLOAT);

    // As in blockcell, these return the new string. Rhai's own versions change it in place and return nothing.
    engine.register_fn("trim", |text: &str| text.trim().to_owned());
    engine.register_fn("replace", replace);
    engine.register_fn("replace", |text: &str, from: char, to: &str| replace(text, &from.to_string(), to));
    engine.register_fn("replace", |text: &str, from: &str, to: char| replace(text, from, &to.to_string()));
    engine.register_fn("replace", |text: &str, from: char, to: char| text.replace(from, &to.to_string()));

    engine.register_fn("pad", |text: &mut ImmutableString, length: INT, filler: char| {
        pad(text, length, &filler.to_string())
    });
    engine.register_fn("pad", pad);
    engine.register_fn("pad", |items: &mut Array, length: INT, item: Dynamic| -> RhaiResult<()> {
        check_size(count(length).saturating_mul(size(&to_json(&item)?)))?;
        items.resize(count(length).max(items.len()), item);
        Ok(())
    });
    engine.register_fn("pad", |bytes: &mut Blob, length: INT, byte: INT| {
        check_size(count(length)).map(|()| bytes.resize(count(length).max(bytes.len()), byte as u8))
    });
    engine.register_fn("blob", |length: INT| check_size(count(length)).map(|()| vec![0_u8; count(length)]));
    engine.register_fn("blob", |length: INT, byte: INT| {
        check_size(count(length)).map(|()| vec![byte as u8; count(length)])
    });
}

fn count(number: INT) -> usize {
    usize::try_from(number).unwrap_or(0)
}

/// Stops the script if `bytes` is too large for one value.
pub(super) fn check_size(bytes: usize) -> RhaiResult<()> {
    if bytes <= MAX_VALUE_BYTES {
        return Ok(());
    }
    let message = format!("the script asked for a value of more than {} MiB", MAX_VALUE_BYTES >> 20);
    Err(Frame::current()?.stop(Fault::limit(message, "work on smaller pieces")))
}

fn json_text(value: Dynamic) -> RhaiResult<String> {
    Ok(to_json(&value).map_err(|cause| format!("the value {cause}"))?.to_string())
}

pub(super) fn join(items: Array, separator: &str) -> RhaiResult<String> {
    let mut joined = String::new();
    for (index, item) in items.iter().enumerate() {
        joined += if index == 0 { "" } else { separator };
        joined += &to_text(item)?;
        check_size(joined.len())?;
    }
    Ok(joined)
}

fn replace(text: &str, from: &str, to: &str) -> RhaiResult<String> {
    check_size(text.matches(from).count().saturating_mul(to.len())).map(|()| text.replace(from, to))
}

fn pad(text: &mut ImmutableString, length: INT, filler: &str) -> RhaiResult<()> {
    check_size(count(length))?;
    let missing = count(length).saturating_sub(text.chars().count());
    text.make_mut().extend(filler.chars().cycle().take(missing));
    Ok(())
}

/// Returns the groups of the first match, or the match itself if the pattern has no groups. Returns an empty array if
/// nothing matches.
fn match_regex(text: &str, pattern: &str) -> RhaiResult<Array> {
    let regex = RegexBuilder::new(pattern).size_limit(4 << 20).build().map_err(|error| error.to_string())?;
    let Some(found) = regex.captures(text) else { return Ok(Array::new()) };
    let groups: Vec<&str> =
        found.iter().skip(usize::from(found.len() > 1)).flatten().map(|group| group.as_str()).collect();
    check_size(groups.iter().map(|group| group.len()).sum()).map(|()| groups.into_iter().map(Into::into).collect())
}

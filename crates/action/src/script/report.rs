//! The Rhai functions with which a script puts a short text for people beside its data.

use jineng_text::one_line;
use rhai::{Array, Dynamic, Engine, FLOAT, INT, Map};
use unicode_width::UnicodeWidthStr;

use super::frame::RhaiResult;
use super::library::{check_size, join};
use super::value::to_text;

/// A longer cell does not widen its column.
const MAX_COLUMN_WIDTH: usize = 70;

pub(super) fn register(engine: &mut Engine) {
    engine.register_fn("text_table", text_table);
    engine.register_fn("with_text", with_text);
    engine.register_fn("grouped", |value: Dynamic| grouped(&value, None));
    engine.register_fn("grouped", |value: Dynamic, places: INT| grouped(&value, Some(places.clamp(0, 20) as usize)));
    engine.register_fn("percent", |value: Dynamic| {
        as_float(&value).map_or("?".into(), |number| format!("{:+.2}%", number + 0.0))
    });
}

fn as_float(value: &Dynamic) -> Option<FLOAT> {
    value.as_float().ok().or_else(|| value.as_int().ok().map(|number| number as FLOAT))
}

/// Writes a number, or a decimal that is given as text, with commas between its thousands. A missing value is `?`.
fn grouped(value: &Dynamic, places: Option<usize>) -> RhaiResult<String> {
    let text = match (as_float(value), places) {
        _ if value.is_unit() => return Ok("?".into()),
        (Some(number), Some(places)) => format!("{number:.places$}"),
        (Some(number), None) if value.is_float() => number.to_string(),
        _ => to_text(value)?,
    };
    let start = usize::from(text.starts_with('-'));
    let digits = text[start..].bytes().take_while(u8::is_ascii_digit).count();
    let comma =
        |at: usize| (at > start && at < start + digits && (start + digits - at).is_multiple_of(3)).then_some(',');
    Ok(text.chars().enumerate().flat_map(|(at, character)| comma(at).into_iter().chain([character])).collect())
}

/// Returns a Markdown table whose columns also line up in a terminal. With no rows it is empty.
fn text_table(header: Array, rows: Array) -> RhaiResult<String> {
    let cell = |value: &Dynamic| {
        Ok(if value.is_unit() { String::new() } else { one_line(&to_text(value)?).replace('|', "\\|") })
    };
    let rows = rows.into_iter().map(|row| row.into_array().map_err(|_| "each row of a table must be an array".into()));
    let read = |row: RhaiResult<Array>| row?.iter().map(cell).collect::<RhaiResult<Vec<String>>>();
    let mut rows = [Ok(header)].into_iter().chain(rows).map(read).collect::<RhaiResult<Vec<_>>>()?;
    if rows.len() == 1 {
        return Ok(String::new());
    }
    check_size(rows.len().saturating_mul(rows[0].len()).saturating_mul(MAX_COLUMN_WIDTH))?;
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.width()).fold(3, usize::max).min(MAX_COLUMN_WIDTH)
    };
    let widths = Vec::from_iter((0..rows[0].len()).map(width));
    rows.insert(1, widths.iter().map(|width| "-".repeat(*width)).collect());
    let line = |row: &Vec<String>| {
        let padded = widths.iter().enumerate().map(|(column, width)| {
            let text = row.get(column).map_or("", String::as_str);
            format!("| {text}{} ", " ".repeat(width.saturating_sub(text.width())))
        });
        padded.collect::<String>() + "|"
    };
    Ok(Vec::from_iter(rows.iter().map(line)).join("\n"))
}

/// Returns `data` with `warnings` added to its own, and with a `text` that has all of them and then the `paragraphs`.
/// Warnings and paragraphs that are `()` or empty are left out.
fn with_text(mut data: Map, warnings: Array, paragraphs: Array) -> RhaiResult<Map> {
    let is_given =
        |value: &Dynamic| !value.is_unit() && !value.as_immutable_string_ref().is_ok_and(|text| text.is_empty());
    let own = data.remove("warnings").and_then(|own| own.into_array().ok()).unwrap_or_default();
    let warnings = Array::from_iter(own.into_iter().chain(warnings).filter(is_given));
    let lines = warnings
        .iter()
        .map(|warning| Ok(format!("⚠ {}", one_line(&to_text(warning)?)).into()))
        .collect::<RhaiResult<Array>>()?;
    let parts = [join(lines, "\n")?.into()].into_iter().chain(paragraphs).filter(is_given);
    data.insert("text".into(), join(parts.collect(), "\n\n")?.into());
    data.insert("warnings".into(), warnings.into());
    Ok(data)
}

//! Words the notes that follow a result, about anything in the tables that could make it wrong.

use jineng_documents::NumberFormat;
use jineng_text::counted;
use rustc_hash::{FxHashMap, FxHashSet};

use super::query::QueryText;
use super::relation::{ORIGIN_COLUMNS, Relation, RelationColumn, TOTAL_COLUMN, identifier};
use crate::tables::profile::{Oddity, Sighting, TableProfile};

/// Returns the notes that apply to this query over this relation.
pub(super) fn warnings(relation: &Relation<'_>, query: &QueryText<'_>) -> Vec<String> {
    let mut notes = Vec::new();
    let columns = relation.used_columns(query);
    // A table that has none of the columns adds nothing to a sum, although it does to a count.
    let used_tables = FxHashSet::from_iter(columns.iter().flat_map(|column| &column.sources).map(|(table, ..)| *table));
    let is_used = |at: &usize| used_tables.contains(at) || columns.is_empty() || query.contains("count(*)");
    let in_tables = |sighting: fn(&TableProfile) -> &Sighting| {
        let tables = (0..relation.tables.len()).filter(is_used).map(|at| relation.tables[at]);
        summarise(tables.map(|(file, table)| (file, sighting(table))))
    };
    if let Some((count, first)) = in_tables(|table| &table.malformed) {
        notes.push(format!(
            "{} may be split wrongly ({first}); check for a separator or a quote inside a value",
            counted(count, "row")
        ));
    }
    if query.summarises() {
        if let Some((count, first)) = in_tables(|table| &table.totals).filter(|_| !query.mentions(TOTAL_COLUMN)) {
            notes.push(format!(
                "the tables have {} ({first}), counted like any other; `where not {TOTAL_COLUMN}` leaves totals out",
                counted(count, "total row")
            ));
        }
        if let Some((_, first)) = in_tables(|table| &table.numeric_header) {
            notes.push(format!("a header looks like data ({first}), and is not counted as a row"));
        }
    }
    for column in &columns {
        notes.extend(column_warnings(relation, column, query));
        notes.extend(differing_units(relation, column).filter(|_| query.calculates() && !query.mentions("caption")));
    }
    notes.extend(overlooked_columns(relation, query));
    if query.may_divide_integers() {
        notes.push("`/` drops the remainder if both sides are whole numbers; write `1.0 * a / b` to keep it".into());
    }
    if columns.iter().any(|column| column.profiles().any(|profile| profile.numbers > 0)) {
        for text in query.compared_texts().into_iter().filter(|text| text.parse::<f64>().is_err()) {
            if let Some(number) = NumberFormat::DecimalPoint.parse(text) {
                notes.push(format!(
                    "'{text}' is text in this query, but such a cell is read as a number; write {number} without quotes"
                ));
            }
        }
    }
    notes
}

/// Returns a note if the tables that have a column of numbers state different units above them.
fn differing_units(relation: &Relation<'_>, column: &RelationColumn<'_>) -> Option<String> {
    let tables =
        column.sources.iter().filter(|(.., profile)| profile.numbers > 0).map(|(table, ..)| relation.tables[*table]);
    let mut stated = tables.filter(|(_, table)| table.unit.count > 0).map(|(file, table)| (file, &table.unit));
    let first = stated.next()?;
    let [(_, first), (_, other)] =
        [summarise([first].into_iter())?, summarise(stated.find(|(_, unit)| unit.text != first.1.text).into_iter())?];
    Some(format!(
        "the tables state different units ({first}, {other}), which are not converted; select caption to see each row's"
    ))
}

/// Returns a note for each column that the query leaves out, although it uses a name that is almost the same.
fn overlooked_columns(relation: &Relation<'_>, query: &QueryText<'_>) -> Vec<String> {
    let key = |name: &str| jineng_route::fold(name).replace([' ', '_'], "");
    let (used, unused): (Vec<_>, Vec<_>) = relation.columns.iter().partition(|column| query.mentions(&column.name));
    let used = FxHashMap::from_iter(used.into_iter().map(|column| (key(&column.name), identifier(&column.name))));
    let note = |column: &RelationColumn<'_>| {
        let name = identifier(&column.name);
        match column.name.strip_suffix("_2").map(str::to_lowercase).filter(|own| ORIGIN_COLUMNS.contains(&own.as_str()))
        {
            Some(own) => query
                .mentions(&own)
                .then(|| format!("{own} says where a row comes from; the table's own column is {name}")),
            None => used
                .get(&key(&column.name))
                .map(|other| format!("some tables have {name} instead of {other}; use coalesce({other}, {name})")),
        }
    };
    unused.into_iter().filter_map(note).collect()
}

/// Returns the total of some sightings, and words that say where the first one is.
fn summarise<'a>(sightings: impl Iterator<Item = (&'a str, &'a Sighting)>) -> Option<(usize, String)> {
    let seen: Vec<(&str, &Sighting)> = sightings.filter(|(_, sighting)| sighting.count > 0).collect();
    let (file, first) = seen.first()?;
    Some((seen.iter().map(|(_, sighting)| sighting.count).sum(), format!("'{}' at {file}:{}", first.text, first.line)))
}

fn column_warnings(relation: &Relation<'_>, column: &RelationColumn<'_>, query: &QueryText<'_>) -> Vec<String> {
    let name = identifier(&column.name);
    let seen = |wanted: &[Oddity]| {
        let by_table = column.sources.iter().flat_map(|(table, _, profile)| {
            profile.oddities.iter().map(|(oddity, sighting)| (*oddity, relation.tables[*table].0, sighting))
        });
        summarise(by_table.filter(|(oddity, ..)| wanted.contains(oddity)).map(|(_, file, sighting)| (file, sighting)))
    };
    let is_mentioned = query.mentions(&column.name);
    let is_calculated = query.calculates_with(&column.name);
    let numbers: usize = column.profiles().map(|profile| profile.numbers).sum();
    let units = column.units();
    let mut notes = Vec::new();
    let mut note = |applies: bool, oddities: &[Oddity], words: &dyn Fn(usize, &str) -> String| {
        notes.extend(
            seen(oddities).filter(|_| applies).map(|(count, first)| format!("{name} {}", words(count, &first))),
        );
    };
    let texts = [Oddity::Text, Oddity::Quantity, Oddity::Date];
    let is_mostly_numbers = seen(&texts).is_none_or(|(count, _)| count <= numbers);
    let may_be_calculated = is_calculated || is_mostly_numbers && query.calculates();
    note(
        numbers > 0 && may_be_calculated && !query.mentions(&format!("typeof({})", column.name)),
        &texts,
        &|count, first| {
            format!(
                "has text in {} among its numbers ({first}); text is greater than any number, and adds up as 0 or as its first digits; `where typeof({name}) != 'text'` leaves it out",
                counted(count, "cell")
            )
        },
    );
    note(numbers == 0 && is_calculated, &[Oddity::Quantity], &|_, first| {
        format!(
            "is text ({first}), so it is compared and sorted as text; `cast({name} as real)` gives the number that it starts with"
        )
    });
    note(numbers == 0 && is_calculated, &[Oddity::Date], &|_, first| {
        format!("has dates as text ({first}), so they are compared and sorted by their characters and not by time")
    });
    note(true, &[Oddity::Rescaled], &|_, first| {
        format!(
            "has a cell that repeats the unit in its name ({first}), and is read as a far larger number than the others"
        )
    });
    note(true, &[Oddity::Error], &|count, first| {
        format!("has an error in {} ({first}), read as NULL", counted(count, "cell"))
    });
    note(true, &[Oddity::Ambiguous], &|_, first| {
        format!(
            "is ambiguous ({first}): a point was read as the decimal mark and a comma as a thousands separator, but it may be the other way round"
        )
    });
    note(true, &[Oddity::NotPercent], &|_, first| format!("mixes percentages with plain numbers ({first})"));
    note(is_calculated && query.summarises(), &[Oddity::Merged], &|count, first| {
        format!(
            "repeats the number of a merged cell in {} ({first}), so a sum counts it more than once",
            counted(count, "more row")
        )
    });
    note(
        is_mentioned && (query.contains("where") || query.contains("group by")),
        &[Oddity::Unlabelled],
        &|count, first| {
            format!(
                "is empty in {} below a label ({first}); such rows may belong to the label above them",
                counted(count, "row")
            )
        },
    );
    note(true, &[Oddity::Struck], &|count, first| format!("is struck through in {} ({first})", counted(count, "cell")));
    if column.has_fractions() {
        notes.push(format!("{name} holds percentages as fractions, so 5% is 0.05"));
    } else if is_calculated && units.contains(&"%") {
        notes.push(format!(
            "{name} holds percentages as they are written, so 5% is 5; divide by 100 to calculate with them"
        ));
    }
    if units.len() > 1 && !units.iter().all(|unit| ["¥", "￥", "元"].contains(unit)) {
        notes.push(format!("{name} mixes the units {}, which are not converted", units.join(" ")));
    }
    notes
}

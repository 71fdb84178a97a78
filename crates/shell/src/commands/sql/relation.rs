//! Combines the tables of several files into one relation, which has the union of their columns.

use jineng_text::{clip, counted};
use rusqlite::{Connection, params};
use rustc_hash::{FxHashMap, FxHashSet};

use super::query::QueryText;
use crate::tables::profile::{ColumnProfile, MAX_EXAMPLES, TableProfile};
use crate::tables::store::{FileProfile, RESERVED_PREFIX, rows_table};

/// The first columns of every relation. They say where a row came from.
pub(super) const ORIGIN_COLUMNS: [&str; 4] = ["file", "heading", "caption", "line"];
/// The columns that a relation has only if a query names them, and no table has a column of that name.
pub(super) const TOTAL_COLUMN: &str = "is_total";
pub(super) const PLACE_COLUMN: &str = "place";

pub(super) struct Relation<'a> {
    /// Each file, with the name to display for it.
    pub files: &'a [(&'a str, FileProfile)],
    /// Each table, with the name of its file.
    pub tables: Vec<(&'a str, &'a TableProfile)>,
    pub columns: Vec<RelationColumn<'a>>,
}

pub(super) struct RelationColumn<'a> {
    pub name: String,
    /// The index of each table that has the column, the column's position there, and its profile.
    pub sources: Vec<(usize, usize, &'a ColumnProfile)>,
}

impl RelationColumn<'_> {
    pub fn profiles(&self) -> impl Iterator<Item = &ColumnProfile> {
        self.sources.iter().map(|(.., profile)| *profile)
    }

    fn has_codes(&self) -> bool {
        self.profiles().any(|profile| profile.has_codes)
    }

    /// Returns true if percentages are fractions in some table. The other tables' percentages then become fractions too.
    pub fn has_fractions(&self) -> bool {
        self.profiles().any(|profile| profile.has_fractions)
    }

    /// Returns the different signs that were removed from the column's numbers.
    pub fn units(&self) -> Vec<&str> {
        let mut units: Vec<&str> = self.profiles().flat_map(|profile| &profile.units).map(String::as_str).collect();
        units.retain(|unit| *unit != "%" || !self.has_fractions());
        units.sort_unstable();
        units.dedup();
        units
    }

    /// Returns the SQL expression for the column's value in one of its tables.
    fn expression(&self, position: usize, profile: &ColumnProfile) -> String {
        let cell = format!("r.c{position}");
        match profile.units.iter().any(|unit| unit == "%") {
            _ if self.has_codes() => format!("CAST({cell} AS TEXT)"),
            true if self.has_fractions() => format!("iif(typeof({cell}) = 'text', {cell}, {cell} / 100.0)"),
            _ => cell,
        }
    }
}

impl<'a> Relation<'a> {
    pub fn new(files: &'a [(&'a str, FileProfile)]) -> Self {
        let tables: Vec<(&str, &TableProfile)> =
            files.iter().flat_map(|(name, file)| file.tables.iter().map(move |table| (*name, table))).collect();
        let mut columns = Vec::<RelationColumn<'a>>::new();
        let mut by_name = FxHashMap::<String, usize>::default();
        for (index, (_, table)) in tables.iter().enumerate() {
            for (position, profile) in table.columns.iter().enumerate() {
                // A number is appended to the name if an origin column or an earlier column of this table has it.
                let names =
                    [profile.name.clone()].into_iter().chain((2..).map(|number| format!("{}_{number}", profile.name)));
                let is_free = |name: &String| {
                    let key = name.to_ascii_lowercase();
                    !ORIGIN_COLUMNS.contains(&key.as_str())
                        && by_name
                            .get(&key)
                            .is_none_or(|&at| columns[at].sources.last().is_some_and(|last| last.0 != index))
                };
                let name = names.into_iter().find(is_free).unwrap_or_default();
                let at = *by_name.entry(name.to_ascii_lowercase()).or_insert(columns.len());
                if at == columns.len() {
                    columns.push(RelationColumn { name, sources: Vec::new() });
                }
                columns[at].sources.push((index, position, profile));
            }
        }
        Self { files, tables, columns }
    }

    pub fn rows(&self) -> usize {
        self.tables.iter().map(|(_, table)| table.rows).sum()
    }

    /// Returns the columns that a query may use.
    pub fn used_columns(&self, query: &QueryText<'_>) -> Vec<&RelationColumn<'a>> {
        let uses_all = query.uses_all_columns();
        self.columns.iter().filter(|column| uses_all || query.mentions(&column.name)).collect()
    }

    /// Returns the names of the files that have a column which a query may use.
    pub fn files_used(&self, query: &QueryText<'_>) -> FxHashSet<&'a str> {
        let tables = self.used_columns(query).into_iter().flat_map(|column| &column.sources);
        tables.map(|&(table, ..)| self.tables[table].0).collect()
    }

    /// Returns the expressions that read `columns`, for each table. A table that lacks a column has NULL there.
    fn expressions(&self, columns: &[&RelationColumn<'_>]) -> Vec<Vec<(usize, String)>> {
        let mut by_table = vec![Vec::new(); self.tables.len()];
        for (at, column) in columns.iter().enumerate() {
            column.sources.iter().for_each(|&(table, position, profile)| {
                by_table[table].push((at, column.expression(position, profile)))
            });
        }
        by_table
    }

    /// Returns true if a query can read the store directly, because all the tables have its columns in the same places.
    pub fn can_be_view(&self, query: &QueryText<'_>) -> bool {
        let expressions = self.expressions(&self.used_columns(query));
        let is_like_first = |at: usize| {
            expressions[at] == expressions[0] && self.tables[at].1.columns.len() == self.tables[0].1.columns.len()
        };
        query.is_single_scan() && (0..self.tables.len()).all(is_like_first)
    }

    /// Creates the relation as a temporary view of the store if it can, and otherwise as a copy of the used columns.
    pub fn create(
        &self,
        connection: &Connection,
        name: &str,
        number: usize,
        query: &QueryText<'_>,
    ) -> rusqlite::Result<()> {
        let parts = self.create_parts(connection, number)?;
        let mut origin = vec![
            ("file", "p.file".to_owned()),
            ("heading", "p.heading".into()),
            ("caption", "p.caption".into()),
            ("line", "r.line".into()),
        ];
        let is_wanted = |name: &str| {
            query.mentions(name) && !self.columns.iter().any(|column| column.name.eq_ignore_ascii_case(name))
        };
        origin.extend(is_wanted(TOTAL_COLUMN).then(|| (TOTAL_COLUMN, "r.is_total".into())));
        if is_wanted(PLACE_COLUMN) {
            origin.push((PLACE_COLUMN, self.create_places(connection, number)?));
        }
        let columns = self.used_columns(query);
        let select = |table: usize, own: &[(usize, String)]| {
            let values =
                origin.iter().map(|(_, value)| value.as_str()).chain(own.iter().map(|(_, value)| value.as_str()));
            let rows = rows_table(self.tables[table].1.columns.len());
            format!(
                "SELECT {} FROM {parts} p CROSS JOIN {rows} r ON r.rowid BETWEEN p.first_row AND p.last_row",
                Vec::from_iter(values).join(", ")
            )
        };
        let names = |own: &[(usize, String)]| {
            let all = origin.iter().map(|(name, _)| *name).chain(own.iter().map(|(at, _)| columns[*at].name.as_str()));
            Vec::from_iter(all.map(quoted)).join(", ")
        };
        let expressions = self.expressions(&columns);
        let name = quoted(name);
        if self.can_be_view(query) {
            return connection.execute_batch(&format!(
                "CREATE TEMP VIEW {name}({}) AS {}",
                names(&expressions[0]),
                select(0, &expressions[0])
            ));
        }
        let kinds = origin.iter().map(|(name, _)| (*name, !["line", TOTAL_COLUMN].contains(name)));
        let kinds = kinds.chain(columns.iter().map(|column| (column.name.as_str(), column.has_codes())));
        let definitions = Vec::from_iter(
            kinds.map(|(name, is_text)| format!("{} {}", quoted(name), if is_text { "TEXT" } else { "NUMERIC" })),
        );
        connection.execute_batch(&format!("CREATE TEMP TABLE {name}({})", definitions.join(", ")))?;
        for (table, own) in expressions.iter().enumerate() {
            let sql = format!("INSERT INTO temp.{name}({}) {} WHERE p.rowid = ?", names(own), select(table, own));
            connection.prepare_cached(&sql)?.execute([table as i64 + 1])?;
        }
        Ok(())
    }

    /// Creates the temporary table that has each table's range of rows and its origin, and returns its name.
    fn create_parts(&self, connection: &Connection, number: usize) -> rusqlite::Result<String> {
        let parts = format!("{RESERVED_PREFIX}parts_{number}");
        connection.execute_batch(&format!(
            "CREATE TEMP TABLE {parts}(first_row INTEGER, last_row INTEGER, file TEXT, heading TEXT, caption TEXT)"
        ))?;
        let mut insert =
            connection.prepare(&format!("INSERT INTO {parts} VALUES(?, ?, ?, nullif(?, ''), nullif(?, ''))"))?;
        for (file, table) in &self.tables {
            insert.execute(params![
                table.first_row,
                table.first_row + table.rows as i64 - 1,
                file,
                table.heading,
                table.caption
            ])?;
        }
        Ok(parts)
    }

    /// Creates the temporary table of the files' pages, and returns the expression for a row's page.
    fn create_places(&self, connection: &Connection, number: usize) -> rusqlite::Result<String> {
        let places = format!("{RESERVED_PREFIX}places_{number}");
        connection.execute_batch(&format!(
            "CREATE TEMP TABLE {places}(file TEXT, line INTEGER, name TEXT, PRIMARY KEY(file, line))"
        ))?;
        let mut insert = connection.prepare(&format!("INSERT OR IGNORE INTO {places} VALUES(?, ?, ?)"))?;
        for (file, profile) in self.files {
            for (line, name) in &profile.places {
                insert.execute(params![file, *line as i64, name])?;
            }
        }
        Ok(format!(
            "(SELECT name FROM {places} q WHERE q.file = p.file AND q.line <= r.line ORDER BY q.line DESC LIMIT 1)"
        ))
    }

    /// Describes each column by its name, the range of its numbers, and a few of its text values.
    pub fn describe(&self) -> String {
        let labels = |name: &str, label: fn(&TableProfile) -> &String| {
            let texts = examples(self.tables.iter().map(|(_, table)| label(table)).filter(|text| !text.is_empty()));
            (!texts.is_empty()).then(|| format!("{name} {}", texts.join(" ")))
        };
        let column = |column: &RelationColumn<'_>| {
            let range =
                column.profiles().filter_map(|profile| profile.range).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
            let unit =
                if column.has_fractions() { " (percentages as fractions)".into() } else { column.units().concat() };
            let range = range.map(|(low, high)| format!("{low}..{high}{unit}"));
            let values: Vec<String> =
                range.into_iter().chain(examples(column.profiles().flat_map(|profile| &profile.examples))).collect();
            format!("{} {}", identifier(&column.name), values.join(" "))
        };
        let totals: usize = self.tables.iter().map(|(_, table)| table.totals.count).sum();
        let described = [labels("heading", |table| &table.heading), labels("caption", |table| &table.caption)]
            .into_iter()
            .flatten();
        let totals = (totals > 0).then(|| format!("{TOTAL_COLUMN} on {}", counted(totals, "row")));
        described.chain(self.columns.iter().map(column)).chain(totals).collect::<Vec<_>>().join(", ")
    }
}

/// Returns the first few different texts in quotes, followed by `…` if there are more.
fn examples<'a>(texts: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut distinct = Vec::new();
    for text in texts {
        if distinct.len() <= MAX_EXAMPLES && !distinct.contains(&text) {
            distinct.push(text);
        }
    }
    let example = |(index, text): (usize, &String)| {
        if index < MAX_EXAMPLES { format!("'{}'", clip(text, 20)) } else { "…".into() }
    };
    distinct.into_iter().enumerate().map(example).collect()
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// Returns a name as it must be written in a query, with quotes if it needs them.
pub(super) fn identifier(name: &str) -> String {
    let is_bare =
        !name.starts_with(|c: char| c.is_ascii_digit()) && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_bare { name.to_owned() } else { quoted(name) }
}

//! The tables of several files as one relation, with the union of their columns.

use jineng_documents::{Document, NumberFormat, Table, is_blank, unit_of};
use rusqlite::types::Value;
use rusqlite::{Connection, params_from_iter};

/// Every relation starts with these.
pub(super) const ORIGIN: [&str; 4] = ["file", "heading", "caption", "line"];
const EXAMPLES: usize = 4;

#[derive(Default)]
pub(super) struct Relation {
    pub columns: Vec<RelationColumn>,
    pub files: usize,
    /// A row has a value for each column that there was when it was added.
    pub rows: Vec<Vec<Value>>,
}

#[derive(Default)]
pub(super) struct RelationColumn {
    pub name: String,
    pub unit: Option<String>,
    has_codes: bool,
}

impl Relation {
    pub fn new() -> Self {
        Self {
            columns: ORIGIN.map(|name| RelationColumn { name: name.into(), ..RelationColumn::default() }).into(),
            ..Self::default()
        }
    }

    pub fn add(&mut self, shown: &str, document: &Document) {
        self.files += 1;
        for table in &document.tables {
            let places = self.place_columns(table);
            let text = |text: &str| if text.is_empty() { Value::Null } else { Value::Text(text.into()) };
            let origin = [text(shown), text(&document.full_title(table)), text(&table.caption)];
            for row in &table.rows {
                let mut values = Vec::from_iter(origin.iter().cloned().chain([Value::Integer(row.line as i64)]));
                values.resize(self.columns.len(), Value::Null);
                for (cell, (at, format)) in row.cells.iter().zip(&places) {
                    values[*at] = sql_value(cell, *format);
                }
                self.rows.push(values);
            }
        }
    }

    /// Where each of a table's columns goes, and how its cells are read.
    fn place_columns(&mut self, table: &Table) -> Vec<(usize, NumberFormat)> {
        let width = table.rows.iter().chain([&table.header]).map(|row| row.cells.len()).max().unwrap_or(0);
        let mut places: Vec<(usize, NumberFormat)> = Vec::new();
        for index in 0..width {
            let written =
                table.header.cells.get(index).map(|name| jineng_text::one_line(name)).filter(|name| !name.is_empty());
            let base = written.unwrap_or_else(|| format!("column{}", index + 1));
            // A name that is taken, by the origin or earlier in this table, gets a number.
            let names = [base.clone()].into_iter().chain((2..).map(|number| format!("{base}_{number}")));
            let mut candidates =
                names.map(|name| (self.columns.iter().position(|known| known.name.eq_ignore_ascii_case(&name)), name));
            let is_free = |at: usize| at >= ORIGIN.len() && places.iter().all(|(taken, _)| *taken != at);
            let (known, name) = candidates.find(|(at, _)| at.is_none_or(is_free)).unwrap_or_default();
            let at = known.unwrap_or_else(|| {
                self.columns.push(RelationColumn { name, ..RelationColumn::default() });
                self.columns.len() - 1
            });
            let cells = || table.rows.iter().filter_map(|row| row.cells.get(index)).map(String::as_str);
            let format = NumberFormat::detect(cells(), table.default_format);
            let column = &mut self.columns[at];
            column.has_codes |= format == NumberFormat::Codes;
            column.unit = column.unit.take().or_else(|| cells().take(10).find_map(unit_of).map(Into::into));
            places.push((at, format));
        }
        places
    }

    pub fn create(&self, connection: &Connection, name: &str) -> rusqlite::Result<()> {
        // The affinity lets `age = '58'` find 58, and keeps `007` as it is.
        let definition = |(at, column): (usize, &RelationColumn)| {
            format!(
                "{} {}",
                quoted(&column.name),
                if column.has_codes || at + 1 < ORIGIN.len() { "TEXT" } else { "NUMERIC" }
            )
        };
        let columns: Vec<String> = self.columns.iter().enumerate().map(definition).collect();
        connection.execute_batch(&format!("BEGIN; CREATE TABLE {}({})", quoted(name), columns.join(",")))?;
        let mut insert = connection.prepare(&format!(
            "INSERT INTO {} VALUES({})",
            quoted(name),
            vec!["?"; columns.len()].join(",")
        ))?;
        for row in &self.rows {
            insert.execute(params_from_iter(row.iter().chain(std::iter::repeat(&Value::Null)).take(columns.len())))?;
        }
        connection.execute_batch("COMMIT")
    }

    /// Each column with its range if it holds numbers, and a few of its texts.
    pub fn describe(&self) -> String {
        let described =
            self.columns.iter().enumerate().filter(|(_, column)| !["file", "line"].contains(&&*column.name));
        let described = described.filter_map(|(at, column)| {
            let mut range = None::<(f64, f64)>;
            let mut texts = Vec::<&str>::new();
            for value in self.rows.iter().filter_map(|row| row.get(at)) {
                let number = match value {
                    Value::Integer(number) => *number as f64,
                    Value::Real(number) => *number,
                    Value::Text(text) if texts.len() <= EXAMPLES && !texts.contains(&text.as_str()) => {
                        texts.push(text);
                        continue;
                    }
                    _ => continue,
                };
                range = Some(range.map_or((number, number), |(low, high)| (low.min(number), high.max(number))));
            }
            let range = range.map(|(low, high)| format!("{low}..{high}{}", column.unit.as_deref().unwrap_or_default()));
            let example = |(index, text): (usize, &&str)| {
                if index < EXAMPLES { format!("'{}'", jineng_text::clip(text, 20)) } else { "…".into() }
            };
            let values: Vec<String> = range.into_iter().chain(texts.iter().enumerate().map(example)).collect();
            (!values.is_empty() || at >= ORIGIN.len())
                .then(|| format!("{} {}", identifier(&column.name), values.join(" ")))
        });
        described.collect::<Vec<_>>().join(", ")
    }
}

/// Returns the SQL value of a cell: NULL if it is blank, a number if it can be read as one, and text otherwise.
fn sql_value(cell: &str, format: NumberFormat) -> Value {
    if is_blank(cell) {
        return Value::Null;
    }
    match format.parse(cell) {
        Some(number) if number.fract() == 0.0 && number.abs() < 1e15 => Value::Integer(number as i64),
        Some(number) => Value::Real(number),
        None => Value::Text(cell.to_owned()),
    }
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// The name as a query must write it.
pub(super) fn identifier(name: &str) -> String {
    let is_bare =
        !name.starts_with(|c: char| c.is_ascii_digit()) && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_bare { name.to_owned() } else { quoted(name) }
}

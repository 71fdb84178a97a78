//! Combines the tables of several files into one relation, which has the union of their columns.

use jineng_documents::{Document, NumberFormat, Table, is_blank, unit_of};
use rusqlite::types::Value;
use rusqlite::{Connection, params_from_iter};

/// The first columns of every relation. They say where a row came from.
pub(super) const ORIGIN_COLUMNS: [&str; 4] = ["file", "heading", "caption", "line"];
/// The most text values that the schema shows for one column.
const MAX_EXAMPLES: usize = 4;

#[derive(Default)]
pub(super) struct Relation {
    pub columns: Vec<RelationColumn>,
    pub files: usize,
    /// A row has values only for the columns that existed when it was added.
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
            columns: ORIGIN_COLUMNS
                .map(|name| RelationColumn { name: name.into(), ..RelationColumn::default() })
                .into(),
            ..Self::default()
        }
    }

    pub fn add(&mut self, display_name: &str, document: &Document) {
        self.files += 1;
        for table in &document.tables {
            let positions = self.assign_columns(table);
            let text = |text: &str| if text.is_empty() { Value::Null } else { Value::Text(text.into()) };
            let origin = [text(display_name), text(&document.full_title(table)), text(&table.caption)];
            for row in &table.rows {
                let mut values = Vec::from_iter(origin.iter().cloned().chain([Value::Integer(row.line as i64)]));
                values.resize(self.columns.len(), Value::Null);
                for (cell, (at, format)) in row.cells.iter().zip(&positions) {
                    values[*at] = sql_value(cell, *format);
                }
                self.rows.push(values);
            }
        }
    }

    /// Returns, for each column of `table`, its index in the relation and its number format. New columns are added.
    fn assign_columns(&mut self, table: &Table) -> Vec<(usize, NumberFormat)> {
        let width = table.rows.iter().chain([&table.header]).map(|row| row.cells.len()).max().unwrap_or(0);
        let mut positions: Vec<(usize, NumberFormat)> = Vec::new();
        for index in 0..width {
            let header_name =
                table.header.cells.get(index).map(|name| jineng_text::one_line(name)).filter(|name| !name.is_empty());
            let base = header_name.unwrap_or_else(|| format!("column{}", index + 1));
            // A number is appended to the name if an origin column or an earlier column of this table already uses it.
            let names = [base.clone()].into_iter().chain((2..).map(|number| format!("{base}_{number}")));
            let mut candidates =
                names.map(|name| (self.columns.iter().position(|known| known.name.eq_ignore_ascii_case(&name)), name));
            let is_free = |at: usize| at >= ORIGIN_COLUMNS.len() && positions.iter().all(|(taken, _)| *taken != at);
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
            positions.push((at, format));
        }
        positions
    }

    pub fn create(&self, connection: &Connection, name: &str) -> rusqlite::Result<()> {
        // NUMERIC affinity lets `age = '58'` match the number 58. TEXT affinity keeps the zeros of a code such as
        // `007`.
        let definition = |(at, column): (usize, &RelationColumn)| {
            format!(
                "{} {}",
                quoted(&column.name),
                if column.has_codes || at + 1 < ORIGIN_COLUMNS.len() { "TEXT" } else { "NUMERIC" }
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

    /// Describes each column by its name, the range of its numbers, and a few of its text values.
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
                    Value::Text(text) if texts.len() <= MAX_EXAMPLES && !texts.contains(&text.as_str()) => {
                        texts.push(text);
                        continue;
                    }
                    _ => continue,
                };
                range = Some(range.map_or((number, number), |(low, high)| (low.min(number), high.max(number))));
            }
            let range = range.map(|(low, high)| format!("{low}..{high}{}", column.unit.as_deref().unwrap_or_default()));
            let example = |(index, text): (usize, &&str)| {
                if index < MAX_EXAMPLES { format!("'{}'", jineng_text::clip(text, 20)) } else { "…".into() }
            };
            let values: Vec<String> = range.into_iter().chain(texts.iter().enumerate().map(example)).collect();
            (!values.is_empty() || at >= ORIGIN_COLUMNS.len())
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

/// Returns a name as it must be written in a query, with quotes if it needs them.
pub(super) fn identifier(name: &str) -> String {
    let is_bare =
        !name.starts_with(|c: char| c.is_ascii_digit()) && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_bare { name.to_owned() } else { quoted(name) }
}

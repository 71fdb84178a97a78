//! Finds out from a query's text which columns it uses, and how.
//!
//! The answers only choose which columns to load and which warnings to give. A wrong "yes" costs time or a needless
//! note, so the checks lean that way.

use regex::Regex;

pub(super) struct QueryText<'a> {
    pub original: &'a str,
    /// The query in lower case, with single spaces and without the quotes around names.
    plain: String,
}

const AGGREGATES: [&str; 6] = ["sum(", "avg(", "total(", "min(", "max(", "count("];

impl<'a> QueryText<'a> {
    pub fn new(original: &'a str) -> Self {
        Self { original, plain: plain(original) }
    }

    pub fn contains(&self, text: &str) -> bool {
        self.plain.contains(text)
    }

    /// Returns true if the query may use every column, as `SELECT *` and `NATURAL JOIN` do.
    pub fn uses_all_columns(&self) -> bool {
        let is_selected = |(at, _): (usize, &str)| {
            let before = self.plain[..at].trim_end();
            ["select", "distinct", "all", ",", ".", "/"].iter().any(|word| before.ends_with(word))
        };
        self.plain.match_indices('*').any(is_selected) || self.contains("natural")
    }

    /// Returns the text before and after each use of a name.
    fn uses(&self, name: &str) -> Vec<(&str, &str)> {
        let name = plain(name);
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let is_joined = |outer: Option<char>, inner: Option<char>| {
            outer.is_some_and(|c| c.is_ascii() && is_word(c)) && inner.is_some_and(is_word)
        };
        let around = self.plain.match_indices(&name).map(|(at, _)| (&self.plain[..at], &self.plain[at + name.len()..]));
        around
            .filter(|(before, after)| {
                !is_joined(before.chars().next_back(), name.chars().next())
                    && !is_joined(after.chars().next(), name.chars().next_back())
            })
            .collect()
    }

    pub fn mentions(&self, name: &str) -> bool {
        !self.uses(name).is_empty()
    }

    /// Returns true if the query adds up, sorts or calculates with a column, or compares it with a number.
    pub fn calculates_with(&self, name: &str) -> bool {
        let operators = ['<', '>', '+', '-', '*', '/'];
        self.uses(name).into_iter().any(|(before, after)| {
            // A column can be qualified by its table, as in `t.fee`.
            let before = before
                .strip_suffix('.')
                .map_or(before, |rest| rest.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_'))
                .trim_end();
            let after = after.trim_start();
            let is_aggregated = AGGREGATES[..5].iter().any(|function| {
                before.rfind(function).is_some_and(|at| !before[at..].contains(')') && !before[at..].contains("cast("))
            });
            let equals_number = after
                .strip_prefix('=')
                .is_some_and(|value| value.trim_start().starts_with(|c: char| c.is_ascii_digit()));
            let is_sorted = before.rsplit_once("order by").is_some_and(|(_, keys)| !keys.ends_with("cast("));
            is_aggregated
                || equals_number
                || is_sorted
                || after.starts_with("between")
                || after.starts_with(operators) && !after.starts_with("<>")
                || before.trim_end_matches('=').ends_with(operators)
        })
    }

    /// Returns true if the query adds up, sorts or compares anything. A column can reach such a place under an alias.
    pub fn calculates(&self) -> bool {
        self.summarises() || self.plain.replace("<>", "").contains(['<', '>', '+']) || self.contains("between")
    }

    /// Returns true if the query has a division in which both sides may be whole numbers.
    pub fn may_divide_integers(&self) -> bool {
        let unquoted: String = self.original.split(['\'', '"', '`', '[', ']']).step_by(2).collect();
        let has_decimal = unquoted.as_bytes().windows(2).any(|pair| pair[0].is_ascii_digit() && pair[1] == b'.');
        let has_real = has_decimal || ["as real", "as float", "avg(", "total("].iter().any(|word| self.contains(word));
        unquoted.replace("/*", "").replace("*/", "").contains('/') && !has_real
    }

    /// Returns true if a row that adds up other rows would distort the result.
    pub fn summarises(&self) -> bool {
        AGGREGATES.iter().any(|function| self.contains(function)) || self.contains("order by")
    }

    /// Returns true if the query reads one relation once, so that it gains nothing from a copy that can be indexed.
    pub fn is_single_scan(&self) -> bool {
        let tables = self.plain.split_once("from ").map_or("", |(_, rest)| {
            ["where", "group by", "order by"].iter().fold(rest, |rest, word| rest.split(word).next().unwrap_or(rest))
        });
        self.plain.matches("select").count() == 1
            && !tables.contains(',')
            && !["join", "rowid", "oid"].iter().any(|word| self.mentions(word))
    }

    /// Returns the texts in single quotes that stand beside a comparison.
    pub fn compared_texts(&self) -> Vec<&'a str> {
        if !self.original.contains('\'') {
            return Vec::new();
        }
        let compared = Regex::new(r"(?i)(?:[<>=]|between|and)\s*'([^']*)'").expect("the pattern is valid");
        compared.captures_iter(self.original).filter_map(|found| Some(found.get(1)?.as_str())).collect()
    }
}

fn plain(text: &str) -> String {
    jineng_text::one_line(&text.replace(['"', '`', '[', ']'], " "))
        .to_lowercase()
        .replace(" (", "(")
        .replace("( ", "(")
        .replace(" )", ")")
        .replace(". ", ".")
}

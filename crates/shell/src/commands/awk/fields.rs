//! Splits the current record into fields, and rebuilds it when a field changes.

use super::flow::{AwkResult, join};
use super::machine::AwkMachine;
use super::record::InputRecord;
use super::value::{AwkText, AwkValue};
use crate::invocation::error::CommandError;

const MAX_FIELDS: usize = 1_000_000;

impl AwkMachine<'_> {
    pub fn set_record(&mut self, text: AwkText) {
        self.record = InputRecord { text, separator: self.variable_text("FS"), fields: None };
    }

    pub fn record_matches(&mut self, source: &str) -> AwkResult<bool> {
        Ok(self.pattern(source)?.find(self.record.text.as_bytes(), 0)?.is_some())
    }

    pub fn fields(&mut self) -> AwkResult<&mut Vec<AwkValue>> {
        let fields = match self.record.fields.take() {
            Some(fields) => fields,
            None => self.split_record()?,
        };
        Ok(self.record.fields.insert(fields))
    }

    pub fn field(&mut self, index: usize) -> AwkResult<AwkValue> {
        match index.checked_sub(1) {
            None => Ok(AwkValue::Input(self.record.text.clone())),
            Some(at) => Ok(self.fields()?.get(at).cloned().unwrap_or_else(|| AwkValue::Input("".into()))),
        }
    }

    pub fn set_field(&mut self, index: usize, value: AwkValue) -> AwkResult {
        if index == 0 {
            self.set_record(self.text(&value));
            return Ok(());
        }
        let count = self.fields()?.len().max(index);
        self.resize_fields(count)?[index - 1] = value;
        self.rebuild_record()
    }

    pub fn set_field_count(&mut self, count: usize) -> AwkResult {
        self.resize_fields(count)?;
        self.rebuild_record()
    }

    /// Splits `text` by the rules for `FS`: at runs of blanks, at a single character, or at the matches of a pattern.
    pub fn split(&mut self, text: &str, separator: &str, is_pattern: bool) -> AwkResult<Vec<AwkValue>> {
        let input = |part: &str| AwkValue::Input(part.into());
        let mut characters = separator.chars();
        let parts: Vec<&str> = match (characters.next(), characters.next()) {
            _ if text.is_empty() => Vec::new(),
            (None, _) => text.split_inclusive(|_| true).collect(),
            (Some(' '), None) if !is_pattern => text.split([' ', '\t', '\n']).filter(|part| !part.is_empty()).collect(),
            (Some(only), None) if !is_pattern => text.split(only).collect(),
            _ => {
                let separators = self.pattern(separator)?.find_all(text.as_bytes())?;
                let separators = separators
                    .into_iter()
                    .filter(|found| !found.is_empty())
                    .chain(std::iter::once(text.len()..text.len()));
                separators
                    .scan(0, |start, found| Some(&text[std::mem::replace(start, found.end)..found.start]))
                    .collect()
            }
        };
        check_field_count(parts.len()).map(|()| parts.into_iter().map(input).collect())
    }

    fn split_record(&mut self) -> AwkResult<Vec<AwkValue>> {
        let text = self.record.text.clone();
        let separator = self.record.separator.clone();
        let field_pattern = self.variable_text("FPAT");
        if !field_pattern.is_empty() {
            let found = self.pattern(&field_pattern)?.find_all(text.as_bytes())?;
            return Ok(found.into_iter().map(|field| AwkValue::Input(text[field].into())).collect());
        }
        // When `RS` is empty, each record is a paragraph, and a newline always separates fields as well.
        let lines: Vec<&str> =
            if self.variable_text("RS").is_empty() { text.split('\n').collect() } else { vec![&text] };
        Ok(lines.into_iter().map(|line| self.split(line, &separator, false)).collect::<AwkResult<Vec<_>>>()?.concat())
    }

    fn resize_fields(&mut self, count: usize) -> AwkResult<&mut Vec<AwkValue>> {
        check_field_count(count)?;
        let fields = self.fields()?;
        fields.resize(count, AwkValue::Input("".into()));
        Ok(fields)
    }

    fn rebuild_record(&mut self) -> AwkResult {
        let texts: Vec<AwkText> = self.record.fields.iter().flatten().map(|field| self.text(field)).collect();
        self.record.text = join(&texts, &self.variable_text("OFS"))?;
        Ok(())
    }
}

fn check_field_count(count: usize) -> AwkResult {
    if count > MAX_FIELDS {
        Err(CommandError::Limit(format!("a record has more than {MAX_FIELDS} fields")).into())
    } else {
        Ok(())
    }
}

//! The current record and its fields.

use super::flow::{AwkResult, join};
use super::machine::AwkMachine;
use super::record::InputRecord;
use super::value::{AwkText, AwkValue};
use crate::invocation::error::CommandError;

const MAX_FIELDS: usize = 1_000_000;

impl AwkMachine<'_> {
    pub fn set_record(&mut self, text: AwkText) {
        self.record = InputRecord { text, separator: self.setting("FS"), fields: None };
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
        self.resize(count)?[index - 1] = value;
        self.rejoin()
    }

    pub fn set_field_count(&mut self, count: usize) -> AwkResult {
        self.resize(count)?;
        self.rejoin()
    }

    /// Splits as `FS` does: at blanks, at one character, or at a pattern.
    pub fn split(&mut self, text: &str, separator: &str, is_pattern: bool) -> AwkResult<Vec<AwkValue>> {
        let input = |part: &str| AwkValue::Input(part.into());
        let mut characters = separator.chars();
        let parts: Vec<&str> = match (characters.next(), characters.next()) {
            _ if text.is_empty() => Vec::new(),
            (None, _) => text.split_inclusive(|_| true).collect(),
            (Some(' '), None) if !is_pattern => text.split([' ', '\t', '\n']).filter(|part| !part.is_empty()).collect(),
            (Some(only), None) if !is_pattern => text.split(only).collect(),
            _ => {
                let gaps = self.pattern(separator)?.find_all(text.as_bytes())?;
                let gaps =
                    gaps.into_iter().filter(|gap| !gap.is_empty()).chain(std::iter::once(text.len()..text.len()));
                gaps.scan(0, |start, gap| Some(&text[std::mem::replace(start, gap.end)..gap.start])).collect()
            }
        };
        check_count(parts.len()).map(|()| parts.into_iter().map(input).collect())
    }

    fn split_record(&mut self) -> AwkResult<Vec<AwkValue>> {
        let text = self.record.text.clone();
        let separator = self.record.separator.clone();
        let content = self.setting("FPAT");
        if !content.is_empty() {
            let found = self.pattern(&content)?.find_all(text.as_bytes())?;
            return Ok(found.into_iter().map(|field| AwkValue::Input(text[field].into())).collect());
        }
        // Between paragraphs, a newline always separates fields too.
        let lines: Vec<&str> = if self.setting("RS").is_empty() { text.split('\n').collect() } else { vec![&text] };
        Ok(lines.into_iter().map(|line| self.split(line, &separator, false)).collect::<AwkResult<Vec<_>>>()?.concat())
    }

    fn resize(&mut self, count: usize) -> AwkResult<&mut Vec<AwkValue>> {
        check_count(count)?;
        let fields = self.fields()?;
        fields.resize(count, AwkValue::Input("".into()));
        Ok(fields)
    }

    fn rejoin(&mut self) -> AwkResult {
        let texts: Vec<AwkText> = self.record.fields.iter().flatten().map(|field| self.text(field)).collect();
        self.record.text = join(&texts, &self.setting("OFS"))?;
        Ok(())
    }
}

fn check_count(count: usize) -> AwkResult {
    if count > MAX_FIELDS {
        Err(CommandError::Limit(format!("a record has more than {MAX_FIELDS} fields")).into())
    } else {
        Ok(())
    }
}

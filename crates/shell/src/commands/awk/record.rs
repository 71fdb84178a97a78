//! The current record and its fields.

use super::machine::{Flow, Machine, bounded};
use super::value::{Text, Value};
use crate::commands::Fault;

const MAX_FIELDS: usize = 1_000_000;

#[derive(Default)]
pub(super) struct Record {
    pub text: Text,
    /// `FS` as it was when the record was read.
    separator: Text,
    /// Split only if a field is asked for.
    fields: Option<Vec<Value>>,
}

impl Machine<'_> {
    pub fn set_record(&mut self, text: Text) {
        self.record = Record { text, separator: self.setting("FS"), fields: None };
    }

    pub fn record_matches(&mut self, source: &str) -> Flow<bool> {
        Ok(self.pattern(source)?.find(self.record.text.as_bytes(), 0)?.is_some())
    }

    pub fn fields(&mut self) -> Flow<&mut Vec<Value>> {
        let fields = match self.record.fields.take() {
            Some(fields) => fields,
            None => self.split_record()?,
        };
        Ok(self.record.fields.insert(fields))
    }

    pub fn field(&mut self, index: usize) -> Flow<Value> {
        match index.checked_sub(1) {
            None => Ok(Value::Input(self.record.text.clone())),
            Some(at) => Ok(self.fields()?.get(at).cloned().unwrap_or_else(|| Value::Input("".into()))),
        }
    }

    pub fn set_field(&mut self, index: usize, value: Value) -> Flow {
        if index == 0 {
            self.set_record(self.text(&value));
            return Ok(());
        }
        let count = self.fields()?.len().max(index);
        self.resize(count)?[index - 1] = value;
        self.rejoin()
    }

    pub fn set_field_count(&mut self, count: usize) -> Flow {
        self.resize(count)?;
        self.rejoin()
    }

    /// Splits as `FS` does: at blanks, at one character, or at a pattern.
    pub fn split(&mut self, text: &str, separator: &str, is_pattern: bool) -> Flow<Vec<Value>> {
        let input = |part: &str| Value::Input(part.into());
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

    fn split_record(&mut self) -> Flow<Vec<Value>> {
        let (text, separator, content) =
            (self.record.text.clone(), self.record.separator.clone(), self.setting("FPAT"));
        if !content.is_empty() {
            let found = self.pattern(&content)?.find_all(text.as_bytes())?;
            return Ok(found.into_iter().map(|field| Value::Input(text[field].into())).collect());
        }
        // Between paragraphs, a newline always separates fields too.
        let lines: Vec<&str> = if self.setting("RS").is_empty() { text.split('\n').collect() } else { vec![&text] };
        Ok(lines.into_iter().map(|line| self.split(line, &separator, false)).collect::<Flow<Vec<_>>>()?.concat())
    }

    fn resize(&mut self, count: usize) -> Flow<&mut Vec<Value>> {
        check_count(count)?;
        let fields = self.fields()?;
        fields.resize(count, Value::Input("".into()));
        Ok(fields)
    }

    fn rejoin(&mut self) -> Flow {
        let texts: Vec<Text> = self.record.fields.iter().flatten().map(|field| self.text(field)).collect();
        self.record.text = join(&texts, &self.setting("OFS"))?;
        Ok(())
    }
}

/// Joins texts, refusing before it builds one that is too long.
pub(super) fn join(texts: &[Text], separator: &str) -> Flow<Text> {
    super::machine::check_length(texts.iter().map(|text| text.len() + separator.len()).sum())?;
    bounded(texts.join(separator))
}

fn check_count(count: usize) -> Flow {
    if count > MAX_FIELDS {
        Err(Fault::Limit(format!("a record has more than {MAX_FIELDS} fields")).into())
    } else {
        Ok(())
    }
}

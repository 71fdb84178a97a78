//! A client's config file. It is changed in memory and then replaced whole, and the user's formatting is kept.

use std::path::{Path, PathBuf};

use jineng_core::Error;
use jineng_core::config::file::{invalid, invalid_at, read_text};
use jineng_text::ErrorCode;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;
use toml_edit::DocumentMut;

/// One file, which need not exist.
pub(super) struct ConfigFile {
    pub path: PathBuf,
    /// The content, with `\n` for every line ending. If it is empty, saving deletes the file.
    pub text: String,
    original: String,
    has_byte_order_mark: bool,
    has_crlf: bool,
}

impl ConfigFile {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let original = read_text(path)?;
        let bytes = std::fs::read(path).unwrap_or_default();
        Ok(Self {
            path: path.into(),
            text: original.clone(),
            original,
            has_byte_order_mark: bytes.starts_with("\u{FEFF}".as_bytes()),
            has_crlf: bytes.windows(2).any(|pair| pair == b"\r\n"),
        })
    }

    pub fn is_toml(&self) -> bool {
        self.path.extension().is_some_and(|ending| ending == "toml")
    }

    pub fn is_changed(&self) -> bool {
        self.text != self.original
    }

    pub fn toml(&self) -> Result<DocumentMut, Error> {
        self.text
            .parse()
            .map_err(|error: toml_edit::TomlError| invalid_at(&self.path, &self.text, error.span(), error.message()))
    }

    /// Returns its content, whether it is TOML or JSON.
    pub fn value(&self) -> Result<Value, Error> {
        match self.is_toml() {
            true => toml_edit::de::from_document(self.toml()?).map_err(|error| self.invalid(error.message())),
            false => Ok(self.json()?.to_serde_value().unwrap_or_default()),
        }
    }

    /// Changes its top-level object. `change` returns `None` if the value under `key` has the wrong type.
    pub fn edit_json(&mut self, key: &str, change: impl FnOnce(&CstObject) -> Option<()>) -> Result<(), Error> {
        let root = self.json()?;
        let before = root.to_serde_value().unwrap_or_else(|| serde_json::json!({}));
        let top = root.object_value_or_create();
        top.and_then(|top| change(&top))
            .ok_or_else(|| self.invalid(&format!("`{key}` does not have the shape that the client expects")))?;
        if root.to_serde_value() != Some(before) {
            let text = root.to_string();
            self.text = if text.split_whitespace().collect::<String>() == "{}" { String::new() } else { text };
        }
        Ok(())
    }

    /// Parses it as JSON with comments, which several clients allow.
    fn json(&self) -> Result<CstRootNode, Error> {
        CstRootNode::parse(&self.text, &Default::default()).map_err(|error| {
            invalid_at(&self.path, &self.text, Some(error.range().start..0), &error.kind().to_string())
        })
    }

    pub fn invalid(&self, cause: &str) -> Error {
        invalid(&self.path, &cause)
    }

    pub fn save(&self) -> Result<(), Error> {
        if !self.is_changed() {
            return Ok(());
        }
        // A symbolic link, such as one into the user's dotfiles, is never deleted, and neither is its target.
        if self.text.trim().is_empty() && !self.path.is_symlink() {
            return std::fs::remove_file(&self.path).map_err(|error| {
                let message = format!("{} cannot be deleted: {error}", self.path.display());
                Error::refused(ErrorCode::Io, message, "check its folder's permissions")
            });
        }
        let is_json = self.path.extension().is_some_and(|ending| ending == "json");
        let text = if self.text.is_empty() && is_json { "{}\n" } else { &self.text };
        let text = if self.has_crlf { text.replace('\n', "\r\n") } else { text.into() };
        let mark = if self.has_byte_order_mark { "\u{FEFF}" } else { "" };
        Ok(jineng_package::replace_file(&self.path, format!("{mark}{text}").as_bytes())?)
    }
}

/// Sets a key of an object, and leaves it as it is written if it has that value already.
pub(super) fn set(object: &CstObject, key: &str, value: &Value) {
    match object.get(key) {
        Some(field) if field.to_serde_value().as_ref() == Some(value) => {}
        Some(field) => field.set_value(input(value)),
        None => drop(object.append(key, input(value))),
    }
}

/// Removes a key whose object or array is left with nothing in it, not even a comment.
pub(super) fn remove_if_empty(object: &CstObject, key: &str) {
    let is_empty = |text: String| ["{}", "[]"].contains(&&*text.split_whitespace().collect::<String>());
    if let Some(field) = object.get(key).filter(|field| field.value().is_some_and(|value| is_empty(value.to_string())))
    {
        field.remove();
    }
}

pub(super) fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, field)| (key.clone(), input(field))).collect())
        }
    }
}

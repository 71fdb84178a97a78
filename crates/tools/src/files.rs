//! The tools that work on files in the workspace: `read_file`, `read_table`, `write_file` and `edit_file`.

use std::sync::Arc;

use jineng_action::{CallContext, Fault, Image, Permission};
use jineng_documents::GridRow;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::typed::TypedTool;
use crate::workspace::Workspace;

pub(crate) struct ReadFileTool(pub Arc<Workspace>);

#[derive(Deserialize, JsonSchema)]
pub(crate) struct ReadFileArguments {
    /// In the workspace.
    path: String,
    /// For a file that is not UTF-8, such as gbk.
    encoding: Option<String>,
}

impl TypedTool for ReadFileTool {
    type Arguments = ReadFileArguments;
    const NAME: &'static str = "read_file";
    const DESCRIPTION: &'static str =
        "Reads a text file in the workspace. Gives path and content. A model can also read an image.";
    const PERMISSION: Permission = Permission::FsRead;
    const READ_ONLY: bool = true;

    fn call(&self, arguments: ReadFileArguments, context: &CallContext) -> Result<Value, Fault> {
        let bytes = self.0.read(&arguments.path)?;
        if Image::from_bytes(&bytes).is_some_and(|image| context.show_image(image)) {
            return Ok(json!({"path": arguments.path, "image": "attached"}));
        }
        Ok(json!({"path": arguments.path, "content": arguments.decode(bytes)?}))
    }
}

impl ReadFileArguments {
    fn decode(&self, mut bytes: Vec<u8>) -> Result<String, Fault> {
        if let Some(label) = &self.encoding {
            let encoding = encoding_rs::Encoding::for_label(label.as_bytes());
            let encoding = encoding.ok_or_else(|| {
                Fault::invalid("`encoding` is not a known encoding", "use a label such as gbk or big5")
            })?;
            bytes = encoding.decode(&bytes).0.into_owned().into_bytes();
        }
        decode_text(&self.path, &bytes, "name its `encoding`, such as gbk")
    }
}

/// Decodes a file as UTF-8 or UTF-16. `hint` says what to do about any other encoding.
pub(crate) fn decode_text(path: &str, bytes: &[u8], hint: &str) -> Result<String, Fault> {
    let decoded = jineng_text::decode(bytes).map_err(|cause| unreadable(path, cause))?;
    match decoded.damaged_line {
        Some(line) => Err(Fault::failed(format!("line {line} of `{path}` is not UTF-8"), hint)),
        None => Ok(decoded.text),
    }
}

pub(crate) fn is_workbook(path: &str) -> bool {
    path.to_lowercase().ends_with(".xlsx")
}

pub(crate) fn workbook_rows(path: &str, bytes: Vec<u8>) -> Result<Vec<GridRow>, Fault> {
    jineng_documents::rows_of_workbook(bytes).map_err(|cause| unreadable(path, cause))
}

fn unreadable(path: &str, cause: impl std::fmt::Display) -> Fault {
    Fault::failed(format!("`{path}` cannot be read: {cause}"), "")
}

pub(crate) struct ReadTableTool(pub Arc<Workspace>);

impl TypedTool for ReadTableTool {
    type Arguments = ReadFileArguments;
    const NAME: &'static str = "read_table";
    const DESCRIPTION: &'static str = "Reads a CSV, TSV or xlsx file in the workspace. Gives rows, headers included, each with \
        cells (text as written) and numbers (null for a non-number).";
    const PERMISSION: Permission = Permission::FsRead;
    const READ_ONLY: bool = true;

    fn call(&self, arguments: ReadFileArguments, _: &CallContext) -> Result<Value, Fault> {
        let bytes = self.0.read(&arguments.path)?;
        let rows = match is_workbook(&arguments.path) {
            true => workbook_rows(&arguments.path, bytes)?,
            false => jineng_documents::rows_of_text(&arguments.decode(bytes)?),
        };
        let rows: Value = rows.into_iter().map(|row| json!({"cells": row.cells, "numbers": row.numbers})).collect();
        Ok(json!({"path": arguments.path, "rows": rows}))
    }
}

pub(crate) struct WriteFileTool(pub Arc<Workspace>);

#[derive(Deserialize, JsonSchema)]
pub(crate) struct WriteFileArguments {
    /// In the workspace. Missing folders are created.
    path: String,
    content: String,
}

impl TypedTool for WriteFileTool {
    type Arguments = WriteFileArguments;
    const NAME: &'static str = "write_file";
    const DESCRIPTION: &'static str = "Creates or replaces a file in the workspace. Gives path and bytes_written.";
    const PERMISSION: Permission = Permission::FsWrite;

    fn call(
        &self,
        WriteFileArguments { path, content }: WriteFileArguments,
        context: &CallContext,
    ) -> Result<Value, Fault> {
        self.0.write(&path, content.as_bytes(), &context.actor().folder)?;
        Ok(json!({"path": path, "bytes_written": content.len()}))
    }
}

pub(crate) struct EditFileTool(pub Arc<Workspace>);

#[derive(Deserialize, JsonSchema)]
pub(crate) struct EditFileArguments {
    /// In the workspace.
    path: String,
    /// It must occur exactly once.
    #[schemars(length(min = 1))]
    old_text: String,
    new_text: String,
}

impl TypedTool for EditFileTool {
    type Arguments = EditFileArguments;
    const NAME: &'static str = "edit_file";
    const DESCRIPTION: &'static str = "Replaces one piece of text in a file in the workspace. Gives path and status.";
    const PERMISSION: Permission = Permission::FsWrite;

    fn call(
        &self,
        EditFileArguments { path, old_text, new_text }: EditFileArguments,
        context: &CallContext,
    ) -> Result<Value, Fault> {
        let text = replace_once(&path, self.0.read(&path)?, old_text, new_text)?;
        self.0.write(&path, text.as_bytes(), &context.actor().folder)?;
        Ok(json!({"path": path, "status": "edited"}))
    }
}

/// Returns `content` with `old_text` replaced by `new_text`. Fails unless `old_text` occurs exactly once. `path` names
/// the file in errors.
pub fn replace_once(path: &str, content: Vec<u8>, old_text: String, new_text: String) -> Result<String, Fault> {
    let text = String::from_utf8(content)
        .map_err(|_| Fault::failed(format!("`{path}` is not UTF-8"), "read it, and then write the whole file again"))?;
    // Reading a file turns every line ending into \n, so convert them back to those that the file uses.
    let with_file_line_endings = |piece: String| {
        if text.contains("\r\n") { piece.replace("\r\n", "\n").replace('\n', "\r\n") } else { piece }
    };
    let (old, new) = if text.contains(&old_text) && old_text.contains('\n') {
        (old_text, new_text)
    } else {
        (with_file_line_endings(old_text), with_file_line_endings(new_text))
    };
    match (text.find(&old), text.rfind(&old)) {
        (None, _) => {
            Err(Fault::failed(format!("`old_text` is not in `{path}`"), "read the file, and copy the text exactly"))
        }
        (first, last) if first != last => {
            Err(Fault::failed(format!("`old_text` is in `{path}` more than once"), "include the lines around it"))
        }
        _ => Ok(text.replacen(&old, &new, 1)),
    }
}

//! One skill in full, its files as they are stored, and the whole of what a model would be shown.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use jineng_library::Status;
use jineng_store::Revision;
use jineng_text::{ErrorCode, tokens};
use schemars::JsonSchema;
use serde::Serialize;

use super::read::MAX_FILE;
use crate::session::Purpose;
use crate::{Caller, Cost, Diagnostic, Error, Session, SkillInfo, Standing};

const MAX_ACTIVE: usize = 50;

/// All about one skill.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Detail {
    /// As in a list.
    #[serde(flatten)]
    pub info: SkillInfo,
    /// Its instructions, as written.
    pub body: String,
    /// The JSON Schema of a run's arguments.
    pub parameters: Option<serde_json::Value>,
    /// Its files.
    pub files: Vec<FileInfo>,
    /// What each stage of disclosure costs.
    pub tokens: Cost,
    /// What it asks for, and has.
    pub permissions: Standing,
    /// If it was uploaded, its kept revisions, newest first.
    pub revisions: Vec<Revision>,
    /// What is wrong with it.
    pub diagnostics: Vec<Diagnostic>,
}

/// One bundled file.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct FileInfo {
    /// From the skill's folder.
    pub path: String,
    /// In bytes.
    pub size: u64,
}

/// Text for a model's system prompt.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Prompt {
    /// The catalog, then the instructions of the active skills.
    pub prompt: String,
    /// Its size.
    pub tokens: usize,
}

impl Session {
    /// All about one skill.
    pub fn inspect(&self, name: &str) -> Result<Detail, Error> {
        let (snapshot, runtime) = (self.snapshot(), &self.runtime);
        let entry = self.resolve(&snapshot, name, Purpose::UseFiles)?;
        let files = self
            .bundle(&snapshot, &entry)?
            .files()
            .into_iter()
            .map(|file| FileInfo { path: file.path, size: file.size });
        Ok(Detail {
            info: runtime.describe(&entry, Status::Active),
            body: entry.skill.body().into(),
            parameters: entry.skill.parameters.clone(),
            files: files.collect(),
            tokens: Cost::of(&entry),
            permissions: self.standing(name)?,
            revisions: if runtime.upload_origin(&entry).is_some() { runtime.revisions(name)? } else { Vec::new() },
            diagnostics: snapshot
                .diagnostics()
                .iter()
                .filter(|found| found.path.parent() == entry.path.parent())
                .cloned()
                .collect(),
        })
    }

    /// The exact bytes of a bundled file.
    pub fn file(&self, name: &str, path: &str) -> Result<Vec<u8>, Error> {
        self.with_file(name, path, |file| {
            let mut bytes = Vec::new();
            file.take(MAX_FILE).read_to_end(&mut bytes).map(|_| bytes)
        })
    }

    /// Opens a bundled file for `read`.
    pub fn with_file<T>(&self, name: &str, path: &str, read: impl FnOnce(File) -> io::Result<T>) -> Result<T, Error> {
        let snapshot = self.snapshot();
        let entry = self.resolve(&snapshot, name, Purpose::UseFiles)?;
        let missing = |error: jineng_library::BundleError| {
            Error::missing(
                if matches!(error, jineng_library::BundleError::Missing) {
                    ErrorCode::NoSuchFile
                } else {
                    ErrorCode::FileRefused
                },
                format!("`{}` {error}", jineng_text::clip(path, 200)),
                "see the skill's `files`",
            )
        };
        let file = self.bundle(&snapshot, &entry)?.open_file(Path::new(path), MAX_FILE);
        file.and_then(|file| Ok(read(file)?)).map_err(missing)
    }

    /// The catalog within `budget`, and the `active` skills rendered with `arguments`. An application activates a skill
    /// for its user or for its model, so neither's restriction stops it. It asks again on each turn, so a skill counts as
    /// one use in each `conversation`.
    pub fn context(
        &self,
        query: Option<&str>,
        active: &[String],
        arguments: &str,
        budget: Option<usize>,
        conversation: Option<&str>,
    ) -> Result<Prompt, Error> {
        if active.len() > MAX_ACTIVE {
            return Err(Error::invalid(
                format!("more than {MAX_ACTIVE} skills are active"),
                "activate only those that the request needs",
            ));
        }
        let format = jineng_library::catalog::Format::Standard(budget.unwrap_or(self.runtime.config().budget.catalog));
        let mut parts = vec![self.catalog_as(format, query, "Search to find them.").text];
        for name in active {
            let load = |caller| self.acting_as(caller).load(name, arguments, None);
            let content = load(Caller::User).or_else(|error| load(Caller::Model).map_err(|_| error))?.content;
            parts.extend((!parts.contains(&content)).then_some(content));
        }
        self.note_activation(query, active, conversation);
        let prompt = parts.join("\n\n").trim_start().to_owned();
        Ok(Prompt { tokens: tokens::count(&prompt), prompt })
    }
}

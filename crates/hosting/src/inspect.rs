//! Everything about one skill, for its page in the dashboard.

use jineng_authoring::TokenCost;
use jineng_core::{Error, Purpose, SkillInfo};
use jineng_execution::{PermissionStatus, RunSession};
use jineng_library::Status;
use jineng_skill::Diagnostic;
use jineng_store::Revision;
use schemars::JsonSchema;
use serde::Serialize;

use crate::Hosting;

/// Everything about one skill.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct SkillDetail {
    /// What a list says about it.
    #[serde(flatten)]
    pub info: SkillInfo,
    /// Its instructions, as its author wrote them.
    pub body: String,
    /// The JSON Schema of a run's arguments.
    pub parameters: Option<serde_json::Value>,
    /// Its files.
    pub files: Vec<FileInfo>,
    /// How many tokens it costs at each stage of its use.
    pub tokens: TokenCost,
    /// What it asks for, and what it has been granted.
    pub permissions: PermissionStatus,
    /// Why a run with this token would be refused before it starts, if it would.
    pub cannot_run: Option<RunRefusal>,
    /// Its stored revisions, newest first, if it was uploaded.
    pub revisions: Vec<Revision>,
    /// What is wrong with it.
    pub diagnostics: Vec<Diagnostic>,
}

/// Why a skill cannot be run.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct RunRefusal {
    /// The code of the error.
    pub code: &'static str,
    /// Its message.
    pub message: String,
}

/// One bundled file.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct FileInfo {
    /// Its path, relative to the skill's folder.
    pub path: String,
    /// Its size in bytes.
    pub size: u64,
}

pub(crate) fn inspect(hosting: &Hosting, session: &RunSession, name: &str) -> Result<SkillDetail, Error> {
    let library = hosting.library();
    let snapshot = session.snapshot();
    let entry = session.resolve(&snapshot, name, Purpose::UseFiles)?;
    let files = session.bundle(&snapshot, &entry)?.files().into_iter();
    let diagnostics = snapshot.diagnostics().iter().filter(|found| found.path.parent() == entry.path.parent());
    Ok(SkillDetail {
        info: library.describe(&entry, Status::Active),
        body: entry.skill.body().into(),
        parameters: entry.skill.parameters.clone(),
        files: files.map(|file| FileInfo { path: file.path, size: file.size }).collect(),
        tokens: TokenCost::of(&entry),
        permissions: hosting.executor.permission_status(session, name)?,
        cannot_run: session
            .check_runnable(name)
            .err()
            .map(|error| RunRefusal { code: error.error_code().as_str(), message: error.message().into() }),
        revisions: if library.is_uploaded(&entry) { hosting.uploads.revisions(name)? } else { Vec::new() },
        diagnostics: diagnostics.cloned().collect(),
    })
}

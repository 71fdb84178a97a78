//! `write_skill`. A draft is checked and tested, then shown to the user, and written only if they approve it.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jineng_action::{CallContext, Fault, Permission};
use jineng_core::paths::real_path;
use jineng_core::{Error, Purpose};
use jineng_execution::CallingSession;
use jineng_library::{Caller, HiddenPaths};
use jineng_package::Tree;
use jineng_skill::name;
use jineng_text::one_line;
use jineng_tools::TypedTool;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::draft::{Draft, DraftReport, TextEdit};
use super::versions::SavedVersions;
use crate::EVALS_FILE;

/// The `write_skill` tool.
pub struct WriteSkill(pub Arc<dyn EditEvaluator>);

/// Runs a skill's evals on its files before and after an edit. That needs a model, which this crate does not have.
pub trait EditEvaluator: Send + Sync {
    /// Returns the result in a few lines for the user. `skill` is the skill as it is installed.
    fn compare(&self, context: &CallContext, skill: &str, before: &Tree, after: &Tree) -> Result<String, Error>;
}

// This is not a doc comment, because those become part of the schema that a model reads.
#[allow(missing_docs)]
#[derive(Deserialize, JsonSchema)]
pub struct WriteArguments {
    /// The name of a new skill, or of the one to change.
    name: String,
    /// Whole files by path, such as SKILL.md. Others stay as they are.
    #[serde(default)]
    files: BTreeMap<String, Value>,
    #[serde(default)]
    edits: Vec<TextEdit>,
    /// Paths to delete.
    #[serde(default)]
    remove: Vec<String>,
    /// Go back to the version before the last change.
    #[serde(default)]
    undo: bool,
}

/// The folder to which a skill is written, and the files that the draft starts from.
#[derive(PartialEq)]
struct SkillFolder {
    path: PathBuf,
    exists: bool,
    /// The files that a model may see.
    files: Tree,
}

impl TypedTool for WriteSkill {
    type Arguments = WriteArguments;
    const NAME: &'static str = "write_skill";
    const DESCRIPTION: &'static str = "Creates or changes a skill. The draft is checked and its tests are run; if they fail, fix it and \
        send it again. Then the user is shown the change and asked. It grants nothing.";
    const PERMISSION: Permission = Permission::Manage;

    fn call(&self, arguments: WriteArguments, context: &CallContext) -> Result<Value, Fault> {
        let WriteArguments { name, files, edits, remove, undo } = arguments;
        let calling = CallingSession::of(context)?;
        let library = calling.executor.library();
        let (folder, hidden) = SkillFolder::find(calling, &name)?;
        let versions = SavedVersions::of(library.paths(), &name, &folder.path);
        let mut draft = Draft::new(&folder.files, undo.then(|| versions.latest()).transpose()?);
        draft.change(files, edits, remove)?;
        let is_off_limits = |path: &&str| hidden.covers(Path::new(path), false) || folder.hides_from_diff(path);
        if let Some(path) = draft.changed().find(is_off_limits) {
            return Err(Fault::denied(format!("`{path}` is not open to this caller"), "leave that file alone"));
        }
        let report = draft.verify(calling, &name, &folder.path, folder.exists)?;
        let proposal = proposal(calling, &name, &folder, &draft, &report)?;
        context.confirm(&[proposal, self.eval_results(context, &name, &folder.files, &draft.files)?].concat())?;

        if SkillFolder::find(calling, &name)?.0 != folder {
            return Err(Fault::failed("the skill was edited meanwhile, so nothing was written", "read it again"));
        }
        let previous = folder.exists.then(|| versions.save(&folder.files)).transpose()?;
        match &previous {
            Some(previous) => draft.write_over(&folder.path).map_err(|error| {
                let hint = format!("the version before is in {}", previous.display());
                Fault::failed(format!("the change could not be written: {error}"), hint)
            })?,
            None => draft.files.create(&folder.path).map_err(Error::from)?,
        }
        library.reload(vec![real_path(&folder.path)]);
        Ok(json!({
            "status": if folder.exists { "changed" } else { "created" },
            "path": folder.origin(),
            "tests_passed": report.passed,
            "warnings": report.warnings,
            "previous_version": previous.map(|path| path.to_string_lossy().into_owned()),
            "missing_grants": calling.executor.permission_status(calling.session, &name)?.missing,
        }))
    }
}

impl WriteSkill {
    /// Returns the lines about the skill's evals. They cost tokens, so they are run only if somebody will read the result.
    fn eval_results(&self, context: &CallContext, name: &str, before: &Tree, after: &Tree) -> Result<String, Fault> {
        let Some(evals) = before.0.get(EVALS_FILE).filter(|_| context.can_ask() && !context.is_confirmed_in_advance())
        else {
            return Ok(String::new());
        };
        let results = context.without_timeout(|| self.0.compare(context, name, before, after));
        context.remaining()?;
        let results = results.unwrap_or_else(|error| format!("Its evals were not run: {}", one_line(error.message())));
        let is_same = after.0.get(EVALS_FILE) == Some(evals);
        Ok(format!(
            "\n{results}{}",
            if is_same { "" } else { "\nThis also changes the evals. The old ones were used." }
        ))
    }
}

/// Returns the text that the user is asked to approve.
fn proposal(
    calling: CallingSession<'_>,
    name: &str,
    folder: &SkillFolder,
    draft: &Draft<'_>,
    report: &DraftReport,
) -> Result<String, Fault> {
    let origin = folder.origin();
    let grants = calling.executor.grants().all()?.into_iter().filter(|grant| grant.origin == origin);
    let grants = Vec::from_iter(grants.map(|grant| grant.permission));
    let verb = if folder.exists { "change" } else { "create" };
    let mut text = format!("{verb} the skill `{}` in {}\n{}", one_line(name), one_line(&origin), draft.diff()?);
    for (label, items) in
        [("Warnings", &report.warnings), ("It declares", &report.permissions), ("It keeps its grants", &grants)]
    {
        if !items.is_empty() {
            let _ = writeln!(text, "{label}: {}", one_line(&items.join(", ")));
        }
    }
    Ok(format!("{text}Tests passed: {}", report.passed))
}

impl SkillFolder {
    /// Finds where the named skill is written, and which of its paths are hidden from a model. A change to a built-in
    /// skill makes a copy in the user's library, which starts with no grants.
    fn find(calling: CallingSession<'_>, name: &str) -> Result<(Self, HiddenPaths), Fault> {
        let library = calling.executor.library();
        let snapshot = calling.session.snapshot();
        let root = library.explicit_roots().first().cloned().unwrap_or_else(|| library.paths().home.join("skills"));
        let new = Self { path: root.join(name::folder(name)), exists: false, files: Tree::default() };
        if snapshot.get(name).is_none() {
            return Ok((new, HiddenPaths::default()));
        }
        let entry = calling.session.resolve(&snapshot, name, Purpose::UseFiles)?;
        if library.is_uploaded(&entry) {
            let message = format!("`{name}` was uploaded, and has no folder to edit");
            return Err(Fault::failed(message, "the user can upload a new version"));
        }
        let model = calling.session.acting_as(Caller::Model);
        let bundle = model.bundle(&snapshot, &entry)?;
        let mut files = Tree::default();
        for file in bundle.files() {
            let bytes = bundle.read(Path::new(&file.path), jineng_package::MAX_BYTES);
            let bytes = bytes.map_err(|error| Fault::failed(format!("`{}` {error}", file.path), ""))?;
            files.copy_in(&file.path, bytes, &entry.folder).map_err(Error::from)?;
        }
        let folder = if library.is_built_in(&entry) {
            Self { files, ..new }
        } else {
            Self { path: entry.folder.clone(), exists: true, files }
        };
        Ok((folder, model.hidden_in(&snapshot, &entry)?))
    }

    /// Returns the origin that the skill's grants are stored under.
    fn origin(&self) -> String {
        real_path(&self.path).to_string_lossy().into_owned()
    }

    /// Returns whether writing to this path would replace something that the diff does not show.
    fn hides_from_diff(&self, path: &str) -> bool {
        let is_unlisted = !self.files.0.contains_key(path) && self.path.join(path).exists();
        let is_linked = Path::new(path).ancestors().any(|part| self.path.join(part).is_symlink());
        self.exists && (is_unlisted || is_linked)
    }
}

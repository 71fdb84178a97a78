//! What the model has in one arm of an evaluation.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jineng_action::Permission;
use jineng_core::paths::{real_path, skills_folder};
use jineng_core::{Error, Library};
use jineng_execution::{Cancellation, Executor, RunSession};
use jineng_library::{Bundle, Caller, HiddenPaths, ScanResult, Scanner, SkillEntry, Snapshot};
use jineng_package::{Tree, TreeFile};
use jineng_text::ErrorCode;
use tempfile::TempDir;

/// Only a skill can act, so both arms get this one. Without it, the baseline could not open a file or run code.
const NEUTRAL_NAME: &str = "working-folder";
const NEUTRAL_SKILL: &str = "---\nname: working-folder\n\
    description: Reads and writes the files in the user's working folder, and runs code there.\n\
    tools: [read_file, read_table, write_file, edit_file]\n---\n\
    Use the tools below with `call_tool`, or run your own code with `run_script`.\n";

/// The skill that one arm has, and what that skill was granted.
pub(crate) struct Arm {
    /// Its name in the results: `with_skill`, `without_skill` or `old_skill`.
    pub name: &'static str,
    pub skill: Option<Arc<SkillEntry>>,
    pub grants: Vec<Permission>,
}

/// A library for one trial. Its files are deleted when this is dropped.
pub(crate) struct Scratch {
    pub executor: Executor,
    pub session: RunSession,
    _folder: TempDir,
}

impl Scratch {
    /// Opens a library of these skills, with `files` in its workspace.
    pub fn open(library: &Library, skills: Arc<Snapshot>, files: &Tree, cancel: &Cancellation) -> Result<Self, Error> {
        let folder = scratch_folder()?;
        let library = library.isolated(skills, folder.path())?;
        files.write(library.workspace())?;
        // It has none of the tools that write, install or schedule skills.
        let executor = Executor::new(&library, Vec::new(), Vec::new());
        let mut session = RunSession::new(&executor, Caller::User);
        session.control.cancellation = cancel.clone();
        Ok(Self { executor, session, _folder: folder })
    }

    pub fn grant(&self, skill: &str, permissions: &[Permission]) -> Result<(), Error> {
        let names = Vec::from_iter(permissions.iter().map(ToString::to_string));
        self.executor.grant(&self.session, skill, &names).map(drop)
    }
}

/// The skill that both arms have, in a folder that lasts as long as this does.
pub(crate) struct NeutralSkill {
    pub entry: Arc<SkillEntry>,
    _folder: TempDir,
}

impl NeutralSkill {
    pub fn write() -> Result<Self, Error> {
        let folder = scratch_folder()?;
        let root = folder.path().join(NEUTRAL_NAME);
        Tree([("SKILL.md".into(), TreeFile::plain(NEUTRAL_SKILL))].into()).write(&root)?;
        Ok(Self { entry: skill_in(&root)?, _folder: folder })
    }
}

/// Returns whether a permission reaches nothing but a trial's own folders.
pub(crate) fn stays_in_scratch(permission: &Permission) -> bool {
    matches!(
        permission,
        Permission::FsRead | Permission::FsWrite | Permission::Exec | Permission::Storage | Permission::ReadOnly
    )
}

/// Reads the skill whose folder this is.
pub(crate) fn skill_in(path: &Path) -> Result<Arc<SkillEntry>, Error> {
    let folder = real_path(&skills_folder(path)?);
    let scan = Scanner::default().scan(std::slice::from_ref(&folder));
    let hint = scan.diagnostics.iter().find(|found| found.is_error()).map(ToString::to_string);
    scan.entries.into_iter().find(|entry| entry.folder == folder).ok_or_else(|| {
        let hint = hint.unwrap_or_else(|| "name the folder that holds its SKILL.md".into());
        Error::not_found(ErrorCode::UnknownSkill, format!("there is no usable skill in {}", path.display()), hint)
    })
}

/// Returns a copy of the skill with a change that no file has.
pub(crate) fn altered(entry: &SkillEntry, change: impl FnOnce(&mut jineng_skill::Skill)) -> Arc<SkillEntry> {
    let mut skill = entry.skill.clone();
    change(&mut skill);
    SkillEntry::new(skill, entry.path.clone(), entry.folder.clone()).into()
}

pub(crate) fn snapshot_of(entries: impl IntoIterator<Item = Arc<SkillEntry>>) -> Snapshot {
    Snapshot::new(ScanResult { entries: entries.into_iter().collect(), diagnostics: Vec::new() }, &[])
}

/// Returns the folders in a skill that would give its answers away: evals, also those of an older copy, and any results.
pub(crate) fn answer_folders(entry: &SkillEntry, results: &Path) -> Vec<PathBuf> {
    let files = Bundle::open(&entry.folder, HiddenPaths::default()).map(|bundle| bundle.files_with_dot_names());
    let mut folders = BTreeSet::from(["evals".into(), PathBuf::from(default_results(entry))]);
    for path in files.iter().flatten().map(|file| Path::new(&file.path)) {
        let is_iteration =
            |folder: &&Path| folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with("iteration-"));
        folders.extend(
            path.ancestors()
                .skip(1)
                .filter(|folder| is_iteration(folder) || folder.ends_with("evals"))
                .map(PathBuf::from),
        );
    }
    folders.iter().map(|folder| real_path(&entry.folder.join(folder))).chain([real_path(results)]).collect()
}

/// Returns the name that the standard gives to the folder of a skill's results.
pub(crate) fn default_results(entry: &SkillEntry) -> String {
    format!("{}-workspace", jineng_skill::name::folder(entry.own_key()))
}

pub(crate) fn scratch_folder() -> Result<TempDir, Error> {
    tempfile::tempdir()
        .map_err(|error| Error::refused(ErrorCode::Io, format!("there is no scratch folder: {error}"), "check $TMPDIR"))
}

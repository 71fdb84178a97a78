//! `write_skill`: a draft is checked and tested, put to the user, and only then written.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use jineng_action::{Fault, Permission, Scope};
use jineng_library::Hidden;
use jineng_package::{Listing, Tree, archive, replace_file};
use jineng_skill::name;
use jineng_text::one_line;
use jineng_tools::Typed;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Bound;
use super::draft::{Draft, Edit, refused};
use crate::places::{digest, real};
use crate::session::Purpose;
use crate::{Caller, Session};

/// Of each skill.
const KEPT_VERSIONS: usize = 20;

pub(super) struct WriteSkill(pub Bound);

#[derive(Deserialize, JsonSchema)]
pub(super) struct Arguments {
    /// Of a new skill, or the one to change.
    name: String,
    /// Whole files by path, such as SKILL.md. Others stay as they are.
    #[serde(default)]
    files: BTreeMap<String, Value>,
    #[serde(default)]
    edits: Vec<Edit>,
    /// Paths to delete.
    #[serde(default)]
    remove: Vec<String>,
    /// Go back to the version before the last change.
    #[serde(default)]
    undo: bool,
}

/// Where a skill is written, and what it starts from.
#[derive(PartialEq)]
struct Site {
    folder: PathBuf,
    exists: bool,
    /// The files that this caller may see.
    files: Tree,
}

impl Typed for WriteSkill {
    type Arguments = Arguments;
    const NAME: &'static str = "write_skill";
    const DESCRIPTION: &'static str = "Creates or changes a skill. The draft is checked and its tests are run; if they fail, mend it and \
        send it again. Then the user is shown the change and asked. It grants nothing.";
    const PERMISSION: Permission = Permission::Manage;

    fn call(&self, Arguments { name, files, edits, remove, undo }: Arguments, scope: &Scope) -> Result<Value, Fault> {
        let session = self.0.session()?;
        let (site, hidden) = Site::of(session, &name)?;
        let versions = session.runtime.places().home.join("versions").join(format!(
            "{}-{}",
            name::folder(&name),
            digest([site.folder.as_os_str().as_encoded_bytes()])
        ));
        let mut draft = Draft::new(&site.files, if undo { Some(last_version(&versions)?) } else { None });
        draft.change(files, edits, remove)?;
        if let Some(path) = draft.changed().find(|path| hidden.covers(Path::new(path), false) || site.is_unseen(path)) {
            return Err(Fault::denied(format!("`{path}` is not open to this caller"), "leave that file alone"));
        }
        let trial = draft.try_out(session, &name, &site.folder, site.exists)?;

        let origin = real(&site.folder).to_string_lossy().into_owned();
        let grants =
            session.runtime.grants()?.into_iter().filter(|grant| grant.origin == origin).map(|grant| grant.permission);
        let mut proposal = format!(
            "{} the skill `{}` in {}\n{}",
            if site.exists { "change" } else { "create" },
            one_line(&name),
            one_line(&origin),
            draft.diff()?
        );
        for (label, items) in [
            ("Warnings", &trial.warnings),
            ("It declares", &trial.permissions),
            ("It keeps its grants", &grants.collect()),
        ] {
            if !items.is_empty() {
                let _ = writeln!(proposal, "{label}: {}", one_line(&items.join(", ")));
            }
        }
        scope.confirm(&format!("{proposal}Tests passed: {}", trial.passed))?;

        if Site::of(session, &name)?.0 != site {
            return Err(Fault::failed("the skill was edited meanwhile, so nothing was written", "read it again"));
        }
        let previous = site.exists.then(|| keep_version(&versions, &site.files)).transpose()?;
        match &previous {
            Some(previous) => draft.write_over(&site.folder).map_err(|error| {
                Fault::failed(
                    format!("the change was not written whole: {error}"),
                    format!("the version before is in {}", previous.display()),
                )
            })?,
            None => draft.files.create(&site.folder).map_err(refused)?,
        }
        session.runtime.reload(vec![real(&site.folder)]);
        Ok(
            json!({"status": if site.exists { "changed" } else { "created" }, "path": origin, "tests_passed": trial.passed, "warnings": trial.warnings,
            "previous_version": previous.map(|path| path.to_string_lossy().into_owned()), "missing_grants": session.standing(&name)?.missing}),
        )
    }
}

impl Site {
    /// A change to a built-in skill makes a copy in the user's library, which starts with no grants.
    fn of(session: &Session, name: &str) -> Result<(Self, Hidden), Fault> {
        let (runtime, snapshot) = (&session.runtime, session.snapshot());
        let root = runtime.explicit_roots().first().cloned().unwrap_or_else(|| runtime.places().home.join("skills"));
        let new = Self { folder: root.join(name::folder(name)), exists: false, files: Tree::default() };
        if snapshot.get(name).is_none() {
            return Ok((new, Hidden::default()));
        }
        let entry = session.resolve(&snapshot, name, Purpose::UseFiles)?;
        if runtime.upload_origin(&entry).is_some() {
            return Err(Fault::failed(
                format!("`{name}` was uploaded, and has no folder to edit"),
                "the user can upload a new version",
            ));
        }
        let reader = session.acting_as(Caller::Model);
        let (bundle, mut files) = (reader.bundle(&snapshot, &entry)?, Tree::default());
        for file in bundle.files() {
            let bytes = bundle.read(Path::new(&file.path), jineng_package::MAX_BYTES);
            let bytes = bytes.map_err(|error| Fault::failed(format!("`{}` {error}", file.path), ""))?;
            files.copy_in(&file.path, bytes, &entry.folder).map_err(refused)?;
        }
        let site = if runtime.is_built_in(&entry) {
            Self { files, ..new }
        } else {
            Self { folder: entry.folder.clone(), exists: true, files }
        };
        Ok((site, reader.hidden_in(&snapshot, &entry)?))
    }

    /// Whether something is there that the diff would not show being replaced.
    fn is_unseen(&self, path: &str) -> bool {
        let is_link = |path: &Path| self.folder.join(path).is_symlink();
        self.exists
            && (!self.files.0.contains_key(path) && self.folder.join(path).exists()
                || Path::new(path).ancestors().any(is_link))
    }
}

/// Oldest first.
fn versions_in(folder: &Path) -> Vec<PathBuf> {
    let mut all = Vec::from_iter(fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()));
    all.retain(|path| path.extension().is_some_and(|ending| ending == "zip"));
    all.sort();
    all
}

fn last_version(folder: &Path) -> Result<Tree, Fault> {
    let last =
        versions_in(folder).pop().ok_or_else(|| Fault::failed("no earlier version of this skill was kept", ""))?;
    Ok(Listing::open(&last).and_then(|listing| listing.extract("")).map_err(refused)?.0)
}

fn keep_version(folder: &Path, files: &Tree) -> Result<PathBuf, Fault> {
    let path = folder.join(jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.6fZ.zip").to_string());
    archive::pack(files).and_then(|bytes| replace_file(&path, &bytes)).map_err(refused)?;
    let _: io::Result<()> = versions_in(folder).iter().rev().skip(KEPT_VERSIONS).try_for_each(fs::remove_file);
    Ok(path)
}

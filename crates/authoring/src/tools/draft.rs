//! A change that a model proposes to a skill's files. It is held in memory until it has been tested and approved.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::Path;

use cap_std::fs::Dir;
use jineng_action::{Fault, SCRIPT_FILE};
use jineng_core::Error;
use jineng_core::paths::real_path;
use jineng_execution::CallingSession;
use jineng_package::{Tree, failpoint};
use jineng_skill::{Diagnostic, TargetDialect, name};
use jineng_text::ErrorCode;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::{check, diff, run_tests};

/// The most characters that a diff may have. Nobody reads more than this before approving it.
const MAX_DIFF: usize = 60_000;

#[derive(Deserialize, JsonSchema)]
pub(super) struct TextEdit {
    path: String,
    /// It must occur exactly once.
    old_text: String,
    new_text: String,
}

pub(super) struct Draft<'a> {
    before: &'a Tree,
    pub files: Tree,
}

/// What checking and testing found about a draft that passed.
pub(super) struct DraftReport {
    pub passed: usize,
    pub warnings: Vec<String>,
    pub permissions: Vec<String>,
}

impl<'a> Draft<'a> {
    /// Starts a draft from the files as they are, or from `start` if that is given.
    pub fn new(before: &'a Tree, start: Option<Tree>) -> Self {
        Self { before, files: start.unwrap_or_else(|| before.clone()) }
    }

    /// Writes whole files, then makes the edits, then deletes files. Fails if nothing changes.
    pub fn change(
        &mut self,
        files: BTreeMap<String, Value>,
        edits: Vec<TextEdit>,
        remove: Vec<String>,
    ) -> Result<(), Fault> {
        let absent = |path: &str| Fault::invalid(format!("the skill has no file `{path}`"), "load it to see its files");
        for (path, content) in files {
            // Models often give a test as JSON, and not as its text.
            let text = content.as_str().map_or_else(|| format!("{content:#}\n"), Into::into);
            self.files.put(&path, text.into()).map_err(Error::from)?;
        }
        for TextEdit { path, old_text, new_text } in edits {
            let file = self.files.0.get(&path).ok_or_else(|| absent(&path))?;
            let text = jineng_tools::replace_once(&path, file.bytes.clone(), old_text, new_text)?;
            self.files.put(&path, text.into()).map_err(Error::from)?;
        }
        remove.iter().try_for_each(|path| self.files.0.remove(path).map(drop).ok_or_else(|| absent(path)))?;
        match self.changed().next() {
            Some(_) => Ok(()),
            None => Err(Fault::invalid("that would change nothing", "give `files` or `edits`")),
        }
    }

    /// Returns the paths of the files that are added, changed or deleted.
    pub fn changed(&self) -> impl Iterator<Item = &str> {
        let all = BTreeSet::from_iter(self.before.0.keys().chain(self.files.0.keys()));
        all.into_iter().map(String::as_str).filter(|path| bytes(self.before, path) != bytes(&self.files, path))
    }

    /// Checks and tests the draft in a temporary folder that has the same name as `folder`.
    pub fn verify(
        &self,
        calling: CallingSession<'_>,
        name: &str,
        folder: &Path,
        exists: bool,
    ) -> Result<DraftReport, Fault> {
        let scratch =
            tempfile::tempdir().map_err(|error| Fault::failed(format!("there is no scratch folder: {error}"), ""))?;
        let folder_name = folder.file_name().unwrap_or_default().to_string_lossy();
        let root = real_path(scratch.path()).join(&*folder_name);
        self.files.write(&root).map_err(Error::from)?;
        let rejected = |problems: Vec<String>| {
            Fault::new(
                ErrorCode::DraftRejected,
                format!("nothing was written:\n{}", problems.join("\n")),
                "fix that, and send the whole change again",
            )
        };
        let relative = |path: &Path| path.strip_prefix(&root).unwrap_or(path).display().to_string();
        let line = |found: &Diagnostic| format!("{}:{}: {}", relative(&found.path), found.line, found.message);

        let report = check(&[&root], TargetDialect::Jineng, &calling.executor.tools().offline_toolkit())?;
        if !report.passed() {
            return Err(rejected(report.diagnostics.iter().map(line).collect()));
        }
        let skill = self.files.skill(&folder_name).map_err(Error::from)?;
        if name::key(&skill.name) != name::key(name) {
            return Err(rejected(vec![format!("SKILL.md names the skill `{}`, not `{name}`", skill.name)]));
        }
        let tested = run_tests(calling.executor, calling.session, std::slice::from_ref(&root))?;
        let failures = tested.tests.iter().filter(|test| !test.ok);
        let mut problems = Vec::from_iter(
            failures.map(|test| format!("{}: {}: {}", relative(&test.path), test.name, test.failures.join("; "))),
        );
        let has_test = tested.tests.iter().any(|test| test.path.starts_with(root.join("tests")));
        if !exists && self.files.0.contains_key(SCRIPT_FILE) && !has_test {
            problems.push(format!("a new {SCRIPT_FILE} needs a test in tests/"));
        }
        if !problems.is_empty() {
            return Err(rejected(problems));
        }
        Ok(DraftReport {
            passed: tested.passed,
            warnings: report.diagnostics.iter().map(line).collect(),
            permissions: skill.permissions.unwrap_or_default(),
        })
    }

    pub fn diff(&self) -> Result<String, Fault> {
        let diff: String = self.changed().map(|path| diff::of_file(path, self.before, &self.files)).collect();
        match diff.chars().nth(MAX_DIFF) {
            None => Ok(diff),
            Some(_) => Err(Fault::invalid(
                format!("the change is longer than {MAX_DIFF} characters"),
                "make it in several steps",
            )),
        }
    }

    /// Makes all the changes in the skill's folder, or none.
    pub fn write_over(&self, folder: &Path) -> io::Result<()> {
        match self.changed().nth(1) {
            Some(_) => jineng_package::edit_atomically(folder, |folder| self.replace_files(folder)),
            None => self.replace_files(folder),
        }
    }

    /// Replaces the files that differ. All are first written to temporary files, so that a full disk changes nothing.
    fn replace_files(&self, folder: &Path) -> io::Result<()> {
        let folder = Dir::open_ambient_dir(folder, cap_std::ambient_authority())?;
        let mut staged = Vec::new();
        for (path, bytes) in self.changed().filter_map(|path| Some((path, bytes(&self.files, path)?))) {
            folder.create_dir_all(Path::new(path).parent().unwrap_or(Path::new("")))?;
            let mut file = cap_tempfile::TempFile::new(&folder)?;
            file.write_all(bytes)?;
            folder.metadata(path).map_or(Ok(()), |old| file.as_file().set_permissions(old.permissions()))?;
            file.as_file().sync_all()?;
            staged.push((file, path));
        }
        staged
            .into_iter()
            .try_for_each(|(file, path)| failpoint::step("replace a file").and_then(|()| file.replace(path)))?;
        self.changed().filter(|path| !self.files.0.contains_key(*path)).try_for_each(|path| folder.remove_file(path))
    }
}

fn bytes<'a>(tree: &'a Tree, path: &str) -> Option<&'a [u8]> {
    tree.0.get(path).map(|file| &file.bytes[..])
}

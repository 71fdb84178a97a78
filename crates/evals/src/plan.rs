//! What an evaluation will run, and what the user should know before it does.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jineng_action::Permission;
use jineng_agent::ModelServer;
use jineng_authoring::EVALS_FILE;
use jineng_core::paths::{absolute, real_path, short_digest};
use jineng_core::{Error, Library};
use jineng_execution::{Executor, RunSession};
use jineng_library::{Bundle, Caller, HiddenPaths, SkillEntry};
use jineng_package::MAX_BYTES;
use jineng_text::ErrorCode;

use crate::arm::{Arm, NeutralSkill, altered, default_results, skill_in};
use crate::suite::{AssertionCheck, EvalCase, read_cases};
use crate::triggers::TriggerSet;

/// What to evaluate, and how.
pub struct EvalOptions {
    /// The skill's name or folder.
    pub skill: PathBuf,
    /// The folder of an older version, which takes the place of running without the skill.
    pub against: Option<PathBuf>,
    /// The ids or names of the cases to run. If there are none, all are run.
    pub cases: Vec<String>,
    /// How often each case is run in each arm.
    pub runs: usize,
    /// How many runs go on at once.
    pub jobs: usize,
    /// The model under test.
    pub model: ModelServer,
    /// The model that grades sentences.
    pub judge: ModelServer,
    /// What the runs may do, besides what the skill was granted.
    pub allow: Vec<String>,
    /// The folder for the results. The default is `NAME-workspace` in the current folder.
    pub output: Option<PathBuf>,
    /// Whether the skill's trigger evals are put to the model too.
    pub with_triggers: bool,
}

pub(crate) struct EvalPlan {
    pub library: Library,
    pub skill: Arc<SkillEntry>,
    /// The arm with the skill, and then the baseline.
    pub arms: [Arm; 2],
    pub neutral: NeutralSkill,
    pub cases: Vec<EvalCase>,
    pub triggers: Option<TriggerSet>,
    pub options: EvalOptions,
    pub allowed: Vec<Permission>,
    pub output: PathBuf,
    pub warnings: Vec<String>,
}

impl EvalPlan {
    /// Reads the skills and the cases. The cases come from the skill itself, or else from `cases_from`.
    pub fn read(executor: &Executor, options: EvalOptions, cases_from: Option<&Path>) -> Result<Self, Error> {
        let library = executor.library();
        let skill = find_skill(executor, &options.skill)?;
        let old = options.against.as_deref().map(skill_in).transpose()?;
        let output = options.output.clone().unwrap_or_else(|| library.paths().current.join(default_results(&skill)));
        let output = absolute(&output)?;
        if skill.folder.starts_with(real_path(&output)) {
            return Err(Error::invalid(
                "the results cannot go in a folder that holds the skill",
                "name another with `--output`",
            ));
        }
        let cases = read_cases(cases_from.unwrap_or(&skill.folder), &options.cases)?;
        let with_triggers = options.with_triggers && options.cases.is_empty();
        let triggers = with_triggers.then(|| TriggerSet::of(library, &skill, &output)).transpose()?.flatten();
        if cases.is_empty() && triggers.is_none() {
            let message = format!("`{}` has no cases in {EVALS_FILE}", skill.skill.name);
            return Err(Error::not_found(
                ErrorCode::NoSuchFile,
                message,
                "write some; `jineng new` makes a skill with an example",
            ));
        }
        let arm = |name, entry: Option<&Arc<SkillEntry>>| {
            let status = entry.map(|entry| executor.permission_status_of(&library.actor(entry))).transpose()?;
            // The case stands for a user who has chosen the skill, even if only a model may do that.
            let skill = entry.map(|entry| altered(entry, |skill| skill.user_invocable = true));
            Ok::<_, Error>(Arm { name, skill, grants: status.map(|status| status.granted).unwrap_or_default() })
        };
        let baseline = if old.is_some() { "old_skill" } else { "without_skill" };
        Ok(Self {
            library: library.clone(),
            arms: [arm("with_skill", Some(&skill))?, arm(baseline, old.as_ref())?],
            neutral: NeutralSkill::write()?,
            allowed: executor.tools().parse_permissions(&options.allow)?,
            warnings: executor.missing_packages([&*skill].into_iter().chain(old.as_deref())).collect(),
            skill,
            cases,
            triggers,
            options,
            output,
        })
    }

    /// Returns whether the runs with the skill have this permission.
    pub fn has(&self, permission: &Permission) -> bool {
        self.allowed.iter().chain(&self.arms[0].grants).any(|held| held.includes(permission))
    }

    /// Fails if the cases cannot be graded, and adds a warning for each thing that may make the result mislead.
    pub fn review(&mut self) -> Result<(), Error> {
        let mut checks = self.cases.iter().flat_map(|case| &case.assertions).map(|assertion| &assertion.check);
        if checks.any(|check| matches!(check, AssertionCheck::Script(..))) && !self.has(&Permission::Exec) {
            let message = "the evals have a checking script, which needs the `exec` permission";
            return Err(Error::refused(ErrorCode::PermissionDenied, message, "pass `--allow exec`"));
        }
        let name = &self.skill.skill.name;
        let mut warnings = Vec::from_iter(self.skill.unavailable().map(|reason| format!("`{name}` {reason}")));
        if self.cases.iter().any(|case| !case.files.0.is_empty()) && !self.has(&Permission::FsRead) {
            warnings.push("some cases have files, which no run may read; pass `--allow fs.read`".into());
        }
        let unchecked =
            Vec::from_iter(self.cases.iter().filter(|case| case.assertions.is_empty()).map(|case| &*case.name));
        if !unchecked.is_empty() {
            warnings.push(format!(
                "these cases have no assertions, so their answers are only shown: {}",
                unchecked.join(", ")
            ));
        }
        let [new, old] = &self.arms;
        let lacks = |grant: &Permission| !old.grants.contains(grant) && !self.allowed.contains(grant);
        if old.skill.is_some() && new.grants.iter().any(lacks) {
            warnings
                .push("the older version does not have the skill's grants; give them to both with `--allow`".into());
        }
        if let Some(folder) = self.library.bound_documents(name) {
            warnings
                .push(format!("the skill reads {}, and its evals may be about its own documents", folder.display()));
        }
        self.warnings.extend(warnings);
        Ok(())
    }

    /// Returns a digest of all that a result depends on, so that runs are reused only if nothing has changed.
    pub fn fingerprint(&self) -> String {
        let EvalOptions { model, judge, runs, cases, .. } = &self.options;
        let servers = [model, judge].map(|server| (&server.model, server.url.as_str()));
        let grants = self.arms.each_ref().map(|arm| &arm.grants);
        let mut parts = vec![format!("{:?}", (servers, runs, cases, &self.allowed, grants, self.triggers.is_some()))];
        for entry in self.arms.iter().filter_map(|arm| arm.skill.as_ref()) {
            let results = real_path(&self.output).strip_prefix(&entry.folder).map(PathBuf::from);
            let Ok(bundle) = Bundle::open(&entry.folder, HiddenPaths::folders(results.into_iter().collect())) else {
                continue;
            };
            let digest = |path: &str| {
                short_digest([path.as_bytes(), &bundle.read(Path::new(path), MAX_BYTES).unwrap_or_default()])
            };
            parts.push(bundle.files().iter().map(|file| digest(&file.path)).collect());
        }
        short_digest(parts.iter().map(String::as_bytes))
    }
}

fn find_skill(executor: &Executor, named: &Path) -> Result<Arc<SkillEntry>, Error> {
    let session = RunSession::new(executor, Caller::User);
    let snapshot = session.snapshot();
    let name = named.to_string_lossy();
    match (snapshot.get(&name), named.exists().then(|| skill_in(named))) {
        (_, Some(Ok(entry))) => Ok(entry),
        (Some((entry, _)), _) => Ok(altered(entry, |skill| skill.name = entry.own_key().into())),
        (None, Some(Err(error))) => Err(error),
        (None, None) => Err(session.unknown_skill(&snapshot, &name)),
    }
}

//! Runs a skill's evals before and after an edit that the user has not approved yet.

use jineng_agent::ModelServer;
use jineng_core::Error;
use jineng_execution::CallingSession;
use jineng_package::Tree;
use jineng_skill::name;
use jineng_text::{counted, one_line};

use crate::arm::{scratch_folder, stays_in_scratch};
use crate::evaluation::Evaluation;
use crate::plan::{EvalOptions, EvalPlan};
use crate::report::EvalReport;

/// The user is waiting, so each of at most this many cases is run once.
const MAX_CASES: usize = 20;
const JOBS: usize = 4;

/// Returns a few lines on how the files do before and after the edit. The cases are those from before, so an edit cannot
/// pass by changing them. Nobody has approved the new files, so neither version gets a grant that reaches outside its trial.
pub fn compare_edit(
    calling: CallingSession<'_>,
    model: ModelServer,
    skill: &str,
    [before, after]: [&Tree; 2],
    show: &dyn Fn(&str),
) -> Result<String, Error> {
    let scratch = scratch_folder()?;
    let [old, new] = ["before", "after"].map(|version| scratch.path().join(version).join(name::folder(skill)));
    before.write(&old)?;
    after.write(&new)?;
    let granted = calling.executor.permission_status(calling.session, skill)?.granted;
    let options = EvalOptions {
        skill: new,
        against: Some(old.clone()),
        cases: Vec::new(),
        runs: 1,
        jobs: JOBS,
        judge: model.clone(),
        model,
        allow: granted.iter().filter(|grant| stays_in_scratch(grant)).map(ToString::to_string).collect(),
        output: Some(scratch.path().join("results")),
        with_triggers: false,
    };
    let mut plan = EvalPlan::read(calling.executor, options, Some(&old))?;
    let total = plan.cases.len();
    plan.cases.truncate(MAX_CASES);
    let cases =
        if total > MAX_CASES { format!("the first {MAX_CASES} of {total} cases") } else { counted(total, "case") };
    show(&format!("running {cases} of the skill's evals, before and after the edit"));
    let report = Evaluation::of(plan)?.run(&calling.session.control.cancellation, &|_, _| {})?;

    let [after, before] = report.arms().map(|(_, arm)| EvalReport::percent(arm.pass_rate));
    let mut lines =
        vec![format!("Evals, {cases} run once: {before} pass before, and {after} after."), report.conclusion()];
    lines.extend((!report.worse.is_empty()).then(|| format!("These got worse: {}", report.worse.join(", "))));
    lines.extend(report.error_lines());
    lines
        .extend(report.warnings.iter().map(|warning| format!("Note: {}", warning.trim_end_matches("; see `--allow`"))));
    Ok(Vec::from_iter(lines.iter().map(|line| one_line(line))).join("\n"))
}

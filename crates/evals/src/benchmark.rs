//! `benchmark.json`, with what the standard asks for and what skill-creator's viewer needs.

use serde_json::{Value, json};

use crate::plan::EvalPlan;
use crate::report::{ArmSummary, EvalReport, TrialResult};
use crate::results::summary_of;
use crate::statistics::deviation;

/// A figure's name, its value in one run, and its mean in an arm.
type Measure = (&'static str, fn(&TrialResult) -> Option<f64>, fn(&ArmSummary) -> Option<f64>);

const MEASURES: [Measure; 3] = [
    ("pass_rate", TrialResult::score, |arm| arm.pass_rate),
    ("time_seconds", |trial| Some(trial.transcript.as_ref()?.duration_ms as f64 / 1e3), |arm| arm.time_seconds),
    ("tokens", |trial| Some(trial.transcript.as_ref()?.total_tokens()? as f64), |arm| arm.tokens),
];

pub(crate) fn benchmark(plan: &EvalPlan, trials: &[TrialResult], report: &EvalReport) -> Value {
    let mut summary = json!({});
    for (name, of_trial, of_arm) in MEASURES {
        let means = report.arms().map(|(_, arm)| of_arm(arm));
        for (at, arm) in plan.arms.iter().enumerate() {
            let values = Vec::from_iter(trials.iter().filter(|trial| trial.arm == at).filter_map(of_trial));
            summary[arm.name][name] = json!({"mean": means[at], "stddev": deviation(&values)});
        }
        summary["delta"][name] = json!(means[0].zip(means[1]).map(|(new, old)| new - old));
    }
    let runs = trials.iter().filter_map(|trial| {
        let grades = trial.grades.as_ref().ok()?;
        let mut result = summary_of(grades);
        MEASURES.iter().for_each(|(name, of_trial, _)| result[name] = json!(of_trial(trial)));
        let case = &plan.cases[trial.case];
        Some(json!({
            "eval_id": case.id,
            "eval_name": case.name,
            "configuration": plan.arms[trial.arm].name,
            "run_number": trial.run,
            "result": result,
            "expectations": grades,
        }))
    });
    let errors = report.error_lines();
    json!({
        "metadata": {
            "skill_name": report.skill,
            "executor_model": report.model,
            "analyzer_model": plan.options.judge.model,
            "evals_run": Vec::from_iter(plan.cases.iter().map(|case| &case.id)),
            "runs_per_configuration": plan.options.runs,
        },
        "run_summary": summary,
        "runs": Vec::from_iter(runs),
        "notes": Vec::from_iter([report.conclusion()].into_iter().chain(errors).chain(report.warnings.clone())),
    })
}

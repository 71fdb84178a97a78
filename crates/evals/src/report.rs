//! Sums up the trials of an evaluation.

use std::collections::BTreeMap;
use std::path::Path;

use jineng_core::Error;
use jineng_text::counted;
use serde::Serialize;
use serde_json::Value;

use crate::grade::Grade;
use crate::judge::{PARTLY_SEEN, UNQUOTED};
use crate::plan::EvalPlan;
use crate::statistics::{interval, mean, pass_rate};
use crate::trial::Transcript;

pub(crate) const PAGE_FILE: &str = "report.html";

/// With fewer runs than this in an arm, no interval is trusted.
const MIN_RUNS: f64 = 5.0;
/// A difference that is known to be smaller than this counts as none.
const NEGLIGIBLE: f64 = 0.1;

/// What came of one trial. `case` and `arm` are positions in the plan.
pub(crate) struct TrialResult {
    pub case: usize,
    pub arm: usize,
    pub run: usize,
    pub transcript: Option<Transcript>,
    pub grades: Result<Vec<Grade>, Error>,
}

impl TrialResult {
    /// Returns the share of its assertions that hold, if it has any and was graded.
    pub fn score(&self) -> Option<f64> {
        pass_rate(self.grades.iter().flatten().map(|grade| grade.passed))
    }
}

/// The result of an evaluation.
#[derive(Debug, Serialize)]
pub struct EvalReport {
    /// The skill's name.
    pub skill: String,
    /// The model under test.
    pub model: String,
    /// The runs with the skill.
    pub with_skill: ArmSummary,
    /// The runs without this version of the skill. If it was compared with an older one, they are those of `old_skill`.
    pub without_skill: ArmSummary,
    /// The runs with the older version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old_skill: Option<ArmSummary>,
    /// The first pass rate minus the second.
    pub difference: Option<f64>,
    /// The 95% confidence interval of that difference.
    pub interval: Option<[f64; 2]>,
    /// What can be concluded.
    pub verdict: Conclusion,
    /// The names of the cases that pass less often with the skill.
    pub worse: Vec<String>,
    /// Each case.
    pub cases: Vec<CaseSummary>,
    /// Each trigger eval.
    pub triggers: Vec<TriggerSummary>,
    /// Each reason why runs have no result, with the number of those runs. They count neither as passed nor as failed.
    pub errors: BTreeMap<String, usize>,
    /// What may make the result mislead.
    pub warnings: Vec<String>,
    /// The path of the HTML report. The other results are beside it.
    pub report: String,
}

/// What the runs of one arm came to.
#[derive(Debug, Clone, Serialize)]
pub struct ArmSummary {
    /// The mean over the cases of the share of assertions that hold. Only cases with a grade in both arms count.
    pub pass_rate: Option<f64>,
    /// How many runs were graded.
    pub runs: usize,
    /// How many runs have no result.
    pub errors: usize,
    /// The mean of a run's tokens, if the server reports them.
    pub tokens: Option<f64>,
    /// The mean of a run's time.
    pub time_seconds: Option<f64>,
}

/// What the confidence interval allows one to say.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Conclusion {
    /// The skill does better than the baseline.
    Better,
    /// It does worse.
    Worse,
    /// Any difference is small.
    Same,
    /// There are too few runs to tell.
    TooFewRuns,
    /// No case has a grade in both arms.
    NotGraded,
}

/// The pass rates of one case.
#[derive(Debug, Serialize)]
pub struct CaseSummary {
    /// The id that its author gave it.
    pub id: Value,
    /// Its name, as in its folder of results.
    pub name: String,
    /// Its pass rate with the skill.
    pub with_skill: Option<f64>,
    /// Its pass rate in the other arm.
    pub without_skill: Option<f64>,
}

/// How the model and search did on one trigger eval.
#[derive(Debug, Serialize)]
pub struct TriggerSummary {
    /// The request.
    pub query: String,
    /// Whether the skill should be chosen for it.
    pub should_trigger: bool,
    /// The share of runs in which the model loaded the skill.
    pub trigger_rate: Option<f64>,
    /// Whether the model did what it should in more than half of them.
    pub model_passes: Option<bool>,
    /// Whether search did what it should.
    pub router_passes: bool,
}

impl EvalReport {
    /// `chosen` has the runs of the trigger evals, those of one eval together.
    pub(crate) fn new(plan: &EvalPlan, trials: &[TrialResult], chosen: &[Result<bool, Error>], folder: &Path) -> Self {
        let scores = |case: usize, arm: usize| {
            Vec::from_iter(
                trials.iter().filter(|trial| (trial.case, trial.arm) == (case, arm)).filter_map(TrialResult::score),
            )
        };
        let by_case = Vec::from_iter((0..plan.cases.len()).map(|case| [scores(case, 0), scores(case, 1)]));
        // Each case has the same weight in both arms, so that errors in a hard case cannot flatter one of them.
        let paired = Vec::from_iter(by_case.iter().filter(|arms| arms.iter().all(|scores| !scores.is_empty())));
        let rate = |arm: usize| mean(paired.iter().filter_map(|arms| mean(arms[arm].clone())));
        // This is the number of runs if every case has equally many, and less otherwise.
        let effective_runs = |arm: usize| {
            (paired.len() as f64).powi(2) / paired.iter().map(|arms| 1.0 / arms[arm].len() as f64).sum::<f64>()
        };
        let rates = rate(0).zip(rate(1));
        let interval = rates.map(|(new, old)| interval((new, effective_runs(0)), (old, effective_runs(1))));
        let cases = Vec::from_iter(plan.cases.iter().zip(&by_case).map(|(case, [new, old])| CaseSummary {
            id: case.id.clone(),
            name: case.name.clone(),
            with_skill: mean(new.clone()),
            without_skill: mean(old.clone()),
        }));
        let is_worse =
            |case: &&CaseSummary| case.with_skill.zip(case.without_skill).is_some_and(|(new, old)| new < old - 1e-9);
        let failures = trials.iter().filter_map(|trial| trial.grades.as_ref().err());
        let failures = failures.chain(chosen.iter().filter_map(|run| run.as_ref().err()));
        Self {
            skill: plan.skill.skill.name.clone(),
            model: plan.options.model.model.clone(),
            with_skill: ArmSummary::new(trials, 0, rate(0)),
            without_skill: ArmSummary::new(trials, 1, rate(1)),
            old_skill: plan.arms[1].skill.as_ref().map(|_| ArmSummary::new(trials, 1, rate(1))),
            difference: rates.map(|(new, old)| new - old),
            interval,
            verdict: Conclusion::of(interval, effective_runs(0).min(effective_runs(1))),
            worse: cases.iter().filter(is_worse).map(|case| case.name.clone()).collect(),
            cases,
            triggers: trigger_summaries(plan, chosen),
            errors: count_alike(failures.map(|error| error.to_string().trim_end_matches("; ").into())),
            warnings: [plan.warnings.clone(), warnings_of_runs(trials)].concat(),
            report: folder.join(PAGE_FILE).to_string_lossy().into_owned(),
        }
    }

    /// Returns each arm with its label.
    pub fn arms(&self) -> [(&'static str, &ArmSummary); 2] {
        [
            ("with the skill", &self.with_skill),
            (if self.old_skill.is_some() { "older version" } else { "without it" }, &self.without_skill),
        ]
    }

    /// Returns the difference and what follows from it, in two sentences.
    pub fn conclusion(&self) -> String {
        let baseline = if self.old_skill.is_some() { "the older version" } else { "no skill" };
        let verdict = match self.verdict {
            Conclusion::Better => format!("On these cases, the skill does better than {baseline}."),
            Conclusion::Worse => format!("On these cases, the skill does worse than {baseline}."),
            Conclusion::Same => format!("On these cases, the skill does about as well as {baseline}."),
            Conclusion::TooFewRuns => "There are too few runs to tell whether the skill helps.".into(),
            Conclusion::NotGraded => "No case was graded in both arms.".into(),
        };
        let Some((difference, [low, high])) = self.difference.zip(self.interval) else { return verdict };
        let [difference, low, high] = [difference, low, high].map(|share| (share * 100.0).round() as i64);
        format!("The difference is {difference:+} points (95% interval: {low:+} to {high:+}). {verdict}")
    }

    /// Returns a line for each reason why runs have no result.
    pub fn error_lines(&self) -> impl Iterator<Item = String> {
        self.errors.iter().map(|(cause, runs)| format!("No result for {}: {cause}", counted(*runs, "run")))
    }

    /// Formats a rate as a percentage.
    pub fn percent(rate: Option<f64>) -> String {
        rate.map_or("-".into(), |rate| format!("{:.0}%", rate * 100.0))
    }
}

impl ArmSummary {
    /// The headings of [`Self::cells`].
    pub const HEADINGS: [&'static str; 5] = ["pass rate", "graded", "errors", "tokens a run", "time a run"];

    fn new(trials: &[TrialResult], arm: usize, pass_rate: Option<f64>) -> Self {
        let own = || trials.iter().filter(|trial| trial.arm == arm);
        let transcripts = || own().filter_map(|trial| trial.transcript.as_ref());
        Self {
            pass_rate,
            runs: own().filter_map(TrialResult::score).count(),
            errors: own().filter(|trial| trial.grades.is_err()).count(),
            tokens: mean(transcripts().filter_map(Transcript::total_tokens).map(|tokens| tokens as f64)),
            time_seconds: mean(transcripts().map(|transcript| transcript.duration_ms as f64 / 1e3)),
        }
    }

    /// Returns its figures as text.
    pub fn cells(&self) -> [String; 5] {
        [
            EvalReport::percent(self.pass_rate),
            self.runs.to_string(),
            self.errors.to_string(),
            self.tokens.map_or("-".into(), |tokens| format!("{tokens:.0}")),
            self.time_seconds.map_or("-".into(), |seconds| format!("{seconds:.1} s")),
        ]
    }
}

impl Conclusion {
    fn of(interval: Option<[f64; 2]>, runs: f64) -> Self {
        match interval {
            None => Self::NotGraded,
            Some(_) if runs.round() < MIN_RUNS => Self::TooFewRuns,
            Some([low, _]) if low > 0.0 => Self::Better,
            Some([_, high]) if high < 0.0 => Self::Worse,
            Some([low, high]) if low > -NEGLIGIBLE && high < NEGLIGIBLE => Self::Same,
            Some(_) => Self::TooFewRuns,
        }
    }
}

fn trigger_summaries(plan: &EvalPlan, chosen: &[Result<bool, Error>]) -> Vec<TriggerSummary> {
    let evals = plan.triggers.iter().flat_map(|set| &set.evals);
    let summaries = evals.zip(chosen.chunks(plan.options.runs)).map(|(eval, runs)| {
        let trigger_rate = pass_rate(runs.iter().flatten().copied());
        TriggerSummary {
            query: eval.query.clone(),
            should_trigger: eval.should_trigger,
            trigger_rate,
            model_passes: trigger_rate.map(|rate| if eval.should_trigger { rate > 0.5 } else { rate < 0.5 }),
            router_passes: eval.router_passes,
        }
    });
    summaries.collect()
}

/// Names what may have failed runs through no fault of the skill.
fn warnings_of_runs(trials: &[TrialResult]) -> Vec<String> {
    let of_run = |transcript: &Transcript| {
        let denials = transcript.denials.iter().map(|denial| format!("{denial}; see `--allow`"));
        let cut = transcript.truncated.then(|| "the model's own limit cut the answer".into());
        Vec::from_iter(denials.chain(cut).chain(transcript.gave_up.clone()))
    };
    let of_judge = trials.iter().flat_map(|trial| {
        let evidence = || trial.grades.iter().flatten().map(|grade| &grade.evidence);
        let unquoted = (evidence().any(|text| text.starts_with(UNQUOTED)))
            .then(|| "the judge passed an assertion without quoting the answer".into());
        let partly_seen = (evidence().any(|text| text.ends_with(PARTLY_SEEN)))
            .then(|| "the judge saw only the start of a long text; test it with `contains` or a script instead".into());
        unquoted.into_iter().chain(partly_seen)
    });
    let all = count_alike(trials.iter().filter_map(|trial| trial.transcript.as_ref()).flat_map(of_run).chain(of_judge));
    all.into_iter().map(|(text, runs)| format!("in {}, {text}", counted(runs, "run"))).collect()
}

fn count_alike(texts: impl Iterator<Item = String>) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    texts.for_each(|text| *counts.entry(text).or_default() += 1);
    counts
}

//! Runs the trials of a plan side by side, and reuses those that an interrupted evaluation has stored.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread;

use jineng_action::Permission;
use jineng_core::Error;
use jineng_execution::{Cancellation, Executor};
use jineng_package::replace_file;
use jineng_text::{ErrorCode, counted};

use crate::plan::{EvalOptions, EvalPlan};
use crate::report::{EvalReport, TrialResult};
use crate::results::{Iteration, TrialFolder, read_json, write_json};
use crate::suite::AssertionCheck;
use crate::trial::run_trial;
use crate::{benchmark, grade, judge, page, triggers};

/// After this many errors in a row the server is taken to be down, and the remaining runs are left for later.
const MAX_ERRORS_IN_A_ROW: usize = 8;

/// An evaluation that is ready to run.
pub struct Evaluation {
    plan: EvalPlan,
    iteration: Iteration,
}

/// What an evaluation is about to do.
pub struct Forecast {
    /// The runs and the calls of a model that they take, in a few sentences.
    pub text: String,
    /// What may make the result mislead.
    pub warnings: Vec<String>,
}

/// A trial, by the positions of its case and its arm, and its number from 1.
#[derive(Clone, Copy)]
struct TrialPlace {
    case: usize,
    arm: usize,
    run: usize,
}

/// Counts the work that has ended.
struct Tally<'a> {
    done: AtomicUsize,
    errors_in_a_row: AtomicUsize,
    total: usize,
    show: &'a (dyn Fn(usize, usize) + Sync),
}

impl Evaluation {
    /// Reads the skill and its cases, and opens the folder for the results. No model is asked yet.
    pub fn prepare(executor: &Executor, options: EvalOptions) -> Result<Self, Error> {
        Self::of(EvalPlan::read(executor, options, None)?)
    }

    pub(crate) fn of(mut plan: EvalPlan) -> Result<Self, Error> {
        plan.review()?;
        let iteration = Iteration::open(&plan.output, &plan.fingerprint())?;
        Ok(Self { plan, iteration })
    }

    /// Says what is left to do.
    pub fn forecast(&self) -> Forecast {
        let EvalPlan { cases, options, arms, allowed, .. } = &self.plan;
        let places = self.places();
        let answers = places.iter().filter(|place| self.folder(**place).transcript().is_none()).count();
        let gradings = self.gradings_left();
        let choices = self.trigger_places().into_iter().filter(|place| !self.trigger_file(*place).exists()).count();
        let mut text = format!("{} × 2 arms × {}", counted(cases.len(), "case"), counted(options.runs, "run"));
        if let Some(set) = &self.plan.triggers {
            text += &format!(", and {} × {}", counted(set.evals.len(), "trigger eval"), counted(options.runs, "run"));
        }
        if answers < places.len() {
            text += &format!(". An earlier evaluation has stored {}", counted(places.len() - answers, "run"));
        }
        let judge_calls = gradings + usize::from(gradings > 0);
        text += &format!(".\nThat takes at least {} of `{}`", counted(answers + choices, "call"), options.model.model);
        text += &format!(
            " (a run that uses tools takes more, up to {})",
            if answers > 0 { jineng_agent::MAX_STEPS } else { triggers::MAX_STEPS }
        );
        text.extend((judge_calls > 0).then(|| format!(", and {judge_calls} of the judge `{}`", options.judge.model)));
        let held = Vec::from_iter(arms[0].grants.iter().chain(allowed).map(Permission::to_string));
        text.extend((!held.is_empty()).then(|| format!(".\nThe runs may use: {}", held.join(", "))));
        Forecast { text: text + ".", warnings: self.plan.warnings.clone() }
    }

    /// Runs what is left, and writes the report. `show` is told how many runs have ended, and how many there are.
    pub fn run(&self, cancel: &Cancellation, show: &(dyn Fn(usize, usize) + Sync)) -> Result<EvalReport, Error> {
        if self.gradings_left() > 0 {
            judge::try_out(&self.plan.options.judge, cancel)?;
        }
        let [places, trigger_places] = [self.places(), self.trigger_places()];
        let tally =
            Tally { done: 0.into(), errors_in_a_row: 0.into(), total: places.len() + trigger_places.len(), show };
        let graded = self.in_parallel(&places, &tally, cancel, |place| self.grade(place, cancel));
        let chosen = self.in_parallel(&trigger_places, &tally, cancel, |place| self.choose(place, cancel));
        if cancel.is_cancelled() {
            let hint = "the runs that have ended are stored, so the same command goes on from there";
            return Err(Error::refused(ErrorCode::Cancelled, "the evaluation was stopped", hint));
        }
        let trials = places.iter().zip(graded).map(|(place, grades)| {
            let TrialPlace { case, arm, run } = *place;
            TrialResult { case, arm, run, transcript: self.folder(*place).transcript(), grades }
        });
        let trials = Vec::from_iter(trials);
        let folder = &self.iteration.folder;
        let report = EvalReport::new(&self.plan, &trials, &chosen, folder);
        write_json(&folder.join("benchmark.json"), &benchmark::benchmark(&self.plan, &trials, &report))?;
        replace_file(&folder.join(crate::report::PAGE_FILE), page::page(&self.plan, &trials, &report).as_bytes())?;
        if report.errors.is_empty() {
            self.iteration.finish();
        }
        Ok(report)
    }

    /// Returns the trials. The arms take turns, so that a slow hour of the server affects both alike.
    fn places(&self) -> Vec<TrialPlace> {
        let of_run =
            |run| (0..self.plan.cases.len()).flat_map(move |case| [0, 1].map(|arm| TrialPlace { case, arm, run }));
        (1..=self.plan.options.runs).flat_map(of_run).collect()
    }

    /// Returns the runs of the trigger evals, those of one eval together.
    fn trigger_places(&self) -> Vec<TrialPlace> {
        let count = self.plan.triggers.as_ref().map_or(0, |set| set.evals.len());
        (0..count)
            .flat_map(|case| (1..=self.plan.options.runs).map(move |run| TrialPlace { case, arm: 0, run }))
            .collect()
    }

    fn folder(&self, TrialPlace { case, arm, run }: TrialPlace) -> TrialFolder {
        let of_arm =
            self.iteration.folder.join(format!("eval-{}", self.plan.cases[case].name)).join(self.plan.arms[arm].name);
        TrialFolder(if self.plan.options.runs > 1 { of_arm.join(format!("run-{run}")) } else { of_arm })
    }

    fn trigger_file(&self, TrialPlace { case, run, .. }: TrialPlace) -> std::path::PathBuf {
        self.iteration.folder.join("triggers").join(format!("{}-run-{run}.json", case + 1))
    }

    /// Returns how many trials still need the judge.
    fn gradings_left(&self) -> usize {
        let has_sentence = |case: usize| {
            self.plan.cases[case].assertions.iter().any(|one| matches!(one.check, AssertionCheck::Sentence))
        };
        self.places()
            .into_iter()
            .filter(|place| has_sentence(place.case) && self.folder(*place).grades().is_none())
            .count()
    }

    fn grade(&self, place: TrialPlace, cancel: &Cancellation) -> Result<Vec<grade::Grade>, Error> {
        let folder = self.folder(place);
        let case = &self.plan.cases[place.case];
        let stored = folder.transcript().and_then(|transcript| Some((folder.outputs(&transcript)?, transcript)));
        let (outputs, transcript) = match (stored, folder.grades()) {
            (Some(_), Some(grades)) => return Ok(grades),
            (Some(stored), None) => stored,
            (None, _) => {
                let (transcript, outputs) = run_trial(&self.plan, &self.plan.arms[place.arm], case, cancel)?;
                folder.store_run(&transcript, &outputs)?;
                (outputs, transcript)
            }
        };
        let grades = grade::grade(&self.plan, case, &transcript, &outputs, cancel)?;
        folder.store_grades(&grades).map(|()| grades)
    }

    fn choose(&self, place: TrialPlace, cancel: &Cancellation) -> Result<bool, Error> {
        let file = self.trigger_file(place);
        match (read_json(&file), &self.plan.triggers) {
            (None, Some(set)) => {
                let EvalPlan { library, options, .. } = &self.plan;
                let is_chosen = set.is_chosen(library, &options.model, &set.evals[place.case].query, cancel)?;
                write_json(&file, &is_chosen).map(|()| is_chosen)
            }
            (stored, _) => Ok(stored.unwrap_or_default()),
        }
    }

    /// Returns a result for each place, in order.
    fn in_parallel<T: Send>(
        &self,
        places: &[TrialPlace],
        tally: &Tally<'_>,
        cancel: &Cancellation,
        work: impl Fn(TrialPlace) -> Result<T, Error> + Sync,
    ) -> Vec<Result<T, Error>> {
        let left = || {
            Err(Error::refused(
                ErrorCode::ModelFailed,
                format!("it was not tried, after {MAX_ERRORS_IN_A_ROW} errors in a row"),
                "",
            ))
        };
        let mut results = Vec::from_iter(places.iter().map(|_| left()));
        let queue = Mutex::new(places.iter().zip(&mut results));
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let may_go_on =
            || !cancel.is_cancelled() && tally.errors_in_a_row.load(Ordering::Relaxed) < MAX_ERRORS_IN_A_ROW;
        let worker = || {
            while let Some((place, result)) = next().filter(|_| may_go_on()) {
                *result = work(*place);
                match result {
                    Ok(_) => tally.errors_in_a_row.store(0, Ordering::Relaxed),
                    Err(_) => _ = tally.errors_in_a_row.fetch_add(1, Ordering::Relaxed),
                }
                (tally.show)(tally.done.fetch_add(1, Ordering::Relaxed) + 1, tally.total);
            }
        };
        thread::scope(|scope| (0..self.plan.options.jobs.min(places.len())).for_each(|_| _ = scope.spawn(worker)));
        results
    }
}

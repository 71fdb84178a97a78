use std::io::IsTerminal;
use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use jineng_evals::{ArmSummary, EvalOptions, EvalReport, Evaluation, TriggerSummary};
use jineng_runtime::ModelChoice;
use jineng_text::{clip, one_line};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::cli::agent_options::ModelFlags;
use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::Global;
use crate::cli::output::{self, ERROR, FAINT, Spinner, WARNING};
use crate::cli::run_options::terminal_control;

/// Measure with a model whether a skill helps
///
/// It runs each case in the skill's evals/evals.json with the skill and without it, and compares the pass rates. If it is
/// stopped, or if some runs end in an error, the same command goes on from there. It exits with 1 if any run has no result.
#[derive(clap::Args)]
pub struct EvalCommand {
    /// The skill's name or folder
    name: PathBuf,
    /// How often to run each case in each arm
    #[arg(long, value_name = "N", default_value = "3", value_parser = RangedU64ValueParser::<usize>::new().range(1..=100))]
    runs: usize,
    /// Compare with the older version in this folder, instead of with no skill
    #[arg(long, value_name = "PATH")]
    against: Option<PathBuf>,
    /// Run only the case with this id or name. Repeatable
    #[arg(long = "case", value_name = "ID")]
    cases: Vec<String>,
    #[command(flatten)]
    model: ModelFlags,
    /// The model that grades sentences [default: the model under test]
    #[arg(long, value_name = "NAME")]
    judge: Option<String>,
    /// The judge's OpenAI-compatible server [default: that of the model under test]
    #[arg(long, value_name = "URL")]
    judge_url: Option<String>,
    /// Allow this in both arms, such as fs.read. Repeatable
    #[arg(long, value_name = "PERMISSION")]
    allow: Vec<String>,
    /// How many runs go on at once
    #[arg(long, value_name = "N", default_value = "4", value_parser = RangedU64ValueParser::<usize>::new().range(1..=64))]
    jobs: usize,
    /// Exit 1 if the pass rate with the skill is below this, such as 0.8 or 80%
    #[arg(long, value_name = "RATE", value_parser = rate)]
    fail_under: Option<f64>,
    /// The folder for the results [default: NAME-workspace]
    #[arg(long, short, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Leave out the skill's trigger evals
    #[arg(long)]
    no_triggers: bool,
}

impl EvalCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let runtime = global.runtime()?;
        let config = runtime.library.config();
        let model = ModelChoice::from(self.model);
        let judge = ModelChoice { name: self.judge.or(model.name.clone()), url: self.judge_url.or(model.url.clone()) };
        let options = EvalOptions {
            skill: self.name,
            against: self.against,
            cases: self.cases,
            runs: self.runs,
            jobs: self.jobs,
            model: model.resolve(&config.model)?,
            judge: judge.resolve(&config.model)?,
            allow: self.allow,
            output: self.output,
            with_triggers: !self.no_triggers,
        };
        let evaluation = Evaluation::prepare(&runtime.executor, options)?;
        let forecast = evaluation.forecast();
        output::aside(&output::harmless(&forecast.text));
        forecast.warnings.iter().for_each(|text| warn(text));

        let cancel = terminal_control(false, &[SIGINT, SIGTERM])?.cancellation;
        let spinner = Spinner::new();
        let report = evaluation.run(&cancel, &|done, total| {
            let text = format!("{done} of {total} runs have ended");
            if std::io::stderr().is_terminal() {
                spinner.show(&text);
            } else if done * 10 / total > (done - 1) * 10 / total {
                output::aside(&text);
            }
        })?;
        spinner.clear();

        report.warnings.iter().filter(|text| !forecast.warnings.contains(text)).for_each(|text| warn(text));
        output::either(global.json, &report, &describe(&report))?;
        let mut failures = Vec::from_iter(report.error_lines());
        failures.extend((!failures.is_empty()).then(|| "The same command tries those runs again.".into()));
        // The mean of several rates can fall short of an equal limit by a rounding error.
        let is_missed = |least: &f64| report.with_skill.pass_rate.is_none_or(|rate| rate + 1e-9 < *least);
        let least = self.fail_under.filter(is_missed).map(|least| EvalReport::percent(Some(least)));
        failures.extend(least.map(|least| format!("The pass rate with the skill does not reach {least}.")));
        failures.iter().for_each(|text| output::aside(&format!("{ERROR}{}{ERROR:#}", one_line(text))));
        exit_with(failures.is_empty())
    }
}

fn warn(text: &str) {
    output::aside(&format!("{WARNING}warning{WARNING:#}: {}", one_line(text)));
}

fn describe(report: &EvalReport) -> String {
    let row = |label: &str, cells: &[String]| {
        format!("{label:14}{}\n", cells.iter().map(|cell| format!("{cell:>14}")).collect::<String>())
    };
    let mut text = String::new();
    if !report.cases.is_empty() {
        text += &format!("\n{FAINT}{}{FAINT:#}", row("", &ArmSummary::HEADINGS.map(Into::into)));
        text.extend(report.arms().map(|(label, arm)| row(label, &arm.cells())));
        text += &format!("\n{}\n", report.conclusion());
    }
    for case in report.cases.iter().filter(|case| report.worse.contains(&case.name)) {
        let [new, old] = [case.with_skill, case.without_skill].map(EvalReport::percent);
        text += &format!("  {WARNING}worse{WARNING:#}: case {}, from {old} to {new}\n", one_line(&case.name));
    }
    format!("{text}{}\nReport: {}\n", describe_triggers(&report.triggers), output::relative(report.report.as_ref()))
}

fn describe_triggers(all: &[TriggerSummary]) -> String {
    if all.is_empty() {
        return String::new();
    }
    let by_model = Vec::from_iter(all.iter().filter_map(|eval| eval.model_passes));
    let mut text = format!(
        "\nTriggers: the model passes {} of {}, and search passes {} of {}.\n",
        by_model.iter().filter(|passes| **passes).count(),
        by_model.len(),
        all.iter().filter(|eval| eval.router_passes).count(),
        all.len()
    );
    for eval in all.iter().filter(|eval| eval.model_passes == Some(false)) {
        let fault = if eval.should_trigger { "not loaded for" } else { "loaded for" };
        text += &format!("  {WARNING}{fault}{WARNING:#}: {}\n", clip(&one_line(&eval.query), 100));
    }
    text
}

fn rate(text: &str) -> Result<f64, String> {
    let (number, scale) = text.strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
    let rate = number.trim().parse::<f64>().map(|number| number / scale);
    rate.ok()
        .filter(|rate| (0.0..=1.0).contains(rate))
        .ok_or_else(|| "give a rate from 0 to 1, or write it as 80%".into())
}

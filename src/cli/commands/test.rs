use std::fmt::Write;
use std::path::PathBuf;

use jineng_text::{clip, one_line};

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::{Global, user_session};
use crate::cli::output::{self, ERROR, FAINT, GOOD};

/// Run the skills' own tests, offline, and exit 1 on a failure
///
/// A test is a JSON file in a skill's tests/ folder. `jineng run NAME --record` writes one. Trigger evals are
/// [{"query", "should_trigger"}] in its evals/ folder, and run against the whole installed library.
#[derive(clap::Args)]
pub struct TestCommand {
    /// A skill's folder or name, or a folder with skills below it [default: the skill in this folder, or else every installed skill]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

impl TestCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let runtime = global.runtime()?;
        let report = jineng_authoring::run_tests(&runtime.executor, &user_session(runtime), &self.paths)?;
        for name in report.misplaced.iter().map(|name| one_line(name)) {
            output::aside(&format!("The files in {name}'s test/ are not run. If they are tests, move them to tests/."));
        }
        if global.json {
            output::json(&report)?;
            return exit_with(report.failed == 0);
        }
        let mut text = String::new();
        for test in &report.tests {
            let (style, verdict) = if test.ok { (GOOD, "ok") } else { (ERROR, "FAIL") };
            writeln!(text, "{style}{verdict:4}{style:#} {}: {}", one_line(&test.skill), one_line(&test.name))?;
            text.extend(test.failures.iter().map(|failure| format!("     {}\n", one_line(failure))));
            if !test.ok {
                writeln!(text, "     {FAINT}{}{FAINT:#}", output::relative(&test.path))?;
            }
        }
        match report.tests.len() {
            0 => output::aside("There are no tests. `jineng run NAME --record` writes one."),
            _ => output::styled(&format!("{text}{} passed, {} failed\n", report.passed, report.failed))?,
        }
        if !report.evals_not_run.is_empty() {
            let names = clip(&one_line(&report.evals_not_run.join(", ")), 300).into_owned();
            output::aside(&format!(
                "The evals of {names} were not run, because they need a model. `jineng eval NAME` runs them."
            ));
        }
        exit_with(report.failed == 0)
    }
}

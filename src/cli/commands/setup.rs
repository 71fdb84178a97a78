use jineng_core::Error;
use jineng_execution::{Executor, InstallControl, SetupChoices, SetupState, SkillSetup};
use jineng_text::{counted, one_line};
use serde_json::json;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::{Global, user_session};
use crate::cli::output::{self, GOOD, NAME, Spinner};
use crate::cli::run_options::terminal_control;

/// Install the packages that a skill's scripts need
///
/// This shows the Python and Node packages, with where each name came from. On a yes, it installs them from your configured
/// index into an environment of the skill's own. It exits 1 if a skill is left without its packages.
#[derive(clap::Args)]
pub struct SetupCommand {
    /// The skills
    #[arg(value_name = "NAME", required_unless_present = "prune")]
    names: Vec<String>,
    /// Install without asking
    #[arg(long, short)]
    yes: bool,
    /// Leave this package out, now and later. Repeatable
    #[arg(long, value_name = "PACKAGE", value_delimiter = ',')]
    skip: Vec<String>,
    /// Also install this package, such as pypdf==5.1 or npm:docx. Repeatable
    #[arg(long, value_name = "PACKAGE")]
    with: Vec<String>,
    /// Stop using the skills' environments, and forget `--skip` and `--with`
    #[arg(long, conflicts_with_all = ["skip", "with"])]
    remove: bool,
    /// Delete the environments that no installed skill uses
    #[arg(long)]
    prune: bool,
}

impl SetupCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let runtime = global.runtime_with_uploads()?;
        let executor = &runtime.executor;
        let session = user_session(&runtime);
        let choices = SetupChoices { skip: self.skip.clone(), with: self.with.clone() };
        // Every name is looked up before anything is installed.
        let plans: Vec<SkillSetup> =
            self.names.iter().map(|name| executor.plan_setup(&session, name, &choices)).collect::<Result<_, _>>()?;
        let stop = terminal_control(false, &[SIGINT, SIGTERM])?.cancellation;
        let mut results = Vec::new();
        let mut is_success = true;
        for (name, setup) in self.names.iter().zip(plans).take_while(|_| !stop.is_cancelled()) {
            if self.remove {
                executor.remove_setup(&session, name)?;
                say(global, &format!("{NAME}{}{NAME:#} has no environment now.\n", one_line(&setup.skill)))?;
                results.push(json!(executor.plan_setup(&session, name, &choices)?));
                continue;
            }
            let mut result = json!(setup);
            match self.install(executor, setup, &|| stop.is_cancelled(), global)? {
                Ok(after) => {
                    is_success &= after.plan.state != SetupState::NotSetUp && !after.plan.is_incomplete;
                    result = json!(after);
                }
                Err(error) => {
                    is_success = false;
                    result["error"] = json!(error);
                    output::error(&error);
                }
            }
            results.push(result);
        }
        let pruned = self.prune.then(|| executor.prune_environments()).transpose()?;
        if let Some(pruned) = &pruned {
            say(global, &format!("Deleted {}, and kept {}.\n", counted(pruned.removed, "environment"), pruned.kept))?;
        }
        if global.json {
            output::json(&json!({"skills": results, "pruned": pruned}))?;
        }
        exit_with(is_success && !stop.is_cancelled())
    }

    /// Shows one skill's packages, and installs them on a yes. Returns its state afterwards.
    fn install(
        &self,
        executor: &Executor,
        setup: SkillSetup,
        must_stop: &dyn Fn() -> bool,
        global: &Global,
    ) -> std::io::Result<Result<SkillSetup, Error>> {
        let name = format!("{NAME}{}{NAME:#}", one_line(&setup.skill));
        let heading = match setup.plan.state {
            SetupState::NothingNeeded if setup.plan.is_incomplete => "lists packages in a file that needs mending.",
            SetupState::NothingNeeded => "needs no packages installed.",
            SetupState::NotSetUp => "needs:",
            SetupState::Ready => "already has:",
        };
        let list: String = setup.plan.describe().lines().map(|line| format!("  {line}\n")).collect();
        say(global, &format!("{name} {heading}\n{list}"))?;
        let is_approved = || {
            self.yes
                || !global.json
                    && output::can_ask()
                    && ["y", "yes"].contains(&&*output::ask("Install them? [y]es, [N]o: "))
        };
        if setup.plan.state == SetupState::NotSetUp && !is_approved() {
            output::aside(
                "Nothing was installed. `--yes` installs them, `--skip NAME` leaves one out, and `--with NAME` adds one.",
            );
            return Ok(Ok(setup));
        }
        // With nothing to install, there may still be choices to remember.
        if setup.plan.state != SetupState::NotSetUp && self.skip.is_empty() && self.with.is_empty() {
            return Ok(Ok(setup));
        }
        let known_notes = setup.plan.notes.clone();
        let spinner = Spinner::new();
        let installed = executor.set_up(setup, InstallControl { progress: &|text| spinner.show(text), must_stop });
        spinner.clear();
        if let Ok(after) = &installed {
            let notes = after.plan.notes.iter().filter(|note| !known_notes.contains(note));
            say(
                global,
                &format!(
                    "{GOOD}Set up{GOOD:#} {name}\n{}",
                    String::from_iter(notes.map(|note| format!("  Note: {note}.\n")))
                ),
            )?;
        }
        Ok(installed)
    }
}

fn say(global: &Global, text: &str) -> std::io::Result<()> {
    if global.json { Ok(()) } else { output::styled(text) }
}

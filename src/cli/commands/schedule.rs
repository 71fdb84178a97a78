use jiff::tz::TimeZone;
use jineng_core::Error;
use jineng_hosting::{Schedule, SchedulePlan, When};
use jineng_text::one_line;
use serde_json::{Value, json};

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::{Global, user_session};
use crate::cli::output::{self, ERROR, FAINT, NAME, WARNING};
use crate::cli::run_options;

/// Run skills at set times, while `jineng serve` is running
#[derive(clap::Subcommand)]
pub enum ScheduleCommand {
    /// Run a skill at set times, within what it was granted
    #[command(group = clap::ArgGroup::new("when").required(true))]
    Add {
        /// The skill
        name: String,
        /// Minute, hour, day, month and weekday, as in "0 8 * * *"
        #[arg(long, value_name = "EXPR", group = "when")]
        cron: Option<String>,
        /// An interval, as in 10m
        #[arg(long, value_name = "INTERVAL", group = "when")]
        every: Option<String>,
        /// One time, as in "2027-01-31 08:00"
        #[arg(long, value_name = "TIME", group = "when")]
        at: Option<String>,
        /// A time zone, as in Asia/Shanghai [default: this machine's]
        #[arg(long, value_name = "ZONE")]
        tz: Option<String>,
        /// An argument, as for `run`. Repeatable
        #[arg(long = "arg", value_name = "K=V", value_parser = run_options::argument)]
        arguments: Vec<(String, Value)>,
        /// Have the agent carry out this request with the skill, instead of running a SKILL.rhai
        #[arg(long, value_name = "TEXT", conflicts_with = "arguments")]
        prompt: Option<String>,
        /// Notify this channel of the config when the schedule starts to fail
        #[arg(long, value_name = "CHANNEL")]
        notify: Option<String>,
    },
    /// Show the schedules
    List,
    /// Remove a schedule
    Remove {
        /// The schedule's number, as `list` shows it
        id: i64,
    },
}

impl ScheduleCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        if global.workspace.is_some() && matches!(self, Self::Add { .. }) {
            let hint = "give `--workspace` to `jineng serve`";
            return Err(Error::invalid("a schedule runs in the server's workspace", hint).into());
        }
        let runtime = global.runtime_with_uploads()?;
        let session = user_session(&runtime);
        let (value, text) = match self {
            Self::Add { name, cron, every, at, tz, arguments, prompt, notify } => {
                let plan = SchedulePlan {
                    skill: name,
                    when: When { cron, every, at, tz },
                    args: arguments.into_iter().collect(),
                    prompt,
                    notify,
                };
                let schedule = runtime.hosting.schedules.add(&session, plan)?;
                schedule
                    .warnings
                    .iter()
                    .for_each(|warning| output::aside(&format!("{WARNING}warning{WARNING:#}: {}", one_line(warning))));
                (json!(schedule), line(&schedule))
            }
            Self::List => {
                let schedules = runtime.hosting.schedules.list(&session)?;
                (
                    json!({"schedules": schedules}),
                    if schedules.is_empty() {
                        "There is no schedule.\n".into()
                    } else {
                        schedules.iter().map(line).collect()
                    },
                )
            }
            Self::Remove { id } => {
                runtime.hosting.schedules.remove(id)?;
                (json!({"removed": id}), format!("Removed schedule {id}\n"))
            }
        };
        output::either(global.json, &value, &text)?;
        exit_with(true)
    }
}

fn line(schedule: &Schedule) -> String {
    let SchedulePlan { args, prompt, .. } = &schedule.plan;
    let zone =
        schedule.plan.when.tz.as_ref().and_then(|name| TimeZone::get(name).ok()).unwrap_or_else(TimeZone::system);
    let task = prompt.clone().or_else(|| (!args.is_empty()).then(|| json!(args).to_string()));
    let task = task.map(|task| format!("\n    {}", output::fit(&one_line(&task), 4))).unwrap_or_default();
    let state = match (&schedule.last_error, schedule.last_at) {
        (Some(_), _) => "failed",
        (None, Some(_)) => "done",
        (None, None) => "running",
    };
    let next = schedule
        .next_at
        .map_or(state.into(), |time| format!("next {}", time.to_zoned_datetime(zone).strftime("%F %T %Z")));
    let failure =
        schedule.last_error.as_ref().map(|cause| format!("\n  {ERROR}last run failed{ERROR:#}: {}", one_line(cause)));
    let name = one_line(&schedule.plan.skill);
    let when = one_line(&schedule.plan.when.to_string());
    format!(
        "{:3} {NAME}{name}{NAME:#}  {when}  {FAINT}{next}{FAINT:#}{task}{}\n",
        schedule.id,
        failure.unwrap_or_default()
    )
}

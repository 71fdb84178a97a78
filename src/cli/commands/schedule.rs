use jiff::tz::TimeZone;
use jineng_core::Error;
use jineng_hosting::{PlanChange, Schedule, SchedulePlan, When};
use jineng_text::one_line;
use serde_json::{Value, json};

use super::runs;
use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::{Global, user_session};
use crate::cli::output::{self, ERROR, FAINT, NAME, WARNING};
use crate::cli::run_options;

/// Run skills at set times, while `jineng serve` is running
#[derive(clap::Subcommand)]
pub enum ScheduleCommand {
    /// Run a skill at set times, within what it was granted
    #[command(mut_group("when", |group| group.required(true)))]
    Add {
        /// The skill
        name: String,
        #[command(flatten)]
        plan: PlanFlags,
    },
    /// Show the schedules, and how each is doing
    List,
    /// Change a schedule. What is not given stays as it is
    Edit {
        #[command(flatten)]
        schedule: ScheduleId,
        #[command(flatten)]
        plan: PlanFlags,
        /// Remove an argument. Repeatable
        #[arg(long = "no-arg", value_name = "K")]
        removed: Vec<String>,
    },
    /// Stop a schedule from running until it is resumed
    Pause(ScheduleId),
    /// Let a paused schedule run again
    Resume(ScheduleId),
    /// Run a schedule now, and show that run
    Run(ScheduleId),
    /// Remove a schedule
    Remove(ScheduleId),
}

#[derive(clap::Args)]
pub struct ScheduleId {
    /// The schedule's number, as `list` shows it
    id: i64,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("when"))]
pub struct PlanFlags {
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
}

impl ScheduleCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        if global.workspace.is_some() && matches!(self, Self::Add { .. }) {
            let hint = "give `--workspace` to `jineng serve`";
            return Err(Error::invalid("a schedule runs in the server's workspace", hint).into());
        }
        let runtime = global.runtime_with_uploads()?;
        let session = user_session(&runtime);
        let schedules = &runtime.hosting.schedules;
        let changed = |schedule: Schedule| {
            for warning in &schedule.warnings {
                output::aside(&format!("{WARNING}warning{WARNING:#}: {}", one_line(warning)));
            }
            (json!(schedule), line(&schedule))
        };
        let (value, text) = match self {
            Self::Add { name, plan: PlanFlags { cron, every, at, tz, arguments, prompt, notify } } => {
                let when = When { cron, every, at, tz };
                let plan = SchedulePlan { skill: name, when, args: arguments.into_iter().collect(), prompt, notify };
                changed(schedules.add(&session, plan)?)
            }
            Self::Edit { schedule, plan: PlanFlags { cron, every, at, tz, arguments, prompt, notify }, removed } => {
                let args = removed.into_iter().map(|name| (name, Value::Null)).chain(arguments).collect();
                changed(schedules.edit(schedule.id, PlanChange { cron, every, at, tz, args, prompt, notify })?)
            }
            Self::Pause(ScheduleId { id }) => {
                let schedule = schedules.pause(id)?;
                (json!(schedule), line(&schedule))
            }
            Self::Resume(ScheduleId { id }) => changed(schedules.resume(id)?),
            Self::Run(ScheduleId { id }) => {
                let run = runtime.hosting.run_schedule(&session, id)?;
                output::either(global.json, &json!(run), &(runs::summary(&run, 0) + runs::details(&run).as_str()))?;
                return exit_with(run.ok);
            }
            Self::List => {
                let all = schedules.list(&session)?;
                let with_warnings = |schedule: &Schedule| {
                    let warnings = schedule
                        .warnings
                        .iter()
                        .map(|text| format!("  {WARNING}warning{WARNING:#}: {}\n", one_line(text)));
                    line(schedule) + warnings.collect::<String>().as_str()
                };
                let text = if all.is_empty() {
                    "There is no schedule.\n".into()
                } else {
                    all.iter().map(with_warnings).collect()
                };
                (json!({"schedules": all}), text)
            }
            Self::Remove(ScheduleId { id }) => {
                schedules.remove(id)?;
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
    let local = |time: jiff::Timestamp| time.to_zoned_datetime(zone.clone()).strftime("%F %T %Z").to_string();
    let state = match (schedule.running_since, schedule.next_at) {
        (Some(since), _) => format!("running since {}", local(since)),
        _ if schedule.paused => "paused".into(),
        (_, Some(next)) => format!("next {}", local(next)),
        _ if schedule.last_error.is_some() => "failed".into(),
        _ if schedule.last_at.is_some() => "done".into(),
        _ => "never ran".into(),
    };
    let failure =
        schedule.last_error.as_ref().map(|cause| format!("\n  {ERROR}last run failed{ERROR:#}: {}", one_line(cause)));
    let name = one_line(&schedule.plan.skill);
    let when = one_line(&schedule.plan.when.to_string());
    format!(
        "{:3} {NAME}{name}{NAME:#}  {when}  {FAINT}{state}{FAINT:#}{task}{}\n",
        schedule.id,
        failure.unwrap_or_default()
    )
}

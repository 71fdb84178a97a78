//! Schedules: adding, listing and removing them. A running server carries them out.

mod scheduler;
mod when;

use jiff::Timestamp;
use jineng_action::{Actor, SCRIPT_FILE};
use jineng_store::StoredSchedule;
use jineng_text::ErrorCode;
pub(crate) use scheduler::Scheduler;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
pub use when::When;

use crate::operations::underway::cut_short;
use crate::session::Purpose;
use crate::{Error, Runtime, Session};

/// What to run, and when. This is a stored format: fields may be added, with a default, and never changed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Plan {
    /// The skill's name.
    pub skill: String,
    /// When.
    #[serde(flatten)]
    pub when: When,
    /// The arguments of its SKILL.rhai.
    #[serde(default)]
    pub args: Map<String, Value>,
    /// For a skill with no SKILL.rhai: the request that the agent carries out with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    /// A channel of the config that is told when a run fails and the one before did not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub notify: Option<String>,
}

/// A plan with its state.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Schedule {
    /// Never used twice.
    pub id: i64,
    /// What and when.
    #[serde(flatten)]
    pub plan: Plan,
    /// It runs only the skill from here, never a namesake.
    pub origin: String,
    /// None once it has no more times.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub next_at: Option<Timestamp>,
    /// When its last run ended.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub last_at: Option<Timestamp>,
    /// Why that run failed.
    pub last_error: Option<String>,
    /// When it is added: what will keep it from working.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

impl From<StoredSchedule> for Schedule {
    fn from(stored: StoredSchedule) -> Self {
        let origin = stored.origin().into();
        let StoredSchedule { id, plan, next_at, last_at, last_error, leased_until } = stored;
        let (last_at, last_error) = match leased_until.filter(|until| *until <= Timestamp::now()) {
            Some(lapsed) => (Some(lapsed), Some(cut_short().to_string())),
            None => (last_at, last_error),
        };
        Self {
            id,
            plan: serde_json::from_value(plan).unwrap_or_default(),
            origin,
            next_at,
            last_at,
            last_error,
            warnings: Vec::new(),
        }
    }
}

impl Session {
    /// Checks a plan, and gives the schedule that it would be.
    pub(crate) fn draft_schedule(&self, mut plan: Plan) -> Result<Schedule, Error> {
        let (runtime, first) = (&self.runtime, Timestamp::now());
        let purpose = if self.caller == crate::Caller::User { Purpose::Invoke } else { Purpose::UseFiles };
        let snapshot = self.snapshot();
        self.resolve(&snapshot, &plan.skill, purpose)?;
        // It will be run in the user's name.
        let as_user = Self { caller: crate::Caller::User, ..self.clone() };
        let actor = runtime.actor(&*as_user.resolve(&snapshot, &plan.skill, Purpose::Invoke)?)?;
        let (when, first) = plan.when.settle(first)?;
        (plan.when, plan.skill) = (when, actor.name.clone());
        if json!(plan.args).to_string().contains(jineng_action::REDACTED) {
            return Err(Error::invalid("an argument was copied from a list that hides it", "give its real value"));
        }
        if actor.script.is_none() && plan.prompt.is_none() {
            return Err(Error::invalid(
                format!("`{}` has no {SCRIPT_FILE}", actor.name),
                "give a `prompt` for the agent to carry out with it",
            ));
        }
        if let Some(Err(complaint)) = actor
            .parameters
            .as_ref()
            .filter(|_| plan.prompt.is_none())
            .map(|schema| schema.fit(&mut plan.args.clone().into()))
        {
            return Err(Error::invalid(
                format!("the arguments do not fit `{}`: {complaint}", actor.name),
                "see its parameters with `jineng load`",
            ));
        }
        if let Some(channel) = plan.notify.as_ref().filter(|channel| !runtime.config().notify.contains_key(*channel)) {
            return Err(Error::invalid(
                format!("no `{channel}` channel is configured"),
                format!("add [notify.{channel}] to config.toml"),
            ));
        }
        let has_server = runtime.equipment().database.read(async |store| store.has_server().await)?;
        let server = (!has_server).then(|| "no server is running, so nothing runs until `jineng serve` does".into());
        let model = plan
            .prompt
            .as_ref()
            .and_then(|_| runtime.model_problem())
            .map(|error| format!("{}; see [model] in config.toml", error.message()));
        let is_twin = |other: &Schedule| other.plan == plan && other.origin == actor.origin;
        let twin = runtime.all_schedules()?.into_iter().find(is_twin);
        let twin = twin.map(|twin| format!("schedule {} is the same, so it will run twice each time", twin.id));
        let warnings =
            runtime.unattended_obstacles(&actor)?.into_iter().chain(server).chain(model).chain(twin).collect();
        Ok(Schedule {
            id: 0,
            plan,
            origin: actor.origin,
            next_at: Some(first),
            last_at: None,
            last_error: None,
            warnings,
        })
    }

    /// Adds a schedule. Its `warnings` say if a grant is missing or no server is running.
    pub fn add_schedule(&self, plan: Plan) -> Result<Schedule, Error> {
        self.runtime.keep_schedule(self.draft_schedule(plan)?)
    }

    /// Those that this session may see, oldest first.
    pub fn schedules(&self) -> Result<Vec<Schedule>, Error> {
        let all = self.runtime.all_schedules()?.into_iter();
        Ok(all.filter(|schedule| self.may_see(&schedule.plan.skill, &schedule.origin)).map(Schedule::shown).collect())
    }
}

impl Schedule {
    /// Without the arguments that are named like credentials.
    fn shown(mut self) -> Self {
        let mut args = Value::Object(std::mem::take(&mut self.plan.args));
        jineng_action::redact_by_name(&mut args);
        self.plan.args = serde_json::from_value(args).unwrap_or_default();
        self
    }
}

impl Runtime {
    /// What will stop a skill when no one is there.
    pub(crate) fn unattended_obstacles(&self, actor: &Actor) -> Result<Vec<String>, Error> {
        let standing = self.standing(actor)?;
        let grant = standing
            .command
            .map(|command| format!("a grant is missing, and no one can be asked when it runs: {command}"));
        let notifies = standing.script_tools.iter().any(|tool| tool == "notification");
        let channel = (notifies && self.config().notify.is_empty())
            .then(|| "it can send messages, and config.toml has no channel under [notify]".into());
        Ok(grant.into_iter().chain(channel).collect())
    }

    pub(crate) fn keep_schedule(&self, draft: Schedule) -> Result<Schedule, Error> {
        let mut stored = json!(draft.plan);
        stored["origin"] = draft.origin.clone().into();
        let id = self
            .equipment()
            .database
            .write(async |store| store.add_schedule(&stored, draft.next_at.unwrap_or_default()).await)?;
        Ok(Schedule { id, ..draft }.shown())
    }

    /// Every schedule, with its arguments as they were given.
    fn all_schedules(&self) -> Result<Vec<Schedule>, Error> {
        let all = self.equipment().database.read(async |store| store.schedules(false).await)?;
        Ok(all.into_iter().map(Schedule::from).collect())
    }

    pub(crate) fn schedule_ids(&self, chosen: impl Fn(&Schedule) -> bool) -> Result<Vec<i64>, Error> {
        Ok(self.all_schedules()?.into_iter().filter(chosen).map(|schedule| schedule.id).collect())
    }

    /// Removes a schedule. A run of it that is going is cancelled.
    pub fn remove_schedule(&self, id: i64) -> Result<(), Error> {
        let removed = self.equipment().database.read(async |store| store.delete_schedule(id).await)?;
        if removed {
            Ok(())
        } else {
            Err(Error::missing(
                ErrorCode::UnknownSchedule,
                format!("there is no schedule {id}"),
                "see `jineng schedule list`",
            ))
        }
    }
}

//! The parts of this crate, put together over one executor.

use std::sync::Arc;

use jineng_core::{Error, Library, ReadSession, SkillInfo};
use jineng_execution::{Executor, RunRecord, RunSession};
use jineng_library::Caller;

use crate::replica::Replica;
use crate::{Agents, PromptRunner, Schedules, Tokens, Uploads};

/// An admin's operations on what a server stores. Clones share their state.
#[derive(Debug, Clone)]
pub struct Hosting {
    /// The tokens with which requests are made.
    pub tokens: Tokens,
    /// The named sets of skills.
    pub agents: Agents,
    /// The skills that are stored in the database.
    pub uploads: Uploads,
    /// The runs that are started at set times.
    pub schedules: Schedules,
    /// The grants, tools and runs.
    pub executor: Executor,
    pub(crate) replica: Arc<Replica>,
    pub(crate) runner: &'static dyn PromptRunner,
}

impl Hosting {
    /// Creates the parts, and reads nothing. Uploads, agents and tokens are known only after [`Self::catch_up`].
    pub fn new(executor: &Executor, runner: &'static dyn PromptRunner) -> Self {
        let replica = Arc::new(Replica::new(executor.library()));
        let agents = Agents::new(replica.clone());
        Self {
            tokens: Tokens { replica: replica.clone(), agents: agents.clone() },
            agents,
            uploads: Uploads(replica.clone()),
            schedules: Schedules::new(executor, runner),
            executor: executor.clone(),
            replica,
            runner,
        }
    }

    /// Returns the library that is served.
    pub fn library(&self) -> &Library {
        self.executor.library()
    }

    /// Runs a schedule now, even if it is paused, and returns the record of that run. Its next time does not change.
    pub fn run_schedule(&self, session: &RunSession, id: i64) -> Result<RunRecord, Error> {
        crate::schedule::run_now(&self.schedules, &self.replica, session, id)
    }

    /// Switches a skill on or off, and returns it once that is in force in this process.
    pub fn set_enabled(&self, name: &str, enabled: bool) -> Result<SkillInfo, Error> {
        let library = self.library();
        jineng_authoring::set_enabled(library, &[name.into()], enabled)?;
        library.reload_config()?;
        let snapshot = library.snapshot();
        let unknown = || ReadSession::new(library, Caller::User).unknown_skill(&snapshot, name);
        snapshot.get(name).map(|(entry, status)| library.describe(entry, *status)).ok_or_else(unknown)
    }

    /// Fails if no model is set up. No request is sent.
    pub fn check_model(&self) -> Result<(), Error> {
        self.runner.check(self.library())
    }

    /// Reads what has changed in the database, and returns once that is in force in this process.
    pub fn catch_up(&self) -> Result<(), Error> {
        self.replica.catch_up()
    }
}

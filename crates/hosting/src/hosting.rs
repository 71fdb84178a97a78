//! The parts of this crate, put together over one executor.

use std::sync::Arc;

use jineng_core::{Error, Library};
use jineng_execution::Executor;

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
        }
    }

    /// Returns the library that is served.
    pub fn library(&self) -> &Library {
        self.executor.library()
    }

    /// Reads what has changed in the database, and returns once that is in force in this process.
    pub fn catch_up(&self) -> Result<(), Error> {
        self.replica.catch_up()
    }
}

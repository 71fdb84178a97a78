//! The long-lived state that all runs share.

use std::fmt;
use std::sync::Arc;

use jineng_action::{Actor, GatedTool};
use jineng_core::{Error, Library};
use jineng_library::SkillEntry;

use crate::scripts::ScriptCache;
use crate::{Grants, RunLog, ToolRegistry};

/// The grants, tools, scripts and run log of one library. Clones share all of it.
#[derive(Clone)]
pub struct Executor(Arc<ExecutorState>);

struct ExecutorState {
    library: Library,
    grants: Grants,
    tools: ToolRegistry,
    scripts: ScriptCache,
    runs: RunLog,
}

impl Executor {
    /// Creates an executor, and starts nothing. `custom` are the tools of an embedding program, and `extensions` are the
    /// tools that higher crates define.
    pub fn new(library: &Library, custom: Vec<Arc<dyn GatedTool>>, extensions: Vec<Arc<dyn GatedTool>>) -> Self {
        Self(Arc::new(ExecutorState {
            library: library.clone(),
            grants: Grants::new(library.database().clone()),
            tools: ToolRegistry::new(library, custom, extensions),
            scripts: ScriptCache::default(),
            runs: RunLog::new(library),
        }))
    }

    /// Returns the library whose skills it runs.
    pub fn library(&self) -> &Library {
        &self.0.library
    }

    /// Returns the stored grants.
    pub fn grants(&self) -> &Grants {
        &self.0.grants
    }

    /// Returns the tools that skills can call.
    pub fn tools(&self) -> &ToolRegistry {
        &self.0.tools
    }

    /// Returns the log of runs.
    pub fn runs(&self) -> &RunLog {
        &self.0.runs
    }

    /// Returns the skill as the permission gate sees it, with its script. Fails if the script cannot be read.
    pub fn actor(&self, entry: &SkillEntry) -> Result<Actor, Error> {
        Ok(Actor { script: self.0.scripts.get(&entry.folder)?, ..self.library().actor(entry) })
    }
}

impl fmt::Debug for Executor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Executor").finish_non_exhaustive()
    }
}

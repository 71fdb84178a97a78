//! Opens each part, and connects them.

use std::sync::Arc;

use jineng_authoring::tools::{CommunityHub, EditEvaluator, WriteSkill};
use jineng_core::{Error, Library, LibraryOptions};
use jineng_execution::{Executor, Tool, Toolkit, adapt_custom_tools};
use jineng_hosting::{Hosting, ScheduleSkill};
use jineng_tools::tool;

use crate::model::{ConfiguredModel, ModelChoice};

/// The parts of jineng, over one library. Clones share them.
#[derive(Debug, Clone)]
pub struct Runtime {
    /// The config and the skills.
    pub library: Library,
    /// The grants, tools and runs.
    pub executor: Executor,
    /// The tokens, agents, uploads and schedules.
    pub hosting: Hosting,
}

impl Runtime {
    /// Reads the config and finds the skills in folders.
    pub fn open(options: LibraryOptions) -> Result<Self, Error> {
        Self::open_with_tools(options, Vec::new())
    }

    /// Opens a runtime that also has the skills that were uploaded to the database, and knows its agents and tokens.
    pub fn open_with_uploads(options: LibraryOptions) -> Result<Self, Error> {
        let runtime = Self::open(options)?;
        runtime.hosting.catch_up()?;
        Ok(runtime)
    }

    /// Opens a runtime in which skills can also call these tools.
    pub fn open_with_tools(options: LibraryOptions, tools: Vec<Tool>) -> Result<Self, Error> {
        Self::assemble(options, tools, ModelChoice::default())
    }

    /// Opens a runtime in which this model, and not the config's, runs the evals of a skill that is edited.
    #[cfg(feature = "agent")]
    pub fn open_with_model(options: LibraryOptions, model: ModelChoice) -> Result<Self, Error> {
        Self::assemble(options, Vec::new(), model)
    }

    fn assemble(options: LibraryOptions, tools: Vec<Tool>, model: ModelChoice) -> Result<Self, Error> {
        let tools = adapt_custom_tools(tools)?;
        let library = Library::open(options)?;
        let executor = Executor::new(&library, tools, extension_tools(Arc::new(model)));
        let hosting = Hosting::new(&executor, &ConfiguredModel);
        Ok(Self { library, executor, hosting })
    }
}

/// Returns the tools against which `check` lints a script. This needs no config.
pub(crate) fn offline_toolkit() -> Toolkit {
    Toolkit::offline(&extension_tools(Arc::new(ModelChoice::default())))
}

/// Returns the tools that are defined in crates above the executor.
fn extension_tools(evaluator: Arc<dyn EditEvaluator>) -> Vec<Arc<dyn jineng_action::GatedTool>> {
    vec![tool(WriteSkill(evaluator)), tool(ScheduleSkill(&ConfiguredModel)), tool(CommunityHub)]
}

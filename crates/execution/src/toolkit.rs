//! The tools that skills can call, as one version of the config sets them up.

use std::sync::Arc;

use jineng_action::{GatedTool, ToolSpec};
use jineng_core::config::Config;
use jineng_tools::{MarketCache, MemoryStorage, StorageBackend, Workspace};

/// A fixed set of tools. The tools of MCP servers are not in it.
pub struct Toolkit {
    pub(crate) tools: Vec<Arc<dyn GatedTool>>,
    /// The configured values that must never be shown.
    pub(crate) secrets: Vec<String>,
}

impl Toolkit {
    /// Sets up the standard tools, followed by `extensions`.
    pub(crate) fn new(
        config: &Config,
        workspace: &Arc<Workspace>,
        storage: &Arc<dyn StorageBackend>,
        traffic: &Arc<MarketCache>,
        extensions: &[Arc<dyn GatedTool>],
    ) -> Self {
        let mut tools = jineng_tools::standard_tools(&Arc::new(config.tool_settings()), workspace, storage, traffic);
        tools.extend_from_slice(extensions);
        Self { tools, secrets: config.secrets() }
    }

    /// Returns the tools for `check` and `test`, which must give the same result on every machine. They have no config,
    /// and their storage is in memory.
    pub fn offline(extensions: &[Arc<dyn GatedTool>]) -> Self {
        let storage: Arc<dyn StorageBackend> = Arc::new(MemoryStorage::default());
        Self::new(&Config::default(), &Arc::default(), &storage, &Arc::default(), extensions)
    }

    pub(crate) fn tool(&self, name: &str) -> Option<&Arc<dyn GatedTool>> {
        self.tools.iter().find(|tool| tool.spec().name == name)
    }

    /// Returns the description of each tool.
    pub fn specs(&self) -> Vec<&ToolSpec> {
        self.tools.iter().map(|tool| tool.spec()).collect()
    }
}

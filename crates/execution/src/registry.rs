//! Finds tools by name: jineng's own, those of an embedding program, and those of the configured MCP servers.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use jineng_action::{Fault, GatedTool, Permission, ToolSpec, canonical_name};
use jineng_core::config::Config;
use jineng_core::{Error, Library, did_you_mean};
use jineng_library::Snapshot;
use jineng_text::{ErrorCode, clip};
use jineng_tools::mcp::{LoginStore, McpServerConfig, ServerPool};
use jineng_tools::{MarketCache, StorageBackend, Workspace};

use crate::Toolkit;
use crate::protection::protected_workspace;
use crate::storage::SkillStorage;

/// Every tool that skills can call.
pub struct ToolRegistry {
    library: Library,
    /// The tools of an embedding program.
    custom: Vec<Arc<dyn GatedTool>>,
    /// The tools that higher crates define, such as `write_skill`.
    extensions: Vec<Arc<dyn GatedTool>>,
    storage: Arc<dyn StorageBackend>,
    traffic: Arc<MarketCache>,
    servers: ServerPool,
    current: Mutex<Option<CachedToolkit>>,
}

/// A toolkit, and what it was built from.
struct CachedToolkit {
    toolkit: Arc<Toolkit>,
    config: Arc<Config>,
    workspace: Arc<Workspace>,
    /// The latest snapshot for which the workspace's protections are known to be right.
    snapshot: Weak<Snapshot>,
}

impl ToolRegistry {
    pub(crate) fn new(library: &Library, custom: Vec<Arc<dyn GatedTool>>, extensions: Vec<Arc<dyn GatedTool>>) -> Self {
        Self {
            library: library.clone(),
            custom,
            extensions,
            storage: Arc::new(SkillStorage::new(library)),
            traffic: Arc::default(),
            servers: ServerPool::new(LoginStore::new(library.paths().logins())),
            current: Mutex::default(),
        }
    }

    /// Returns the tools for the current config. They are set up again when the config or the protected paths change.
    pub(crate) fn toolkit(&self) -> Arc<Toolkit> {
        let config = self.library.config();
        let snapshot = self.library.snapshot();
        let mut current = self.current.lock().unwrap_or_else(PoisonError::into_inner);
        let is_valid = |cached: &CachedToolkit| {
            Arc::ptr_eq(&cached.config, &config)
                && (cached.snapshot.ptr_eq(&Arc::downgrade(&snapshot))
                    || *cached.workspace == protected_workspace(&self.library, &snapshot))
        };
        let cached = current.take().filter(is_valid).unwrap_or_else(|| self.build(config.clone(), &snapshot));
        current.insert(CachedToolkit { snapshot: Arc::downgrade(&snapshot), ..cached }).toolkit.clone()
    }

    fn build(&self, config: Arc<Config>, snapshot: &Arc<Snapshot>) -> CachedToolkit {
        let workspace = Arc::new(protected_workspace(&self.library, snapshot));
        let mut toolkit = Toolkit::new(&config, &workspace, &self.storage, &self.traffic, &self.extensions);
        // They come first, so that a name still means the program's tool if a later jineng has a tool of that name.
        toolkit.tools.splice(..0, self.custom.clone());
        CachedToolkit { toolkit: toolkit.into(), config, workspace, snapshot: Arc::downgrade(snapshot) }
    }

    /// Returns a new set of tools for `check` or for one test.
    pub fn offline_toolkit(&self) -> Toolkit {
        Toolkit::offline(&self.extensions)
    }

    /// Returns the tools of an MCP server, and starts the server if it is not running. The wait for it ends as soon as
    /// `may_continue` fails.
    pub(crate) fn server_tools(
        &self,
        name: &str,
        may_continue: &dyn Fn() -> Result<(), Fault>,
    ) -> Result<Vec<Arc<dyn GatedTool>>, Fault> {
        self.servers.tools(name, &self.server_config(name)?, may_continue)
    }

    /// Returns an MCP server's entry in the config.
    pub(crate) fn server_config(&self, name: &str) -> Result<McpServerConfig, Fault> {
        let config = self.library.config();
        config.servers.get(name).cloned().ok_or_else(|| {
            let shown = clip(name, 100);
            let hint = did_you_mean(name, config.servers.keys().map(String::as_str))
                .unwrap_or_else(|| format!("the user can add it as [mcpServers.{shown}] in config.toml"));
            Fault::new(ErrorCode::UnknownTool, format!("no MCP server named `{shown}` is configured"), hint)
        })
    }

    /// Describes the tools of an MCP server, outside any run.
    pub fn server_specs(&self, name: &str) -> Result<Vec<ToolSpec>, Error> {
        let tools = self.server_tools(name, &|| Ok(())).map_err(|fault| {
            // The server's message may repeat a secret that it was given.
            let message = jineng_action::redact(&fault.message, &self.toolkit().secrets);
            Error::refused(fault.error_code(), message, &fault.hint)
        })?;
        Ok(tools.iter().map(|tool| tool.spec().clone()).collect())
    }

    /// Describes jineng's own tools, or those that `name` stands for: one tool, an MCP server, or `server/tool`.
    pub fn describe(&self, name: Option<&str>) -> Result<Vec<ToolSpec>, Error> {
        let mut specs: Vec<ToolSpec> = self.toolkit().specs().into_iter().cloned().collect();
        let Some(name) = name.map(canonical_name) else { return Ok(specs) };
        let (server, tool) = name.split_once('/').unwrap_or((&name, "*"));
        let is_own = specs.iter().any(|spec| spec.name == name);
        if !is_own && (name.contains('/') || self.library.config().servers.contains_key(server)) {
            specs = self.server_specs(server)?;
            if tool == "*" {
                return Ok(specs);
            }
        }
        let found = specs.iter().find(|spec| spec.name == name).ok_or_else(|| {
            let message = format!("no tool or MCP server is named `{}`", clip(&name, 100));
            let hint = did_you_mean(&name, specs.iter().map(|spec| spec.name.as_str()));
            Error::not_found(ErrorCode::UnknownTool, message, hint.unwrap_or("see `jineng tools`".into()))
        })?;
        Ok(vec![found.clone()])
    }

    /// Parses permissions as people type them: separately or with commas, and a tool by its bare name.
    pub fn parse_permissions(&self, texts: &[String]) -> Result<Vec<Permission>, Error> {
        let parse = |text: &str| {
            text.parse().or_else(|message: String| match canonical_name(text) {
                name if self.toolkit().tool(&name).is_some() => Ok(Permission::Tool(name.into_owned())),
                _ => Err(Error::invalid(message, "`jineng grant NAME` shows what a skill asks for")),
            })
        };
        texts.iter().flat_map(|text| text.split(',')).filter(|text| !text.trim().is_empty()).map(parse).collect()
    }
}

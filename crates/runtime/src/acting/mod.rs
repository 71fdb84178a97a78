//! What runs need of the runtime: the database, the tools, compiled scripts and MCP servers. Each is made on first use.

mod database;
mod host;
mod own;
pub(crate) mod pinned;
mod scripts;
mod toolkit;

use std::fmt;

pub(crate) use database::Database;
pub(crate) use host::Host;
use jineng_tools::mcp::Pool;
pub use own::Tool;
pub(crate) use own::adopt;
pub(crate) use scripts::{Scripts, read_script};
pub(crate) use toolkit::{Toolkit, Toolkits};

/// Shared by every run of one runtime.
pub(crate) struct Equipment {
    pub database: std::sync::Arc<Database>,
    pub scripts: Scripts,
    pub toolkits: Toolkits,
    pub servers: Pool,
}

impl fmt::Debug for Equipment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Equipment").finish_non_exhaustive()
    }
}

//! The tools that skills call: the web, files, storage, notifications, charts, market data, programs and MCP servers.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod chart;
mod exec;
mod files;
mod finance;
mod html;
pub mod mcp;
mod notify;
mod settings;
mod storage;
mod typed;
mod web;
mod workspace;

use std::sync::Arc;

pub use files::replace_once;
pub use jineng_action::Setting;
use jineng_action::Tool;
pub use jineng_markets::Traffic;
pub use jineng_sandbox::Settings as SandboxSettings;
pub use notify::Channel;
pub use settings::Settings;
pub use storage::{InMemory, Keeper};
pub use typed::{Typed, schema_of, tool};
pub use web::Search;
pub use workspace::Workspace;

/// jineng's own tools.
pub fn general(
    settings: &Arc<Settings>,
    workspace: &Arc<Workspace>,
    keeper: &Arc<dyn Keeper>,
    traffic: &Arc<Traffic>,
) -> Vec<Arc<dyn Tool>> {
    vec![
        tool(web::HttpRequestTool),
        tool(web::WebFetch),
        tool(web::WebSearch(settings.clone())),
        tool(files::ReadFile(workspace.clone())),
        tool(files::ReadTable(workspace.clone())),
        tool(files::WriteFile(workspace.clone())),
        tool(files::EditFile(workspace.clone())),
        tool(storage::Storage(keeper.clone())),
        tool(notify::Notification(settings.clone())),
        tool(chart::ChartGenerate(keeper.clone())),
        tool(finance::FinanceApi::new(settings, traffic.clone())),
        tool(exec::Exec { settings: settings.clone(), workspace: workspace.clone() }),
    ]
}

//! The list of jineng's own tools.

use std::sync::Arc;

use jineng_action::GatedTool;
use jineng_markets::MarketCache;

use crate::settings::ToolSettings;
use crate::storage::{StorageBackend, StorageTool};
use crate::typed::tool;
use crate::workspace::Workspace;
use crate::{chain, chart, devices, exec, files, finance, notify, tax, web};

/// Returns jineng's own tools, apart from those that manage skills.
pub fn standard_tools(
    settings: &Arc<ToolSettings>,
    workspace: &Arc<Workspace>,
    storage: &Arc<dyn StorageBackend>,
    market_cache: &Arc<MarketCache>,
) -> Vec<Arc<dyn GatedTool>> {
    vec![
        tool(web::request::HttpRequestTool),
        tool(web::fetch::WebFetchTool),
        tool(web::search::WebSearchTool(settings.clone())),
        tool(files::ReadFileTool(workspace.clone())),
        tool(files::ReadTableTool(workspace.clone())),
        tool(files::WriteFileTool(workspace.clone())),
        tool(files::EditFileTool(workspace.clone())),
        tool(StorageTool(storage.clone())),
        tool(notify::tool::NotificationTool(settings.clone())),
        tool(chart::tool::ChartTool(storage.clone())),
        tool(finance::FinanceTool::new(settings, market_cache.clone())),
        tool(chain::ChainTool::new(settings, market_cache.clone())),
        tool(tax::TaxTool(workspace.clone(), storage.clone())),
        tool(devices::camera::CameraTool(settings.clone(), storage.clone())),
        tool(devices::desktop_tool::DesktopTool(storage.clone())),
        tool(exec::ExecTool::new(settings.clone(), workspace.clone())),
    ]
}

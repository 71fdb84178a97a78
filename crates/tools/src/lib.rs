//! The tools that skills call: the web, files, storage, notifications, charts, market data, devices, programs
//! and MCP servers.
//!
//! Each of jineng's own tools implements [`TypedTool`]. The function [`tool`] derives its JSON Schema from the type of
//! its arguments, and turns it into a [`jineng_action::GatedTool`]. [`standard_tools`] builds all of them from the
//! user's [`ToolSettings`], a [`Workspace`] and a [`StorageBackend`]. The tools of MCP servers come from an
//! [`mcp::ServerPool`] instead.
//!
//! Nothing here decides who may call a tool. For each call, `jineng-action` validates the arguments, asks the tool what
//! the call needs, and checks those needs against the user's grants. Only then does the tool run and return JSON.
//!
//! | To change | Open |
//! |---|---|
//! | Which tools exist | `standard.rs` |
//! | `http_request`, `web_fetch` or `web_search` | `web/` |
//! | `read_file`, `read_table`, `write_file` or `edit_file` | `files.rs` |
//! | Which files a skill may read or write | `workspace.rs` |
//! | `storage` | `storage.rs` |
//! | `notification` | `notify/` |
//! | `chart_generate` | `chart/` |
//! | The arguments of `finance_api`, `chain_api` or `crypto_tax` | `finance.rs`, `chain.rs`, `tax.rs`; the rest is in `jineng-markets` |
//! | `camera_capture` or `app_control` | `devices/` |
//! | `exec` | `exec/`; the sandbox is in `jineng-sandbox` |
//! | The MCP client | `mcp/` |
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod chain;
mod chart;
mod devices;
mod exec;
mod files;
mod finance;
pub mod mcp;
mod notify;
mod output_file;
mod settings;
mod standard;
mod storage;
mod tax;
mod typed;
mod waiting;
mod web;
mod workspace;

pub use exec::CodeLanguage;
pub use files::replace_once;
pub use jineng_action::Setting;
pub use jineng_markets::MarketCache;
pub use jineng_sandbox::SandboxSettings;
pub use notify::channel::Channel;
pub use settings::{CameraConfig, ToolSettings};
pub use standard::standard_tools;
pub use storage::{MemoryStorage, StorageBackend};
pub use typed::{TypedTool, schema_of, tool};
pub use web::config::WebSearchConfig;
pub use workspace::Workspace;

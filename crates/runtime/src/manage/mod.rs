//! The tools that change which skills there are. Each change needs `manage`, and the user's yes to that very change.

mod hub;

use std::sync::Arc;

use jineng_action::Tool;
use jineng_tools::tool;

use crate::runtime::WeakRuntime;

pub(crate) fn tools(runtime: &WeakRuntime) -> Vec<Arc<dyn Tool>> {
    vec![tool(hub::CommunityHub(runtime.clone()))]
}

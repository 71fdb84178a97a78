//! Tool names, as the different skill dialects write them.

use std::borrow::Cow;

/// Returns jineng's name for a tool, however a dialect spells it. An MCP tool becomes `server/tool`.
pub fn canonical_name(name: &str) -> Cow<'_, str> {
    let name = name.trim();
    let (bare, is_mcp) = match name.strip_prefix("mcp__").or_else(|| name.strip_prefix("mcp:")) {
        Some(bare) => (bare, true),
        None => (name, false),
    };
    match bare.split_once("__") {
        _ if bare == "Bash" || bare.starts_with("Bash(") => "exec".into(),
        _ if bare == "message" && !is_mcp => "notification".into(),
        _ if bare.contains('/') => bare.into(),
        Some((server, tool)) => format!("{server}/{tool}").into(),
        None if is_mcp => format!("{bare}/*").into(),
        None => bare.into(),
    }
}

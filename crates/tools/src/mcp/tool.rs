//! One tool of an MCP server, as a run sees it.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jineng_action::{CallContext, CallNeeds, Fault, GatedTool, Image, ToolSpec};
use jineng_text::clip;
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};

use super::connection::McpConnection;
use crate::waiting::wait_cancellably;

/// A tool that is called through a connection to its server.
pub(super) struct RemoteTool {
    pub spec: ToolSpec,
    pub connection: Arc<McpConnection>,
}

impl GatedTool for RemoteTool {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    fn access(&self, _: &Value) -> Result<CallNeeds, Fault> {
        Ok(CallNeeds {
            needs: self.spec.permissions.iter().cloned().map(Into::into).collect(),
            changes: !self.spec.read_only,
        })
    }

    fn call(&self, arguments: Value, context: &CallContext) -> Result<Value, Fault> {
        let bare = self.spec.name.split_once('/').map_or("", |(_, bare)| bare);
        let arguments = if let Value::Object(arguments) = arguments { arguments } else { Default::default() };
        result_value(
            wait_cancellably(self.connection.call(bare, arguments), &|| context.remaining().map(drop))?,
            context,
        )
    }
}

/// Returns the structured result if there is one. Otherwise returns the text, parsed if it is a JSON object or array.
fn result_value(result: CallToolResult, context: &CallContext) -> Result<Value, Fault> {
    let show = |block: &Value| {
        let bytes = STANDARD.decode(block["data"].as_str().or(block["resource"]["blob"].as_str())?).ok()?;
        Some(result.is_error != Some(true) && context.show_image(Image::from_bytes(&bytes)?))
    };
    let piece = |block: &ContentBlock| match json!(block) {
        block if block["text"].is_string() => block["text"].as_str().unwrap_or_default().to_owned(),
        block if show(&block) == Some(true) => "[image attached]".into(),
        block => match block["resource"]["text"].as_str().or(block["uri"].as_str()) {
            Some(text) => text.to_owned(),
            None => format!("[{} not shown]", block["type"].as_str().unwrap_or("content")),
        },
    };
    let text = result.content.iter().map(piece).collect::<Vec<_>>().join("\n");
    if result.is_error == Some(true) {
        return Err(Fault::failed(
            if text.is_empty() { "the tool failed, and gave no reason".into() } else { clip(&text, 3_000) },
            "",
        ));
    }
    let parsed = || serde_json::from_str::<Value>(&text).ok().filter(|value| value.is_object() || value.is_array());
    Ok(result.structured_content.or_else(parsed).unwrap_or_else(|| text.as_str().into()))
}

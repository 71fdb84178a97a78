//! A client's event, read from the JSON that it gives a hook.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::calls::{self, Load};
use crate::dialect::{HookDialect, HookLayout};
use jineng_core::Error;

/// What a client tells its hook.
#[derive(Debug)]
pub struct HookEvent {
    pub(super) dialect: &'static HookDialect,
    /// The client's name for the event.
    name: String,
    pub(super) conversation: Option<String>,
    /// The folder that the client is working in.
    pub project: Option<PathBuf>,
    pub(super) kind: HookEventKind,
}

#[derive(Debug)]
pub(super) enum HookEventKind {
    Prompt(String),
    /// A tool call has loaded skills. The client may give the call an id.
    Loads(Vec<Load>, Option<String>),
    /// The model has asked jineng for skills.
    Search,
    /// The conversation was compacted or cleared, so the model no longer has what it was told.
    Reset,
}

impl HookEvent {
    /// Parses an event of `client`, or else guesses the client from it. Returns `None` for an event that jineng ignores.
    pub fn parse(input: &[u8], client: Option<&str>) -> Result<Option<Self>, Error> {
        let event = jineng_text::parse_json(input).map_err(|cause| {
            Error::invalid(format!("the event cannot be read: {cause}"), "give it as JSON on standard input")
        })?;
        let text = |key: &str| event[key].as_str().filter(|text| !text.trim().is_empty());
        let name = text("hook_event_name").unwrap_or("UserPromptSubmit");
        let unknown = |client| {
            Error::invalid(format!("`{client}` has no hooks"), format!("use one of {}", HookDialect::clients()))
        };
        let dialect = match client {
            Some(client) => HookDialect::named(&jineng_skill::name::key(client)).ok_or_else(|| unknown(client))?,
            None => HookDialect::of_event(name),
        };
        // Cursor also runs the hooks that were set up for Claude Code, and has one of its own if it is connected.
        if text("cursor_version").is_some() && dialect.layout != HookLayout::Cursor {
            return Ok(None);
        }
        let kind = match name {
            // Qwen Code sends an empty prompt after each tool result, and Claude Code a notice when a task ends.
            "UserPromptSubmit" | "BeforeAgent" | "beforeSubmitPrompt" => text("prompt")
                .filter(|prompt| !prompt.starts_with("<task-notification>"))
                .map(|prompt| HookEventKind::Prompt(prompt.into())),
            "PostToolUse" | "AfterTool" | "postToolUse" if !has_failed(&event["tool_response"]) => {
                let tool = text("tool_name").unwrap_or_default();
                let input = &event["tool_input"];
                match calls::loads(tool, input) {
                    loads if loads.is_empty() => calls::is_search(tool, input).then_some(HookEventKind::Search),
                    loads => Some(HookEventKind::Loads(loads, text("tool_use_id").map(Into::into))),
                }
            }
            "SessionStart" if matches!(text("source"), Some("compact" | "clear")) => Some(HookEventKind::Reset),
            "PostCompact" | "preCompact" => Some(HookEventKind::Reset),
            _ => None,
        };
        Ok(kind.map(|kind| Self {
            dialect,
            name: name.into(),
            conversation: text("conversation_id").or(text("session_id")).map(Into::into),
            project: event["workspace_roots"][0].as_str().or(text("cwd")).map(Into::into),
            kind,
        }))
    }

    /// Returns the answer that makes the client add this text to the prompt.
    pub(super) fn answer_with(&self, context: &str) -> Value {
        match self.dialect.layout {
            HookLayout::Cursor => json!({"continue": true, "additional_context": context}),
            _ => json!({"hookSpecificOutput": {"hookEventName": self.name, "additionalContext": context}}),
        }
    }
}

fn has_failed(response: &Value) -> bool {
    response["isError"] == true || response["success"] == false || !response["error"].is_null()
}

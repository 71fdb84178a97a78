//! Where each client keeps its transcripts, and what one line of them says.

use serde_json::Value;

use crate::calls::{self, Load, LoadMethod};

/// Something that happened in a conversation.
#[derive(Debug)]
pub(super) enum TranscriptEvent {
    Prompt(String),
    /// A skill was loaded. The second field is the client's id of the call.
    Load(Load, Option<String>),
    /// The model asked jineng for skills.
    Search,
}

/// Where one client's transcripts are, and how they are read.
pub(super) struct TranscriptFormat {
    pub client: &'static str,
    pub source: TranscriptSource,
    pub read: fn(&Value) -> Vec<TranscriptEvent>,
}

pub(super) enum TranscriptSource {
    /// A folder of JSON Lines files, and a text that the path of each transcript contains.
    Files(&'static str, &'static str),
    /// A SQLite file, and the query that gives each conversation's id and lines, in order.
    Database(&'static str, &'static str),
}

pub(super) const FORMATS: &[TranscriptFormat] = &[
    TranscriptFormat { client: "claude-code", source: TranscriptSource::Files("~/.claude/projects", ""), read: claude },
    TranscriptFormat { client: "codex", source: TranscriptSource::Files("~/.codex/sessions", "rollout-"), read: codex },
    TranscriptFormat {
        client: "cursor",
        source: TranscriptSource::Files("~/.cursor/projects", "agent-transcripts"),
        read: claude,
    },
    TranscriptFormat {
        client: "gemini",
        source: TranscriptSource::Files("{gemini-home}/.gemini/tmp", "chats"),
        read: gemini,
    },
    TranscriptFormat {
        client: "opencode",
        source: TranscriptSource::Database("{xdg-data}/opencode/opencode.db", OPENCODE),
        read: opencode,
    },
    TranscriptFormat { client: "qwen", source: TranscriptSource::Files("{qwen}/projects", "chats"), read: qwen },
];

/// Selects only the prompts and the loads, without the output of any tool.
const OPENCODE: &str = "SELECT part.session_id, json_object('timestamp', part.time_created, \
    'part', json_remove(part.data, '$.state.output', '$.state.metadata')) \
    FROM part JOIN message ON message.id = part.message_id \
    WHERE json_extract(message.data, '$.role') = 'user' OR json_extract(part.data, '$.tool') LIKE '%skill%' \
    ORDER BY part.session_id, message.time_created, part.id";

/// Reads a line of Claude Code's. Cursor's lines have the same shape, with `role` for `type`.
fn claude(line: &Value) -> Vec<TranscriptEvent> {
    let content = &line["message"]["content"];
    match line["type"].as_str().or(line["role"].as_str()) {
        Some("user") if line["isMeta"] != true && line["isCompactSummary"] != true => from_user(content),
        Some("assistant") => {
            let uses = items(content).filter(|block| block["type"] == "tool_use");
            uses.flat_map(|call| called(&call["name"], &call["input"], &call["id"])).collect()
        }
        _ => Vec::new(),
    }
}

/// Returns the ids of the calls that this line says have failed.
pub(super) fn failed_calls(line: &Value) -> impl Iterator<Item = &str> {
    let results = items(&line["message"]["content"]).filter(|block| block["is_error"] == true);
    results.filter_map(|result| result["tool_use_id"].as_str())
}

fn codex(line: &Value) -> Vec<TranscriptEvent> {
    let payload = &line["payload"];
    let item = &payload["item"];
    match payload["type"].as_str() {
        Some("message") if payload["role"] == "user" => from_user(&payload["content"]),
        Some("function_call") => {
            let arguments = serde_json::from_str(payload["arguments"].as_str().unwrap_or_default()).unwrap_or_default();
            called(&payload["name"], &arguments, &payload["call_id"])
        }
        Some("custom_tool_call") => called(&payload["name"], &payload["input"], &payload["call_id"]),
        Some("item_completed") if item["server"] == "jineng" => called(&item["tool"], &item["arguments"], &item["id"]),
        _ => Vec::new(),
    }
}

fn gemini(line: &Value) -> Vec<TranscriptEvent> {
    if line["type"] == "user" {
        return from_user(&line["content"]);
    }
    // A call is written again each time that its status changes.
    let done = items(&line["toolCalls"]).filter(|call| call["status"].is_null() || call["status"] == "success");
    done.flat_map(|call| called(&call["name"], &call["args"], &call["id"])).collect()
}

fn qwen(line: &Value) -> Vec<TranscriptEvent> {
    let parts = &line["message"]["parts"];
    if line["type"] == "user" {
        return from_user(parts);
    }
    items(parts)
        .map(|part| &part["functionCall"])
        .flat_map(|call| called(&call["name"], &call["args"], &call["id"]))
        .collect()
}

fn opencode(line: &Value) -> Vec<TranscriptEvent> {
    let part = &line["part"];
    match part["type"].as_str() {
        Some("text") if part["synthetic"] != true => from_user(&part["text"]),
        Some("tool") if part["state"]["status"] != "error" => {
            called(&part["tool"], &part["state"]["input"], &part["callID"])
        }
        _ => Vec::new(),
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn called(tool: &Value, input: &Value, id: &Value) -> Vec<TranscriptEvent> {
    if calls::is_search(tool.as_str().unwrap_or_default(), input) {
        return vec![TranscriptEvent::Search];
    }
    let loads = calls::loads(tool.as_str().unwrap_or_default(), input).into_iter();
    loads.map(|load| TranscriptEvent::Load(load, id.as_str().map(Into::into))).collect()
}

/// Reads a user message, which is one text or a list of parts. Clients also put their own text there, mostly inside tags.
fn from_user(content: &Value) -> Vec<TranscriptEvent> {
    let typed = |name: &str| TranscriptEvent::Load(Load::named(name.trim_start_matches('/'), LoadMethod::Typed), None);
    let mut texts = content.as_str().into_iter().chain(items(content).filter_map(|part| part["text"].as_str()));
    let events = texts.find_map(|text| {
        if let Some(name) = inside(text, "command-name") {
            return Some(vec![
                TranscriptEvent::Prompt(inside(text, "command-args").unwrap_or_default().into()),
                typed(name),
            ]);
        }
        if text.starts_with("<skill>") {
            return Some(vec![typed(inside(text, "name")?)]);
        }
        let text = inside(text, "user_query").unwrap_or(text).trim();
        let is_from_client = ["<", "# AGENTS.md", "[Request interrupted"].iter().any(|start| text.starts_with(start));
        (!is_from_client).then(|| vec![TranscriptEvent::Prompt(text.into())])
    });
    events.unwrap_or_default()
}

fn inside<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0)
}

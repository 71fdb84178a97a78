//! A read-only MCP server over a chat history, for the built-in `wechat-local` skill: `chat-history [DATABASE]`.
//!
//! With no argument it serves the invented history in sample.sql. Given a plain SQLite file with the same two tables,
//! it opens that read-only. It decrypts nothing and handles no keys.

use std::error::Error;
use std::sync::Mutex;

use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};
use serde_json::{Map, Value, json};

const DEFAULT_LIMIT: i64 = 30;
const MAX_LIMIT: i64 = 200;

/// A tool is one query. `?1` is the limit, and `?2` its text argument.
struct Query {
    name: &'static str,
    description: &'static str,
    /// Its name, and whether it is required.
    argument: Option<(&'static str, bool)>,
    sql: &'static str,
}

const QUERIES: [Query; 4] = [
    Query {
        name: "list_contacts",
        description: "Contacts and groups whose name or remark holds `query`, each with its conversation id.",
        argument: Some(("query", false)),
        sql: "SELECT conversation, name, remark FROM contacts \
              WHERE instr(lower(name || ' ' || coalesce(remark, '')), lower(?2)) ORDER BY name LIMIT ?1",
    },
    Query {
        name: "list_conversations",
        description: "Conversations, most recent first, with their number of messages.",
        argument: None,
        sql: "SELECT conversation, name, count(*) AS messages, max(time) AS last_time \
              FROM messages LEFT JOIN contacts USING (conversation) GROUP BY conversation ORDER BY last_time DESC LIMIT ?1",
    },
    Query {
        name: "read_chat_history",
        description: "The latest messages of one conversation id, oldest first.",
        argument: Some(("conversation", true)),
        sql: "SELECT time, sender, text FROM \
              (SELECT rowid AS id, * FROM messages WHERE conversation = ?2 ORDER BY time DESC, id DESC LIMIT ?1) ORDER BY time, id",
    },
    Query {
        name: "search_messages",
        description: "Messages that hold `keyword`, newest first, each with its conversation.",
        argument: Some(("keyword", true)),
        sql: "SELECT conversation, name, time, sender, text FROM messages LEFT JOIN contacts USING (conversation) \
              WHERE instr(lower(text), lower(?2)) ORDER BY time DESC, messages.rowid DESC LIMIT ?1",
    },
];

impl Query {
    fn tool(&self) -> Tool {
        let mut schema =
            json!({"type": "object", "properties": {"limit": {"type": "integer", "minimum": 1, "maximum": MAX_LIMIT}}});
        if let Some((name, is_required)) = self.argument {
            schema["properties"][name] = json!({"type": "string"});
            schema["required"] = is_required.then_some(name).into_iter().collect();
        }
        let schema = schema.as_object().cloned().unwrap_or_default();
        Tool::new(self.name, self.description, schema).with_annotations(ToolAnnotations::new().read_only(true))
    }

    fn run(&self, database: &Connection, arguments: &Value) -> Result<Value, Box<dyn Error>> {
        let mut statement = database.prepare(self.sql)?;
        statement.raw_bind_parameter(1, arguments["limit"].as_i64().unwrap_or(DEFAULT_LIMIT).clamp(1, MAX_LIMIT))?;
        if let Some((name, is_required)) = self.argument {
            let text = arguments[name].as_str().unwrap_or_default();
            if is_required && text.is_empty() {
                return Err(format!("`{name}` is required").into());
            }
            statement.raw_bind_parameter(2, text)?;
        }
        let columns: Vec<String> = statement.column_names().map(Into::into).collect();
        let rows = statement.raw_query().mapped(|row| {
            let cell = |(at, column): (usize, &String)| {
                let value = match row.get_ref(at)? {
                    ValueRef::Integer(number) => json!(number),
                    ValueRef::Text(text) => json!(String::from_utf8_lossy(text)),
                    _ => Value::Null,
                };
                Ok((column.clone(), value))
            };
            columns.iter().enumerate().map(cell).collect::<rusqlite::Result<Map<_, _>>>()
        });
        Ok(rows.collect::<Result<Value, _>>()?)
    }
}

struct History(Mutex<Connection>);

impl ServerHandler for History {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(QUERIES.iter().map(Query::tool).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let query = QUERIES.iter().find(|query| query.name == request.name);
        let query = query.ok_or_else(|| ErrorData::invalid_params("there is no such tool", None))?;
        let database = self.0.lock().map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        Ok(match query.run(&database, &request.arguments.unwrap_or_default().into()) {
            Ok(rows) => CallToolResult::success(vec![ContentBlock::text(rows.to_string())]).into(),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(error.to_string())]).into(),
        })
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let database = match std::env::args_os().nth(1) {
        Some(path) => Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?,
        None => Connection::open_in_memory()
            .and_then(|sample| sample.execute_batch(include_str!("sample.sql")).map(|()| sample))?,
    };
    History(database.into()).serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}

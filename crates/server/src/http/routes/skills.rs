//! Finding, reading and running skills, and the hub.

use std::time::Duration;

use axum::http::Method;
use jineng_runtime::Access::{Read, Run};
use jineng_runtime::{Detail, Error, FileRead, Lines, Listing, RunOptions, Session, ShellOptions, Task};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::http::api::{Api, Call, Json, Raw, Route, Weight};
use crate::http::{body, dashboard};

const PAGE: usize = 200;
const MAX_PAGE: usize = 1_000;
/// In seconds.
const MAX_TIMEOUT: u64 = 3_600;

#[derive(Deserialize, JsonSchema)]
struct Paging {
    /// The `next_cursor` of the page before.
    #[serde(default)]
    cursor: String,
    /// 200 unless given; at most 1,000.
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct SkillPage {
    #[serde(flatten)]
    listing: Listing,
    total: usize,
    next_cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct SkillPageDetail {
    #[serde(flatten)]
    detail: Detail,
    /// The body as HTML, in which the skill's own HTML is text.
    html: String,
}

#[derive(Deserialize, JsonSchema)]
struct BatchGet {
    paths: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Files {
    files: Vec<FileRead>,
}

#[derive(Deserialize, JsonSchema)]
struct Search {
    query: String,
    /// 5 unless given.
    limit: Option<usize>,
    /// Only among this agent's skills.
    agent: Option<String>,
}

/// Each name is also read in camel case.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Context {
    /// The catalog keeps the skills most relevant to it.
    query: Option<String>,
    #[serde(alias = "activeSkillNames")]
    active_skill_names: Option<Vec<String>>,
    arguments: Option<String>,
    #[serde(alias = "sessionId")]
    session_id: Option<String>,
    #[serde(alias = "agentId")]
    agent_id: Option<String>,
    #[serde(alias = "userId")]
    user_id: Option<String>,
    /// Of the catalog, in tokens.
    budget: Option<usize>,
    /// Only this agent's skills.
    agent: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RunRequest {
    #[serde(default, alias = "arguments")]
    args: Map<String, Value>,
    /// In seconds; at most 3,600.
    timeout: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
struct ShellRequest {
    command: String,
}

pub(super) fn add(api: &mut Api) {
    let get = |path, summary| Route::new(Method::GET, path, Read, summary);
    let post = |path, summary| Route::new(Method::POST, path, Read, summary);
    api.add(
        get("/v1/skills", "The skills in use, by name; the first page has the diagnostics"),
        |call, Json(page): Json<Paging>| {
            let limit = page.limit.unwrap_or(PAGE).clamp(1, MAX_PAGE);
            let (mut listing, total) = call.session.list_page(&page.cursor, limit + 1);
            let next_cursor = listing.skills.get(limit).map(|_| listing.skills[limit - 1].name.clone());
            listing.skills.truncate(limit);
            Ok(Json(SkillPage { listing, total, next_cursor }))
        },
    );
    api.add(get("/v1/skills/{name}", "All about one skill"), |call, ()| {
        call.session
            .inspect(call.text("name"))
            .map(|detail| Json(SkillPageDetail { html: dashboard::render(&detail.body), detail }))
    });
    api.add(get("/v1/skills/{name}/files/{*path}", "The bytes of a bundled file"), |call, ()| {
        call.session.with_file(call.text("name"), call.text("path"), body::stream)
    });
    api.add(
        post("/v1/skills/{name}/batch-get", "Several files, each as text or base64").weighing(Weight::Heavy),
        |call, Json(mut wanted): Json<BatchGet>| {
            let mut seen = std::collections::HashSet::new();
            wanted.paths.retain(|path| seen.insert(path.clone()));
            Ok(Json(Files { files: call.session.read(call.text("name"), &wanted.paths, Lines::ALL, None)? }))
        },
    );
    api.add(
        post("/v1/search", "The skills that fit a request").weighing(Weight::Slight),
        |call, Json(search): Json<Search>| {
            let session = within(call, search.agent)?;
            let find = || session.search_and_note(&search.query, search.limit.unwrap_or(5).min(MAX_PAGE));
            // An agent's index is built by its first search, which must not hold up other requests.
            Ok(Json(if session.has_index() { find() } else { tokio::task::block_in_place(find) }))
        },
    );
    api.add(
        post("/v1/context", "The catalog, and the instructions of the active skills"),
        |call, Json(asked): Json<Context>| {
            let mut session = within(call, asked.agent)?;
            let conversation = asked.session_id.clone();
            let identity = &mut session.identity;
            for (field, given) in [
                (&mut identity.session_id, asked.session_id),
                (&mut identity.agent_id, asked.agent_id),
                (&mut identity.user_id, asked.user_id),
            ] {
                *field = given.or(field.take());
            }
            session
                .context(
                    asked.query.as_deref(),
                    &asked.active_skill_names.unwrap_or_default(),
                    &asked.arguments.unwrap_or_default(),
                    asked.budget,
                    conversation.as_deref(),
                )
                .map(Json)
        },
    );
    api.add(
        post("/v1/skills/{name}/shell", "One command in the knowledge shell").weighing(Weight::Heavy),
        |call, Json(asked): Json<ShellRequest>| {
            call.session.shell(call.text("name"), ShellOptions::default())?.answer(&asked.command).map(Json)
        },
    );
    let run = Route::new(
        Method::POST,
        "/v1/skills/{name}/run",
        Run,
        "Runs SKILL.rhai within its grants; a failed run is a 200 with `ok` false",
    );
    api.add(run.weighing(Weight::Heavy), |call, Json(asked): Json<RunRequest>| {
        let timeout = asked.timeout.map(|seconds| Duration::from_secs(seconds.min(MAX_TIMEOUT)));
        call.session
            .act(call.text("name"), Task::Script(asked.args), RunOptions { timeout, ..RunOptions::default() })
            .map(Json)
    });
    api.add(get("/.well-known/agent-skills/index.json", "The hub's index of the uploaded skills"), |call, ()| {
        Ok(Json(call.session.hub_index()))
    });
    api.add(
        get("/.well-known/agent-skills/{name}/{file}", "An archive of the hub").weighing(Weight::Heavy),
        |call, ()| Ok(Raw("application/zip", call.session.hub_archive(call.text("file"))?)),
    );
}

fn within(call: &Call, agent: Option<String>) -> Result<Session, Error> {
    agent.iter().try_fold(call.session.clone(), |session, agent| session.of_agent(agent))
}

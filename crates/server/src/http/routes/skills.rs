//! Finding, reading and running skills, and the hub.

use std::time::Duration;

use axum::http::header::CONTENT_DISPOSITION;
use axum::http::{HeaderValue, Method};
use jineng_action::Task;
use jineng_core::{Error, FileRead, Lines, Listing, SearchRequest, ShellOptions, SkillFilter};
use jineng_execution::{ActOptions, SystemPrompt};
use jineng_hosting::SkillDetail;
use jineng_hosting::TokenScope::{Read, Run};
use jineng_shell::Answer;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::http::api::{Api, ApiCall, Route, Workload};
use crate::http::payload::{Json, RawBody};
use crate::http::{body, markdown};

const PAGE: usize = 200;
const MAX_PAGE: usize = 1_000;
const MAX_TIMEOUT_SECONDS: u64 = 3_600;

#[derive(Deserialize, JsonSchema)]
struct Paging {
    /// The `next_cursor` of the page before.
    #[serde(default)]
    cursor: String,
    /// The default is 200, and the most is 1,000.
    limit: Option<usize>,
    /// Only the skills that match or contain these words, the best first.
    #[serde(default)]
    query: String,
    /// Whether disabled skills are listed too.
    #[serde(default)]
    disabled: bool,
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
    detail: SkillDetail,
    /// The body as HTML, in which any HTML that the skill contains is escaped.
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
#[schemars(rename = "Search")]
struct AgentSearch {
    #[serde(flatten)]
    request: SearchRequest,
    /// Search only this agent's skills.
    agent: Option<String>,
}

/// Each name is also read in camel case.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "Context")]
struct ContextRequest {
    /// If not every skill fits, the catalog keeps those most relevant to this request.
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
    /// The most tokens that the catalog may take.
    budget: Option<usize>,
    /// Use only this agent's skills.
    agent: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RunRequest {
    #[serde(default, alias = "arguments")]
    args: Map<String, Value>,
    /// The time limit in seconds. The most is 3,600.
    timeout: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
struct ShellRequest {
    command: String,
    /// The folder to start in, such as the `folder` of the answer before.
    folder: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Answer")]
struct ShellReply {
    #[serde(flatten)]
    answer: Answer,
    /// The folder that the command ended in.
    folder: String,
}

pub(super) fn add(api: &mut Api) {
    let get = |path, summary| Route::new(Method::GET, path, Read, summary);
    let post = |path, summary| Route::new(Method::POST, path, Read, summary);
    api.add(
        get("/v1/skills", "The skills in use, by name; the first page has the diagnostics"),
        |call, Json(page): Json<Paging>| {
            let limit = page.limit.unwrap_or(PAGE).clamp(1, MAX_PAGE);
            let filter = SkillFilter { query: page.query, disabled: page.disabled };
            let (mut listing, total) = call.session().list_page(&filter, &page.cursor, limit + 1);
            let next_cursor = listing.skills.get(limit).map(|_| listing.skills[limit - 1].name.clone());
            listing.skills.truncate(limit);
            Ok(Json(SkillPage { listing, total, next_cursor }))
        },
    );
    api.add(get("/v1/skills/{name}", "All about one skill"), |call, ()| {
        call.visitor
            .inspect(call.text("name"))
            .map(|detail| Json(SkillPageDetail { html: markdown::render(&detail.body), detail }))
    });
    api.add(get("/v1/skills/{name}/files/{*path}", "The bytes of a bundled file"), |call, ()| {
        call.session().with_file(call.text("name"), call.text("path"), body::stream)
    });
    api.add(
        get("/v1/skills/{name}/knowledge/{*path}", "The original of a document that the shell cites"),
        |call, ()| {
            let mut response = call.session().with_document(call.text("name"), call.text("path"), body::stream)?;
            // A browser saves the file under the last part of the URL, and never shows it as a page of this server.
            response.headers_mut().insert(CONTENT_DISPOSITION, HeaderValue::from_static("attachment"));
            Ok(response)
        },
    );
    api.add(
        post("/v1/skills/{name}/batch-get", "Several files, each as text or base64").with_workload(Workload::Heavy),
        |call, Json(mut wanted): Json<BatchGet>| {
            let mut seen = std::collections::HashSet::new();
            wanted.paths.retain(|path| seen.insert(path.clone()));
            Ok(Json(Files { files: call.session().read(call.text("name"), &wanted.paths, Lines::ALL, None)? }))
        },
    );
    api.add(
        post("/v1/search", "The skills that fit a request").with_workload(Workload::Light),
        |call, Json(search): Json<AgentSearch>| {
            let session = call.visitor.session_for(search.agent.as_deref())?;
            let find = || session.search_and_record(&search.request);
            // An agent's index is built by its first search. Neither that nor a long list may hold up other requests.
            let is_quick = session.snapshot().is_warm() && search.request.limit() <= MAX_PAGE;
            Ok(Json(if is_quick { find() } else { tokio::task::block_in_place(find) }))
        },
    );
    api.add(post("/v1/context", "The catalog, and the instructions of the active skills"), |call, Json(request)| {
        system_prompt(call, request).map(Json)
    });
    api.add(
        post("/v1/skills/{name}/shell", "One command in the knowledge shell").with_workload(Workload::Heavy),
        |call, Json(request): Json<ShellRequest>| {
            let mut shell = call.session().shell(call.text("name"), ShellOptions::default())?;
            request.folder.iter().try_for_each(|folder| shell.enter(folder))?;
            Ok(Json(ShellReply { answer: shell.answer(&request.command)?, folder: shell.folder().into() }))
        },
    );
    let run = Route::new(
        Method::POST,
        "/v1/skills/{name}/run",
        Run,
        "Runs SKILL.rhai within its grants; a failed run is a 200 with `ok` false",
    );
    api.add(run.with_workload(Workload::Heavy), |call, Json(request): Json<RunRequest>| {
        let timeout = request.timeout.map(|seconds| Duration::from_secs(seconds.min(MAX_TIMEOUT_SECONDS)));
        call.session()
            .act(call.text("name"), Task::Script(request.args), ActOptions { timeout, ..ActOptions::default() })
            .map(Json)
    });
    api.add(get("/.well-known/agent-skills/index.json", "The hub's index of the uploaded skills"), |call, ()| {
        Ok(Json(call.visitor.hub_index()))
    });
    api.add(
        get("/.well-known/agent-skills/{name}/{file}", "An archive of the hub").with_workload(Workload::Heavy),
        |call, ()| Ok(RawBody("application/zip", call.visitor.hub_archive(call.text("file"))?)),
    );
}

fn system_prompt(call: &ApiCall, request: ContextRequest) -> Result<SystemPrompt, Error> {
    let mut session = call.visitor.session_for(request.agent.as_deref())?;
    session.identity.update(request.session_id.clone(), request.agent_id, request.user_id);
    session.system_prompt(
        request.query.as_deref(),
        &request.active_skill_names.unwrap_or_default(),
        &request.arguments.unwrap_or_default(),
        request.budget,
        request.session_id.as_deref(),
    )
}

//! Uploads, grants, packages, agents and tokens.

use axum::http::Method;
use jineng_core::Error;
use jineng_execution::{InstallControl, SetupChoices};
use jineng_hosting::{Agent, Token, TokenScope};
use jineng_text::ErrorCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::http::api::{Api, Route, Workload};
use crate::http::payload::{Json, UploadBody};

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "Rollback")]
struct RollbackRequest {
    /// The default is the revision before the current one.
    revision: Option<i64>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "Permissions")]
struct PermissionList {
    /// To revoke all, give none.
    permissions: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
struct SetupApproval {
    /// The `spec` of each package that the admin was shown. The request is refused if the skill now needs others.
    packages: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Agents")]
struct AgentList {
    agents: Vec<Agent>,
}

#[derive(Deserialize, JsonSchema)]
struct AgentSkills {
    skills: Vec<String>,
    /// What the model is told in a chat with this agent. If it is left out, it stays as it is.
    instructions: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Tokens")]
struct TokenList {
    tokens: Vec<Token>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewToken {
    name: String,
    scope: TokenScope,
    agent: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Issued")]
struct IssuedToken {
    #[serde(flatten)]
    about: Token,
    /// The token's secret, which is never shown again.
    token: String,
}

pub(super) fn add(api: &mut Api) {
    let admin = |method, path, summary| Route::new(method, path, TokenScope::Admin, summary);
    let upload = Route::new(
        Method::POST,
        "/v1/skills",
        TokenScope::Publish,
        "Stores the skills of an archive; a known name gets a new revision",
    );
    api.add_publishing(upload.with_status_created().with_workload(Workload::Heavy), |uploads, UploadBody(bytes)| {
        uploads.add(&bytes).map(Json)
    });
    api.add_admin(
        admin(Method::DELETE, "/v1/skills/{name}", "Deletes an upload with its revisions, grants and storage"),
        |hosting, call, ()| hosting.uploads.delete(&[call.text("name").into()]),
    );
    api.add_admin(
        admin(Method::POST, "/v1/skills/{name}/rollback", "Puts another revision of an upload in use"),
        |hosting, call, Json(to): Json<RollbackRequest>| {
            hosting.uploads.roll_back(call.text("name"), to.revision).map(Json)
        },
    );
    api.add_admin(
        admin(Method::POST, "/v1/skills/{name}/enable", "Switches a skill on, in this server's config"),
        |hosting, call, ()| hosting.set_enabled(call.text("name"), true).map(Json),
    );
    api.add_admin(
        admin(Method::POST, "/v1/skills/{name}/disable", "Switches a skill off, in this server's config"),
        |hosting, call, ()| hosting.set_enabled(call.text("name"), false).map(Json),
    );
    api.add_admin(
        admin(Method::POST, "/v1/skills/{name}/grant", "Grants permissions"),
        |hosting, call, Json(list): Json<PermissionList>| {
            hosting.executor.grant(call.session(), call.text("name"), &list.permissions).map(Json)
        },
    );
    api.add_admin(
        admin(Method::POST, "/v1/skills/{name}/revoke", "Revokes permissions"),
        |hosting, call, Json(list): Json<PermissionList>| {
            hosting.executor.revoke(call.session(), call.text("name"), &list.permissions).map(Json)
        },
    );
    api.add_admin(
        admin(Method::GET, "/v1/skills/{name}/setup", "The packages that its scripts need"),
        |hosting, call, ()| {
            hosting.executor.plan_setup(call.session(), call.text("name"), &SetupChoices::default()).map(Json)
        },
    );
    api.add_admin(
        admin(Method::POST, "/v1/skills/{name}/setup", "Installs those packages on this server")
            .with_workload(Workload::Heavy),
        |hosting, call, Json(approval): Json<SetupApproval>| {
            let setup = hosting.executor.plan_setup(call.session(), call.text("name"), &SetupChoices::default())?;
            if !setup.plan.packages.iter().map(|package| &package.spec).eq(&approval.packages) {
                return Err(Error::refused(
                    ErrorCode::Conflict,
                    "the skill needs other packages than these",
                    "get the list again",
                ));
            }
            hosting.executor.set_up(setup, InstallControl { progress: &|_| {}, must_stop: &|| false }).map(Json)
        },
    );
    api.add_admin(admin(Method::GET, "/v1/agents", "The agents"), |hosting, _, ()| {
        Ok(Json(AgentList { agents: hosting.agents.list() }))
    });
    api.add_admin(
        admin(Method::PUT, "/v1/agents/{name}", "Creates or replaces an agent"),
        |hosting, call, Json(agent): Json<AgentSkills>| {
            hosting.agents.set(call.text("name"), Some(agent.skills), agent.instructions).map(Json)
        },
    );
    api.add_admin(
        admin(Method::DELETE, "/v1/agents/{name}", "Deletes an agent and its tokens"),
        |hosting, call, ()| hosting.agents.remove(call.text("name")),
    );
    api.add_admin(admin(Method::GET, "/v1/tokens", "The issued tokens"), |hosting, _, ()| {
        Ok(Json(TokenList { tokens: hosting.tokens.list()? }))
    });
    api.add_admin(
        admin(Method::POST, "/v1/tokens", "Issues a token").with_status_created(),
        |hosting, _, Json(new): Json<NewToken>| {
            let (about, token) = hosting.tokens.add(&new.name, new.scope, new.agent.as_deref())?;
            Ok(Json(IssuedToken { about, token }))
        },
    );
    api.add_admin(admin(Method::DELETE, "/v1/tokens/{name}", "Revokes a token"), |hosting, call, ()| {
        hosting.tokens.revoke(call.text("name"))
    });
    api.add(Route::new(Method::GET, "/v1/me", TokenScope::Read, "The token of this request"), |call, ()| {
        Ok(Json(call.principal.token.clone()))
    });
}

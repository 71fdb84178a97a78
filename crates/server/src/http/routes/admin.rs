//! Uploads, grants, agents and tokens.

use axum::http::Method;
use jineng_runtime::{Access, Agent, Revision, Token};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::http::api::{Api, Archive, Json, Route, Weight};

#[derive(Serialize, JsonSchema)]
struct Stored {
    skills: Vec<Revision>,
}

#[derive(Deserialize, JsonSchema)]
struct Rollback {
    /// By default, the one before that which is in use.
    revision: Option<i64>,
}

#[derive(Deserialize, JsonSchema)]
struct Permissions {
    /// To revoke all, give none.
    permissions: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Agents {
    agents: Vec<Agent>,
}

#[derive(Deserialize, JsonSchema)]
struct AgentSkills {
    skills: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Tokens {
    tokens: Vec<Token>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewToken {
    name: String,
    scope: Access,
    agent: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Issued {
    #[serde(flatten)]
    about: Token,
    /// It is shown this once.
    token: String,
}

pub(super) fn add(api: &mut Api) {
    let admin = |method, path, summary| Route::new(method, path, Access::Admin, summary);
    let upload = admin(Method::POST, "/v1/skills", "Stores the skills of an archive; a known name gets a new revision");
    api.add(upload.creating().weighing(Weight::Heavy), |call, Archive(bytes)| {
        Ok(Json(Stored { skills: call.session.runtime().upload(&bytes)? }))
    });
    api.add(
        admin(Method::DELETE, "/v1/skills/{name}", "Deletes an upload with its revisions, grants and storage"),
        |call, ()| call.session.runtime().delete_uploads(&[call.text("name").into()]),
    );
    api.add(
        admin(Method::POST, "/v1/skills/{name}/rollback", "Puts another revision of an upload in use"),
        |call, Json(to): Json<Rollback>| {
            call.session.runtime().roll_back_upload(call.text("name"), to.revision).map(Json)
        },
    );
    api.add(
        admin(Method::POST, "/v1/skills/{name}/grant", "Grants permissions"),
        |call, Json(asked): Json<Permissions>| call.session.grant(call.text("name"), &asked.permissions).map(Json),
    );
    api.add(
        admin(Method::POST, "/v1/skills/{name}/revoke", "Revokes permissions"),
        |call, Json(asked): Json<Permissions>| call.session.revoke(call.text("name"), &asked.permissions).map(Json),
    );
    api.add(admin(Method::GET, "/v1/agents", "The agents"), |call, ()| {
        Ok(Json(Agents { agents: call.session.runtime().agents() }))
    });
    api.add(
        admin(Method::PUT, "/v1/agents/{name}", "Creates or replaces an agent"),
        |call, Json(agent): Json<AgentSkills>| {
            call.session.runtime().set_agent(call.text("name"), agent.skills).map(Json)
        },
    );
    api.add(admin(Method::DELETE, "/v1/agents/{name}", "Deletes an agent and its tokens"), |call, ()| {
        call.session.runtime().remove_agent(call.text("name"))
    });
    api.add(admin(Method::GET, "/v1/tokens", "The issued tokens"), |call, ()| {
        Ok(Json(Tokens { tokens: call.session.runtime().tokens()? }))
    });
    api.add(admin(Method::POST, "/v1/tokens", "Issues a token").creating(), |call, Json(new): Json<NewToken>| {
        call.session
            .runtime()
            .add_token(&new.name, new.scope, new.agent.as_deref())
            .map(|(about, token)| Json(Issued { about, token }))
    });
    api.add(admin(Method::DELETE, "/v1/tokens/{name}", "Revokes a token"), |call, ()| {
        call.session.runtime().revoke_token(call.text("name"))
    });
    api.add(Route::new(Method::GET, "/v1/me", Access::Read, "The token of this request"), |call, ()| {
        Ok(Json(call.principal.token.clone()))
    });
}

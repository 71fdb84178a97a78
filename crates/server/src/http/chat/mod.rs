//! Chats with the agent.
//!
//! `turn.rs` works on one answer in a thread of its own. `completions.rs` offers that to applications, in the protocol that
//! `openai.rs` describes, and `socket.rs` offers it to the dashboard, where an admin can also approve what a skill asks for.

mod completions;
mod openai;
mod socket;
mod turn;

use axum::http::Method;
use axum::routing::{get, post};
use jineng_core::Error;
use jineng_hosting::TokenScope::Read;
use jineng_text::{ErrorCode, clip};

use self::openai::{Completion, CompletionRequest, ModelEntry, ModelList};
use super::api::{Api, Route};
use super::payload::Json;

pub(super) fn add(api: &mut Api) {
    api.add(Route::new(Method::GET, "/v1/models", Read, "The agents, as OpenAI's list of models"), |call, ()| {
        Ok(Json(ModelList::of(call.visitor.chat_models())))
    });
    api.add(Route::new(Method::GET, "/v1/models/{name}", Read, "One of them"), |call, ()| {
        let name = call.text("name");
        let found = call.visitor.chat_models().into_iter().find(|model| model == name);
        found.map(|name| Json(ModelEntry::of(name))).ok_or_else(|| {
            Error::not_found(
                ErrorCode::UnknownAgent,
                format!("no agent is named `{}`", clip(name, 100)),
                "see /v1/models",
            )
        })
    });
    let summary = "An agent's answer, in OpenAI's protocol; with `stream`, as server-sent events";
    let route = Route::new(Method::POST, "/v1/chat/completions", Read, summary);
    api.mount(&route, post(completions::answer));
    api.describe::<CompletionRequest, Completion>(&route);
    api.router = std::mem::take(&mut api.router).route("/dashboard/api/chat", get(socket::upgrade));
}

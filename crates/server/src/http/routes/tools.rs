//! The model's tools, for an application that has its own loop.

use axum::http::Method;
use jineng_core::Error;
use jineng_execution::model_tools::{self, Source, TOOL_INSTRUCTIONS};
use jineng_hosting::TokenScope::Read;
use jineng_text::{ErrorCode, clip};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::http::api::{Api, Route, Workload};
use crate::http::payload::Json;

#[derive(Serialize, JsonSchema)]
struct ToolList {
    /// The tools, in the form that OpenAI's chat completions take.
    tools: Vec<Value>,
    /// What to put in the system prompt, including the instructions of the token's agent.
    instructions: String,
}

#[derive(Serialize, JsonSchema)]
struct ToolReply {
    /// Whether the call succeeded.
    ok: bool,
    /// What to give back to the model. After a failure, it says what to try.
    text: String,
    /// The images that go with it, as data URLs.
    images: Vec<String>,
    /// The files that the text came from.
    sources: Vec<Source>,
}

pub(super) fn add(api: &mut Api) {
    api.add(Route::new(Method::GET, "/v1/tools", Read, "The tools to offer a model"), |call, ()| {
        let tools = model_tools::definitions(call.session()).into_iter().map(|tool| {
            json!({"type": "function", "function": {"name": tool.name, "description": tool.description, "parameters": tool.schema}})
        });
        let own = call.visitor.own_agent()?.map(|agent| agent.instructions).unwrap_or_default();
        Ok(Json(ToolList { tools: tools.collect(), instructions: format!("{TOOL_INSTRUCTIONS}\n\n{own}").trim_end().into() }))
    });
    let summary = "Calls one of them with a model's arguments; a failed call is a 200 with `ok` false";
    let route = Route::new(Method::POST, "/v1/tools/{name}", Read, summary).with_workload(Workload::Heavy);
    api.add(route, |call, Json(arguments): Json<Map<String, Value>>| {
        let name = call.text("name");
        if !model_tools::exists(name) {
            return Err(Error::not_found(
                ErrorCode::UnknownTool,
                format!("there is no tool `{}`", clip(name, 100)),
                "see /v1/tools",
            ));
        }
        let result = model_tools::call(call.session(), name, arguments.into());
        let ok = result.is_ok();
        let output = result.unwrap_or_else(|error| error.to_string().into());
        let images =
            output.images.iter().map(|image| format!("data:{};base64,{}", image.media_type, image.to_base64()));
        Ok(Json(ToolReply { ok, images: images.collect(), text: output.text, sources: output.sources }))
    });
}

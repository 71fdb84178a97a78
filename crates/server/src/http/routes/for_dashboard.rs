//! What only the dashboard needs. These routes are not in the OpenAPI description, and may change in any release.

use axum::http::Method;
use jineng_hosting::TokenScope::{Admin, Read};
use jineng_library::Caller;
use jineng_text::tokens;
use serde_json::json;

use crate::http::api::{Api, Route, Workload};
use crate::http::payload::{Json, UploadBody};

pub(super) fn add(api: &mut Api) {
    api.add_admin(Route::new(Method::GET, "/dashboard/api/setup", Admin, "What the config has"), |hosting, _, ()| {
        let channels = Vec::from_iter(hosting.library().config().notify.keys().cloned());
        Ok(Json(json!({"channels": channels, "has_model": hosting.check_model().is_ok()})))
    });
    let cost = Route::new(
        Method::GET,
        "/dashboard/api/cost/{name}",
        Read,
        "The tokens that a model gets when it loads a skill",
    );
    api.add(cost.with_workload(Workload::Heavy), |call, ()| {
        let load = |caller| call.session().acting_as(caller).load(call.text("name"), "", None);
        Ok(Json(json!({"load": tokens::count(&load(Caller::Model).or_else(|_| load(Caller::User))?.content)})))
    });
    let file = Route::new(
        Method::POST,
        "/dashboard/api/files/{name}",
        Admin,
        "Saves a file in the workspace, for a run to read",
    );
    api.add_admin(file.with_workload(Workload::Heavy), |hosting, call, UploadBody(bytes)| {
        Ok(Json(json!({"path": hosting.executor.add_file(call.text("name"), &bytes)?})))
    });
}

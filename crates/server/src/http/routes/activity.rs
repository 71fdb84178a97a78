//! Runs, usage and schedules.

use axum::http::Method;
use jineng_execution::RunRecord;
use jineng_hosting::TokenScope::{Admin, Read};
use jineng_hosting::{Schedule, SchedulePlan};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::http::api::{Api, Route};
use crate::http::payload::{Json, RawBody};

#[derive(Deserialize, JsonSchema)]
struct RunQuery {
    skill: Option<String>,
    /// The `next_cursor` of the page before.
    cursor: Option<i64>,
    /// The default is 50, and the most is 500.
    limit: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
struct RunPage {
    runs: Vec<RunRecord>,
    next_cursor: Option<i64>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Schedules")]
struct ScheduleList {
    schedules: Vec<Schedule>,
}

#[derive(Deserialize, JsonSchema)]
struct UsageQuery {
    /// A length of time such as `30d`, or a date.
    since: Option<String>,
}

pub(super) fn add(api: &mut Api) {
    let get = |path, summary| Route::new(Method::GET, path, Read, summary);
    api.add(get("/v1/runs", "The record of runs, the last to end first"), |call, Json(query): Json<RunQuery>| {
        let (runs, next_cursor) =
            call.session().runs(query.skill.as_deref(), query.cursor, query.limit.unwrap_or(50).clamp(1, 500))?;
        Ok(Json(RunPage { runs, next_cursor }))
    });
    api.add(get("/v1/runs/{id}", "One run"), |call, ()| call.session().recorded_run(call.number("id")).map(Json));
    api.add(get("/v1/runs/{id}/calls/{index}/file", "The chart that a call made"), |call, ()| {
        Ok(RawBody("image/svg+xml", call.session().run_file(call.number("id"), call.number("index") as usize)?))
    });
    api.add(
        get("/v1/usage", "How often each skill was loaded, and this token's requests for which none was found"),
        |call, Json(query): Json<UsageQuery>| call.session().usage(query.since.as_deref()).map(Json),
    );
    api.add(get("/v1/schedules", "The schedules"), |call, ()| {
        Ok(Json(ScheduleList { schedules: call.visitor.schedules()? }))
    });
    api.add_admin(
        Route::new(Method::POST, "/v1/schedules", Admin, "Adds a schedule").with_status_created(),
        |hosting, call, Json(plan): Json<SchedulePlan>| hosting.schedules.add(call.session(), plan).map(Json),
    );
    api.add_admin(
        Route::new(Method::DELETE, "/v1/schedules/{id}", Admin, "Removes a schedule"),
        |hosting, call, ()| hosting.schedules.remove(call.number("id")),
    );
}

//! Runs, usage and schedules.

use axum::http::Method;
use jineng_execution::{RunFilter, RunRecord};
use jineng_hosting::TokenScope::{Admin, Read};
use jineng_hosting::{PlanChange, Schedule, SchedulePlan};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::http::api::{Api, Route, Workload};
use crate::http::payload::{Json, RawBody};

#[derive(Deserialize, JsonSchema)]
struct RunQuery {
    skill: Option<String>,
    /// Whether the run succeeded.
    ok: Option<bool>,
    /// The earliest start: a time, a date, or a length of time such as `2d`.
    since: Option<String>,
    /// The time before which it started, in the same forms.
    until: Option<String>,
    /// The id of the schedule that started it.
    schedule: Option<i64>,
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

#[derive(Deserialize, JsonSchema)]
struct RunFileQuery {
    /// A position among the call's `files`, counted from 0. Without it, the call's `file` is returned.
    position: Option<usize>,
}

pub(super) fn add(api: &mut Api) {
    let get = |path, summary| Route::new(Method::GET, path, Read, summary);
    api.add(get("/v1/runs", "The record of runs, the last to end first"), |call, Json(query): Json<RunQuery>| {
        let RunQuery { skill, ok, since, until, schedule, cursor, limit } = query;
        let [skill, since, until] = [skill, since, until].map(|text| text.filter(|text| !text.is_empty()));
        let filter = RunFilter { skill, ok, since, until, schedule };
        let (runs, next_cursor) = call.session().runs(&filter, cursor, limit.unwrap_or(50).clamp(1, 500))?;
        Ok(Json(RunPage { runs, next_cursor }))
    });
    api.add(get("/v1/runs/{id}", "One run"), |call, ()| call.session().recorded_run(call.number("id")).map(Json));
    api.add(
        get("/v1/runs/{id}/calls/{index}/file", "A chart or another file that a call made"),
        |call, Json(query): Json<RunFileQuery>| {
            let (path, bytes) =
                call.session().run_file(call.number("id"), call.number("index") as usize, query.position)?;
            let kind = mime_guess::from_path(path).first_raw().filter(|kind| kind.starts_with("image/"));
            Ok(RawBody(kind.unwrap_or("application/octet-stream"), bytes))
        },
    );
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
        Route::new(Method::PATCH, "/v1/schedules/{id}", Admin, "Changes a schedule"),
        |hosting, call, Json(change): Json<PlanChange>| hosting.schedules.edit(call.number("id"), change).map(Json),
    );
    let post = |path, summary| Route::new(Method::POST, path, Admin, summary);
    api.add_admin(post("/v1/schedules/{id}/pause", "Pauses a schedule"), |hosting, call, ()| {
        hosting.schedules.pause(call.number("id")).map(Json)
    });
    api.add_admin(post("/v1/schedules/{id}/resume", "Lets a paused schedule run again"), |hosting, call, ()| {
        hosting.schedules.resume(call.number("id")).map(Json)
    });
    api.add_admin(
        post("/v1/schedules/{id}/run", "Runs a schedule now, and returns that run").with_workload(Workload::Heavy),
        |hosting, call, ()| hosting.run_schedule(call.session(), call.number("id")).map(Json),
    );
    api.add_admin(
        Route::new(Method::DELETE, "/v1/schedules/{id}", Admin, "Removes a schedule"),
        |hosting, call, ()| hosting.schedules.remove(call.number("id")),
    );
}

//! Prometheus metrics. No label holds a skill's name.

use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use tokio::sync::broadcast::error::RecvError;

use super::App;

pub(super) struct Metrics {
    registry: Registry,
    requests: Family<[(&'static str, String); 2], Histogram>,
    runs: Family<[(&'static str, String); 2], Counter>,
    skills: Gauge,
    diagnostics: Gauge,
}

impl Metrics {
    pub fn new() -> Self {
        let requests = Family::<_, _>::new_with_constructor(|| Histogram::new(exponential_buckets(0.001, 4.0, 9)));
        let (mut registry, runs, skills, diagnostics) =
            (Registry::with_prefix("jineng"), Family::default(), Gauge::default(), Gauge::default());
        registry.register("http_request_seconds", "The time to answer a request", requests.clone());
        registry.register(
            "runs",
            "Runs recorded in the database since this server started, by any process",
            runs.clone(),
        );
        registry.register("skills", "Skills in use", skills.clone());
        registry.register("diagnostics", "Errors and warnings about skills", diagnostics.clone());
        Self { registry, requests, runs, skills, diagnostics }
    }

    pub fn observe(&self, route: &str, status: StatusCode, time: Duration) {
        self.requests
            .get_or_create(&[("route", route.into()), ("status", status.as_str().into())])
            .observe(time.as_secs_f64());
    }
}

pub(super) fn text(app: &App) -> String {
    let (snapshot, mut text) = (app.runtime.snapshot(), String::new());
    app.metrics.skills.set(snapshot.active().len() as i64);
    app.metrics.diagnostics.set(snapshot.diagnostics().len() as i64);
    let _ = prometheus_client::encoding::text::encode(&mut text, &app.metrics.registry);
    text
}

pub(super) async fn count_runs(app: Arc<App>) {
    let mut runs = app.runtime.finished_runs();
    loop {
        match runs.recv().await {
            Ok(run) => _ = app.metrics.runs.get_or_create(&[("by", run.by.clone()), ("ok", run.ok.to_string())]).inc(),
            Err(RecvError::Lagged(_)) => {}
            Err(RecvError::Closed) => return,
        }
    }
}

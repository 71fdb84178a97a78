//! Prometheus metrics. No label holds a skill's name.

use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use jineng_execution::RunRecord;
use jineng_library::Snapshot;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;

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
        let runs = Family::default();
        let skills = Gauge::default();
        let diagnostics = Gauge::default();
        let mut registry = Registry::with_prefix("jineng");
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

    /// Returns the metrics in OpenMetrics text format.
    pub fn text(&self, snapshot: &Snapshot) -> String {
        self.skills.set(snapshot.active().len() as i64);
        self.diagnostics.set(snapshot.diagnostics().len() as i64);
        let mut text = String::new();
        let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }

    /// Counts each run that finishes, until the channel closes.
    pub async fn count_runs(&self, mut finished: Receiver<Arc<RunRecord>>) {
        loop {
            match finished.recv().await {
                Ok(run) => _ = self.runs.get_or_create(&[("by", run.by.clone()), ("ok", run.ok.to_string())]).inc(),
                Err(RecvError::Lagged(_)) => {}
                Err(RecvError::Closed) => return,
            }
        }
    }
}

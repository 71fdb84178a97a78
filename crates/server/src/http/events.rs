//! `/v1/events`: reloads and runs, over a WebSocket.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::ws::{Message, WebSocket};
use jineng_core::ReadSession;
use jineng_hosting::Visitor;
use jineng_library::Caller;
use serde_json::{Value, json};

use super::app::App;

/// A client that takes longer than this to read one message is disconnected.
const SEND_TIMEOUT: Duration = Duration::from_secs(10);
const PING_INTERVAL: Duration = Duration::from_secs(20);
const MAX_DIAGNOSTICS: usize = 200;

pub(super) async fn stream(mut socket: WebSocket, app: Arc<App>, secret: Arc<str>) {
    let mut reloads = app.hosting.library().changes();
    let mut runs = app.finished_runs.subscribe();
    // The token is looked up for each message, since it may have been revoked.
    let session = || Some(Visitor::new(&app.hosting, &*app.guard.known(&secret)?, Caller::User).ok()?.session);
    loop {
        let event = tokio::select! {
            () = app.stopping.cancelled() => None,
            heard = socket.recv() => match heard {
                Some(Ok(_)) => continue,
                _ => None,
            },
            _ = reloads.changed() => session().map(|session| Message::text(reload(&session).to_string())),
            Ok(run) = runs.recv() => match session() {
                Some(session) if !session.can_see(&run.skill, &run.origin) => continue,
                session => session.map(|_| Message::text(json!({"type": "run", "run": *run}).to_string())),
            },
            () = tokio::time::sleep(PING_INTERVAL) => session().map(|_| Message::Ping(Default::default())),
        };
        let Some(message) = event else { return };
        if !matches!(tokio::time::timeout(SEND_TIMEOUT, socket.send(message)).await, Ok(Ok(()))) {
            return;
        }
    }
}

fn reload(session: &ReadSession) -> Value {
    let (mut listing, total) = session.list_page(&Default::default(), "", 0);
    listing.diagnostics.sort_by_key(|found| !found.is_error());
    listing.diagnostics.truncate(MAX_DIAGNOSTICS);
    json!({"type": "reload", "skills": total, "diagnostics": listing.diagnostics})
}

//! `/v1/events`: reloads and runs, over a WebSocket.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::ws::{Message, WebSocket};
use jineng_runtime::{Caller, Session};
use serde_json::{Value, json};

use super::App;
use super::guard::Holder;

/// A listener that takes longer over one message is dropped.
const PATIENCE: Duration = Duration::from_secs(10);
const PING_EVERY: Duration = Duration::from_secs(20);
const MAX_DIAGNOSTICS: usize = 200;

pub(super) async fn stream(mut socket: WebSocket, app: Arc<App>, Holder(_, secret): Holder) {
    let (mut reloads, mut runs) = (app.runtime.changes(), app.runtime.finished_runs());
    // The token is looked up for each message, since it may have been revoked.
    let session = || app.runtime.session_of(&*app.known(&secret)?, Caller::User).ok();
    loop {
        let event = tokio::select! {
            () = app.stopping.cancelled() => None,
            heard = socket.recv() => match heard {
                Some(Ok(_)) => continue,
                _ => None,
            },
            _ = reloads.changed() => session().map(|session| Message::text(reload(&session).to_string())),
            Ok(run) = runs.recv() => match session() {
                Some(session) if !session.may_see(&run.skill, &run.origin) => continue,
                session => session.map(|_| Message::text(json!({"type": "run", "run": *run}).to_string())),
            },
            () = tokio::time::sleep(PING_EVERY) => session().map(|_| Message::Ping(Default::default())),
        };
        let Some(message) = event else { return };
        if !matches!(tokio::time::timeout(PATIENCE, socket.send(message)).await, Ok(Ok(()))) {
            return;
        }
    }
}

fn reload(session: &Session) -> Value {
    let (mut listing, total) = session.list_page("", 0);
    listing.diagnostics.truncate(MAX_DIAGNOSTICS);
    json!({"type": "reload", "skills": total, "diagnostics": listing.diagnostics})
}

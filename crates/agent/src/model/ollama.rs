//! Ollama cuts a request that exceeds its context and answers as if it had read it all. Its chat completions can neither
//! report nor raise that context, so jineng asks Ollama's own API for its size.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::server::ModelServer;

pub(super) const RAISE_CONTEXT: &str = "ask for less at once, or restart Ollama with a larger context, as in \
    `OLLAMA_CONTEXT_LENGTH=32000 ollama serve`; its app has the same setting";
const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_LIST_BYTES: usize = 1 << 20;

#[derive(Deserialize)]
struct LoadedModels {
    models: Vec<LoadedModel>,
}

#[derive(Deserialize)]
struct LoadedModel {
    name: String,
    context_length: usize,
}

/// Returns whether Ollama wrote this chunk of a reply.
pub(super) fn is_from_ollama(chunk: &Value) -> bool {
    chunk["system_fingerprint"] == "fp_ollama"
}

/// Returns the model's context in tokens. Ollama knows it only while the model is loaded, as it is during a reply.
pub(super) async fn context(server: &ModelServer) -> Option<usize> {
    let client = jineng_net::client_for(&server.url).timeout(TIMEOUT).build().ok()?;
    let mut response = client.get(server.url.join("../api/ps").ok()?).bearer_auth(&server.key).send().await.ok()?;
    let (body, _) = jineng_net::body(&mut response, MAX_LIST_BYTES).await.ok()?;
    let loaded: LoadedModels = serde_json::from_slice(&body).ok()?;
    let names = [server.model.clone(), format!("{}:latest", server.model)];
    let model = loaded.models.iter().find(|model| names.iter().any(|name| name.eq_ignore_ascii_case(&model.name)))?;
    Some(model.context_length).filter(|tokens| *tokens > 0)
}

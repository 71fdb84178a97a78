//! A client for an OpenAI-compatible `/embeddings` endpoint.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use url::Url;

use crate::error::Error;

const MAX_RESPONSE_BYTES: usize = 64 << 20;
/// A single text is usually a search query. Someone is waiting for it, so its timeout is short.
const SINGLE_TIMEOUT: Duration = Duration::from_secs(10);
/// The texts of a library are sent in batches, which take longer.
const BATCH_TIMEOUT: Duration = Duration::from_secs(120);

pub(crate) struct Endpoint {
    client: reqwest::Client,
    address: String,
    model: String,
    key: Option<String>,
}

#[derive(Deserialize)]
struct EmbeddingsResponse {
    data: Vec<IndexedEmbedding>,
}

#[derive(Deserialize)]
struct IndexedEmbedding {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

impl Endpoint {
    pub fn new(url: &Url, model: &str, key: Option<String>) -> Result<Self, Error> {
        let address = format!("{}/embeddings", url.as_str().trim_end_matches('/').trim_end_matches("/embeddings"));
        Ok(Self {
            client: jineng_net::client_for(url).build().map_err(jineng_net::describe)?,
            address,
            model: model.into(),
            key,
        })
    }

    pub fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, Error> {
        let request = self
            .client
            .post(&self.address)
            .timeout(if texts.len() > 1 { BATCH_TIMEOUT } else { SINGLE_TIMEOUT })
            .json(&json!({"model": self.model, "input": texts}));
        let request = self.key.iter().fold(request, |request, key| request.bearer_auth(key));
        let exchange = async {
            let mut response = request.send().await?;
            Ok((response.status(), jineng_net::body(&mut response, MAX_RESPONSE_BYTES).await?.0))
        };
        let (status, body) = jineng_net::wait(exchange).map_err(jineng_net::describe)?;
        // Some providers accept only a few texts at once (DashScope accepts ten), so a rejected batch is split.
        if matches!(status.as_u16(), 400 | 413 | 422) && texts.len() > 1 {
            let (first, second) = texts.split_at(texts.len() / 2);
            return Ok([self.embed(first)?, self.embed(second)?].concat());
        }
        // The body of an error response is not shown, because it may contain the API key.
        if !status.is_success() {
            return Err(format!("the endpoint answered {status}").into());
        }
        let mut rows = serde_json::from_slice::<EmbeddingsResponse>(&body)
            .map_err(|_| "the endpoint's answer has no embeddings")?
            .data;
        rows.sort_by_key(|row| row.index);
        Ok(rows.into_iter().map(|row| row.embedding).collect())
    }
}

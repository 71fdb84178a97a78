//! An OpenAI-compatible `/embeddings`.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use url::Url;

use crate::Error;

const MAX_REPLY: usize = 64 << 20;
/// A request waits for one text, and should not wait long; a library's texts come in batches.
const TIMEOUTS: [Duration; 2] = [Duration::from_secs(10), Duration::from_secs(120)];

pub(crate) struct Endpoint {
    client: reqwest::Client,
    address: String,
    model: String,
    key: Option<String>,
}

#[derive(Deserialize)]
struct Reply {
    data: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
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
            .timeout(TIMEOUTS[usize::from(texts.len() > 1)])
            .json(&json!({"model": self.model, "input": texts}));
        let request = self.key.iter().fold(request, |request, key| request.bearer_auth(key));
        let exchange = async {
            let mut response = request.send().await?;
            Ok((response.status(), jineng_net::body(&mut response, MAX_REPLY).await?.0))
        };
        let (status, body) = jineng_net::wait(exchange).map_err(jineng_net::describe)?;
        // Some take only a few texts at once: DashScope takes ten.
        if matches!(status.as_u16(), 400 | 413 | 422) && texts.len() > 1 {
            let (first, second) = texts.split_at(texts.len() / 2);
            return Ok([self.embed(first)?, self.embed(second)?].concat());
        }
        // The body of a refusal may repeat the key.
        if !status.is_success() {
            return Err(format!("the endpoint answered {status}").into());
        }
        let mut rows =
            serde_json::from_slice::<Reply>(&body).map_err(|_| "the endpoint's answer has no embeddings")?.data;
        rows.sort_by_key(|row| row.index);
        Ok(rows.into_iter().map(|row| row.embedding).collect())
    }
}

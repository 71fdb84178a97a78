//! The `web_search` tool, which asks the search engine that the user configured.

use std::sync::Arc;

use jineng_action::http::{ChosenBy, HttpRequest};
use jineng_action::{CallContext, CallNeeds, Fault, Need, Permission};
use reqwest::header::{self, HeaderValue};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::config::WebSearchConfig;
use crate::settings::ToolSettings;
use crate::typed::TypedTool;

pub(crate) struct WebSearchTool(pub Arc<ToolSettings>);

#[derive(Deserialize, JsonSchema)]
pub(crate) struct WebSearchArguments {
    #[schemars(length(min = 1, max = 400))]
    query: String,
    /// Default 5.
    #[schemars(range(min = 1, max = 20))]
    count: Option<usize>,
}

impl WebSearchTool {
    fn url(&self) -> Result<Url, Fault> {
        match &self.0.search {
            Some(WebSearchConfig::Searxng { url }) => url.url("/search"),
            Some(WebSearchConfig::Brave { .. }) => self.0.endpoint("brave", "/res/v1/web/search"),
            None => Err(Fault::failed(
                "no search engine is configured",
                "add [search] to config.toml, with provider = \"searxng\" and url, or provider = \"brave\" and key",
            )),
        }
    }
}

impl TypedTool for WebSearchTool {
    type Arguments = WebSearchArguments;
    const NAME: &'static str = "web_search";
    const DESCRIPTION: &'static str = "Searches the web. Gives query and results, each with title, url and snippet.";
    const PERMISSION: Permission = Permission::Network;
    const READ_ONLY: bool = true;
    const IS_DATA: bool = true;

    fn access(&self, _: &WebSearchArguments) -> Result<CallNeeds, Fault> {
        Ok(CallNeeds::reading(self.url().map_or(Permission::Network.into(), |url| Need::host(&url, false))))
    }

    fn call(&self, arguments: WebSearchArguments, context: &CallContext) -> Result<Value, Fault> {
        let mut request = HttpRequest::get(self.url()?, ChosenBy::User);
        let count = arguments.count.unwrap_or(5);
        request.url.query_pairs_mut().append_pair("q", &arguments.query);
        let (results, snippet_key) = if let Some(key) = self.0.search.as_ref().and_then(WebSearchConfig::key) {
            let key = HeaderValue::try_from(key.get()?.trim())
                .map_err(|_| Fault::failed("the Brave key is not valid", "copy it again"))?;
            request.headers.insert("x-subscription-token", key);
            request.headers.insert(header::ACCEPT, HeaderValue::from_static("application/json"));
            request
                .url
                .query_pairs_mut()
                .append_pair("count", &count.to_string())
                .append_pair("text_decorations", "false");
            // If nothing is found, the response has no `web` field.
            (request.send(context)?.json("Brave")?["web"]["results"].clone(), "description")
        } else {
            request.url.query_pairs_mut().append_pair("format", "json");
            let response = request.send(context)?;
            if response.status == 403 {
                return Err(Fault::failed(
                    "SearXNG refuses JSON",
                    "add `json` to `search.formats` in its settings.yml",
                ));
            }
            let reply = response.json("SearXNG")?;
            if reply["results"][0].is_null() && !reply["unresponsive_engines"][0].is_null() {
                return Err(Fault::failed(
                    format!("SearXNG's engines did not answer: {}", reply["unresponsive_engines"]),
                    "",
                ));
            }
            (reply["results"].clone(), "content")
        };
        let hit = |hit: &Value| json!({"title": hit["title"], "url": hit["url"], "snippet": hit[snippet_key].as_str().unwrap_or_default()});
        Ok(
            json!({"query": arguments.query, "results": results.as_array().into_iter().flatten().take(count).map(hit).collect::<Value>()}),
        )
    }
}

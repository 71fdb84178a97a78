//! `http_request`, `web_fetch` and `web_search`.

use std::sync::Arc;

use jineng_action::{Access, Fault, Need, Permission, Scope};
use reqwest::Method;
use reqwest::header::{self, HeaderName, HeaderValue};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use url::Url;

use crate::{Setting, Settings, Typed};
use jineng_action::http::{ChosenBy, HttpRequest, parse_url, url_need};

/// Once parsed, even an empty object takes up to a kilobyte.
const MAX_OBJECTS: usize = 200_000;

pub(crate) struct HttpRequestTool;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct HttpArguments {
    url: String,
    /// GET unless given.
    method: Option<String>,
    #[serde(default)]
    headers: Map<String, Value>,
    /// Text is sent as it is, anything else as JSON.
    #[serde(default)]
    body: Value,
    #[serde(default)]
    query_params: Map<String, Value>,
}

impl HttpArguments {
    fn method(&self) -> Result<Method, Fault> {
        let name = self.method.as_deref().unwrap_or("GET").to_ascii_uppercase();
        let known =
            [Method::GET, Method::HEAD, Method::POST, Method::PUT, Method::PATCH, Method::DELETE, Method::OPTIONS];
        let method = known.into_iter().find(|method| *method == *name);
        method.ok_or_else(|| {
            Fault::invalid("that is no HTTP method", "use GET, HEAD, POST, PUT, PATCH, DELETE or OPTIONS")
        })
    }
}

impl Typed for HttpRequestTool {
    type Arguments = HttpArguments;
    const NAME: &'static str = "http_request";
    const DESCRIPTION: &'static str = "Sends an HTTP request. Gives status, headers, body (parsed if it is JSON) and \
        truncated. A status such as 404 is a result, not a failure.";
    const PERMISSION: Permission = Permission::Network;

    fn access(&self, arguments: &HttpArguments) -> Result<Access, Fault> {
        Ok(Access { needs: vec![url_need(&parse_url(&arguments.url)?)], changes: !arguments.method()?.is_safe() })
    }

    fn call(&self, arguments: HttpArguments, scope: &Scope) -> Result<Value, Fault> {
        let mut request = HttpRequest {
            method: arguments.method()?,
            ..HttpRequest::get(parse_url(&arguments.url)?, ChosenBy::Skill)
        };
        for (name, value) in arguments.query_params.iter().filter(|(_, value)| !value.is_null()) {
            for value in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
                request.url.query_pairs_mut().append_pair(name, &plain(value));
            }
        }
        for (name, value) in arguments.headers.iter().filter(|(_, value)| !value.is_null()) {
            // These would send the request, or a second one, somewhere that the gate has not seen.
            let key = HeaderName::try_from(name)
                .ok()
                .filter(|key| ![header::HOST, header::CONTENT_LENGTH, header::TRANSFER_ENCODING].contains(key));
            let (key, value) = key.zip(HeaderValue::try_from(plain(value)).ok()).ok_or_else(|| {
                Fault::invalid(
                    format!("the header `{}` cannot be sent", jineng_text::clip(name, 80)),
                    "remove it, or its line breaks",
                )
            })?;
            request.headers.insert(key, value);
        }
        let response = match arguments.body {
            Value::Null => request,
            Value::String(text) => HttpRequest { body: text.into_bytes(), ..request },
            other => request.with_json(&other),
        }
        .send(scope)?;
        let headers: Map<String, Value> = (response.headers.iter())
            .map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into()))
            .collect();
        let (text, is_json) = (response.text(), response.content_type().contains("json"));
        if is_json && text.matches('{').count() > MAX_OBJECTS {
            let message = format!("the answer ({}) has more than {MAX_OBJECTS} JSON objects", response.status);
            return Err(Fault::failed(message, "ask the service for a page at a time"));
        }
        let parsed = is_json.then(|| serde_json::from_str(&text).ok()).flatten();
        let body = parsed.unwrap_or(Value::String(text));
        Ok(
            json!({"status": response.status.as_u16(), "headers": headers, "body": body, "truncated": response.truncated}),
        )
    }
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

pub(crate) struct WebFetch;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct FetchArguments {
    url: String,
    /// The most characters of text; 20,000 unless given.
    #[serde(rename = "maxChars", alias = "max_chars")]
    max_chars: Option<usize>,
    /// Characters to skip, to read on after a cut.
    #[serde(default)]
    offset: usize,
}

impl Typed for WebFetch {
    type Arguments = FetchArguments;
    const NAME: &'static str = "web_fetch";
    const DESCRIPTION: &'static str = "Reads a web page as Markdown. Gives url, finalUrl, status, text and truncated.";
    const PERMISSION: Permission = Permission::Network;
    const READ_ONLY: bool = true;

    fn access(&self, arguments: &FetchArguments) -> Result<Access, Fault> {
        Ok(Access::reading(url_need(&parse_url(&arguments.url)?)))
    }

    fn call(&self, arguments: FetchArguments, scope: &Scope) -> Result<Value, Fault> {
        let mut request = HttpRequest::get(parse_url(&arguments.url)?, ChosenBy::Skill);
        request.headers.insert(header::ACCEPT, HeaderValue::from_static("text/markdown, text/html;q=0.9, */*;q=0.5"));
        let response = request.send(scope)?;
        response.success(response.url.host_str().unwrap_or_default())?;
        let text = response.text();
        if text.contains('\0') || response.content_type().contains("pdf") {
            return Err(Fault::failed(format!("the page is not text but {}", response.content_type()), ""));
        }
        let text = if response.content_type().contains("html") { crate::html::markdown(&text)? } else { text };
        let mut rest = text.chars().skip(arguments.offset);
        let shown: String = rest.by_ref().take(arguments.max_chars.unwrap_or(20_000)).collect();
        Ok(json!({
            "url": arguments.url, "finalUrl": response.url.as_str(), "status": response.status.as_u16(),
            "truncated": rest.next().is_some() || response.truncated, "text": shown,
        }))
    }
}

/// `[search]` in the config.
#[derive(Debug, Clone, Deserialize)]
#[serde(tag = "provider", rename_all = "lowercase", deny_unknown_fields)]
pub enum Search {
    /// An instance of SearXNG with JSON switched on.
    Searxng {
        /// Its base URL.
        url: Setting,
    },
    /// The Brave Search API.
    Brave {
        /// The subscription token.
        key: Setting,
    },
}

impl Search {
    pub(crate) fn key(&self) -> Option<&Setting> {
        if let Self::Brave { key } = self { Some(key) } else { None }
    }
}

pub(crate) struct WebSearch(pub Arc<Settings>);

#[derive(Deserialize, JsonSchema)]
pub(crate) struct SearchArguments {
    #[schemars(length(min = 1, max = 400))]
    query: String,
    /// 5 unless given.
    #[schemars(range(min = 1, max = 20))]
    count: Option<usize>,
}

impl WebSearch {
    fn url(&self) -> Result<Url, Fault> {
        match &self.0.search {
            Some(Search::Searxng { url }) => url.url("/search"),
            Some(Search::Brave { .. }) => self.0.endpoint("brave", "/res/v1/web/search"),
            None => Err(Fault::failed(
                "no search engine is configured",
                "add [search] to config.toml, with provider = \"searxng\" and url, or provider = \"brave\" and key",
            )),
        }
    }
}

impl Typed for WebSearch {
    type Arguments = SearchArguments;
    const NAME: &'static str = "web_search";
    const DESCRIPTION: &'static str = "Searches the web. Gives query and results, each with title, url and snippet.";
    const PERMISSION: Permission = Permission::Network;
    const READ_ONLY: bool = true;
    const IS_DATA: bool = true;

    fn access(&self, _: &SearchArguments) -> Result<Access, Fault> {
        Ok(Access::reading(self.url().map_or(Permission::Network.into(), |url| Need::host(&url, false))))
    }

    fn call(&self, arguments: SearchArguments, scope: &Scope) -> Result<Value, Fault> {
        let (mut request, count) = (HttpRequest::get(self.url()?, ChosenBy::User), arguments.count.unwrap_or(5));
        request.url.query_pairs_mut().append_pair("q", &arguments.query);
        let (results, snippet) = if let Some(key) = self.0.search.as_ref().and_then(Search::key) {
            let key = HeaderValue::try_from(key.get()?.trim())
                .map_err(|_| Fault::failed("the Brave key is not valid", "copy it again"))?;
            request.headers.insert("x-subscription-token", key);
            request.headers.insert(header::ACCEPT, HeaderValue::from_static("application/json"));
            request
                .url
                .query_pairs_mut()
                .append_pair("count", &count.to_string())
                .append_pair("text_decorations", "false");
            // With no hits there is no `web` at all.
            (request.send(scope)?.json("Brave")?["web"]["results"].clone(), "description")
        } else {
            request.url.query_pairs_mut().append_pair("format", "json");
            let response = request.send(scope)?;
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
        let hit = |hit: &Value| json!({"title": hit["title"], "url": hit["url"], "snippet": hit[snippet].as_str().unwrap_or_default()});
        Ok(
            json!({"query": arguments.query, "results": results.as_array().into_iter().flatten().take(count).map(hit).collect::<Value>()}),
        )
    }
}

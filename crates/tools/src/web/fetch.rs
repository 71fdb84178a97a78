//! The `web_fetch` tool, which reads a web page as Markdown.

use jineng_action::http::{ChosenBy, HttpRequest, parse_url, url_need};
use jineng_action::{CallContext, CallNeeds, Fault, Permission};
use reqwest::header::{self, HeaderValue};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::html;
use crate::typed::TypedTool;

pub(crate) struct WebFetchTool;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct WebFetchArguments {
    url: String,
    /// Maximum characters of text. Default 20000.
    #[serde(rename = "maxChars", alias = "max_chars")]
    max_chars: Option<usize>,
    /// Characters to skip, to continue truncated text.
    #[serde(default)]
    offset: usize,
}

impl TypedTool for WebFetchTool {
    type Arguments = WebFetchArguments;
    const NAME: &'static str = "web_fetch";
    const DESCRIPTION: &'static str = "Reads a web page as Markdown. Gives url, finalUrl, status, text and truncated.";
    const PERMISSION: Permission = Permission::Network;
    const READ_ONLY: bool = true;

    fn access(&self, arguments: &WebFetchArguments) -> Result<CallNeeds, Fault> {
        Ok(CallNeeds::reading(url_need(&parse_url(&arguments.url)?)))
    }

    fn call(&self, arguments: WebFetchArguments, context: &CallContext) -> Result<Value, Fault> {
        let mut request = HttpRequest::get(parse_url(&arguments.url)?, ChosenBy::Skill);
        request.headers.insert(header::ACCEPT, HeaderValue::from_static("text/markdown, text/html;q=0.9, */*;q=0.5"));
        let response = request.send(context)?;
        response.success(response.url.host_str().unwrap_or_default())?;
        let text = response.text();
        if text.contains('\0') || response.content_type().contains("pdf") {
            return Err(Fault::failed(format!("the page is not text but {}", response.content_type()), ""));
        }
        let text = if response.content_type().contains("html") { html::markdown(&text)? } else { text };
        let mut rest = text.chars().skip(arguments.offset);
        let shown: String = rest.by_ref().take(arguments.max_chars.unwrap_or(20_000)).collect();
        Ok(json!({
            "url": arguments.url, "finalUrl": response.url.as_str(), "status": response.status.as_u16(),
            "truncated": rest.next().is_some() || response.truncated, "text": shown,
        }))
    }
}

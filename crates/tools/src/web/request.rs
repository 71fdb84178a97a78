//! The `http_request` tool, which sends any HTTP request.

use jineng_action::http::{ChosenBy, HttpRequest, parse_url, url_need};
use jineng_action::{CallContext, CallNeeds, Fault, Permission};
use reqwest::Method;
use reqwest::header::{self, HeaderName, HeaderValue};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::typed::TypedTool;

/// The most objects that a JSON response may contain. Once parsed, even an empty object takes up to a kilobyte.
const MAX_JSON_OBJECTS: usize = 200_000;

pub(crate) struct HttpRequestTool;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct HttpRequestArguments {
    url: String,
    /// Default GET.
    method: Option<String>,
    #[serde(default)]
    headers: Map<String, Value>,
    /// Text is sent as it is, anything else as JSON.
    #[serde(default)]
    body: Value,
    #[serde(default)]
    query_params: Map<String, Value>,
}

impl HttpRequestArguments {
    fn method(&self) -> Result<Method, Fault> {
        let name = self.method.as_deref().unwrap_or("GET").to_ascii_uppercase();
        let known =
            [Method::GET, Method::HEAD, Method::POST, Method::PUT, Method::PATCH, Method::DELETE, Method::OPTIONS];
        let method = known.into_iter().find(|method| *method == *name);
        method.ok_or_else(|| {
            Fault::invalid(
                "`method` is not a supported HTTP method",
                "use GET, HEAD, POST, PUT, PATCH, DELETE or OPTIONS",
            )
        })
    }
}

impl TypedTool for HttpRequestTool {
    type Arguments = HttpRequestArguments;
    const NAME: &'static str = "http_request";
    const DESCRIPTION: &'static str = "Sends an HTTP request. Gives status, headers, body (parsed if it is JSON) and \
        truncated. A status such as 404 is a result, not a failure.";
    const PERMISSION: Permission = Permission::Network;

    fn access(&self, arguments: &HttpRequestArguments) -> Result<CallNeeds, Fault> {
        Ok(CallNeeds { needs: vec![url_need(&parse_url(&arguments.url)?)], changes: !arguments.method()?.is_safe() })
    }

    fn call(&self, arguments: HttpRequestArguments, context: &CallContext) -> Result<Value, Fault> {
        let mut request = HttpRequest {
            method: arguments.method()?,
            ..HttpRequest::get(parse_url(&arguments.url)?, ChosenBy::Skill)
        };
        for (name, value) in arguments.query_params.iter().filter(|(_, value)| !value.is_null()) {
            for value in jineng_text::one_or_many(value) {
                request.url.query_pairs_mut().append_pair(name, &to_text(value));
            }
        }
        for (name, value) in arguments.headers.iter().filter(|(_, value)| !value.is_null()) {
            // These headers could send the request, or a second one, to a host that the gate has not checked.
            let key = HeaderName::try_from(name)
                .ok()
                .filter(|key| ![header::HOST, header::CONTENT_LENGTH, header::TRANSFER_ENCODING].contains(key));
            let (key, value) = key.zip(HeaderValue::try_from(to_text(value)).ok()).ok_or_else(|| {
                Fault::invalid(
                    format!("the header `{}` cannot be sent", jineng_text::clip(name, 80)),
                    "remove the header, or the line breaks in it",
                )
            })?;
            request.headers.insert(key, value);
        }
        let response = match arguments.body {
            Value::Null => request,
            Value::String(text) => HttpRequest { body: text.into_bytes(), ..request },
            other => request.with_json(&other),
        }
        .send(context)?;
        let headers: Map<String, Value> = (response.headers.iter())
            .map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into()))
            .collect();
        let text = response.text();
        let is_json = response.content_type().contains("json");
        if is_json && text.matches('{').count() > MAX_JSON_OBJECTS {
            let message = format!("the response ({}) has more than {MAX_JSON_OBJECTS} JSON objects", response.status);
            return Err(Fault::failed(message, "ask the service for a page at a time"));
        }
        let parsed = is_json.then(|| serde_json::from_str(&text).ok()).flatten();
        let body = parsed.unwrap_or(Value::String(text));
        Ok(
            json!({"status": response.status.as_u16(), "headers": headers, "body": body, "truncated": response.truncated}),
        )
    }
}

/// Returns a string unchanged, and any other value as JSON.
fn to_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

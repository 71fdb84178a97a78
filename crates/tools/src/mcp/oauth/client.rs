//! The HTTP client of a connection, which puts the login's token on each request.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::stream::BoxStream;
use reqwest::StatusCode;
use reqwest::header::{HeaderName, HeaderValue};
use rmcp::model::ClientJsonRpcMessage;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse, StreamableHttpResponseLimits,
};

use super::tokens::TokenSource;

pub type HttpFailure = StreamableHttpError<reqwest::Error>;
type Headers = HashMap<HeaderName, HeaderValue>;
type Events = BoxStream<'static, Result<sse_stream::Sse, sse_stream::Error>>;

/// Returns whether the server answered 401. rmcp reports that in three ways, depending on the request and the headers.
pub fn is_unauthorized(error: &HttpFailure) -> bool {
    match error {
        StreamableHttpError::AuthRequired(_) => true,
        StreamableHttpError::UnexpectedServerResponse(text) => text.starts_with("HTTP 401"),
        StreamableHttpError::Client(error) => error.status() == Some(StatusCode::UNAUTHORIZED),
        _ => false,
    }
}

/// Without `tokens`, this sends each request as it is.
#[derive(Clone)]
pub struct BearerClient {
    pub http: reqwest::Client,
    pub tokens: Option<Arc<TokenSource>>,
}

impl BearerClient {
    /// Sends a request, and sends it once more with a new token if the server refuses the first. That is safe even for a
    /// call, because a server does not act on a request that it answers with 401.
    async fn send<T, F>(&self, request: impl Fn(Option<String>) -> F) -> Result<T, HttpFailure>
    where
        F: Future<Output = Result<T, HttpFailure>>,
    {
        let Some(tokens) = &self.tokens else { return request(None).await };
        let Some(token) = tokens.token().await? else { return request(None).await };
        let refusal = match request(Some(token.clone())).await {
            Err(error) if is_unauthorized(&error) => error,
            answer => return answer,
        };
        match tokens.replace(&token).await? {
            Some(fresh) => request(Some(fresh)).await,
            None => Err(refusal),
        }
    }
}

impl StreamableHttpClient for BearerClient {
    type Error = reqwest::Error;

    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<StreamableHttpPostResponse, HttpFailure> {
        self.send(|token| self.http.post_message(uri.clone(), message.clone(), session.clone(), token, headers.clone()))
            .await
    }

    async fn post_message_with_response_limits(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        headers: Headers,
        limits: StreamableHttpResponseLimits,
    ) -> Result<StreamableHttpPostResponse, HttpFailure> {
        self.send(|token| {
            self.http.post_message_with_response_limits(
                uri.clone(),
                message.clone(),
                session.clone(),
                token,
                headers.clone(),
                limits,
            )
        })
        .await
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<Events, HttpFailure> {
        self.send(|token| {
            self.http.get_stream(uri.clone(), session.clone(), last_event.clone(), token, headers.clone())
        })
        .await
    }

    async fn get_stream_with_max_sse_event_size(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _: Option<String>,
        headers: Headers,
        limit: usize,
    ) -> Result<Events, HttpFailure> {
        self.send(|token| {
            self.http.get_stream_with_max_sse_event_size(
                uri.clone(),
                session.clone(),
                last_event.clone(),
                token,
                headers.clone(),
                limit,
            )
        })
        .await
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<(), HttpFailure> {
        // The process may be about to end, so this starts no refresh whose result could be lost.
        let token = self.tokens.as_ref().and_then(|tokens| tokens.stored_token());
        self.http.delete_session(uri, session, token, headers).await
    }
}

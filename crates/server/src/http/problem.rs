//! Errors as RFC 9457 problem details.

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use jineng_core::{Error, ErrorKind};
use jineng_text::ErrorCode;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

/// A failed request.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub(super) struct Problem {
    title: &'static str,
    status: u16,
    /// What went wrong.
    detail: String,
    /// A stable name for the cause.
    #[schemars(with = "String")]
    code: ErrorCode,
    /// What to try.
    hint: String,
}

impl Problem {
    pub fn new(status: StatusCode, code: ErrorCode, detail: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            title: status.canonical_reason().unwrap_or_default(),
            status: status.as_u16(),
            detail: detail.into(),
            code,
            hint: hint.into(),
        }
    }

    /// Returns the problem for a request that can be tried again once the server has less to do.
    pub fn busy(detail: &str) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, ErrorCode::Busy, detail, "try again shortly")
    }

    /// Returns the problem with an `error` too, which is where OpenAI's clients look.
    pub fn for_openai(&self) -> Value {
        let kind = if self.status < 500 { "invalid_request_error" } else { "server_error" };
        let mut body = json!(self);
        body["error"] = json!({"message": format!("{}; {}", self.detail, self.hint), "type": kind, "code": self.code});
        body
    }

    pub fn invalid(cause: impl std::fmt::Display) -> Self {
        Self::new(
            StatusCode::BAD_REQUEST,
            ErrorCode::InvalidArguments,
            jineng_text::clip(&cause.to_string(), 300),
            "see /openapi.json",
        )
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let status = match (error.error_code(), error.kind()) {
            (ErrorCode::Conflict, _) => StatusCode::CONFLICT,
            (ErrorCode::ModelFailed | ErrorCode::ModelStuck, _) => StatusCode::BAD_GATEWAY,
            (ErrorCode::ContextOverflow | ErrorCode::LimitExceeded, _) => StatusCode::BAD_REQUEST,
            (ErrorCode::PackageTooLarge, _) => StatusCode::PAYLOAD_TOO_LARGE,
            (ErrorCode::PackageInvalid | ErrorCode::NoSkill, _) => StatusCode::UNPROCESSABLE_ENTITY,
            (ErrorCode::Io, _) | (_, ErrorKind::Setup) => StatusCode::SERVICE_UNAVAILABLE,
            (_, ErrorKind::NotFound) => StatusCode::NOT_FOUND,
            (_, ErrorKind::Refused) => StatusCode::FORBIDDEN,
            _ => StatusCode::BAD_REQUEST,
        };
        Self::new(status, error.error_code(), error.message(), error.hint())
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let advice = match self.status {
            401 => Some([(header::WWW_AUTHENTICATE, "Bearer")]),
            429 | 503 => Some([(header::RETRY_AFTER, "1")]),
            _ => None,
        };
        let kind = [(header::CONTENT_TYPE, "application/problem+json")];
        (status, advice, kind, axum::Extension(self.clone()), axum::Json(self)).into_response()
    }
}

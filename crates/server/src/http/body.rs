//! Large answers, which a slow reader must not be able to keep in memory without limit.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::sync::Arc;

use axum::body::{Body, Bytes, HttpBody};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use jineng_text::ErrorCode;
use tokio::io::AsyncReadExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::io::ReaderStream;

use super::problem::Problem;

/// In MiB. An answer of less than one is not counted.
const MAX_UNSENT: usize = 256;
/// In bytes.
const PIECE: usize = 64 << 10;

/// The room for answers that wait to be read.
pub(super) struct Unsent(Arc<Semaphore>);

struct Counted(Bytes, #[expect(dead_code, reason = "it is held until the bytes are sent")] OwnedSemaphorePermit);

impl AsRef<[u8]> for Counted {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Default for Unsent {
    fn default() -> Self {
        Self(Semaphore::new(MAX_UNSENT).into())
    }
}

impl Unsent {
    /// The same answer, if there is room for it.
    pub async fn admit(&self, response: Response) -> Result<Response, Problem> {
        let size = response.body().size_hint().exact().unwrap_or(0) >> 20;
        if size == 0 {
            return Ok(response);
        }
        let busy = || {
            let detail = "too many large answers are waiting to be read";
            Problem::new(StatusCode::SERVICE_UNAVAILABLE, ErrorCode::Busy, detail, "try again shortly")
        };
        let room = self.0.clone().try_acquire_many_owned(size.min(MAX_UNSENT as u64) as u32).map_err(|_| busy())?;
        let (parts, body) = response.into_parts();
        let bytes = axum::body::to_bytes(body, usize::MAX).await.map_err(|_| busy())?;
        Ok(Response::from_parts(parts, Bytes::from_owner(Counted(bytes, room)).into()))
    }
}

/// A file, sent a piece at a time. Its first piece tells whether it is text.
pub(super) fn stream(mut file: File) -> io::Result<Response> {
    let (size, mut start) = (file.metadata()?.len(), Vec::new());
    Read::take(&mut file, PIECE as u64).read_to_end(&mut start)?;
    let is_whole = start.len() < PIECE;
    let is_text = str::from_utf8(&start).err().is_none_or(|error| !is_whole && error.error_len().is_none());
    let kind = [(header::CONTENT_TYPE, if is_text { "text/plain; charset=utf-8" } else { "application/octet-stream" })];
    if is_whole {
        return Ok((kind, start).into_response());
    }
    file.rewind()?;
    let pieces = ReaderStream::with_capacity(tokio::fs::File::from_std(file).take(size), PIECE);
    Ok((kind, [(header::CONTENT_LENGTH, size)], Body::from_stream(pieces)).into_response())
}

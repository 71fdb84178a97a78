//! Large responses. A client that reads slowly must not be able to keep an unlimited amount of them in memory.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::sync::Arc;

use axum::body::{Body, Bytes, HttpBody};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use tokio::io::AsyncReadExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::io::ReaderStream;

use super::problem::Problem;

/// How many MiB of responses may wait to be read. A response of less than 1 MiB is not counted.
const MAX_UNSENT: usize = 256;
/// How many bytes of a file are sent at a time.
const CHUNK: usize = 64 << 10;

/// The memory limit for responses that wait to be read.
pub(super) struct UnsentBodies(Arc<Semaphore>);

struct CountedBytes(Bytes, #[expect(dead_code, reason = "it is held until the bytes are sent")] OwnedSemaphorePermit);

impl AsRef<[u8]> for CountedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Default for UnsentBodies {
    fn default() -> Self {
        Self(Semaphore::new(MAX_UNSENT).into())
    }
}

impl UnsentBodies {
    /// Returns the same response, counted against the limit until it has been sent. Fails if it does not fit.
    pub async fn admit(&self, response: Response) -> Result<Response, Problem> {
        let size = response.body().size_hint().exact().unwrap_or(0) >> 20;
        if size == 0 {
            return Ok(response);
        }
        let busy = || Problem::busy("too many large answers are waiting to be read");
        let room = self.0.clone().try_acquire_many_owned(size.min(MAX_UNSENT as u64) as u32).map_err(|_| busy())?;
        let (parts, body) = response.into_parts();
        let bytes = axum::body::to_bytes(body, usize::MAX).await.map_err(|_| busy())?;
        Ok(Response::from_parts(parts, Bytes::from_owner(CountedBytes(bytes, room)).into()))
    }
}

/// Returns a response that sends a file in chunks. The first chunk decides whether it is labelled as text.
pub(super) fn stream(mut file: File) -> io::Result<Response> {
    let size = file.metadata()?.len();
    let mut start = Vec::new();
    Read::take(&mut file, CHUNK as u64).read_to_end(&mut start)?;
    let is_whole = start.len() < CHUNK;
    let is_text = str::from_utf8(&start).err().is_none_or(|error| !is_whole && error.error_len().is_none());
    let kind = [(header::CONTENT_TYPE, if is_text { "text/plain; charset=utf-8" } else { "application/octet-stream" })];
    if is_whole {
        return Ok((kind, start).into_response());
    }
    file.rewind()?;
    let chunks = ReaderStream::with_capacity(tokio::fs::File::from_std(file).take(size), CHUNK);
    Ok((kind, [(header::CONTENT_LENGTH, size)], Body::from_stream(chunks)).into_response())
}

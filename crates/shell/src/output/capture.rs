//! Stores the start and the end of an output stream, and counts its bytes and lines.

use std::io::{self, Write};

/// An upper bound on the bytes in one token. Only long runs of a single character exceed it.
const BYTES_PER_TOKEN: usize = 16;
/// How much of the end of the stream is stored, so that its last line can be shown.
const TAIL_BYTES: usize = 512;

/// A writer that stores only as much as a token budget could show.
pub(crate) struct OutputCapture {
    head: Vec<u8>,
    head_limit: usize,
    tail: Vec<u8>,
    /// The size of the whole stream, including what was not stored.
    pub bytes: usize,
    newlines: usize,
}

impl OutputCapture {
    pub fn for_budget(tokens: usize) -> Self {
        let head_limit = tokens.saturating_mul(BYTES_PER_TOKEN).max(4096);
        Self { head: Vec::new(), head_limit, tail: Vec::new(), bytes: 0, newlines: 0 }
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.head).into_owned()
    }

    /// Returns whether the whole stream was stored.
    pub fn is_complete(&self) -> bool {
        self.bytes == self.head.len()
    }

    /// Returns whether the output is invalid UTF-8. A NUL byte alone does not make it binary: `find -print0` prints
    /// NUL.
    pub fn is_binary(&self) -> bool {
        str::from_utf8(&self.head).is_err_and(|error| error.error_len().is_some())
    }

    pub fn lines(&self) -> usize {
        self.newlines + usize::from(!self.tail.ends_with(b"\n"))
    }

    pub fn last_line(&self) -> String {
        String::from_utf8_lossy(&self.tail).lines().next_back().unwrap_or_default().to_owned()
    }
}

impl Write for OutputCapture {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.head.extend(&bytes[..bytes.len().min(self.head_limit - self.head.len())]);
        self.tail.extend(&bytes[bytes.len().saturating_sub(TAIL_BYTES)..]);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL_BYTES));
        self.bytes += bytes.len();
        self.newlines += memchr::memchr_iter(b'\n', bytes).count();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

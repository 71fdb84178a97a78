//! Keeping the start of a stream, and counting the rest.

use std::io::{self, Write};

/// No text takes more bytes a token than this, short of long runs of one character.
const BYTES_PER_TOKEN: usize = 16;
const TAIL: usize = 512;

pub(crate) struct OutputCapture {
    kept: Vec<u8>,
    room: usize,
    tail: Vec<u8>,
    pub bytes: usize,
    newlines: usize,
}

impl OutputCapture {
    pub fn for_budget(tokens: usize) -> Self {
        let room = tokens.saturating_mul(BYTES_PER_TOKEN).max(4096);
        Self { kept: Vec::new(), room, tail: Vec::new(), bytes: 0, newlines: 0 }
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.kept).into_owned()
    }

    pub fn is_complete(&self) -> bool {
        self.bytes == self.kept.len()
    }

    /// NUL alone is not enough: `find -print0` prints it.
    pub fn is_binary(&self) -> bool {
        str::from_utf8(&self.kept).is_err_and(|error| error.error_len().is_some())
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
        self.kept.extend(&bytes[..bytes.len().min(self.room - self.kept.len())]);
        self.tail.extend(&bytes[bytes.len().saturating_sub(TAIL)..]);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL));
        self.bytes += bytes.len();
        self.newlines += memchr::memchr_iter(b'\n', bytes).count();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

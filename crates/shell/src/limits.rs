//! The size limits that several commands share, and the detection of bashkit's own limit messages.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::Regex;

/// The most bytes that one command line may print, or may hold in memory between two commands.
pub(crate) const MAX_OUTPUT: usize = 256 << 20;
/// The longest line that a command reads, in bytes.
pub(crate) const MAX_LINE: usize = 64 << 20;
/// The largest text that is parsed for headings and tables, in bytes.
pub(crate) const MAX_DOCUMENT: usize = 64 << 20;

/// Returns the first line of `stderr` in which one of bashkit's commands says that it stopped at a limit.
///
/// The message has to be used because the exit code of a command inside a pipe is lost.
pub(crate) fn find_limit_message(stderr: &[u8]) -> Option<Cow<'_, str>> {
    static LIMIT_MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
        let words =
            r"(?m)^\w+: .*(?:limit.* (?:exceeded|reached)|exceeds limit|execution timed out|output truncated).*";
        Regex::new(words).expect("the pattern is valid")
    });
    LIMIT_MESSAGE.find(stderr).map(|found| String::from_utf8_lossy(found.as_bytes()))
}

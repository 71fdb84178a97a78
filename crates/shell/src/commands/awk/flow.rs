//! How control leaves a statement early, and the limit on the length of a string.

use super::value::{AwkText, AwkValue};
use crate::invocation::error::CommandError;
use crate::limits::MAX_LINE;

/// The reason why execution does not continue with the next statement.
pub(super) enum Jump {
    Break,
    Continue,
    Next,
    NextFile,
    Exit,
    Return(AwkValue),
    Error(CommandError),
}

impl<T: Into<CommandError>> From<T> for Jump {
    fn from(error: T) -> Self {
        Self::Error(error.into())
    }
}

/// The result of running part of a program. A jump is returned as an error, so that `?` passes it upwards.
pub(super) type AwkResult<T = ()> = Result<T, Jump>;

/// Converts a string to [`AwkText`]. Fails if it is longer than the limit.
pub(super) fn checked_text(text: String) -> AwkResult<AwkText> {
    check_length(text.len()).map(|()| text.into())
}

pub(super) fn check_length(bytes: usize) -> AwkResult {
    if bytes > MAX_LINE {
        Err(CommandError::Limit(format!("a string is longer than {} MiB", MAX_LINE >> 20)).into())
    } else {
        Ok(())
    }
}

/// Joins strings. It checks the length first, so that a string over the limit is never built.
pub(super) fn join(texts: &[AwkText], separator: &str) -> AwkResult<AwkText> {
    check_length(texts.iter().map(|text| text.len() + separator.len()).sum())?;
    checked_text(texts.join(separator))
}

//! How control leaves a statement early, and the limit on the length of a string.

use super::value::{AwkText, AwkValue};
use crate::invocation::error::CommandError;
use crate::limits::MAX_LINE;

/// Why running does not simply go on to the next statement.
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
    fn from(fault: T) -> Self {
        Self::Error(fault.into())
    }
}

pub(super) type AwkResult<T = ()> = Result<T, Jump>;

/// Refuses a text that has grown past the limit.
pub(super) fn bounded(text: String) -> AwkResult<AwkText> {
    check_length(text.len()).map(|()| text.into())
}

pub(super) fn check_length(bytes: usize) -> AwkResult {
    if bytes > MAX_LINE {
        Err(CommandError::Limit(format!("a text is longer than {} MiB", MAX_LINE >> 20)).into())
    } else {
        Ok(())
    }
}

/// Joins texts, refusing before it builds one that is too long.
pub(super) fn join(texts: &[AwkText], separator: &str) -> AwkResult<AwkText> {
    check_length(texts.iter().map(|text| text.len() + separator.len()).sum())?;
    bounded(texts.join(separator))
}

//! Exit codes: 0 for success, 1 if the answer is no, and 2 for wrong usage or a failure to start.

use std::process::ExitCode;

use jineng_core::{Error, ErrorKind};

pub type CommandResult = anyhow::Result<ExitCode>;

/// Exits with 0 if `is_success`, and otherwise with 1.
pub fn exit_with(is_success: bool) -> CommandResult {
    Ok(ExitCode::from(u8::from(!is_success)))
}

/// Returns the exit code of a command that has failed with this error.
pub fn code_of(error: &anyhow::Error) -> ExitCode {
    match error.downcast_ref::<Error>().map(Error::kind) {
        Some(ErrorKind::NotFound | ErrorKind::Refused) => ExitCode::from(1),
        _ => ExitCode::from(2),
    }
}

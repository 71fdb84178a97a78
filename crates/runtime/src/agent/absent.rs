//! What the scheduler and `doctor` are told in a build without the `agent` feature.

use jiff::Timestamp;
use jineng_text::ErrorCode;

use crate::{Error, ErrorKind, Outcome, Runtime, Session};

fn absent() -> Error {
    Error::new(ErrorKind::Setup, ErrorCode::NoModel, "this build has no agent", "build jineng with its `agent` feature")
}

impl Runtime {
    pub(crate) fn model_problem(&self) -> Option<Error> {
        Some(absent())
    }

    pub(crate) fn try_model(&self) -> Result<(), Error> {
        Err(absent())
    }
}

impl Session {
    pub(crate) fn carry_out_request(&self, _: &str, _: &str, _: Option<(i64, Timestamp)>) -> Result<Outcome, Error> {
        Err(absent())
    }
}

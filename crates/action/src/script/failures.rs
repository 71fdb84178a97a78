//! Tracks the failed calls of a running script. A failure that the script never checks makes the run fail.
//!
//! A script gets a failure as an ordinary map. The Rhai tag of its `error` string holds the failure's number, counted
//! from 1, so that reading the field can mark that failure as checked.

use rhai::{Dynamic, Map, Position};

/// The field of a result that holds the error message.
pub(super) const ERROR_KEY: &str = "error";

/// The failures of one run of a script.
#[derive(Default)]
pub(super) struct Failures {
    /// The failures in order. Each becomes `None` once the script has checked it.
    all: Vec<Option<FailedCall>>,
    /// How many failures there had been when the script last checked one.
    count_at_last_check: usize,
}

/// A call of a tool or a skill that failed.
pub(super) struct FailedCall {
    pub callee: String,
    pub message: String,
    pub position: Position,
}

/// What a script's source shows about how it checks for errors.
#[derive(Debug, Default)]
pub(super) struct ErrorChecks {
    /// The positions of the calls whose result is stored in a variable that is checked further down.
    pub checked_calls: Vec<Position>,
    /// Whether the script reads `error` through a computed key. If so, there is no telling which failures it has seen.
    pub uses_computed_key: bool,
}

impl Failures {
    /// Records a failure, and tags the `result` that the script gets for it.
    pub fn add(&mut self, failure: FailedCall, result: &mut Dynamic) {
        self.all.push(Some(failure));
        if let Some(error) = result.write_lock::<Map>().as_mut().and_then(|map| map.get_mut(ERROR_KEY)) {
            error.set_tag(self.all.len().try_into().unwrap_or_default());
        }
    }

    /// Records that the script has checked the failure at `index`.
    pub fn mark_checked(&mut self, index: usize) {
        self.count_at_last_check = self.all.len();
        if let Some(failure) = self.all.get_mut(index) {
            *failure = None;
        }
    }

    /// Returns the first unchecked failure that should fail the run.
    ///
    /// Unless the script crashed, a failure is excused if the source has a check for it that was skipped because the
    /// script was handling another failure, as in `if a.error != () || b.error != ()`.
    pub fn first_unchecked(self, checks: &ErrorChecks, has_crashed: bool) -> Option<FailedCall> {
        let is_excused = |index: usize, failure: &FailedCall| {
            checks.uses_computed_key
                || index < self.count_at_last_check && checks.checked_calls.contains(&failure.position)
        };
        let mut unchecked = self.all.into_iter().enumerate().filter_map(|(index, failure)| Some((index, failure?)));
        unchecked.find(|(index, failure)| has_crashed || !is_excused(*index, failure)).map(|(_, failure)| failure)
    }
}

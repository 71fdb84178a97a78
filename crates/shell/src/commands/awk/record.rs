//! The current input record. `fields` has the operations on it.

use super::value::{AwkText, AwkValue};

#[derive(Default)]
pub(super) struct InputRecord {
    pub text: AwkText,
    /// `FS` as it was when the record was read.
    pub separator: AwkText,
    /// Split only if a field is asked for.
    pub fields: Option<Vec<AwkValue>>,
}

//! The current input record. `fields` has the operations on it.

use super::value::{AwkText, AwkValue};

#[derive(Default)]
pub(super) struct InputRecord {
    pub text: AwkText,
    /// The value that `FS` had when the record was read.
    pub separator: AwkText,
    /// This is `None` until the program first uses a field.
    pub fields: Option<Vec<AwkValue>>,
}

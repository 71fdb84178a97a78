//! The parts of a source that do not reach the installed skills. Each is reported, so that nothing is lost silently.

use jineng_text::{clip, one_line};

/// How many items a message names before it only counts the rest.
const MAX_NAMED: usize = 6;

/// Something that was left out, or that may not have been read as it was meant.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Omission {
    /// A stable name for the kind, such as `twin_left_out`.
    pub code: &'static str,
    /// The path of the first thing that it is about.
    pub subject: String,
    /// What was left out, why, and what to do about it.
    pub message: String,
}

impl Omission {
    pub(crate) fn new(code: &'static str, subject: &str, message: &str) -> Self {
        Self { code, subject: one_line(subject), message: clip(&one_line(message), 1_000).into() }
    }

    /// Returns one omission for all the `items`, or `None` if there are none. `message` is given them as a list.
    pub(crate) fn of_all<T: AsRef<str>>(
        code: &'static str,
        items: impl IntoIterator<Item = T>,
        message: impl FnOnce(&str) -> String,
    ) -> Option<Self> {
        let items = Vec::from_iter(items);
        let mut list = Vec::from_iter(items.iter().take(MAX_NAMED).map(|item| clip(item.as_ref(), 120))).join(", ");
        if items.len() > MAX_NAMED {
            list += &format!(" and {} more", items.len() - MAX_NAMED);
        }
        Some(Self::new(code, items.first()?.as_ref(), &message(&list)))
    }
}

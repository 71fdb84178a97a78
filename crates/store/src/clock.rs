//! Times as the database stores them, in Unix milliseconds.

/// The length of a day in milliseconds.
pub(crate) const DAY: i64 = 86_400_000;

pub(crate) fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

pub(crate) fn time(milliseconds: i64) -> jiff::Timestamp {
    jiff::Timestamp::from_millisecond(milliseconds).unwrap_or_default()
}

//! The names of tokens and agents.

use jineng_core::Error;

/// Returns the name in the form in which it is stored, or an error if it is not allowed.
pub(crate) fn normalise(text: &str) -> Result<String, Error> {
    let key = jineng_skill::name::key(text);
    let is_valid =
        (1..=64).contains(&key.chars().count()) && key.chars().all(|c| c.is_alphanumeric() || "-.@".contains(c));
    if is_valid {
        Ok(key)
    } else {
        Err(Error::invalid("that cannot be a name", "use 1 to 64 letters, digits and hyphens"))
    }
}

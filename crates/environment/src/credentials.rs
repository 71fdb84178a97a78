//! Removing passwords from an installer's settings and messages.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

static USER_IN_URL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"://[^/\s]+@").expect("the pattern is valid"));

/// Removes the user name and password from every URL in the text.
pub(crate) fn without_credentials(text: &str) -> Cow<'_, str> {
    USER_IN_URL.replace_all(text, "://")
}

/// Returns whether a setting or a variable of this name holds a credential, or says where one is.
pub(crate) fn is_credential(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace('-', "_");
    ["auth", "token", "password", "username", "secret", "key", "client_cert", "netrc"]
        .iter()
        .any(|word| name.contains(word))
}

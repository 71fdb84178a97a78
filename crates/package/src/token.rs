//! Passing GitHub and GitLab tokens from the environment to git, in such a way that they are never saved.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

/// The variables that may hold the token for each origin. The first variable that is set is used.
const TOKEN_VARIABLES: [(&str, &[&str]); 2] =
    [("https://github.com", &["GITHUB_TOKEN", "GH_TOKEN"]), ("https://gitlab.com", &["GITLAB_TOKEN"])];
/// The helper creates this file in the repository when git asks it for a token.
const MARKER_FILE: &str = "token-given";

/// Pairs of an origin and its token.
pub(crate) struct GitTokens(pub Vec<(String, OsString)>);

impl GitTokens {
    pub fn from_environment() -> Self {
        let token = |(origin, variables): (&str, &[&str])| {
            let value = variables.iter().filter_map(std::env::var_os).find(|value| !value.is_empty())?;
            Some((origin.to_owned(), value))
        };
        Self(TOKEN_VARIABLES.into_iter().filter_map(token).collect())
    }

    /// Adds a credential helper for each token, which git asks only when that origin wants a password.
    pub fn add_helpers(&self, git: &mut Command) {
        for (number, (origin, token)) in self.0.iter().enumerate() {
            let variable = format!("JINENG_GIT_TOKEN_{number}");
            let answer = format!(r#": >"$GIT_DIR/{MARKER_FILE}"; echo username=oauth2; echo "password=${variable}""#);
            // git tells every helper to store a password that worked. The empty value disables the user's own helpers.
            git.arg("-c").arg(format!("credential.{origin}.helper="));
            git.arg("-c").arg(format!("credential.{origin}.helper=!f() {{ {answer}; }}; f"));
            git.env(variable, token);
        }
    }

    /// Returns whether git has asked for a token in this repository since the last call.
    pub fn was_given(repository: &Path) -> bool {
        std::fs::remove_file(repository.join(MARKER_FILE)).is_ok()
    }
}

//! Giving git the forges' tokens from the environment, in such a way that nothing saves them.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

/// Of a forge's variables, the first that is set is used.
const FORGES: [(&str, &[&str]); 2] =
    [("https://github.com", &["GITHUB_TOKEN", "GH_TOKEN"]), ("https://gitlab.com", &["GITLAB_TOKEN"])];
/// The helper creates this file in the repository when git asks it for a token.
const GIVEN: &str = "token-given";

/// Each token, after the origin that it is for.
pub(crate) struct GitTokens(pub Vec<(String, OsString)>);

impl GitTokens {
    pub fn of_environment() -> Self {
        let token = |(origin, variables): (&str, &[&str])| {
            let value = variables.iter().filter_map(std::env::var_os).find(|value| !value.is_empty())?;
            Some((origin.to_owned(), value))
        };
        Self(FORGES.into_iter().filter_map(token).collect())
    }

    /// Adds a credential helper for each token, which git asks only when that origin wants a password.
    pub fn offer(&self, git: &mut Command) {
        for (number, (origin, token)) in self.0.iter().enumerate() {
            let variable = format!("JINENG_GIT_TOKEN_{number}");
            let answer = format!(r#": >"$GIT_DIR/{GIVEN}"; echo username=oauth2; echo "password=${variable}""#);
            // git tells every helper to store a password that worked. The empty value sets the user's helpers aside.
            git.arg("-c").arg(format!("credential.{origin}.helper="));
            git.arg("-c").arg(format!("credential.{origin}.helper=!f() {{ {answer}; }}; f"));
            git.env(variable, token);
        }
    }

    /// Whether git has asked for a token in this repository since the last call.
    pub fn was_given(repository: &Path) -> bool {
        std::fs::remove_file(repository.join(GIVEN)).is_ok()
    }
}

//! Removes secrets from a request before it is stored, because people paste keys into prompts.

use std::sync::LazyLock;

use jineng_action::{REDACTED, redact};
use jineng_text::{clip, names_credential, one_line};
use regex::{Captures, Regex};

use crate::config::Config;

/// How many characters of a request are searched for secrets.
const MAX_READ: usize = 4_000;
/// How many characters of a request are stored.
const MAX_STORED: usize = 400;
/// A shorter value, as of a variable named `USE_AUTH`, is a setting and not a secret.
const SHORTEST_VARIABLE: usize = 8;

/// The forms of secrets. Of each match, the first group is kept and the rest is redacted.
static PATTERNS: LazyLock<[Regex; 11]> = LazyLock::new(|| {
    const NAME: &str = "(?i-u:password|passwd|passphrase|passcode|secret|token|api[ _-]?key)";
    const CHINESE_NAME: &str = "(?:密码|口令|密钥|秘钥|私钥|令牌)";
    const VALUE: &str = r#"[\s*:：=>]*(?:"[^"]*"|'[^']*'|[!-~]+)"#;
    [
        r"(?s)()-----BEGIN [A-Z ]*PRIVATE KEY-----.*",
        r"(://[^/\s:@]*:)[^/\s]+@",
        r"((?i-u:bearer|basic) )[A-Za-z0-9._~+/=-]{8,}",
        r"((?i-u:cookie): ?)(?:[!-:<>-~]+=[!-:<-~]*(?:; ?)?)+",
        r"((?:助记词|(?i-u:mnemonic|seed phrase|recovery phrase))[^\n]{0,8}?)(?:[a-z]{3,8}[ ,]+){11,}[a-z]{3,8}",
        &format!(r"({NAME}(?: (?:for|of) [!-~]+)? (?:is|was)(?-u:\b)|{NAME}(?:\**:\*\*|>| ?=>| ?:=)){VALUE}"),
        &format!(r"({CHINESE_NAME}\s*(?:[改换设]置?[成为]|[是为:：=])){VALUE}"),
        // Without "is" or a colon, the value counts only if it is not a plain word.
        &format!(r"((?:{NAME}|(?i-u:pwd)) |密码 ?|口令 ?| -u [!-9;-~]+:)[A-Za-z]*[0-9!#$%&*@][!-~]*"),
        r"((?:mysql|mariadb)[ -~]*? -p|sshpass -p ?|redis-cli[ -~]*? -a )[!-~]+",
        r"()(?-u:\b)(?:sk|pk|rk|gh[pousr]|glpat|xox[abprs]|hf|jn)[_-][A-Za-z0-9_-]{12,}",
        // The form of an AWS secret key, whose slashes would make it pass for short words.
        r"((?:^|[^A-Za-z0-9/+._-]))[A-Za-z0-9+][A-Za-z0-9/+]{39}(?-u:\b)",
    ]
    .map(pattern)
});
static ASSIGNMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"([A-Za-z_][A-Za-z0-9_.-]*)["']?\s*[=:：]\s*|--([A-Za-z-]+) "#));
static VALUE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^(?:"[^"]*"|'[^']*'|[!-~]+)"#));
static LONG_WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z0-9+_=-]{20,}"));

fn pattern(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// Removes the secrets that the config and the environment hold, and recognises others by their form.
pub struct Redactor(Vec<String>);

impl Redactor {
    pub(crate) fn new(config: &Config) -> Self {
        let variables =
            std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        let of_environment =
            variables.filter(|(name, value)| names_credential(name) && value.len() >= SHORTEST_VARIABLE);
        Self(of_environment.map(|(_, value)| value).chain(config.secrets()).collect())
    }

    /// Returns the request as it may be stored: on one line, short, and without secrets.
    pub fn clean(&self, request: &str) -> String {
        let mut text = redact(&clip(request, MAX_READ), &self.0);
        for pattern in &*PATTERNS {
            text = pattern.replace_all(&text, format!("${{1}}{REDACTED}")).into_owned();
        }
        let text = without_assigned(&text);
        let hide = |word: &Captures<'_>| if looks_random(&word[0]) { REDACTED.into() } else { word[0].to_owned() };
        clip(&one_line(&LONG_WORD.replace_all(&text, hide)), MAX_STORED).into_owned()
    }
}

/// Redacts the value in each `NAME=VALUE`, `NAME: VALUE` or `--NAME VALUE` whose name stands for a credential.
fn without_assigned(text: &str) -> String {
    let mut kept = String::new();
    let mut done = 0;
    for found in ASSIGNMENT.captures_iter(text) {
        let start = found.get_match().end();
        let is_secret = found.iter().skip(1).flatten().any(|name| names_credential(name.as_str()));
        if let Some(value) = VALUE.find(&text[start..]).filter(|_| is_secret && start >= done) {
            kept.extend([&text[done..start], REDACTED]);
            done = start + value.end();
        }
    }
    kept + &text[done..]
}

/// Returns whether a long word is more like a key than like `a-long-file-name` or `aLongFunctionName`.
fn looks_random(word: &str) -> bool {
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    let longest_part = word.split(['-', '_']).map(str::len).max().unwrap_or(0);
    let capitals = word.bytes().filter(u8::is_ascii_uppercase).count();
    longest_part >= 12 && (digits >= 2 || capitals * 3 >= word.len() && longest_part >= 20)
}

/// Removes the redaction marks from a stored request, since they are not the requester's words.
pub(super) fn without_marks(text: &str) -> String {
    text.replace(REDACTED, " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_found_by_their_value_their_name_or_their_form() {
        let redactor = Redactor(vec!["plainword".into()]);
        for request in [
            "deploy with plainword today",
            "deploy with DB_PASSWORD=hunter today",
            "deploy with \"apiKey\": \"hunter two\" today",
            "deploy with --token hunter today",
            "deploy with postgres://ann:hunter@db/a today",
            "deploy with https://a.cn/?q=1&access_token=hunter&x=2 today",
            "deploy with Authorization: Bearer hunterhunter today",
            "deploy, the password is hunter today",
            "deploy, password hunter2 today",
            "deploy，数据库密码是hunter，谢谢 today",
            "deploy，密码是：hunter today",
            "deploy，密码改成 hunter today",
            "deploy, **Password:** hunter today",
            "deploy, the password for admin is: hunter today",
            "deploy with <password>hunter</password> today",
            "deploy with password => \"hunter two\" today",
            "deploy with PASSWORD=a&hunter today",
            "deploy with mysql -u root -phunter today",
            "deploy with Cookie: a=1; session=hunter today",
            "deploy with hunterXUtnFE/K7MDENG/bPxRfiCYEXAMPLEKEYS today",
            "deploy，助记词是 hunter one six ten red oak ant bee cat dog elk hunter。 today",
            "deploy with sk-hunter-hunter-hunter today",
            "deploy with 0hunter4f9a8b7c6d5e4f3a2b1c today",
        ] {
            let stored = redactor.clean(request);
            assert!(!stored.contains("hunter") && !stored.contains("plainword") && !stored.contains("two"), "{stored}");
            assert!(stored.starts_with("deploy") && stored.ends_with(" today"), "{stored}");
        }
    }

    #[test]
    fn ordinary_requests_stay_as_they_are() {
        for request in [
            "reset my password and rotate the token cache",
            "why is getUserAccountSettingsById slow in k8s-cluster-2026-notes.md: see line 4",
            "忘记密码了怎么办",
        ] {
            assert_eq!(Redactor(Vec::new()).clean(request), request);
        }
    }
}

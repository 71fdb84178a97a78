//! Removes secrets from results, logs and records.

use std::sync::LazyLock;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;
use serde_json::Value;

/// The text that replaces a secret.
pub const REDACTED: &str = "[redacted]";
/// The shortest secret that is redacted, in characters. Redacting a shorter one would damage ordinary text and protect
/// nothing.
const MIN_SECRET_LENGTH: usize = 4;
const CREDENTIAL_SUFFIXES: [&str; 9] =
    ["authorization", "cookie", "password", "passwd", "secret", "token", "apikey", "api_key", "api-key"];

/// Replaces each of `secrets` in `value` with [`REDACTED`].
pub fn redact_value(value: &mut Value, secrets: &[String]) {
    Secrets::new(secrets).redact_value(value);
}

/// Returns `text` with each of `secrets` replaced by [`REDACTED`].
pub fn redact(text: &str, secrets: &[String]) -> String {
    let mut text = text.to_owned();
    Secrets::new(secrets).redact_text(&mut text);
    text
}

/// Values that are known to be secret.
#[derive(Debug, Default)]
pub(crate) struct Secrets(Vec<String>);

impl Secrets {
    pub fn new(known: &[String]) -> Self {
        let mut secrets = Self::default();
        for secret in known {
            secrets.add(secret);
        }
        secrets
    }

    /// Adds a secret, along with the forms that it takes in a URL and in JSON.
    pub fn add(&mut self, secret: &str) {
        let quoted = Value::from(secret).to_string();
        let forms = [
            secret.to_owned(),
            utf8_percent_encode(secret, NON_ALPHANUMERIC).to_string(),
            url::form_urlencoded::byte_serialize(secret.as_bytes()).collect(),
            quoted[1..quoted.len() - 1].to_owned(),
        ];
        for form in forms {
            if secret.chars().count() >= MIN_SECRET_LENGTH && !self.0.contains(&form) {
                self.0.push(form);
            }
        }
        // Longest first, because one secret may be part of another.
        self.0.sort_by_key(|form| std::cmp::Reverse(form.len()));
    }

    /// Adds the values in `arguments` that [`redact_by_name`] would redact.
    pub fn add_named(&mut self, arguments: &Value) {
        redact_credentials(&mut arguments.clone(), &mut |secret| self.add(secret));
    }

    pub fn redact_text(&self, text: &mut String) {
        for secret in &self.0 {
            if text.contains(secret) {
                *text = text.replace(secret, REDACTED);
            }
        }
    }

    pub fn redact_value(&self, value: &mut Value) {
        match value {
            _ if self.0.is_empty() => {}
            Value::String(text) => self.redact_text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.redact_value(item)),
            Value::Object(fields) => {
                let clean = |(mut key, mut field): (String, Value)| {
                    self.redact_text(&mut key);
                    self.redact_value(&mut field);
                    (key, field)
                };
                *fields = std::mem::take(fields).into_iter().map(clean).collect();
            }
            Value::Number(number) if self.0.contains(&number.to_string()) => *value = REDACTED.into(),
            _ => {}
        }
    }
}

/// Redacts each value whose name suggests a credential, in a field, a header, a command-line option or a query
/// parameter. It also redacts the password in a URL.
pub fn redact_by_name(arguments: &mut Value) {
    redact_credentials(arguments, &mut |_| {});
}

/// Returns the values that [`redact_by_name`] would hide.
pub fn credentials_in(value: &Value) -> Vec<String> {
    let mut all = Vec::new();
    redact_credentials(&mut value.clone(), &mut |found| all.push(found.into()));
    all
}

/// Redacts as [`redact_by_name`] does, and passes each value to `found` first.
fn redact_credentials(arguments: &mut Value, found: &mut dyn FnMut(&str)) {
    static IN_URL: LazyLock<Regex> = LazyLock::new(|| {
        let names = CREDENTIAL_SUFFIXES.join("|");
        Regex::new(&format!(r"(?i)([?&](?:key|[\w-]*(?:{names}))=)([^&#\s]+)|(://[^/\s:@]*:)([^/\s]+)(@)"))
            .expect("the pattern is valid")
    });
    match arguments {
        Value::String(text) => match text.strip_prefix('-').and_then(|option| option.split_once('=')) {
            Some((name, value)) if is_credential(name, Some(value)) => {
                found(value);
                *text = format!("-{name}={REDACTED}");
            }
            _ if text.contains("://") => {
                let values = IN_URL.captures_iter(text).filter_map(|parts| parts.get(2).or(parts.get(4)));
                values.for_each(|value| found(value.as_str()));
                *text = IN_URL.replace_all(text, format!("${{1}}${{3}}{REDACTED}${{5}}")).into_owned();
            }
            _ => {}
        },
        Value::Array(items) => {
            let mut option = String::new();
            for item in items {
                let next = item.as_str().filter(|text| text.starts_with('-') && !text.contains('=')).map(String::from);
                redact_if_credential(if next.is_some() { "" } else { &option }, item, found);
                option = next.unwrap_or_default();
            }
        }
        Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| redact_if_credential(key, field, found)),
        _ => {}
    }
}

fn redact_if_credential(name: &str, value: &mut Value, found: &mut dyn FnMut(&str)) {
    if !is_credential(name, value.as_str()) {
        return redact_credentials(value, found);
    }
    match std::mem::replace(value, REDACTED.into()) {
        Value::String(text) => {
            // A script may show a header's value without its scheme.
            if let Some(token) = text.strip_prefix("Bearer ") {
                found(token);
            }
            found(&text);
        }
        Value::Number(number) => found(&number.to_string()),
        _ => {}
    }
}

/// Returns whether an argument of a call holds a credential, judging by how its name ends.
///
/// This is narrower than [`jineng_text::names_credential`], which is meant for config and environment variables. That
/// function looks at every word of a name, and also accepts words such as `key`, `auth` and `sig`. Here it would hide
/// ordinary arguments, such as the `key` of a `storage` call or a `token_address`. This function also looks at the
/// value, so that a `token` that names a coin stays visible.
fn is_credential(name: &str, value: Option<&str>) -> bool {
    static COIN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("^([A-Za-z]{2,8}|0x[0-9a-fA-F]{40})$").expect("the pattern is valid"));
    let name = name.trim_start_matches('-').to_ascii_lowercase();
    // In a finance skill, `token` means a coin, given by its symbol or its address.
    let is_coin = name == "token" && value.is_some_and(|value| COIN.is_match(value));
    CREDENTIAL_SUFFIXES.iter().any(|suffix| name.ends_with(suffix)) && !is_coin
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn credentials_are_known_by_their_names() {
        let mut arguments =
            json!({"url": "https://ann:pw@a.cn/?q=1&access_token=t&x=2", "headers": {"X-Api-Key": "k", "Accept": "*"}});
        redact_by_name(&mut arguments);
        assert_eq!(arguments["url"], "https://ann:[redacted]@a.cn/?q=1&access_token=[redacted]&x=2");
        assert_eq!(arguments["headers"], json!({"X-Api-Key": REDACTED, "Accept": "*"}));
    }

    #[test]
    fn a_named_credential_is_redacted_everywhere_and_a_coin_is_not() {
        let mut secrets = Secrets::default();
        secrets.add_named(&json!({
            "Authorization": "Bearer first-one",
            "args": ["--password", "second-one", "--api-key=third-one", "--city", "Paris"],
            "token": "USDT",
        }));
        let mut text = "first-one second-one third-one Paris USDT".to_owned();
        secrets.redact_text(&mut text);
        assert_eq!(text, "[redacted] [redacted] [redacted] Paris USDT");
    }
}

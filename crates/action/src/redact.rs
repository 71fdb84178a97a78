//! Keeping secrets out of results, logs and records.

use std::sync::LazyLock;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;
use serde_json::Value;

/// What stands in a secret's place.
pub const REDACTED: &str = "[redacted]";
/// Anything shorter would blank out ordinary text, and protects nothing.
const SHORTEST: usize = 4;
const SENSITIVE_ENDINGS: [&str; 9] =
    ["authorization", "cookie", "password", "passwd", "secret", "token", "apikey", "api_key", "api-key"];

/// `text` without any of `secrets`.
pub fn redact(text: &str, secrets: &[String]) -> String {
    let mut text = text.to_owned();
    Secrets::new(secrets).text(&mut text);
    text
}

/// Values that are known to be secret.
#[derive(Debug, Default)]
pub(crate) struct Secrets(Vec<String>);

impl Secrets {
    pub fn new(known: &[String]) -> Self {
        let mut secrets = Self::default();
        known.iter().for_each(|secret| secrets.add(secret));
        secrets
    }

    /// Remembers it as it is, and as it would look in a URL or in JSON.
    pub fn add(&mut self, secret: &str) {
        let quoted = Value::from(secret).to_string();
        let forms = [
            secret.to_owned(),
            utf8_percent_encode(secret, NON_ALPHANUMERIC).to_string(),
            url::form_urlencoded::byte_serialize(secret.as_bytes()).collect(),
            quoted[1..quoted.len() - 1].to_owned(),
        ];
        for form in forms {
            if secret.chars().count() >= SHORTEST && !self.0.contains(&form) {
                self.0.push(form);
            }
        }
        // One secret may be part of another.
        self.0.sort_by_key(|form| std::cmp::Reverse(form.len()));
    }

    pub fn text(&self, text: &mut String) {
        for secret in &self.0 {
            if text.contains(secret) {
                *text = text.replace(secret, REDACTED);
            }
        }
    }

    pub fn value(&self, value: &mut Value) {
        match value {
            _ if self.0.is_empty() => {}
            Value::String(text) => self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.value(item)),
            Value::Object(fields) => {
                let clean = |(mut key, mut field): (String, Value)| {
                    self.text(&mut key);
                    self.value(&mut field);
                    (key, field)
                };
                *fields = std::mem::take(fields).into_iter().map(clean).collect();
            }
            Value::Number(number) if self.0.contains(&number.to_string()) => *value = REDACTED.into(),
            _ => {}
        }
    }
}

/// Blanks what looks like a credential by its name: a field, a header, a query parameter or a URL's password.
pub fn by_name(arguments: &mut Value) {
    static IN_URL: LazyLock<Regex> = LazyLock::new(|| {
        let names = SENSITIVE_ENDINGS.join("|");
        Regex::new(&format!(r"(?i)([?&](?:key|[\w-]*(?:{names}))=)[^&#\s]+|(://[^/\s:@]*:)[^/\s]+(@)"))
            .expect("the pattern is valid")
    });
    match arguments {
        Value::String(text) if text.contains("://") => {
            *text = IN_URL.replace_all(text, format!("${{1}}${{2}}{REDACTED}${{3}}")).into_owned();
        }
        Value::Array(items) => items.iter_mut().for_each(by_name),
        Value::Object(fields) => {
            for (key, field) in fields {
                let ends_with = |ending: &&str| {
                    let start = key.len().checked_sub(ending.len());
                    start.and_then(|start| key.get(start..)).is_some_and(|end| end.eq_ignore_ascii_case(ending))
                };
                if SENSITIVE_ENDINGS.iter().any(ends_with) { *field = REDACTED.into() } else { by_name(field) }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn credentials_are_known_by_their_names() {
        let mut arguments =
            json!({"url": "https://ann:pw@a.cn/?q=1&access_token=t&x=2", "headers": {"X-Api-Key": "k", "Accept": "*"}});
        by_name(&mut arguments);
        assert_eq!(arguments["url"], "https://ann:[redacted]@a.cn/?q=1&access_token=[redacted]&x=2");
        assert_eq!(arguments["headers"], json!({"X-Api-Key": REDACTED, "Accept": "*"}));
    }
}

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

    /// Remembers those of the arguments that [`by_name`] would blank.
    pub fn add_named(&mut self, arguments: &Value) {
        blank(&mut arguments.clone(), &mut |secret| self.add(secret));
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

/// Blanks what looks like a credential by its name: a field, a header, an option of a command line, a query parameter or
/// a URL's password.
pub fn by_name(arguments: &mut Value) {
    blank(arguments, &mut |_| {});
}

/// `found` is shown each value before it is blanked.
fn blank(arguments: &mut Value, found: &mut dyn FnMut(&str)) {
    static IN_URL: LazyLock<Regex> = LazyLock::new(|| {
        let names = SENSITIVE_ENDINGS.join("|");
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
                blank_if_credential(if next.is_some() { "" } else { &option }, item, found);
                option = next.unwrap_or_default();
            }
        }
        Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| blank_if_credential(key, field, found)),
        _ => {}
    }
}

fn blank_if_credential(name: &str, value: &mut Value, found: &mut dyn FnMut(&str)) {
    if !is_credential(name, value.as_str()) {
        return blank(value, found);
    }
    match std::mem::replace(value, REDACTED.into()) {
        Value::String(text) => {
            // A script may show a header's value without its scheme.
            text.strip_prefix("Bearer ").into_iter().chain([&*text]).for_each(found);
        }
        Value::Number(number) => found(&number.to_string()),
        _ => {}
    }
}

fn is_credential(name: &str, value: Option<&str>) -> bool {
    static COIN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("^([A-Za-z]{2,8}|0x[0-9a-fA-F]{40})$").expect("the pattern is valid"));
    let name = name.trim_start_matches('-').to_ascii_lowercase();
    // To a finance skill a `token` is a coin, by its symbol or its address.
    let is_coin = name == "token" && value.is_some_and(|value| COIN.is_match(value));
    SENSITIVE_ENDINGS.iter().any(|ending| name.ends_with(ending)) && !is_coin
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

    #[test]
    fn a_named_credential_is_blanked_wherever_it_turns_up_and_a_coin_is_not() {
        let mut secrets = Secrets::default();
        secrets.add_named(&json!({
            "Authorization": "Bearer first-one",
            "args": ["--password", "second-one", "--api-key=third-one", "--city", "Paris"],
            "token": "USDT",
        }));
        let mut text = "first-one second-one third-one Paris USDT".to_owned();
        secrets.text(&mut text);
        assert_eq!(text, "[redacted] [redacted] [redacted] Paris USDT");
    }
}

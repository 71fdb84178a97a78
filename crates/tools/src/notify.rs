//! `notification`: a message to a recipient that the user configured.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use hmac::{Hmac, KeyInit, Mac};
use jineng_action::{Fault, Permission, Scope};
use jineng_text::clip;
use reqwest::Method;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IntoDeserializer;
use serde_json::{Value, json};
use url::Url;

use crate::{Setting, Settings, Typed};
use jineng_action::http::{ChosenBy, HttpRequest, HttpResponse};

/// In UTF-16 units, the strictest reading of Telegram's 4,096 characters. It is within Feishu's and DingTalk's 20 kB.
const MAX_LENGTH: usize = 4_096;
/// WeCom's limit, in bytes.
const MAX_WECOM_LENGTH: usize = 2_048;
/// A longer message goes in this many parts at most.
const MAX_PARTS: usize = 5;
/// Feishu turns messages away under load, most often on the hour, which is when schedules run.
const FEISHU_BUSY: i64 = 11_232;
const DINGTALK_TOO_FAST: [i64; 2] = [130_101, 410_100];

/// `[notify.NAME]` in the config.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Channel {
    /// The channel's name, unless given.
    kind: Option<Kind>,
    /// Telegram's bot token and chat.
    token: Option<Setting>,
    chat_id: Option<Setting>,
    /// Further Telegram chats that a skill may name.
    other_chats: Vec<Setting>,
    /// The webhook of the other kinds.
    url: Option<Setting>,
    /// Feishu's or DingTalk's signing secret.
    secret: Option<Setting>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Telegram,
    Webhook,
    #[serde(alias = "lark")]
    Feishu,
    Dingtalk,
    #[serde(alias = "wework")]
    Wecom,
}

impl Channel {
    /// Fills in each of its settings, to find one that needs a variable that is not set.
    pub fn check(&self) -> Result<(), Fault> {
        let settings = [&self.token, &self.chat_id, &self.url, &self.secret].into_iter().flatten();
        settings.chain(&self.other_chats).try_for_each(|setting| setting.get().map(drop))
    }

    pub(crate) fn secrets(&self) -> Vec<String> {
        let mut secrets: Vec<String> = [&self.token, &self.url, &self.secret]
            .into_iter()
            .flatten()
            .filter_map(|setting| setting.get().ok())
            .collect();
        // A webhook's token is the end of its URL.
        let ends = secrets.iter().filter_map(|secret| secret.rsplit(['/', '=']).next().filter(|end| end.len() >= 16));
        secrets.extend(ends.map(String::from).collect::<Vec<_>>());
        secrets
    }
}

pub(crate) struct Notification(pub Arc<Settings>);

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Arguments {
    /// telegram, webhook, feishu, dingtalk, wecom, or a name from the user's config. Needed if there are several.
    channel: Option<String>,
    #[schemars(length(min = 1))]
    message: String,
    title: Option<String>,
    /// One of the Telegram chats that the user configured.
    chat_id: Option<String>,
    /// The webhook that the user configured.
    url: Option<String>,
}

impl Typed for Notification {
    type Arguments = Arguments;
    const NAME: &'static str = "notification";
    const DESCRIPTION: &'static str =
        "Sends plain text to a recipient that the user configured. Gives status \"sent\".";
    const PERMISSION: Permission = Permission::Notify;

    fn call(&self, arguments: Arguments, scope: &Scope) -> Result<Value, Fault> {
        let recipient = self.recipient(&arguments)?;
        let text =
            arguments.title.iter().chain([&arguments.message]).map(String::as_str).collect::<Vec<_>>().join("\n");
        let (parts, each) = match recipient.kind {
            Kind::Webhook => (vec![text.as_str()], format!("{MAX_LENGTH} characters")),
            Kind::Wecom => (split(&text, MAX_WECOM_LENGTH, char::len_utf8), format!("{MAX_WECOM_LENGTH} bytes")),
            _ => (split(&text, MAX_LENGTH, char::len_utf16), format!("{MAX_LENGTH} characters")),
        };
        if parts.len() > MAX_PARTS || text.chars().count() > MAX_PARTS * MAX_LENGTH {
            return Err(Fault::invalid(
                format!("the message is longer than {MAX_PARTS} parts of {each}"),
                "shorten it",
            ));
        }
        for (sent, part) in parts.iter().enumerate() {
            recipient.send(part, &arguments, scope).map_err(|mut fault| {
                if sent > 0 {
                    fault.message += &format!(" (after {sent} of {} parts were sent)", parts.len());
                }
                fault
            })?;
        }
        Ok(json!({"status": "sent", "channel": recipient.name}))
    }
}

struct Recipient<'a> {
    name: &'a str,
    kind: Kind,
    url: Url,
    chat_id: String,
    secret: Option<String>,
}

impl Notification {
    fn recipient(&self, arguments: &Arguments) -> Result<Recipient<'_>, Fault> {
        let channels = &self.0.notify;
        let wanted = arguments.channel.as_deref().map(str::to_lowercase);
        let named = channels.iter().find(|(name, _)| Some(name.to_lowercase()) == wanted);
        let kind_of =
            |name: &str| Kind::deserialize(IntoDeserializer::<serde::de::value::Error>::into_deserializer(name)).ok();
        let fitting: Vec<_> = (channels.iter())
            .filter(|(_, channel)| {
                wanted.as_deref().is_none_or(|wanted| channel.kind.is_some() && channel.kind == kind_of(wanted))
            })
            .collect();
        let (name, channel) = named.or(if let [only] = fitting[..] { Some(only) } else { None }).ok_or_else(|| {
            let choice =
                format!("set `channel` to one of {}", Vec::from_iter(channels.keys().map(String::as_str)).join(", "));
            match wanted.as_deref().map(|wanted| clip(wanted, 40)) {
                _ if !fitting.is_empty() => Fault::failed("several channels are configured", choice),
                None => Fault::failed("no channel is configured", "add one, such as [notify.telegram], to config.toml"),
                Some(shown) => {
                    let choice = if channels.is_empty() { String::new() } else { format!("{choice}, or ") };
                    Fault::failed(
                        format!("no `{shown}` channel is configured"),
                        format!("{choice}add [notify.{shown}] to config.toml"),
                    )
                }
            }
        })?;
        let lacking = |key: &str| Fault::failed(format!("[notify.{name}] has no `{key}`"), "add it to config.toml");
        let unknown = |what: &str| {
            Fault::denied(
                format!("that {what} is not one that the user configured"),
                format!("leave it out, or add it to [notify.{name}] in config.toml"),
            )
        };
        let kind = channel.kind.or_else(|| kind_of(&name.to_lowercase())).ok_or_else(|| lacking("kind"))?;
        let (url, chat_id) = if kind == Kind::Telegram {
            let chats =
                channel.chat_id.iter().chain(&channel.other_chats).map(Setting::get).collect::<Result<Vec<_>, _>>()?;
            let chat = match &arguments.chat_id {
                Some(wanted) => chats.iter().find(|chat| *chat == wanted).ok_or_else(|| unknown("chat")),
                None => chats.first().ok_or_else(|| lacking("chat_id")),
            };
            let token = channel.token.as_ref().ok_or_else(|| lacking("token"))?.get()?;
            (self.0.endpoint("telegram", &format!("/bot{}/sendMessage", token.trim()))?, chat?.clone())
        } else {
            (channel.url.as_ref().ok_or_else(|| lacking("url"))?.url("")?, String::new())
        };
        if kind != Kind::Telegram
            && arguments.url.as_deref().is_some_and(|given| Url::parse(given).as_ref() != Ok(&url))
        {
            return Err(unknown("URL"));
        }
        Ok(Recipient { name, kind, url, chat_id, secret: channel.secret.as_ref().map(Setting::get).transpose()? })
    }
}

impl Recipient<'_> {
    fn send(&self, text: &str, arguments: &Arguments, scope: &Scope) -> Result<(), Fault> {
        let mut tries = 1;
        loop {
            let (url, body) = self.envelope(text, arguments, scope)?;
            let request =
                HttpRequest { method: Method::POST, ..HttpRequest::get(url, ChosenBy::User) }.with_json(&body);
            let response = request.send(scope)?;
            let reply: Value = serde_json::from_slice(&response.body).unwrap_or_default();
            if self.kind != Kind::Feishu || reply["code"] != FEISHU_BUSY || tries == 3 {
                return self.accepted(&response, &reply);
            }
            scope.sleep(Duration::from_secs(2))?;
            tries += 1;
        }
    }

    fn envelope(&self, text: &str, arguments: &Arguments, scope: &Scope) -> Result<(Url, Value), Fault> {
        let (mut url, now) = (self.url.clone(), jiff::Timestamp::now());
        let body = match self.kind {
            // With no `parse_mode`, the text is never read as markup.
            Kind::Telegram => json!({"chat_id": self.chat_id, "text": text}),
            // Slack and Mattermost read `text`, in which `<!channel>` or `@all` would ring everyone.
            Kind::Webhook => {
                let escapes = [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("@", "@\u{200B}")];
                let text = escapes.iter().fold(text.to_owned(), |text, (mark, safe)| text.replace(mark, safe));
                json!({"text": text, "title": arguments.title, "message": arguments.message, "skill": scope.actor().name})
            }
            Kind::Feishu => {
                // `<at ...>` in a text would ring the whole group.
                let mut body = json!({"msg_type": "text", "content": {"text": text.replace("<at", "<\u{200B}at")}});
                if let Some(secret) = &self.secret {
                    body["timestamp"] = now.as_second().to_string().into();
                    body["sign"] = sign(&format!("{}\n{secret}", now.as_second()), "")?.into();
                }
                body
            }
            Kind::Wecom => json!({"msgtype": "text", "text": {"content": text.replace("<@", "<\u{200B}@")}}),
            Kind::Dingtalk => {
                if let Some(secret) = &self.secret {
                    let time = now.as_millisecond().to_string();
                    url.query_pairs_mut()
                        .append_pair("timestamp", &time)
                        .append_pair("sign", &sign(secret, &format!("{time}\n{secret}"))?);
                }
                json!({"msgtype": "text", "text": {"content": text}})
            }
        };
        Ok((url, body))
    }

    /// Many services refuse a message with status 200.
    fn accepted(&self, response: &HttpResponse, reply: &Value) -> Result<(), Fault> {
        let (is_taken, reason) = match self.kind {
            Kind::Webhook => {
                response.success(self.name)?;
                let reasons = ["errmsg", "msg", "error", "message", "description"].map(|key| &reply[key]);
                (!is_refusal(reply), reasons.into_iter().find(|reason| reason.is_string()).unwrap_or(&Value::Null))
            }
            Kind::Telegram => (reply["ok"] == true, &reply["description"]),
            Kind::Feishu => (reply["code"] == 0 || reply["StatusCode"] == 0, &reply["msg"]),
            Kind::Dingtalk | Kind::Wecom => (reply["errcode"] == 0, &reply["errmsg"]),
        };
        if is_taken {
            return Ok(());
        }
        let reason = reason
            .as_str()
            .map_or_else(|| format!("it answered {}", response.status), |reason| clip(reason, 300).into());
        let is_busy = response.status == 429
            || reply["code"] == FEISHU_BUSY
            || DINGTALK_TOO_FAST.iter().any(|code| reply["errcode"] == *code);
        let hint =
            if is_busy { "try again later".into() } else { format!("check [notify.{}] in config.toml", self.name) };
        Err(Fault::failed(format!("{} did not take the message: {reason}", self.name), hint))
    }
}

/// Whether the answer of a service that is not known says no, in one of the usual ways.
fn is_refusal(reply: &Value) -> bool {
    // Some services put an HTTP status there, and some count from 0 or 1 for success.
    let is_failure = |code: i64| !matches!(code, 0 | 1 | 200..300);
    ["ok", "success"].iter().any(|key| reply[key] == false)
        || ["errcode", "errno", "StatusCode"].iter().any(|key| reply[key].as_i64().is_some_and(|code| code != 0))
        || reply["code"].as_i64().is_some_and(is_failure)
        || reply["status"] == "error"
        || reply["error"].as_str().map_or(reply["error"].is_object() || reply["error"] == true, |text| !text.is_empty())
}

fn sign(key: &str, message: &str) -> Result<String, Fault> {
    let mac =
        Hmac::<sha2::Sha256>::new_from_slice(key.as_bytes()).map_err(|error| Fault::failed(error.to_string(), ""))?;
    Ok(base64::engine::general_purpose::STANDARD.encode(mac.chain_update(message).finalize().into_bytes()))
}

/// Pieces within the limit, cut at the end of a line where one is near.
fn split(mut text: &str, limit: usize, length: fn(char) -> usize) -> Vec<&str> {
    let mut parts = Vec::new();
    while !text.is_empty() && parts.len() <= MAX_PARTS {
        let mut units = 0;
        let over = text.char_indices().find(|(_, character)| {
            units += length(*character);
            units > limit
        });
        let line_end = |end: usize| text[..end].rfind('\n').filter(|at| *at > end / 2).map_or(end, |at| at + 1);
        let (part, rest) = text.split_at(over.map_or(text.len(), |(end, _)| line_end(end)));
        parts.push(part);
        text = rest;
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_message_is_cut_where_telegram_counts_its_limit() {
        let text = "跌".repeat(4_095) + "📉 and on";
        assert_eq!(split(&text, MAX_LENGTH, char::len_utf16)[1], "📉 and on");
    }

    #[test]
    fn a_refusal_is_told_from_the_usual_ways_of_saying_yes() {
        let refusals =
            [json!({"errcode": 40_008}), json!({"ok": false}), json!({"code": 19_002}), json!({"error": "no"})];
        assert!(refusals.iter().all(is_refusal));
        let yeses =
            [json!(null), json!("ok"), json!({"errcode": 0}), json!({"code": 200, "error": null}), json!({"id": 7})];
        assert!(!yeses.iter().any(is_refusal));
    }

    #[test]
    fn signing_is_hmac_sha256_in_base64() {
        // Test case 2 of RFC 4231.
        assert_eq!(
            sign("Jefe", "what do ya want for nothing?").unwrap(),
            "W9zBRr9gdU5qBCQmCJV1x1oAPwidJzmDnexYuWTsOEM="
        );
    }
}

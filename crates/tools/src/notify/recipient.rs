//! Sends a message in the format of each service, and finds out whether the service accepted it.

use std::time::Duration;

use base64::Engine;
use hmac::{Hmac, KeyInit, Mac};
use jineng_action::http::{ChosenBy, HttpRequest, HttpResponse, possibly_delivered};
use jineng_action::{CallContext, Fault};
use jineng_text::clip;
use reqwest::Method;
use serde_json::{Value, json};
use url::Url;

use super::channel::ChannelKind;

/// Feishu's error code when it is overloaded. That happens most often on the hour, which is when schedules run.
const FEISHU_BUSY: i64 = 11_232;
/// DingTalk's error codes for sending too many messages.
const DINGTALK_TOO_FAST: [i64; 2] = [130_101, 410_100];

/// A channel with its settings expanded, ready to be sent to.
pub(super) struct Recipient<'a> {
    /// The name of the channel in the config.
    pub name: &'a str,
    pub kind: ChannelKind,
    pub url: Url,
    /// The Telegram chat. It is empty for the other kinds.
    pub chat_id: String,
    pub secret: Option<String>,
}

/// The title and the message as the skill gave them. A plain webhook receives these in addition to the text.
pub(super) struct OriginalMessage<'a> {
    pub title: Option<&'a str>,
    pub message: &'a str,
}

impl Recipient<'_> {
    /// Sends `text`, which is one part of a message. Makes up to three attempts if Feishu is overloaded.
    pub fn send(&self, text: &str, original: &OriginalMessage<'_>, context: &CallContext) -> Result<(), Fault> {
        let mut attempt = 1;
        loop {
            let (url, body) = self.url_and_body(text, original, context)?;
            let request =
                HttpRequest { method: Method::POST, ..HttpRequest::get(url, ChosenBy::User) }.with_json(&body);
            let response = request.send(context)?;
            let reply: Value = serde_json::from_slice(&response.body).unwrap_or_default();
            if self.kind != ChannelKind::Feishu || reply["code"] != FEISHU_BUSY || attempt == 3 {
                // A gateway answers in these ways when it has passed a request on and lost the reply.
                let is_reply_lost = matches!(response.status.as_u16(), 502 | 504);
                return self
                    .check_accepted(&response, &reply)
                    .map_err(|fault| if is_reply_lost { possibly_delivered(fault) } else { fault });
            }
            context.sleep(Duration::from_secs(2))?;
            attempt += 1;
        }
    }

    /// Returns the URL and the JSON body of the request that sends `text`, signed if the channel has a secret.
    fn url_and_body(
        &self,
        text: &str,
        original: &OriginalMessage<'_>,
        context: &CallContext,
    ) -> Result<(Url, Value), Fault> {
        let mut url = self.url.clone();
        let now = jiff::Timestamp::now();
        let body = match self.kind {
            // With no `parse_mode`, the text is never read as markup.
            ChannelKind::Telegram => json!({"chat_id": self.chat_id, "text": text}),
            // Slack and Mattermost read `text`, in which `<!channel>` or `@all` would notify everyone.
            ChannelKind::Webhook => {
                let escapes = [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("@", "@\u{200B}")];
                let text = escapes.iter().fold(text.to_owned(), |text, (mark, safe)| text.replace(mark, safe));
                json!({"text": text, "title": original.title, "message": original.message, "skill": context.actor().name})
            }
            ChannelKind::Feishu => {
                // `<at ...>` in a text would notify the whole group.
                let mut body = json!({"msg_type": "text", "content": {"text": text.replace("<at", "<\u{200B}at")}});
                if let Some(secret) = &self.secret {
                    body["timestamp"] = now.as_second().to_string().into();
                    body["sign"] = sign(&format!("{}\n{secret}", now.as_second()), "")?.into();
                }
                body
            }
            ChannelKind::Wecom => json!({"msgtype": "text", "text": {"content": text.replace("<@", "<\u{200B}@")}}),
            ChannelKind::Dingtalk => {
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

    /// Fails unless the service accepted the message. Many services answer with status 200 even when they reject one.
    fn check_accepted(&self, response: &HttpResponse, reply: &Value) -> Result<(), Fault> {
        let (is_accepted, reason) = match self.kind {
            ChannelKind::Webhook => {
                response.success(self.name)?;
                let reasons = ["errmsg", "msg", "error", "message", "description"].map(|key| &reply[key]);
                (!is_refusal(reply), reasons.into_iter().find(|reason| reason.is_string()).unwrap_or(&Value::Null))
            }
            ChannelKind::Telegram => (reply["ok"] == true, &reply["description"]),
            ChannelKind::Feishu => (reply["code"] == 0 || reply["StatusCode"] == 0, &reply["msg"]),
            ChannelKind::Dingtalk | ChannelKind::Wecom => (reply["errcode"] == 0, &reply["errmsg"]),
        };
        if is_accepted {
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
        Err(Fault::failed(format!("{} did not accept the message: {reason}", self.name), hint))
    }
}

/// Returns whether the response of an unknown service reports a failure in one of the common formats.
fn is_refusal(reply: &Value) -> bool {
    // In `code`, some services put an HTTP status, and others use 0 or 1 for success.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_failure_responses_are_refusals_and_success_responses_are_not() {
        let refusals =
            [json!({"errcode": 40_008}), json!({"ok": false}), json!({"code": 19_002}), json!({"error": "no"})];
        assert!(refusals.iter().all(is_refusal));
        let successes =
            [json!(null), json!("ok"), json!({"errcode": 0}), json!({"code": 200, "error": null}), json!({"id": 7})];
        assert!(!successes.iter().any(is_refusal));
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

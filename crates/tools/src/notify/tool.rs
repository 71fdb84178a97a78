//! The arguments of `notification`, the choice of a channel, and the splitting of a long message.

use std::sync::Arc;

use jineng_action::http::possibly_delivered;
use jineng_action::{CallContext, Fault, Permission, Setting};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::channel::{Channel, ChannelKind};
use super::recipient::{OriginalMessage, Recipient};
use crate::settings::ToolSettings;
use crate::typed::TypedTool;

/// The longest part of a message, in UTF-16 units. That is the strictest way to count Telegram's limit of 4,096
/// characters, and it is also within Feishu's and DingTalk's limit of 20 kB.
const MAX_LENGTH: usize = 4_096;
/// The longest message that WeCom accepts, in bytes.
const MAX_WECOM_LENGTH: usize = 2_048;
/// A long message is split into at most this many parts.
const MAX_PARTS: usize = 5;

pub(crate) struct NotificationTool(pub Arc<ToolSettings>);

#[derive(Deserialize, JsonSchema)]
pub(crate) struct NotificationArguments {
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

impl TypedTool for NotificationTool {
    type Arguments = NotificationArguments;
    const NAME: &'static str = "notification";
    const DESCRIPTION: &'static str =
        "Sends plain text to a recipient that the user configured. Gives status \"sent\".";
    const PERMISSION: Permission = Permission::Notify;

    fn call(&self, arguments: NotificationArguments, context: &CallContext) -> Result<Value, Fault> {
        let recipient = self.recipient(&arguments)?;
        let text =
            arguments.title.iter().chain([&arguments.message]).map(String::as_str).collect::<Vec<_>>().join("\n");
        let (parts, part_limit) = match recipient.kind {
            ChannelKind::Webhook => (vec![text.as_str()], format!("{MAX_LENGTH} characters")),
            ChannelKind::Wecom => (split(&text, MAX_WECOM_LENGTH, char::len_utf8), format!("{MAX_WECOM_LENGTH} bytes")),
            _ => (split(&text, MAX_LENGTH, char::len_utf16), format!("{MAX_LENGTH} characters")),
        };
        if parts.len() > MAX_PARTS || text.chars().count() > MAX_PARTS * MAX_LENGTH {
            return Err(Fault::invalid(
                format!("the message is longer than {MAX_PARTS} parts of {part_limit}"),
                "shorten it",
            ));
        }
        let original = OriginalMessage { title: arguments.title.as_deref(), message: &arguments.message };
        for (sent, part) in parts.iter().enumerate() {
            recipient.send(part, &original, context).map_err(|mut fault| {
                if sent > 0 {
                    fault.message += &format!(" (after {sent} of {} parts were sent)", parts.len());
                    return possibly_delivered(fault);
                }
                fault
            })?;
        }
        Ok(json!({"status": "sent", "channel": recipient.name}))
    }
}

impl NotificationTool {
    /// Finds the configured channel that the arguments name. A chat or URL that is not in the config is denied.
    fn recipient(&self, arguments: &NotificationArguments) -> Result<Recipient<'_>, Fault> {
        let (name, channel) = Channel::choose(&self.0.notify, arguments.channel.as_deref())?;
        let missing_key = |key: &str| Fault::failed(format!("[notify.{name}] has no `{key}`"), "add it to config.toml");
        let not_configured = |what: &str| {
            Fault::denied(
                format!("that {what} is not one that the user configured"),
                format!("leave it out, or add it to [notify.{name}] in config.toml"),
            )
        };
        let kind = channel.kind.or_else(|| ChannelKind::named(name)).ok_or_else(|| missing_key("kind"))?;
        let (url, chat_id) = if kind == ChannelKind::Telegram {
            let chats =
                channel.chat_id.iter().chain(&channel.other_chats).map(Setting::get).collect::<Result<Vec<_>, _>>()?;
            let chat = match &arguments.chat_id {
                Some(wanted) => chats.iter().find(|chat| *chat == wanted).ok_or_else(|| not_configured("chat")),
                None => chats.first().ok_or_else(|| missing_key("chat_id")),
            };
            let token = channel.token.as_ref().ok_or_else(|| missing_key("token"))?.get()?;
            (self.0.endpoint("telegram", &format!("/bot{}/sendMessage", token.trim()))?, chat?.clone())
        } else {
            (channel.url.as_ref().ok_or_else(|| missing_key("url"))?.url("")?, String::new())
        };
        if kind != ChannelKind::Telegram
            && arguments.url.as_deref().is_some_and(|given| Url::parse(given).as_ref() != Ok(&url))
        {
            return Err(not_configured("URL"));
        }
        Ok(Recipient { name, kind, url, chat_id, secret: channel.secret.as_ref().map(Setting::get).transpose()? })
    }
}

/// Splits `text` into parts of at most `limit` units, at a line break if there is one near the limit. `length` gives
/// the number of units in a character.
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
    fn a_long_message_is_split_by_utf16_length() {
        let text = "跌".repeat(4_095) + "📉 and on";
        assert_eq!(split(&text, MAX_LENGTH, char::len_utf16)[1], "📉 and on");
    }
}

//! The `[notify.NAME]` sections of the config.

use std::collections::BTreeMap;

use jineng_action::{Fault, Setting};
use jineng_text::clip;
use serde::Deserialize;

/// One destination for notifications, as configured under `[notify.NAME]`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Channel {
    /// The service to send to. By default, the channel's name is used as its kind.
    pub(super) kind: Option<ChannelKind>,
    /// The token of the Telegram bot.
    pub(super) token: Option<Setting>,
    /// The Telegram chat to send to by default.
    pub(super) chat_id: Option<Setting>,
    /// Further Telegram chats that a skill may name.
    pub(super) other_chats: Vec<Setting>,
    /// The URL of the webhook, for every kind except Telegram.
    pub(super) url: Option<Setting>,
    /// Feishu's or DingTalk's signing secret.
    pub(super) secret: Option<Setting>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum ChannelKind {
    Telegram,
    Webhook,
    #[serde(alias = "lark")]
    Feishu,
    Dingtalk,
    #[serde(alias = "wework")]
    Wecom,
}

impl ChannelKind {
    pub(super) fn named(name: &str) -> Option<Self> {
        Self::deserialize(serde_json::Value::from(name.to_lowercase())).ok()
    }
}

impl Channel {
    /// Returns the channel with this name, or else the only one of this kind. If none is named, there must be only one.
    pub fn choose<'a>(
        channels: &'a BTreeMap<String, Self>,
        wanted: Option<&str>,
    ) -> Result<(&'a String, &'a Self), Fault> {
        let wanted = wanted.map(str::to_lowercase);
        let named = channels.iter().find(|(name, _)| Some(name.to_lowercase()) == wanted);
        let is_of_kind = |(_, channel): &(&String, &Self)| {
            wanted.as_deref().is_none_or(|wanted| channel.kind.is_some() && channel.kind == ChannelKind::named(wanted))
        };
        let matching = Vec::from_iter(channels.iter().filter(is_of_kind));
        named.or(if let [only] = matching[..] { Some(only) } else { None }).ok_or_else(|| {
            let choice =
                format!("set `channel` to one of {}", Vec::from_iter(channels.keys().map(String::as_str)).join(", "));
            match wanted.as_deref().map(|wanted| clip(wanted, 40)) {
                _ if !matching.is_empty() => Fault::failed("several channels are configured", choice),
                None => Fault::failed("no channel is configured", "add one with `jineng notify add`"),
                Some(shown) => {
                    let choice = if channels.is_empty() { String::new() } else { format!("{choice}, or ") };
                    Fault::failed(
                        format!("no `{shown}` channel is configured"),
                        format!("{choice}add [notify.{shown}] to config.toml"),
                    )
                }
            }
        })
    }

    /// Fails if one of the channel's settings needs an environment variable that is not set.
    pub fn check(&self) -> Result<(), Fault> {
        let settings = [&self.token, &self.chat_id, &self.url, &self.secret].into_iter().flatten();
        settings.chain(&self.other_chats).try_for_each(|setting| setting.get().map(drop))
    }

    /// Returns the values that must never be shown.
    pub(crate) fn secrets(&self) -> Vec<String> {
        let mut secrets: Vec<String> = [&self.token, &self.url, &self.secret]
            .into_iter()
            .flatten()
            .filter_map(|setting| setting.get().ok())
            .collect();
        // A webhook's token is the end of its URL.
        let tokens = secrets.iter().filter_map(|secret| token_in(secret));
        secrets.extend(tokens.map(String::from).collect::<Vec<_>>());
        secrets
    }
}

/// Returns the end of a URL, if it is long enough to be a token.
pub(crate) fn token_in(url: &str) -> Option<&str> {
    url.rsplit(['/', '=']).next().filter(|end| end.len() >= 16)
}

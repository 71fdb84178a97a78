//! Which server a model is asked at, in which protocol, and with which key.

use jineng_text::ErrorCode;
use jineng_tools::Setting;
use serde_json::json;
use url::Url;

use crate::config::{KEY_VARIABLE, ModelConfig, Provider};
use crate::{Error, ErrorKind};

const OPENAI_HOST: &str = "api.openai.com";

/// What stands in for `[model]` in the config.
#[derive(Debug, Clone, Default)]
pub struct ModelChoice {
    /// As the server names it.
    pub name: Option<String>,
    /// Of an OpenAI-compatible server.
    pub url: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Protocol {
    ChatCompletions,
    Responses,
    Anthropic,
    Gemini,
}

pub(super) struct Server {
    /// It ends in a slash.
    pub url: Url,
    pub protocol: Protocol,
    pub key: String,
    /// The model's name, as the user wrote it.
    pub model: String,
}

impl Server {
    pub fn choose(config: &ModelConfig, choice: &ModelChoice) -> Result<Self, Error> {
        let of_setting = |fault: jineng_action::Fault| unusable(fault.message, fault.hint);
        let as_url = |setting: &Setting| setting.url("/").map_err(of_setting);
        let own = config.provider.map(|provider| json!(default_url(provider)).into());
        let configured = config.url.clone().or(own).as_ref().map(as_url).transpose();
        let url = match &choice.url {
            Some(url) => Some(
                as_url(&json!(url).into())
                    .map_err(|error| unusable("`--base-url` is not valid".into(), error.hint().into()))?,
            ),
            None => configured.clone()?,
        };
        let (Some(name), Some(url)) = (choice.name.as_ref().or(config.name.as_ref()), url) else {
            let hint = "pass `--model qwen3 --base-url http://localhost:11434/v1`, or set `name`, `url` and `key` under [model] in config.toml";
            return Err(unusable("no model is configured".into(), hint.into()));
        };
        // The config's key is for the config's server alone.
        let is_configured = configured.ok().flatten().is_some_and(|own| own.origin() == url.origin());
        let key = config.key.as_ref().filter(|_| is_configured).map(Setting::get).transpose().map_err(of_setting)?;
        let key = key.or_else(|| std::env::var(KEY_VARIABLE).ok()).unwrap_or_else(|| "none".into());
        let protocol = match config.provider {
            _ if choice.url.is_some() => Protocol::ChatCompletions,
            Some(Provider::Anthropic) => Protocol::Anthropic,
            Some(Provider::Gemini) => Protocol::Gemini,
            Some(Provider::Responses) => Protocol::Responses,
            // OpenAI's current models call tools only through the Responses API, which few other servers have.
            Some(Provider::OpenAi) | None if url.host_str() == Some(OPENAI_HOST) => Protocol::Responses,
            Some(Provider::OpenAi) | None => Protocol::ChatCompletions,
        };
        Ok(Self { url, protocol, key: key.trim().into(), model: name.clone() })
    }

    pub fn host(&self) -> &str {
        self.url.host_str().unwrap_or_default()
    }
}

fn default_url(provider: Provider) -> &'static str {
    match provider {
        Provider::OpenAi | Provider::Responses => "https://api.openai.com/v1",
        Provider::Anthropic => "https://api.anthropic.com/v1",
        Provider::Gemini => "https://generativelanguage.googleapis.com/v1beta",
    }
}

pub(super) fn unusable(cause: String, hint: String) -> Error {
    Error::new(ErrorKind::Setup, ErrorCode::NoModel, cause, hint)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The protocol and the address, or the error's code.
    fn chosen(config: &str, base_url: Option<&str>) -> String {
        let choice = ModelChoice { name: Some("model".into()), url: base_url.map(Into::into) };
        match Server::choose(&toml_edit::de::from_str(config).unwrap(), &choice) {
            Ok(server) => format!("{:?} {}", server.protocol, server.url),
            Err(error) => error.code().into(),
        }
    }

    #[test]
    fn a_provider_has_its_own_address_and_protocol() {
        for (config, expected) in [
            ("provider = 'openai'", "Responses https://api.openai.com/v1/"),
            ("url = 'https://api.openai.com/v1'", "Responses https://api.openai.com/v1/"),
            ("provider = 'openai'\nurl = 'https://example.com/v1'", "ChatCompletions https://example.com/v1/"),
            ("provider = 'openai-responses'\nurl = 'https://example.com'", "Responses https://example.com/"),
            ("provider = 'anthropic'", "Anthropic https://api.anthropic.com/v1/"),
            ("provider = 'gemini'", "Gemini https://generativelanguage.googleapis.com/v1beta/"),
        ] {
            assert_eq!(chosen(config, None), expected);
        }
    }

    #[test]
    fn a_name_alone_is_sent_to_no_service() {
        assert_eq!(chosen("", None), "no_model");
    }

    #[test]
    fn a_base_url_always_means_chat_completions() {
        for config in ["", "provider = 'gemini'", "provider = 'openai-responses'"] {
            assert_eq!(chosen(config, Some("https://api.openai.com/v1")), "ChatCompletions https://api.openai.com/v1/");
        }
    }
}

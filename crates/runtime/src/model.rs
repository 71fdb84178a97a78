//! Decides which server the agent asks, in which protocol and with which key, and runs the agent for a server.

use std::sync::Arc;

use jineng_action::{CallContext, Fault, Outcome};
use jineng_agent::{Conversation, ModelServer, Protocol, TurnEvent};
use jineng_api::Session;
use jineng_authoring::tools::EditEvaluator;
use jineng_core::config::{KEY_VARIABLE, ModelConfig, Provider};
use jineng_core::{Error, ErrorKind, Library};
use jineng_execution::{CallingSession, RunSession};
use jineng_hosting::{Chat, ChatAnswer, ChatEvent, ChatListener, PromptRunner};
use jineng_package::Tree;
use jineng_text::ErrorCode;
use jineng_tools::Setting;
use serde_json::json;

const OPENAI_HOST: &str = "api.openai.com";

/// Overrides for `[model]` in the config.
#[derive(Debug, Clone, Default)]
pub struct ModelChoice {
    /// The name by which the server knows the model.
    pub name: Option<String>,
    /// The address of an OpenAI-compatible server.
    pub url: Option<String>,
}

impl ModelChoice {
    /// Combines the overrides with the config.
    pub fn resolve(&self, config: &ModelConfig) -> Result<ModelServer, Error> {
        let from_fault = |fault: Fault| unusable(&fault.message, &fault.hint);
        let parse = |setting: &Setting| setting.url("/").map_err(from_fault);
        let of_provider = config.provider.map(|provider| json!(default_url(provider)).into());
        let configured = config.url.clone().or(of_provider).as_ref().map(parse).transpose();
        let url = match &self.url {
            Some(url) => {
                Some(parse(&json!(url).into()).map_err(|error| unusable("`--base-url` is not valid", error.hint()))?)
            }
            None => configured.clone()?,
        };
        let (Some(name), Some(url)) = (self.name.as_ref().or(config.name.as_ref()), url) else {
            let hint = "set one up with `jineng model`, or pass `--model qwen3 --base-url http://localhost:11434/v1`";
            return Err(unusable("no model is configured", hint));
        };
        // The key in the config is sent only to the server in the config.
        let is_configured = configured.ok().flatten().is_some_and(|own| own.origin() == url.origin());
        let key = config.key.as_ref().filter(|_| is_configured).map(Setting::get).transpose().map_err(from_fault)?;
        let key = key.or_else(|| std::env::var(KEY_VARIABLE).ok()).unwrap_or_else(|| "none".into());
        let protocol = match config.provider {
            _ if self.url.is_some() => Protocol::ChatCompletions,
            Some(Provider::Anthropic) => Protocol::Anthropic,
            Some(Provider::Gemini) => Protocol::Gemini,
            Some(Provider::Responses) => Protocol::Responses,
            // OpenAI's current models call tools only through the Responses API, which few other servers have.
            Some(Provider::OpenAi) | None if url.host_str() == Some(OPENAI_HOST) => Protocol::Responses,
            Some(Provider::OpenAi) | None => Protocol::ChatCompletions,
        };
        let secrets = config.secrets();
        Ok(ModelServer {
            url,
            protocol,
            key: key.trim().into(),
            model: name.clone(),
            context: config.context.map(Into::into),
            max_reply_tokens: None,
            redact: Arc::new(move |text| jineng_action::redact(text, &secrets)),
        })
    }
}

impl EditEvaluator for ModelChoice {
    fn compare(&self, context: &CallContext, skill: &str, before: &Tree, after: &Tree) -> Result<String, Error> {
        let calling = CallingSession::of(context).map_err(|fault| Error::invalid(fault.message, fault.hint))?;
        let model = self.resolve(&calling.executor.library().config().model)?;
        jineng_evals::compare_edit(calling, model, skill, [before, after], &|text| context.report_progress(text))
    }
}

/// The model in the config, which schedules and `doctor` use.
#[derive(Debug)]
pub(crate) struct ConfiguredModel;

impl ConfiguredModel {
    /// Asks the model for one word.
    pub fn ping(&self, library: &Library) -> Result<(), Error> {
        jineng_agent::ping(configured_server(library)?)
    }
}

impl PromptRunner for ConfiguredModel {
    fn check(&self, library: &Library) -> Result<(), Error> {
        configured_server(library).map(drop)
    }

    /// The answer is the run's output. If an action failed, so does the run, whatever the model says about it.
    fn run(&self, library: &Library, session: RunSession, skill: &str, prompt: &str) -> Result<Outcome, Error> {
        let mut conversation = Conversation::new(Session::wrap(session), configured_server(library)?)?;
        let turn = conversation.say_with(skill, prompt, &mut |_| {})?;
        let mut outcome = match turn.unresolved_failure() {
            // The text before the last `[code]` line is the output of a tool or a program, which is never recorded.
            Some(cause) => Outcome::from(Fault::failed(&cause[cause.rfind("\n[").map_or(0, |at| at + 1)..], "")),
            None => Outcome::of(Default::default()),
        };
        outcome.output = turn.answer.into();
        Ok(outcome)
    }

    fn chat(
        &self,
        library: &Library,
        session: RunSession,
        chat: Chat,
        show: ChatListener<'_>,
    ) -> Result<ChatAnswer, Error> {
        let server = ModelServer { max_reply_tokens: chat.max_reply_tokens, ..configured_server(library)? };
        let mut conversation = Conversation::new(Session::wrap(session), server)?;
        conversation.limit_turns(library.config().serve.chat_tokens.get());
        chat.instructions.iter().for_each(|text| conversation.instruct(text));
        chat.earlier.into_iter().for_each(|(request, answer)| conversation.recall(request, answer));
        let show = &mut |event: TurnEvent<'_>| {
            show(match event {
                TurnEvent::Skill(name) => ChatEvent::Skill(name.into()),
                TurnEvent::Text(text) => ChatEvent::Text(text.into()),
                TurnEvent::Call(tool, arguments) => ChatEvent::Call(tool.into(), arguments.clone()),
                TurnEvent::Failed(cause) => ChatEvent::Failed(cause.into()),
                TurnEvent::Retry { cause, .. } => ChatEvent::Retry(cause.into()),
            })
        };
        let turn = match conversation.say(&chat.request, show) {
            // An application's users type `/help` and `/start` without meaning a skill.
            Err(error) if error.error_code() == ErrorCode::UnknownSkill => {
                conversation.say_plainly(&chat.request, show)
            }
            other => other,
        }?;
        Ok(ChatAnswer {
            text: turn.answer,
            truncated: turn.truncated,
            sources: turn.sources,
            input_tokens: turn.tokens.input,
            output_tokens: turn.tokens.output,
        })
    }
}

fn configured_server(library: &Library) -> Result<ModelServer, Error> {
    ModelChoice::default().resolve(&library.config().model)
}

fn default_url(provider: Provider) -> &'static str {
    match provider {
        Provider::OpenAi | Provider::Responses => "https://api.openai.com/v1",
        Provider::Anthropic => "https://api.anthropic.com/v1",
        Provider::Gemini => "https://generativelanguage.googleapis.com/v1beta",
    }
}

fn unusable(message: &str, hint: &str) -> Error {
    Error::new(ErrorKind::Setup, ErrorCode::NoModel, message, hint)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the protocol and the address, or the error's code.
    fn chosen(config: &str, base_url: Option<&str>) -> String {
        let choice = ModelChoice { name: Some("model".into()), url: base_url.map(Into::into) };
        match choice.resolve(&toml_edit::de::from_str(config).unwrap()) {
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

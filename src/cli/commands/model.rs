use jineng_core::config::Config;
use serde_json::json;

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::Global;
use crate::cli::output;
use crate::cli::questions::{SetupQuestion, choose, confirm_replacement};

/// Set up the model of `ask` and `chat`, and test it
///
/// It asks for whatever the flags leave out. The key may be ${NAME}, which is read from the environment each time it is
/// used.
#[derive(clap::Args)]
pub struct ModelCommand {
    /// Who serves the model
    service: Option<ModelService>,
    /// The model's name there
    #[arg(long)]
    name: Option<String>,
    /// The server's address, which `other` needs
    #[arg(long)]
    url: Option<String>,
    /// The API key
    #[arg(long)]
    key: Option<String>,
    /// Replace the model that is set up
    #[arg(long)]
    replace: bool,
    /// Do not ask the model anything
    #[arg(long)]
    no_test: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum ModelService {
    Ollama,
    Openai,
    Anthropic,
    Gemini,
    Deepseek,
    /// Alibaba's Model Studio in mainland China
    Qwen,
    /// Any OpenAI-compatible server
    Other,
}

impl ModelCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let library = global.runtime_without_skills()?.library;
        if let Some(current) = &library.config().model.name {
            confirm_replacement(&format!("[model], with {current}"), self.replace)?;
        }
        let service = choose(self.service, "Who serves the model?")?;
        let (provider, default_url) = match service {
            ModelService::Ollama => (None, Some("http://localhost:11434/v1")),
            ModelService::Openai => (Some("openai"), None),
            ModelService::Anthropic => (Some("anthropic"), None),
            ModelService::Gemini => (Some("gemini"), None),
            ModelService::Deepseek => (None, Some("https://api.deepseek.com/v1")),
            ModelService::Qwen => (None, Some("https://dashscope.aliyuncs.com/compatible-mode/v1")),
            ModelService::Other => (None, None),
        };
        let question = |key, prompt| SetupQuestion { key, prompt, is_secret: false, is_optional: false };
        let mut fields = Vec::from_iter(provider.map(|provider| ("provider", provider.to_owned())));
        let url = self.url.or(default_url.map(Into::into));
        if url.is_some() || provider.is_none() {
            fields.extend(question("url", "The server's address, such as http://localhost:8000/v1").answer(url)?);
        }
        fields.extend(question("name", "The model's name, as the service lists it").answer(self.name)?);
        if service != ModelService::Ollama || self.key.is_some() {
            let key = SetupQuestion {
                is_secret: true,
                is_optional: service == ModelService::Other,
                ..question("key", "The API key")
            };
            fields.extend(key.answer(self.key)?);
        }
        Config::save_model(library.paths(), &fields)?;
        output::aside(&format!("Saved [model] in {}", library.paths().config_file().display()));
        if !self.no_test {
            jineng_runtime::ping_model(&global.runtime_without_skills()?)?;
        }
        let text = if self.no_test { "" } else { "The model answers. Try `jineng chat`.\n" };
        output::either(global.json, &json!({"tested": !self.no_test}), text)?;
        exit_with(true)
    }
}

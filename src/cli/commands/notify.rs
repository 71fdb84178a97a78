use clap::ValueEnum;
use jineng_core::Error;
use jineng_core::config::Config;
use serde_json::json;

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::Global;
use crate::cli::output;
use crate::cli::questions::{SetupQuestion, choose, confirm_replacement};

const TEST_MESSAGE: &str = "This is a test message from jineng. 这是 jineng 的测试消息。";

/// Set up and test the channels that alerts are sent to
#[derive(clap::Subcommand)]
pub enum NotifyCommand {
    /// Set up a channel by answering a few questions, and send it a test message
    ///
    /// Any answer may be ${NAME}, which is read from the environment each time it is used.
    Add(AddChannelOptions),
    /// Send a test message
    Test {
        /// The channel [default: every channel]
        channel: Option<String>,
    },
}

#[derive(clap::Args)]
pub struct AddChannelOptions {
    /// The service
    kind: Option<ChatService>,
    /// The channel's name [default: the service]
    #[arg(long)]
    name: Option<String>,
    /// The token of the Telegram bot
    #[arg(long)]
    token: Option<String>,
    /// The Telegram chat
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    chat_id: Option<String>,
    /// The URL of the webhook, for every other service
    #[arg(long)]
    url: Option<String>,
    /// The signing secret of Feishu or DingTalk
    #[arg(long)]
    secret: Option<String>,
    /// Replace a channel of the same name
    #[arg(long)]
    replace: bool,
    /// Send no test message
    #[arg(long)]
    no_test: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum ChatService {
    Telegram,
    Wecom,
    Feishu,
    Dingtalk,
    Webhook,
}

impl NotifyCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        match self {
            Self::Add(options) => options.run(global),
            Self::Test { channel } => test(channel, global),
        }
    }
}

impl AddChannelOptions {
    fn run(self, global: &Global) -> CommandResult {
        let library = global.runtime_without_skills()?.library;
        let service = choose(self.kind, "Where should messages go?")?;
        let kind = service.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default();
        let name = self.name.unwrap_or_else(|| kind.clone());
        if library.config().notify.contains_key(&name) {
            confirm_replacement(&format!("[notify.{name}]"), self.replace)?;
        }
        let secret = |key, prompt| SetupQuestion { key, prompt, is_secret: true, is_optional: false };
        let url = (secret("url", "The webhook URL, from the settings of the group's bot"), self.url);
        let questions = match service {
            ChatService::Telegram => {
                let chat = secret(
                    "chat_id",
                    "The chat's id. Send your bot a message first; @userinfobot tells you your own id",
                );
                vec![
                    (secret("token", "The bot's token, from @BotFather"), self.token),
                    (SetupQuestion { is_secret: false, ..chat }, self.chat_id),
                ]
            }
            ChatService::Feishu | ChatService::Dingtalk => {
                vec![
                    url,
                    (
                        SetupQuestion {
                            is_optional: true,
                            ..secret("secret", "The signing secret, or nothing if signing is off")
                        },
                        self.secret,
                    ),
                ]
            }
            ChatService::Wecom | ChatService::Webhook => vec![url],
        };
        let mut fields = vec![("kind", kind)];
        for (question, flag) in questions {
            fields.extend(question.answer(flag)?);
        }
        Config::save_channel(library.paths(), &name, &fields)?;
        output::aside(&format!("Saved [notify.{name}] in {}", library.paths().config_file().display()));
        if self.no_test {
            output::either(global.json, &json!({"channels": [{"name": name, "sent": false, "error": null}]}), "")?;
            return exit_with(true);
        }
        test(Some(name), global)
    }
}

fn test(channel: Option<String>, global: &Global) -> CommandResult {
    let runtime = global.runtime_without_skills()?;
    let names = channel.map_or_else(|| runtime.library.config().notify.keys().cloned().collect(), |name| vec![name]);
    if names.is_empty() {
        return Err(Error::invalid("no channel is configured", "add one with `jineng notify add`").into());
    }
    let results = Vec::from_iter(names.iter().map(|name| (name, runtime.executor.notify(name, TEST_MESSAGE).err())));
    let text: String = results
        .iter()
        .filter(|(_, error)| error.is_none())
        .map(|(name, _)| format!("Sent a test message to {name}\n"))
        .collect();
    let channels = Vec::from_iter(
        results.iter().map(|(name, error)| json!({"name": name, "sent": error.is_none(), "error": error})),
    );
    output::either(global.json, &json!({"channels": channels}), &text)?;
    results.iter().filter_map(|(_, error)| error.as_ref()).filter(|_| !global.json).for_each(output::fault);
    exit_with(results.iter().all(|(_, error)| error.is_none()))
}

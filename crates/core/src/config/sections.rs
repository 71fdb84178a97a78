//! The sections of `config.toml`, and their defaults. The sections that set up tools are defined in `jineng-tools`.

use std::num::{NonZeroU16, NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

use jineng_tools::Setting;
use serde::Deserialize;

/// The environment variable that holds the model's key. A key in the config takes precedence for its own server.
pub const KEY_VARIABLE: &str = "JINENG_API_KEY";

/// `[budget]`: the most tokens that a model gets from each operation.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Budgets {
    /// The budget of the catalog, and of one page of search results.
    pub catalog: usize,
    /// The budget of one skill's instructions.
    pub load: usize,
    /// The budget that the files of one read share.
    pub read: usize,
    /// The budget of one shell command's output.
    pub shell: usize,
    /// The budget of one run's output.
    pub run: usize,
}

impl Default for Budgets {
    fn default() -> Self {
        // Claude Code refuses a tool result of more than 25,000 tokens.
        Self { catalog: 2_000, load: 20_000, read: 10_000, shell: 2_000, run: 10_000 }
    }
}

/// `[shell]`: the knowledge shell.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ShellConfig {
    /// How many seconds one command line may run.
    pub timeout: NonZeroU32,
}

impl Default for ShellConfig {
    fn default() -> Self {
        Self { timeout: const { NonZeroU32::new(10).unwrap() } }
    }
}

/// `[knowledge.NAME]`: the documents of one skill.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct KnowledgeConfig {
    /// A folder to use instead of the skill's own `knowledge/`.
    pub path: Option<PathBuf>,
    /// The files to hide, as `.gitignore` patterns relative to the knowledge folder.
    pub exclude: Vec<String>,
    /// The encoding of files that are not UTF-8.
    pub encoding: Option<String>,
}

/// `[run]`: runs and their records.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunConfig {
    /// How many seconds one run may take.
    pub timeout: NonZeroU32,
    /// The longest timeout that a model may ask for, in seconds.
    pub max_timeout: NonZeroU32,
    /// How many records are kept for each skill.
    pub keep_runs: NonZeroU32,
    /// How many days a record, and the files that its script wrote, are kept.
    pub keep_days: NonZeroU16,
}

impl Default for RunConfig {
    fn default() -> Self {
        const {
            Self {
                timeout: NonZeroU32::new(120).unwrap(),
                max_timeout: NonZeroU32::new(1_800).unwrap(),
                keep_runs: NonZeroU32::new(1_000).unwrap(),
                keep_days: NonZeroU16::new(90).unwrap(),
            }
        }
    }
}

/// `[learn]`: learning from requests.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LearnConfig {
    /// Whether requests are stored so that search can learn from them.
    pub enabled: bool,
}

impl Default for LearnConfig {
    fn default() -> Self {
        Self { enabled: true }
    }
}

/// `[hubs.NAME]`: a site to install skills from.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HubConfig {
    /// The address of the hub.
    pub url: Setting,
    /// The bearer token to send to it.
    pub token: Option<Setting>,
}

/// `[embed]`: search by meaning.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EmbedConfig {
    /// A model on Hugging Face, a folder, or the name of a model at `url`.
    pub model: Option<String>,
    /// The address of an OpenAI-compatible embeddings endpoint.
    pub url: Option<Setting>,
    /// The key of that endpoint.
    pub key: Option<Setting>,
}

/// `[model]`: the agent's language model. A build without the agent accepts it too, so one file serves both builds.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelConfig {
    /// The name by which the server knows the model.
    pub name: Option<String>,
    /// The address of the server.
    pub url: Option<Setting>,
    /// The key of that server.
    pub key: Option<Setting>,
    /// The server's protocol. Without it, `url` is required and must be an OpenAI-compatible server.
    pub provider: Option<Provider>,
    /// The size of the model's context window, in tokens.
    pub context: Option<NonZeroUsize>,
}

impl ModelConfig {
    /// Returns the keys that may be sent to a model's server, so that they can be redacted.
    pub fn secrets(&self) -> Vec<String> {
        self.key.iter().filter_map(|key| key.get().ok()).chain(std::env::var(KEY_VARIABLE)).collect()
    }
}

/// The values of `provider` under `[model]`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Provider {
    /// OpenAI itself, or any server of its chat completions.
    OpenAi,
    /// Any server of OpenAI's Responses API.
    #[serde(rename = "openai-responses")]
    Responses,
    /// Anthropic's Messages API.
    Anthropic,
    /// Google's Gemini API.
    Gemini,
}

/// `[serve]`: the HTTP server.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServeConfig {
    /// The host names by which the server may be reached. `localhost` and IP addresses are always allowed.
    pub hosts: Vec<String>,
    /// Whether anyone may read the hub's index and archives without a token.
    pub public_hub: bool,
    /// Whether an upload is refused if its version was already published with other content.
    pub immutable_versions: bool,
    /// How many requests each issued token may make per second.
    pub rate: NonZeroU32,
    /// How many answers the model may be working on at once.
    pub chats: NonZeroU16,
    /// The most tokens that all the requests and replies for one answer may take.
    pub chat_tokens: NonZeroUsize,
}

impl Default for ServeConfig {
    fn default() -> Self {
        Self {
            hosts: Vec::new(),
            public_hub: false,
            immutable_versions: false,
            rate: const { NonZeroU32::new(1_000).unwrap() },
            chats: const { NonZeroU16::new(32).unwrap() },
            chat_tokens: const { NonZeroUsize::new(300_000).unwrap() },
        }
    }
}

/// `[clients.NAME]`, or an entry of `clients.toml`: where a coding client looks for skills and MCP servers.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ClientConfig {
    /// Its folder of skills in a project, relative to the project.
    pub project: Option<PathBuf>,
    /// Its folder of skills for all projects. The path may start with `~`.
    pub user: Option<PathBuf>,
    /// Other folders of skills that it reads, of either kind.
    pub also: Vec<PathBuf>,
    /// The user's file of MCP servers. The path may start with `~`.
    pub mcp: Option<PathBuf>,
}

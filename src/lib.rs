//! A runtime for [Agent Skills](https://agentskills.io): load a skill in any dialect, find the right one for a
//! request in English or Chinese, and show a model only what it needs.
//!
//! ```
//! use jineng::{Caller, Jineng, Lines};
//!
//! # fn main() -> Result<(), jineng::Error> {
//! let jineng = Jineng::builder().skills("examples/skills").open()?;
//! let session = jineng.session(Caller::Model);
//!
//! let found = session.search("write up the release notes", 5);
//! let skill = session.load(&found.matches[0].name, "v1.2.0")?;
//! assert!(skill.content.contains("v1.2.0"));
//!
//! let files = session.read(&skill.name, &skill.files, Lines::ALL)?;
//! assert!(files[0].text().is_some());
//! # Ok(())
//! # }
//! ```
//!
//! What this crate exports is the whole public API. The `jineng-*` crates behind it are internal, as are items that
//! are hidden from these docs and the `schemars` implementations. The only other crates in it are `serde` and
//! `serde_json`. Use `default-features = false` to leave out the program, the server, the agent and local embedding
//! models; the `embeddings` feature brings the last back.

mod built_in;

use std::path::PathBuf;
use std::time::Duration;

pub use jineng_runtime::{
    Answer, Approval, Call, CallStatus, Caller, Catalog, Content, Decision, Diagnostic, Error, ErrorCode, ErrorKind,
    Fallback, Fault, FileRead, Found, Lines, Listing, Loaded, Log, Match, Metadata, Outcome, Severity, SkillInfo,
    Status, Tool,
};
use jineng_runtime::{Identity, Options, Runtime, ShellOptions, Task};

/// A library of skills, with the user's settings. It is cheap to clone and can be shared between threads.
#[derive(Debug, Clone)]
pub struct Jineng(Runtime);

/// How to open a [`Jineng`].
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Builder(Options);

/// One conversation with a library, as a user or as a model.
#[derive(Debug, Clone)]
pub struct Session(jineng_runtime::Session);

/// The terms of one [`Session::run`]. By default: the lasting grants alone, and the configured time limit.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct RunOptions(jineng_runtime::RunOptions);

impl RunOptions {
    /// Adds a permission for this run. It must be a person's choice, and never a model's.
    pub fn allow(mut self, permission: impl Into<String>) -> Self {
        self.0.allow.push(permission.into());
        self
    }

    /// Ends the run after this long.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.0.timeout = Some(limit);
        self
    }
}

impl Jineng {
    /// Starts from the defaults: the roots and the config that the `jineng` command uses.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// The skills in use, and what was repaired, skipped or shadowed.
    pub fn list(&self) -> Listing {
        self.0.list(false)
    }

    /// As [`Self::list`], with the shadowed and disabled skills too.
    pub fn list_all(&self) -> Listing {
        self.0.list(true)
    }

    /// Starts a conversation. `caller` decides which skills are within reach.
    pub fn session(&self, caller: Caller) -> Session {
        Session(self.0.session(caller, Identity::default()))
    }
}

impl Builder {
    /// Adds a root. Once any is named the default roots are not used, and the first one named wins.
    pub fn skills(mut self, folder: impl Into<PathBuf>) -> Self {
        self.0.skills.push(folder.into());
        self
    }

    /// Keeps settings and state here instead of in `$JINENG_HOME`.
    pub fn home(mut self, folder: impl Into<PathBuf>) -> Self {
        self.0.home = Some(folder.into());
        self
    }

    /// The folder that `fs.read` and `fs.write` open, instead of the current one.
    pub fn workspace(mut self, folder: impl Into<PathBuf>) -> Self {
        self.0.workspace = Some(folder.into());
        self
    }

    /// Also searches by meaning, with a model on Hugging Face, in a folder, or at `URL#MODEL`. With [`Self::watch`] the
    /// vectors are computed in the background; otherwise [`Self::open`] waits for them.
    pub fn embed(mut self, model: impl Into<String>) -> Self {
        self.0.embed = Some(model.into());
        self
    }

    /// Adds a tool that skills can call.
    ///
    /// ```
    /// use jineng::{Caller, Jineng, RunOptions, Tool};
    /// use serde_json::json;
    ///
    /// # fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let (folder, home) = (tempfile::tempdir()?, tempfile::tempdir()?);
    /// # std::fs::write(folder.path().join("SKILL.md"), "---\nname: restock\ndescription: Counts stock.\n---\n")?;
    /// # std::fs::write(folder.path().join("SKILL.rhai"), r#"call_tool("stock_level", #{item: "clay"})"#)?;
    /// let schema = json!({"type": "object", "properties": {"item": {"type": "string"}}, "required": ["item"]});
    /// let level = Tool::new("stock_level", "How many of an item are in stock.", schema, |_| Ok(json!(12)));
    /// let jineng = Jineng::builder().skills(folder.path()).home(home.path()).tool(level.read_only()).open()?;
    ///
    /// // The skill's script is `call_tool("stock_level", #{item: "clay"})`.
    /// let session = jineng.session(Caller::User);
    /// assert!(!session.run("restock", Default::default(), RunOptions::default())?.ok);
    /// let allowed = RunOptions::default().allow("tool:stock_level");
    /// assert_eq!(session.run("restock", Default::default(), allowed)?.output, 12);
    /// # Ok(())
    /// # }
    /// ```
    pub fn tool(mut self, tool: Tool) -> Self {
        self.0.tools.push(tool);
        self
    }

    /// Follows changes on disk from a background thread, until the last handle is dropped.
    pub fn watch(mut self, watch: bool) -> Self {
        self.0.watch = watch;
        self
    }

    /// Finds the skills. A bad skill is a diagnostic; only a missing root or a bad config is an error.
    pub fn open(self) -> Result<Jineng, Error> {
        let watch = self.0.watch;
        let runtime = Runtime::open(Options { built_in: built_in::built_in(), ..self.0 })?;
        if !watch {
            runtime.learn_meanings(&|_| {});
        }
        Ok(Jineng(runtime))
    }
}

impl Session {
    /// Sets `${SESSION_ID}`, which is otherwise a new UUID.
    #[must_use]
    pub fn with_session_id(mut self, id: impl Into<String>) -> Self {
        self.0.identity.session_id = Some(id.into());
        self
    }

    /// Sets `${AGENT_ID}`, which is otherwise `jineng`.
    #[must_use]
    pub fn with_agent_id(mut self, id: impl Into<String>) -> Self {
        self.0.identity.agent_id = Some(id.into());
        self
    }

    /// Sets `${USER_ID}`, which is otherwise the login name.
    #[must_use]
    pub fn with_user_id(mut self, id: impl Into<String>) -> Self {
        self.0.identity.user_id = Some(id.into());
        self
    }

    /// The `<available_skills>` block for a system prompt, within `budget` tokens or the configured number. If not
    /// every skill fits, those most relevant to `query` are kept.
    pub fn catalog(&self, query: Option<&str>, budget: Option<usize>) -> Catalog {
        self.0.catalog(query, budget)
    }

    /// The best `limit` skills for a request, each with why it matched.
    pub fn search(&self, request: &str, limit: usize) -> Found {
        self.0.search(request, limit)
    }

    /// A skill's instructions, with its placeholders filled from `arguments`. Nothing is run.
    pub fn load(&self, name: &str, arguments: &str) -> Result<Loaded, Error> {
        self.0.load(name, arguments, None)
    }

    /// Files bundled with a skill. A path that cannot be read carries its own [`FileRead::error`].
    pub fn read(&self, name: &str, paths: &[impl AsRef<str>], lines: Lines) -> Result<Vec<FileRead>, Error> {
        self.0.read(name, paths, lines, None)
    }

    /// Runs a bash command line over a skill's files and knowledge: read-only, with no process and no network, and
    /// within the configured time and token budget. A command that fails is still an [`Answer`].
    pub fn shell(&self, name: &str, command: &str) -> Result<Answer, Error> {
        self.0.shell(name, ShellOptions::default())?.answer(command)
    }

    /// Runs a skill's SKILL.rhai with a JSON object of `arguments`, and records the run. It may do what the user has
    /// granted it, and what `options` allows. A run that fails or is denied is still an [`Outcome`].
    pub fn run(
        &self,
        name: &str,
        arguments: serde_json::Map<String, serde_json::Value>,
        options: RunOptions,
    ) -> Result<Outcome, Error> {
        self.0.act(name, Task::Script(arguments), options.0)
    }
}

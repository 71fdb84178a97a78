//! One conversation with a library.

use std::sync::Arc;

use jineng_action::{Outcome, Task, Verdict};
use jineng_core::{ConversationState, Error, FileRead, Lines, Loaded, ShellOptions};
use jineng_execution::model_tools::{self, ToolDefinition, ToolError, ToolOutput};
use jineng_execution::{Cancellation, RunSession};
use jineng_library::Found;
use jineng_library::catalog::Catalog;
use jineng_shell::Answer;
use serde_json::{Map, Value};

use crate::approval::FunctionApprover;
use crate::{ApprovalRequest, RunOptions};

/// One conversation with a library, as a user or as a model. Clones share the conversation.
///
/// A session can find, read and run skills. It cannot grant a permission or install a skill without a person's approval,
/// so it is safe to give to the code that talks to a model.
#[derive(Debug, Clone)]
pub struct Session(RunSession);

/// Setting up a session.
impl Session {
    #[doc(hidden)]
    pub fn wrap(mut inner: RunSession) -> Self {
        inner.policy.requires_load = true;
        Self(inner)
    }

    /// Sets `${SESSION_ID}`, which is otherwise a new UUID.
    #[must_use]
    pub fn with_session_id(mut self, id: impl Into<String>) -> Self {
        self.0.identity.session_id = id.into();
        self
    }

    /// Sets `${AGENT_ID}`, which is otherwise `jineng`.
    #[must_use]
    pub fn with_agent_id(mut self, id: impl Into<String>) -> Self {
        self.0.identity.agent_id = id.into();
        self
    }

    /// Sets `${USER_ID}`, which is otherwise the login name, and starts a new conversation of that user. What search
    /// learns from one user's requests is not used for another's.
    #[must_use]
    pub fn with_user_id(mut self, id: impl Into<String>) -> Self {
        self.0.identity.user_id = id.into();
        let conversation = ConversationState::new(format!("app:{}", self.0.identity.user_id));
        self.0.join(conversation.into());
        self
    }

    /// Calls `ask` when a skill needs a permission that it was not granted. Without an approver, such a call is denied.
    ///
    /// The run waits for the answer, on the thread that started it. The answer must come from a person, never a model.
    #[must_use]
    pub fn with_approver(mut self, ask: impl Fn(&ApprovalRequest) -> Verdict + Send + Sync + 'static) -> Self {
        self.0.control.approver = Some(Arc::new(FunctionApprover(ask)));
        self
    }

    /// Allows a permission for every run of this session, for any skill. It must be a person's choice, and is not stored.
    #[must_use]
    pub fn with_permission(mut self, permission: impl Into<String>) -> Self {
        self.0.control.allow.push(permission.into());
        self
    }

    /// Lets the built-in skills write, install and schedule skills without a `manage` grant. The approver is still asked
    /// about each change, so this has no effect without one. It also has none in a library that was opened on named
    /// folders, which has no built-in skills.
    #[must_use]
    pub fn with_authoring(mut self) -> Self {
        self.0.policy.may_author = true;
        self
    }

    /// Makes this flag the one that stops the session's runs.
    #[must_use]
    pub fn with_cancellation(mut self, cancellation: Cancellation) -> Self {
        self.0.control.cancellation = cancellation;
        self
    }

    /// Returns the flag that stops the session's runs. Clone it to use it from another thread.
    pub fn cancellation(&self) -> &Cancellation {
        &self.0.control.cancellation
    }
}

/// Finding, reading and running skills.
impl Session {
    /// Returns the `<available_skills>` block for a system prompt, within `budget` tokens or the configured number. If not
    /// every skill fits, those most relevant to `query` are kept.
    pub fn catalog(&self, query: Option<&str>, budget: Option<usize>) -> Catalog {
        self.0.catalog(query, budget)
    }

    /// Returns the best `limit` skills for a request, each with the reason why it matched.
    pub fn search(&self, request: &str, limit: usize) -> Found {
        self.0.search(request, limit)
    }

    /// Returns a skill's instructions, with its placeholders filled from `arguments`. Nothing is run.
    pub fn load(&self, name: &str, arguments: &str) -> Result<Loaded, Error> {
        self.0.load(name, arguments, None)
    }

    /// Reads files that are bundled with a skill. A path that cannot be read has its own [`FileRead::error`].
    pub fn read(&self, name: &str, paths: &[impl AsRef<str>], lines: Lines) -> Result<Vec<FileRead>, Error> {
        self.0.read(name, paths, lines, None)
    }

    /// Runs a bash command line over a skill's files and documents. The shell is read-only, starts no process, has no
    /// network, and keeps to the configured time and token budget. A command that fails still returns an [`Answer`].
    pub fn shell(&self, name: &str, command: &str) -> Result<Answer, Error> {
        self.0.shell(name, ShellOptions::default())?.answer(command)
    }

    /// Runs a skill's SKILL.rhai with a JSON object of `arguments`, and records the run. The skill may do what the user has
    /// granted it, and what `options` allows. A run that fails or is denied still returns an [`Outcome`].
    pub fn run(&self, name: &str, arguments: Map<String, Value>, options: RunOptions) -> Result<Outcome, Error> {
        self.0.act(name, Task::Script(arguments), options.0)
    }

    /// Runs one of a skill's Python, shell or Node scripts in the sandbox, which needs the `exec` permission. `script` is a
    /// path in the skill. The output is an object with `stdout`, `stderr` and `exit_code`, even if the script fails.
    pub fn exec(&self, name: &str, script: &str, arguments: &[&str], options: RunOptions) -> Result<Outcome, Error> {
        self.0.exec(name, script, &Vec::from_iter(arguments.iter().map(ToString::to_string)), options.0)
    }
}

/// Building an agent.
impl Session {
    /// Returns the tools to offer a model. They are the same seven that jineng's MCP server has.
    ///
    /// The description of `load_skill` lists the skills that are installed now. Call this once for a conversation, so that
    /// the model's server can cache the prompt.
    pub fn tools(&self) -> Vec<ToolDefinition> {
        model_tools::definitions(&self.0)
    }

    /// Carries out a model's call of one of [`Self::tools`], and returns the text and images to give back to the model. The error's
    /// text is for the model too.
    ///
    /// The call has only a model's rights, whichever caller the session was started with. A skill must have been loaded in
    /// this conversation before the model can run it.
    pub fn call_tool(&self, name: &str, arguments: Value) -> Result<ToolOutput, ToolError> {
        model_tools::call(&self.0, name, arguments)
    }

    /// Tells the session that the user has sent `request`, so that search can learn which skill answers it. The text is
    /// stored in the database with secrets redacted, unless learning is switched off in the config.
    ///
    /// Returns a skill if the request is `/name arguments`, or if search is sure that one fits. Put its
    /// [`content`](Loaded::content) before the request, which saves the model a call. `max_tokens` can lower the configured
    /// budget for it. This fails only if `/name` names no skill that the user may invoke.
    pub fn begin_turn(&self, request: &str, max_tokens: Option<usize>) -> Result<Option<Loaded>, Error> {
        self.0.begin_turn(request, max_tokens)
    }

    /// Starts a turn with a skill that the user has picked, as `/name arguments` does. The model may then read and run the
    /// skill, even if it is for users only.
    pub fn invoke(&self, name: &str, arguments: &str, max_tokens: Option<usize>) -> Result<Loaded, Error> {
        self.0.invoke(name, arguments, max_tokens)
    }

    /// Returns the names that the user may invoke, in lower case, for completion or a menu.
    pub fn invocable(&self) -> Vec<String> {
        self.0.invocable().iter().map(|entry| entry.key.clone()).collect()
    }
}

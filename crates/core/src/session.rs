//! One conversation with the library, and the one place that decides who may reach which skill.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use jineng_library::{Bundle, Caller, HiddenPaths, SkillEntry, Snapshot, Status};
use jineng_package::Mirror;
use jineng_skill::name;
use jineng_text::{ErrorCode, clip};
use tokio::sync::watch;

use crate::client::Client;
use crate::{ConversationState, Error, ErrorKind, Library, did_you_mean};

/// The values of `${SESSION_ID}`, `${AGENT_ID}` and `${USER_ID}`.
#[derive(Debug, Clone)]
pub struct Identity {
    /// The default is a new UUID.
    pub session_id: String,
    /// The default is the name of the client or of the agent, or else `jineng`.
    pub agent_id: String,
    /// The default is the login name.
    pub user_id: String,
}

impl Default for Identity {
    fn default() -> Self {
        let login = ["USER", "USERNAME", "LOGNAME"].into_iter().find_map(|name| std::env::var(name).ok());
        Self {
            session_id: uuid::Uuid::new_v4().to_string(),
            agent_id: "jineng".into(),
            user_id: login.unwrap_or_else(|| "local".into()),
        }
    }
}

impl Identity {
    /// Replaces each value that is given.
    pub fn update(&mut self, session_id: Option<String>, agent_id: Option<String>, user_id: Option<String>) {
        for (field, given) in
            [(&mut self.session_id, session_id), (&mut self.agent_id, agent_id), (&mut self.user_id, user_id)]
        {
            if let Some(given) = given {
                *field = given;
            }
        }
    }
}

/// What a caller wants to do with a skill.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Start the skill, which it must allow this kind of caller to do.
    Invoke,
    /// Read or run its files. A user always may, and so may a model once the user has invoked the skill.
    UseFiles,
}

/// A user or a model that finds and reads skills. Clones share one conversation.
#[derive(Debug, Clone)]
pub struct ReadSession {
    /// Who is talking.
    pub identity: Identity,
    pub(crate) library: Library,
    pub(crate) caller: Caller,
    /// Who reads the answers. Over MCP this is a model, even when the user invokes a skill.
    reader: Caller,
    /// The client whose own skills are left out of the catalog.
    pub(crate) client: Option<Client>,
    /// The skills that this session sees, if they are not the library's.
    view: Option<Arc<Snapshot>>,
    pub(crate) conversation: Arc<ConversationState>,
    /// The uploaded skills that this session has reached, by entry file. Their files stay on disk until it ends.
    held_uploads: Arc<Mutex<HashMap<PathBuf, Mirror>>>,
}

impl ReadSession {
    /// Starts a conversation of the local user.
    pub fn new(library: &Library, caller: Caller) -> Self {
        Self {
            identity: Identity::default(),
            library: library.clone(),
            caller,
            reader: caller,
            client: None,
            view: None,
            conversation: ConversationState::local().into(),
            held_uploads: Arc::default(),
        }
    }

    /// Joins an existing conversation, such as that of a token.
    pub fn join(&mut self, conversation: Arc<ConversationState>) {
        self.conversation = conversation;
    }

    /// Leaves out of the catalog the skills that this client loads by itself.
    pub fn set_client(&mut self, name: &str) -> Result<(), Error> {
        self.client = Some(Client::named(name, &self.library.config())?);
        self.identity.agent_id = name.into();
        Ok(())
    }

    /// Makes the session see these skills instead of the library's.
    pub fn set_view(&mut self, view: Arc<Snapshot>) {
        self.view = Some(view);
    }

    /// Returns the same conversation with `caller` asking, and a model reading the answers.
    pub fn acting_as(&self, caller: Caller) -> Self {
        Self { caller, reader: Caller::Model, ..self.clone() }
    }

    /// Returns the same conversation with `caller` asking, and the same reader.
    pub fn on_behalf_of(&self, caller: Caller) -> Self {
        Self { caller, ..self.clone() }
    }

    /// Returns whether a user or a model is asking.
    pub fn caller(&self) -> Caller {
        self.caller
    }

    /// Returns the skills that this session sees.
    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.view.clone().unwrap_or_else(|| self.library.snapshot())
    }

    /// Returns whether the session sees a chosen set of skills, such as an agent's, and not the whole library.
    pub fn has_view(&self) -> bool {
        self.view.is_some()
    }

    /// Returns a receiver that wakes at each reload of the library.
    pub fn changes(&self) -> watch::Receiver<Arc<Snapshot>> {
        self.library.changes()
    }

    /// Returns whether jineng was started in, or told about, a folder that can be a project.
    pub fn has_project(&self) -> bool {
        self.library.paths().has_project()
    }

    /// Returns the skills that a user may invoke.
    pub fn invocable(&self) -> Vec<Arc<SkillEntry>> {
        self.snapshot().active().iter().filter(|entry| entry.is_open_to(Caller::User)).cloned().collect()
    }

    /// Returns whether the named skill's instructions were loaded in this conversation.
    pub fn has_loaded(&self, name: &str) -> bool {
        self.snapshot().get(name).is_some_and(|(entry, _)| self.conversation.was_loaded(entry))
    }

    /// Returns whether the session may see the runs and schedules of the skill with this name and origin.
    pub fn can_see(&self, skill: &str, origin: &str) -> bool {
        let Some(view) = &self.view else { return true };
        view.get(skill).is_some_and(|(entry, _)| self.library.actor(entry).origin == origin)
    }

    /// Returns the key under which the named skill's grants and runs are stored, whether or not it is installed.
    pub fn stored_key(&self, name: &str) -> String {
        self.snapshot().get(name).map_or_else(|| name::key(name), |(entry, _)| entry.own_key().into())
    }

    /// Returns the one origin that a qualified name, such as `plugin:pdf`, stands for. Returns `None` for a bare name,
    /// which stands for every skill with that name.
    pub fn origin_of_qualified(&self, name: &str) -> Option<String> {
        let snapshot = self.snapshot();
        let (entry, _) = snapshot.get(name).filter(|(entry, _)| name::key(name) != entry.own_key())?;
        Some(self.library.actor(entry).origin)
    }

    /// Picks the wording for whoever reads the answer, since a model has tools where a user has commands.
    pub fn for_reader<T>(&self, user: T, model: T) -> T {
        if self.reader == Caller::Model { model } else { user }
    }

    /// Returns the named skill, if this caller may have it for this purpose.
    pub fn resolve(&self, snapshot: &Snapshot, name: &str, purpose: Purpose) -> Result<Arc<SkillEntry>, Error> {
        let (entry, status) = snapshot.get(name).ok_or_else(|| self.unknown_skill(snapshot, name))?;
        let name = &entry.skill.name;
        if *status == Status::Disabled {
            let message = format!("`{name}` is disabled");
            let action = self.for_reader("switch it on with", "ask the user to run");
            let hint = format!("{action} `jineng enable {}`", entry.key);
            return Err(Error::new(ErrorKind::Refused, ErrorCode::SkillDisabled, message, hint));
        }
        let may_use_files = self.caller == Caller::User || self.conversation.was_invoked(entry);
        if !(entry.is_open_to(self.caller) || purpose == Purpose::UseFiles && may_use_files) {
            let (code, cause, hint) = match self.caller {
                Caller::Model => {
                    (ErrorCode::NotModelInvocable, "can be started only by the user", "ask the user to invoke it")
                }
                _ => (
                    ErrorCode::NotUserInvocable,
                    "is for models only (`user-invocable: false`)",
                    self.for_reader(
                        "see it as a model would with `--as model`",
                        "let the model load it when it is needed",
                    ),
                ),
            };
            return Err(Error::new(ErrorKind::Refused, code, format!("`{name}` {cause}"), hint));
        }
        self.library.repair_built_in(entry);
        self.hold_files(entry)?;
        Ok(entry.clone())
    }

    /// Returns the named skill, if this caller may run it. A model may also run a skill that the user has invoked,
    /// since it is following that skill's instructions.
    pub fn resolve_to_run(&self, snapshot: &Snapshot, name: &str) -> Result<Arc<SkillEntry>, Error> {
        let purpose = if self.caller == Caller::User { Purpose::Invoke } else { Purpose::UseFiles };
        self.resolve(snapshot, name, purpose)
    }

    /// Repairs an uploaded skill's files, and keeps them on disk until this session ends. On a server, a session is one
    /// request or one scheduled run.
    pub fn hold_files(&self, entry: &SkillEntry) -> Result<(), Error> {
        if let Some(mirror) = self.library.uploads().hold(entry, &self.library.snapshot())? {
            self.held_uploads.lock().unwrap_or_else(PoisonError::into_inner).insert(entry.path.clone(), mirror);
        }
        Ok(())
    }

    /// Returns the paths in the skill's folder that this caller must not see.
    pub fn hidden_in(&self, snapshot: &Snapshot, entry: &SkillEntry) -> Result<HiddenPaths, Error> {
        let nested_skills = HiddenPaths::folders(snapshot.closed_within(&entry.folder, self.caller));
        match self.caller {
            Caller::Model => self.library.knowledge(entry).hide_in(entry, nested_skills),
            _ => Ok(nested_skills),
        }
    }

    /// Opens the skill's files, as far as this caller may see them.
    pub fn bundle(&self, snapshot: &Snapshot, entry: &SkillEntry) -> Result<Bundle, Error> {
        Bundle::open(&entry.folder, self.hidden_in(snapshot, entry)?).map_err(|error| {
            let message = format!("the folder of `{}` {error}", entry.skill.name);
            Error::not_found(ErrorCode::Unreadable, message, "it may just have been moved; try again")
        })
    }

    /// Returns the error for a name that no skill has, with the likeliest explanation as its hint.
    pub fn unknown_skill(&self, snapshot: &Snapshot, name: &str) -> Error {
        let shown = clip(name, 100);
        let key = name::key(name);
        let is_in_named_folder = |path: &Path| {
            path.parent().and_then(Path::file_name).is_some_and(|folder| name::key(&folder.to_string_lossy()) == key)
        };
        let broken = snapshot.diagnostics().iter().find(|found| found.is_error() && is_in_named_folder(&found.path));
        if let Some(cause) = broken {
            let message = format!("`{shown}` could not be loaded");
            return Error::not_found(ErrorCode::SkillBroken, message, cause.to_string());
        }
        let visible =
            || snapshot.active().iter().filter(|entry| self.caller == Caller::User || entry.is_open_to(self.caller));
        let search = self.for_reader(
            "find one with `jineng search`, or install a folder with `jineng add`",
            "find one with search_skills",
        );
        // Without a git repository to mark the project, the folders above the current one are not searched.
        let in_a_parent = || {
            let paths = self.library.paths();
            let uses_project = self.library.explicit_roots().is_empty() && !self.has_view();
            let mut above = paths.project.ancestors().skip(1).filter(|_| uses_project && self.for_reader(true, false));
            let has_skill = |folder: &&Path| jineng_library::is_skill_folder(&folder.join(".agents/skills").join(&key));
            let project = above.find(has_skill).filter(|_| !key.contains(['/', '\\']))?.display();
            Some(format!("it is in the project {project}; run jineng there, or use `--project`"))
        };
        let hint = (visible().find(|entry| is_in_named_folder(&entry.path)))
            .map(|entry| format!("the skill in that folder is named `{}`", entry.skill.name))
            .or_else(in_a_parent)
            .or_else(|| did_you_mean(name, visible().map(|entry| entry.skill.name.as_str())))
            .unwrap_or_else(|| search.into());
        Error::not_found(ErrorCode::UnknownSkill, format!("no skill is named `{shown}`"), hint)
    }
}

//! One conversation with the runtime, and the one place that decides who may reach which skill.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use jineng_action::Approver;
use jineng_library::{Bundle, Caller, Entry, Hidden, Snapshot, Status};
use jineng_skill::name;
use jineng_text::{ErrorCode, clip};

use crate::clients::Client;
use crate::error::did_you_mean;
use crate::hosting::HeldUploads;
use crate::usage::{LOCAL_USER, Trail};
use crate::{Error, ErrorKind, Runtime};

/// The values of `${SESSION_ID}`, `${AGENT_ID}` and `${USER_ID}`.
#[derive(Debug, Clone, Default)]
pub struct Identity {
    /// By default, a new UUID.
    pub session_id: Option<String>,
    /// By default, the client's name, else `jineng`.
    pub agent_id: Option<String>,
    /// By default, the login name.
    pub user_id: Option<String>,
}

/// How a door stays in touch with a run.
#[derive(Clone, Default)]
pub struct Attendance {
    /// Who to ask for what was not granted.
    pub approver: Option<Arc<dyn Approver>>,
    /// What that person has allowed beforehand, for every run.
    pub allow: Vec<String>,
    /// Set to end the run.
    pub cancel: Option<Arc<AtomicBool>>,
}

impl std::fmt::Debug for Attendance {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Attendance").field("cancel", &self.cancel).finish_non_exhaustive()
    }
}

/// A user or a model at work. Clones share one conversation.
#[derive(Debug, Clone)]
pub struct Session {
    pub(crate) runtime: Runtime,
    pub(crate) caller: Caller,
    /// Who reads the answers, which over MCP is a model even when the user invokes a skill.
    pub(crate) reader: Caller,
    /// Who is talking.
    pub identity: Identity,
    /// Who is there while a skill acts.
    pub attendance: Attendance,
    pub(crate) client: Option<Client>,
    /// Whether it may make a skill act.
    pub(crate) may_act: bool,
    /// Whether the built-in skills hold `manage` here without a grant. Each change is still put to the user.
    pub(crate) may_author: bool,
    /// Stands in for the runtime's library.
    pub(crate) view: Option<Arc<Snapshot>>,
    pub(crate) invoked: Arc<Invoked>,
    /// Whose requests these are: the local user's, or one token's.
    pub(crate) asker: Arc<str>,
    pub(crate) trail: Arc<Mutex<Trail>>,
    pub(crate) held: Arc<HeldUploads>,
}

/// The skills that the user loaded. The model that follows their instructions may use their files.
#[derive(Debug, Default)]
pub(crate) struct Invoked {
    /// By the entry file, so that it does not pass to a namesake.
    at: Mutex<HashMap<PathBuf, Instant>>,
    /// With none, it lasts as long as the conversation.
    lifetime: Option<Duration>,
}

impl Invoked {
    pub fn lasting(lifetime: Duration) -> Self {
        Self { lifetime: Some(lifetime), ..Self::default() }
    }

    pub fn add(&self, entry: &Entry) {
        self.at.lock().unwrap_or_else(PoisonError::into_inner).insert(entry.path.clone(), Instant::now());
    }

    fn has(&self, entry: &Entry) -> bool {
        let at = self.at.lock().unwrap_or_else(PoisonError::into_inner).get(&entry.path).copied();
        at.is_some_and(|at| self.lifetime.is_none_or(|lifetime| at.elapsed() < lifetime))
    }
}

/// What a caller wants of a skill.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Invoke,
    UseFiles,
}

impl Runtime {
    /// Starts a conversation.
    pub fn session(&self, caller: Caller, identity: Identity) -> Session {
        let login = || ["USER", "USERNAME", "LOGNAME"].into_iter().find_map(|name| std::env::var(name).ok());
        let identity = Identity {
            session_id: identity.session_id.or_else(|| Some(uuid::Uuid::new_v4().to_string())),
            user_id: identity.user_id.or_else(login).or_else(|| Some("local".into())),
            ..identity
        };
        Session {
            runtime: self.clone(),
            caller,
            reader: caller,
            identity,
            attendance: Attendance::default(),
            client: None,
            view: None,
            may_act: true,
            may_author: false,
            invoked: Arc::default(),
            asker: LOCAL_USER.into(),
            trail: Arc::default(),
            held: Arc::default(),
        }
    }
}

impl Session {
    /// Leaves out of the catalog the skills that this client loads by itself.
    pub fn inside_client(mut self, name: &str) -> Result<Self, Error> {
        self.client = Some(Client::named(name, &self.runtime.config())?);
        self.identity.agent_id.get_or_insert_with(|| name.to_owned());
        Ok(self)
    }

    /// The same conversation, with this party asking and a model reading the answers.
    pub fn acting_as(&self, caller: Caller) -> Self {
        Self { caller, reader: Caller::Model, ..self.clone() }
    }

    /// The runtime that the session belongs to.
    pub fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    /// The library that this session sees.
    pub(crate) fn snapshot(&self) -> Arc<Snapshot> {
        self.view.clone().unwrap_or_else(|| self.runtime.snapshot())
    }

    /// Whether a search can be answered without building an index first.
    pub fn has_index(&self) -> bool {
        self.snapshot().is_warm()
    }

    /// The key under which the grants and runs of the skill with this name are stored, whether or not it is installed.
    pub(crate) fn stored_key(&self, name: &str) -> String {
        self.snapshot().get(name).map_or_else(|| name::key(name), |(entry, _)| entry.own_key().into())
    }

    /// The one origin that a qualified name stands for. A bare name also stands for its namesakes.
    pub(crate) fn origin_named(&self, name: &str) -> Option<String> {
        let snapshot = self.snapshot();
        let (entry, _) = snapshot.get(name).filter(|(entry, _)| name::key(name) != entry.own_key())?;
        Some(self.runtime.scriptless_actor(entry).origin)
    }

    /// The skills that a user may invoke here.
    pub fn invocable(&self) -> Vec<Arc<Entry>> {
        self.snapshot().active().iter().filter(|entry| entry.is_open_to(Caller::User)).cloned().collect()
    }

    /// Chooses the wording for the one who is reading: a model has tools where a user has commands.
    pub(crate) fn word<T>(&self, for_user: T, for_model: T) -> T {
        if self.reader == Caller::Model { for_model } else { for_user }
    }

    /// The named skill, if this caller may have it for this purpose.
    pub(crate) fn resolve(&self, snapshot: &Snapshot, name: &str, purpose: Purpose) -> Result<Arc<Entry>, Error> {
        let (entry, status) = snapshot.get(name).ok_or_else(|| self.unknown(snapshot, name))?;
        let name = &entry.skill.name;
        if *status == Status::Disabled {
            let hint =
                format!("{} `jineng enable {}`", self.word("switch it on with", "ask the user to run"), entry.key);
            return Err(Error::new(
                ErrorKind::Refused,
                ErrorCode::SkillDisabled,
                format!("`{name}` is disabled"),
                hint,
            ));
        }
        let may_use_files = self.caller == Caller::User || self.invoked.has(entry);
        if !(entry.is_open_to(self.caller) || purpose == Purpose::UseFiles && may_use_files) {
            let (code, cause, hint) = match self.caller {
                Caller::Model => {
                    (ErrorCode::NotModelInvocable, "can be started only by the user", "ask the user to invoke it")
                }
                _ => (
                    ErrorCode::NotUserInvocable,
                    "is for models only (`user-invocable: false`)",
                    self.word("see it as a model would with `--as model`", "let the model load it when it is needed"),
                ),
            };
            return Err(Error::new(ErrorKind::Refused, code, format!("`{name}` {cause}"), hint));
        }
        self.runtime.mend_built_in(entry);
        self.hold_files(entry)?;
        Ok(entry.clone())
    }

    /// What of the skill's folder does not exist for this caller.
    pub(crate) fn hidden_in(&self, snapshot: &Snapshot, entry: &Entry) -> Result<Hidden, Error> {
        let closed = Hidden::folders(snapshot.closed_within(&entry.folder, self.caller));
        match self.caller {
            Caller::Model => self.runtime.knowledge(entry).hide_in(entry, closed),
            _ => Ok(closed),
        }
    }

    /// The skill's files, as far as this caller may see them.
    pub(crate) fn bundle(&self, snapshot: &Snapshot, entry: &Entry) -> Result<Bundle, Error> {
        Bundle::open(&entry.folder, self.hidden_in(snapshot, entry)?).map_err(|error| {
            let message = format!("the folder of `{}` {error}", entry.skill.name);
            Error::new(ErrorKind::NotFound, ErrorCode::Unreadable, message, "it may just have been moved; try again")
        })
    }

    pub(crate) fn unknown(&self, snapshot: &Snapshot, name: &str) -> Error {
        let (shown, key) = (clip(name, 100), name::key(name));
        let is_named = |folder: &std::ffi::OsStr| name::key(&folder.to_string_lossy()) == key;
        let in_folder =
            |path: &std::path::Path| path.parent().and_then(|parent| parent.file_name()).is_some_and(is_named);
        if let Some(cause) = snapshot.diagnostics().iter().find(|found| found.is_error() && in_folder(&found.path)) {
            let message = format!("`{shown}` could not be loaded");
            return Error::new(ErrorKind::NotFound, ErrorCode::SkillBroken, message, cause.to_string());
        }
        let visible =
            || snapshot.active().iter().filter(|entry| self.caller == Caller::User || entry.is_open_to(self.caller));
        let hint = (visible().find(|entry| in_folder(&entry.path)))
            .map(|entry| format!("the skill in that folder is named `{}`", entry.skill.name))
            .or_else(|| did_you_mean(name, visible().map(|entry| entry.skill.name.as_str())))
            .unwrap_or_else(|| {
                self.word(
                    "find one with `jineng search`, or install a folder with `jineng add`",
                    "find one with search_skills",
                )
                .into()
            });
        Error::new(ErrorKind::NotFound, ErrorCode::UnknownSkill, format!("no skill is named `{shown}`"), hint)
    }
}

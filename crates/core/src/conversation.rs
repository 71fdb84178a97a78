//! What the sessions of one conversation remember between calls.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use jineng_library::SkillEntry;

use crate::learning::{LOCAL_USER, RequestTracker};

/// HTTP has no conversations, so a skill that a user invokes is remembered for their token for this long.
const INVOCATION_LIFETIME: Duration = Duration::from_secs(3_600);

/// The memory of one conversation, or of one token on a server.
#[derive(Debug)]
pub struct ConversationState {
    /// Whose requests these are: the local user's, one token's, or those of one user of an embedding program.
    requester: String,
    /// When the user invoked each skill. The key is the entry file, so another skill with the same name is not covered.
    invoked: Mutex<HashMap<PathBuf, Instant>>,
    /// How long an invocation counts. `None` means as long as the conversation lasts.
    invocation_lifetime: Option<Duration>,
    /// The keys of the skills whose instructions were loaded.
    loaded: Mutex<HashSet<String>>,
    tracker: Mutex<RequestTracker>,
}

impl ConversationState {
    /// Starts a conversation of the local user.
    pub(crate) fn local() -> Self {
        Self::new(LOCAL_USER.into())
    }

    /// Starts a conversation of this requester.
    pub fn new(requester: String) -> Self {
        Self {
            requester,
            invoked: Mutex::default(),
            invocation_lifetime: None,
            loaded: Mutex::default(),
            tracker: Mutex::default(),
        }
    }

    /// Creates the state that all requests with one token share.
    pub fn shared(requester: String) -> Self {
        Self {
            invocation_lifetime: Some(INVOCATION_LIFETIME),
            tracker: RequestTracker::shared().into(),
            ..Self::new(requester)
        }
    }

    pub(crate) fn requester(&self) -> &str {
        &self.requester
    }

    /// Records that the user invoked a skill. The model that follows its instructions may then use its files.
    pub(crate) fn mark_invoked(&self, entry: &SkillEntry) {
        lock(&self.invoked).insert(entry.path.clone(), Instant::now());
    }

    pub(crate) fn was_invoked(&self, entry: &SkillEntry) -> bool {
        let at = lock(&self.invoked).get(&entry.path).copied();
        at.is_some_and(|at| self.invocation_lifetime.is_none_or(|lifetime| at.elapsed() < lifetime))
    }

    pub(crate) fn mark_loaded(&self, entry: &SkillEntry) {
        lock(&self.loaded).insert(entry.key.clone());
    }

    pub(crate) fn was_loaded(&self, entry: &SkillEntry) -> bool {
        lock(&self.loaded).contains(&entry.key)
    }

    pub(crate) fn tracker(&self) -> MutexGuard<'_, RequestTracker> {
        lock(&self.tracker)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

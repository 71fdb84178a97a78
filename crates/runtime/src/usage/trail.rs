//! What one conversation has asked, been offered and loaded, and so which request a load answers.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use jineng_skill::name;
use jineng_store::StoredRequest;
use serde::{Deserialize, Serialize};

/// A model loads a skill at the start of its work. A later load is for something that came up on the way.
const ANSWERED_WITHIN: SignedDuration = SignedDuration::from_mins(3);
/// In characters: more than is stored, so that a secret is whole when it is looked for.
const MAX_HELD: usize = 4_000;

/// Whose words a request is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Voice {
    /// A prompt, which begins a turn.
    User,
    /// The query of a search.
    Model,
}

/// The state of one conversation. A hook stores it between events.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Trail {
    /// The last request in each voice, until a load answers it.
    waiting: Vec<Waiting>,
    /// The keys of the skills that the router has put forward.
    offered: BTreeSet<String>,
    /// The keys of the skills that were loaded since the last prompt, if there are prompts.
    loaded_in_turn: Option<BTreeSet<String>>,
    /// Since the last prompt the model has searched, and what it was offered is not known here.
    has_searched: bool,
    /// Many people may be talking through it at once, so a load need not answer the last request.
    is_shared: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Waiting {
    voice: Voice,
    text: String,
    asked_at: Timestamp,
}

impl Trail {
    /// The trail of a token, which has no conversations of its own.
    pub fn shared() -> Self {
        Self { is_shared: true, ..Self::default() }
    }

    /// Notes a request, and the names of the skills that the router put forward for it.
    pub fn hear<'a>(&mut self, voice: Voice, text: &str, offered: impl Iterator<Item = &'a str>, asked_at: Timestamp) {
        match voice {
            Voice::User => self.begin_turn(),
            Voice::Model => self.waiting.retain(|earlier| earlier.voice != voice),
        }
        self.waiting.push(Waiting { voice, text: text.chars().take(MAX_HELD).collect(), asked_at });
        if !self.is_shared {
            self.offer(offered);
        }
    }

    /// Notes a prompt, after which no earlier request is waiting for an answer.
    pub fn begin_turn(&mut self) {
        self.waiting.clear();
        self.has_searched = false;
        self.loaded_in_turn = Some(BTreeSet::new());
    }

    /// Notes the names of skills that the router has put forward.
    pub fn offer<'a>(&mut self, offered: impl Iterator<Item = &'a str>) {
        self.offered.extend(offered.map(name::key));
    }

    /// Notes a search that another process answered.
    pub fn note_search(&mut self) {
        self.has_searched = true;
    }

    pub fn was_offered(&self, key: &str) -> bool {
        self.offered.contains(key)
    }

    /// Notes a load. Returns false if the skill was loaded already in this turn, as when its file is read in parts.
    pub fn is_new_load(&mut self, key: &str) -> bool {
        self.loaded_in_turn.as_mut().is_none_or(|loaded| loaded.insert(key.into()))
    }

    /// The requests that this skill answers. Only the first load after a request is taken as its answer.
    pub fn answer(&mut self, key: &str, loaded_at: Timestamp) -> Vec<StoredRequest> {
        let is_weak = self.is_shared || self.has_searched || self.was_offered(key);
        let recent =
            self.waiting.drain(..).filter(|request| loaded_at.duration_since(request.asked_at) <= ANSWERED_WITHIN);
        recent
            .map(|Waiting { text, asked_at, .. }| StoredRequest { text, skill: key.into(), is_weak, asked_at })
            .collect()
    }
}

//! Works out which request a loaded skill answers, from what one conversation has asked, been offered and loaded.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use jineng_skill::name;
use jineng_store::StoredRequest;
use serde::{Deserialize, Serialize};

/// A model loads a skill at the start of its work. A later load is for something that came up along the way.
const ANSWERED_WITHIN: SignedDuration = SignedDuration::from_mins(3);
/// How many characters of a request are held. This is more than is stored, so that a secret is not cut in two before
/// it is searched for.
const MAX_HELD: usize = 4_000;

/// Who wrote a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Speaker {
    /// The request is a user's prompt, which begins a turn.
    User,
    /// The request is the query of a search.
    Model,
}

/// The requests of one conversation that still wait for a skill. The hook stores it between events.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RequestTracker {
    /// The last request of each speaker, until a load answers it.
    waiting: Vec<OpenRequest>,
    /// The keys of the skills that the router has suggested.
    offered: BTreeSet<String>,
    /// The keys of the skills that were loaded since the last prompt. It is `None` if prompts are not reported.
    loaded_in_turn: Option<BTreeSet<String>>,
    /// Whether the model has searched through another process since the last prompt, so that its results are unknown.
    has_searched: bool,
    /// Whether many people may be using it at once, so that a load need not answer the last request.
    is_shared: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct OpenRequest {
    #[serde(alias = "voice")]
    speaker: Speaker,
    text: String,
    asked_at: Timestamp,
}

impl RequestTracker {
    /// Creates the tracker of a token, whose requests do not come in separate conversations.
    pub(crate) fn shared() -> Self {
        Self { is_shared: true, ..Self::default() }
    }

    /// Records a request.
    pub fn record_request(&mut self, speaker: Speaker, text: &str, asked_at: Timestamp) {
        match speaker {
            Speaker::User => self.begin_turn(),
            Speaker::Model => self.waiting.retain(|earlier| earlier.speaker != speaker),
        }
        self.waiting.push(OpenRequest { speaker, text: text.chars().take(MAX_HELD).collect(), asked_at });
    }

    /// Records that the user has sent a prompt, after which no earlier request waits for an answer.
    pub fn begin_turn(&mut self) {
        self.waiting.clear();
        self.has_searched = false;
        self.loaded_in_turn = Some(BTreeSet::new());
    }

    /// Records the names of skills that the router has suggested.
    pub fn record_offers<'a>(&mut self, names: impl Iterator<Item = &'a str>) {
        if !self.is_shared {
            self.offered.extend(names.map(name::key));
        }
    }

    /// Records a search that another process answered.
    pub fn record_search(&mut self) {
        self.has_searched = true;
    }

    /// Records a load. Returns `false` if the skill was already loaded in this turn, as when its file is read in parts.
    pub fn record_load(&mut self, key: &str) -> bool {
        self.loaded_in_turn.as_mut().is_none_or(|loaded| loaded.insert(key.into()))
    }

    /// Removes and returns the requests that this skill answers. Only the first load after a request answers it. A
    /// lesson is weak if the router itself may have suggested the skill.
    pub fn take_lessons(&mut self, key: &str, loaded_at: Timestamp) -> Vec<StoredRequest> {
        let is_weak = self.is_shared || self.has_searched || self.offered.contains(key);
        self.waiting
            .drain(..)
            .filter(|request| loaded_at.duration_since(request.asked_at) <= ANSWERED_WITHIN)
            .map(|OpenRequest { text, asked_at, .. }| StoredRequest { text, skill: key.into(), is_weak, asked_at })
            .collect()
    }
}

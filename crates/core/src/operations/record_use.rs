//! Records which skills a session searches for and loads, so that uses are counted and search can learn.
//!
//! A failure to record is only logged, because it must never keep anyone from using a skill.

use std::collections::{BTreeSet, HashMap};

use jiff::{SignedDuration, Timestamp};
use jineng_library::{Decision, Found};
use jineng_store::{StoredRequest, Uses};

use crate::learning::Speaker;
use crate::paths::short_digest;
use crate::{Error, ReadSession};

/// The catalog is ordered by the number of uses within this time.
const RECENT: SignedDuration = SignedDuration::from_hours(90 * 24);

impl ReadSession {
    /// Returns whose requests these are: the local user's, or one token's.
    pub fn requester(&self) -> &str {
        self.conversation.requester()
    }

    /// Records that the user has sent a prompt that is not a request to search for, such as a slash command.
    pub fn record_new_turn(&self) {
        self.conversation.tracker().begin_turn();
    }

    /// Records a search of which the first `shown` matches were suggested to the reader.
    pub fn record_search(&self, speaker: Speaker, request: &str, found: &Found, shown: usize) {
        let offered = found.matches.iter().take(shown).filter(|found| found.is_relevant());
        let mut tracker = self.conversation.tracker();
        tracker.record_request(speaker, request, Timestamp::now());
        tracker.record_offers(offered.map(|found| found.name.as_str()));
        drop(tracker);
        if found.decision == Decision::None {
            self.record_unmatched(request);
        }
    }

    /// Records a request for which no skill was found.
    pub fn record_unmatched(&self, request: &str) {
        let request =
            StoredRequest { text: request.into(), skill: String::new(), is_weak: false, asked_at: Timestamp::now() };
        warn_if_failed(self.library.lessons().store_later(self.requester(), request));
    }

    /// Counts a load of the skill with this key. If a model chose the skill, the request before it becomes a lesson.
    pub fn record_load(&self, key: &str, was_chosen_by_model: bool) {
        let is_new = self.conversation.tracker().record_load(key);
        if is_new {
            warn_if_failed(self.library.database().write(async |store| store.count_use(key, "").await));
        }
        if was_chosen_by_model {
            let lessons = self.conversation.tracker().take_lessons(key, Timestamp::now());
            warn_if_failed(self.library.lessons().store(self.requester(), lessons));
        }
    }

    /// Counts the skills that an application has made active for a request, once in each of its conversations.
    pub fn record_activation(&self, request: Option<&str>, active: &[String], conversation: Option<&str>) {
        let snapshot = self.snapshot();
        let keys = BTreeSet::from_iter(active.iter().filter_map(|name| Some(&snapshot.get(name)?.0.key)));
        let conversation = conversation.map(|id| short_digest([self.requester().as_bytes(), id.as_bytes()]));
        for &key in &keys {
            let counted = self.library.database().write(async |store| match &conversation {
                Some(id) => store.count_missing_uses(key, id, &[Timestamp::now()]).await,
                None => store.count_use(key, "").await.map(|()| 1),
            });
            // The lesson is weak: the application may have taken the skill from a search, or may always activate it.
            if let (Ok(1), Some(request), 1) = (&counted, request, keys.len()) {
                let asked_at = Timestamp::now();
                let lesson = StoredRequest { text: request.into(), skill: key.clone(), is_weak: true, asked_at };
                warn_if_failed(self.library.lessons().store(self.requester(), vec![lesson]));
            }
            warn_if_failed(counted);
        }
    }

    /// Returns the recent uses by the skill's key, or none if the database fails, since a catalog is still useful then.
    pub(crate) fn recent_uses(&self) -> HashMap<String, Uses> {
        let since = Timestamp::now() - RECENT;
        self.library.database().read(async |store| store.uses(since).await).unwrap_or_default()
    }
}

fn warn_if_failed<T>(result: Result<T, Error>) {
    if let Err(error) = result {
        tracing::warn!("this use is not recorded: {}", error.message());
    }
}

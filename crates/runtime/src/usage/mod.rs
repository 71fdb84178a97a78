//! Which skills are used, and what the router learns from that.
//!
//! A door tells its session of each request and each load. The session's [`Trail`] works out which request a load
//! answers. The load is counted, and the request is stored without its secrets as a lesson for that skill. [`Memory`]
//! holds the lessons, indexed for each asker, and every search consults it.

mod memory;
mod redact;
mod report;
mod teach;
mod trail;

use std::collections::BTreeSet;
use std::sync::{MutexGuard, PoisonError};

use jiff::Timestamp;
use jineng_library::{Decision, Entry, Found, is_telling};
use jineng_store::StoredRequest;
pub(crate) use memory::Memory;
pub use report::{SkillUsage, Unmatched, Usage};
pub(crate) use trail::{Trail, Voice};

use crate::places::digest;
use crate::session::Purpose;
use crate::{Caller, Error, Loaded, Session};

/// The asker that stands for the person whose machine this is, also when they use the owner's token.
pub(crate) const LOCAL_USER: &str = "user";

impl Session {
    /// As [`Self::search`], for a request that someone really has. A load that follows is taken as its answer, and a
    /// request for which nothing is found is kept for `usage`.
    pub fn search_and_note(&self, request: &str, limit: usize) -> Found {
        let found = self.search(request, limit);
        self.note_search(Voice::Model, request, &found, limit);
        found
    }

    /// As [`Self::load`], and counted as a use of the skill.
    pub fn load_and_count(&self, name: &str, arguments: &str, budget: Option<usize>) -> Result<Loaded, Error> {
        let loaded = self.load(name, arguments, budget)?;
        let entry = self.resolve(&self.snapshot(), name, Purpose::Invoke)?;
        // A skill that the user named says nothing about an earlier request.
        self.note_load(&entry, self.caller == Caller::Model);
        Ok(loaded)
    }

    /// Notes a search of which the first `shown` matches were put forward.
    pub(crate) fn note_search(&self, voice: Voice, request: &str, found: &Found, shown: usize) {
        let offered = found.matches.iter().take(shown).filter(|found| found.is_relevant());
        self.trail().hear(voice, request, offered.map(|found| found.name.as_str()), Timestamp::now());
        if found.decision == Decision::None {
            self.note_unmatched(request);
        }
    }

    pub(crate) fn note_unmatched(&self, request: &str) {
        let request =
            StoredRequest { text: request.into(), skill: String::new(), is_weak: false, asked_at: Timestamp::now() };
        if let Some(request) = self.runtime.memory().defer(&self.asker, request) {
            warn_if_failed(self.runtime.keep_requests(&self.asker, vec![request]));
        }
    }

    /// Counts a load. If the skill `was_chosen` for the last request, that becomes a lesson.
    pub(crate) fn note_load(&self, entry: &Entry, was_chosen: bool) {
        let is_new = self.trail().is_new_load(&entry.key);
        if is_new {
            warn_if_failed(
                self.runtime.equipment().database.write(async |store| store.count_use(&entry.key, "").await),
            );
        }
        if was_chosen {
            self.note_choice(entry);
        }
    }

    /// Counts the skills that an application has made active for a request.
    pub(crate) fn note_activation(&self, request: Option<&str>, active: &[String], conversation: Option<&str>) {
        let snapshot = self.snapshot();
        let keys = BTreeSet::from_iter(active.iter().filter_map(|name| Some(&snapshot.get(name)?.0.key)));
        let conversation = conversation.map(|id| digest([self.asker.as_bytes(), id.as_bytes()]));
        for &key in &keys {
            let counted = self.runtime.equipment().database.write(async |store| match &conversation {
                Some(id) => store.count_missing_uses(key, id, &[Timestamp::now()]).await,
                None => store.count_use(key, "").await.map(|()| 1),
            });
            // The application may have taken the skill from a search, or may keep it active for every request.
            if let (Ok(1), Some(request), 1) = (&counted, request, keys.len()) {
                let lesson = StoredRequest {
                    text: request.into(),
                    skill: key.clone(),
                    is_weak: true,
                    asked_at: Timestamp::now(),
                };
                warn_if_failed(self.runtime.keep_requests(&self.asker, vec![lesson]));
            }
            warn_if_failed(counted);
        }
    }

    /// Makes a lesson of the requests that were waiting for an answer.
    pub(crate) fn note_choice(&self, entry: &Entry) {
        let lessons = self.trail().answer(&entry.key, Timestamp::now());
        warn_if_failed(self.runtime.keep_requests(&self.asker, lessons));
    }

    pub(crate) fn trail(&self) -> MutexGuard<'_, Trail> {
        self.trail.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl crate::Runtime {
    /// Stores those of an asker's requests that say enough by themselves, unless the config says not to. Returns how many.
    pub(crate) fn keep_requests(&self, asker: &str, mut requests: Vec<StoredRequest>) -> Result<usize, Error> {
        if requests.is_empty() || !self.config().learn.enabled {
            return Ok(0);
        }
        let redactor = self.redactor();
        requests.iter_mut().for_each(|request| request.text = redactor.clean(&request.text));
        requests.retain(|request| asker == jineng_store::EVERYONE || is_telling(&redact::without_marks(&request.text)));
        if !requests.is_empty() {
            self.equipment().database.write(async |store| store.keep_requests(asker, &requests).await)?;
            self.memory().expire(self)?;
        }
        Ok(requests.len())
    }
}

/// Keeping count must never cost anyone a skill.
fn warn_if_failed<T>(result: Result<T, Error>) {
    if let Err(error) = result {
        tracing::warn!("this use is not recorded: {}", error.message());
    }
}

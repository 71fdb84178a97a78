//! `learn --batch` and `learn --forget`: teaching search on purpose, and making it forget.

use jiff::Timestamp;
use jineng_library::Caller;
use jineng_store::{EVERYONE, StoredRequest};

use crate::{Error, Library, ReadSession};

impl Library {
    /// Stores each pair of a request and a skill's name as a lesson for every requester. Returns the index of each pair
    /// that was refused, with the reason. The other pairs are still stored.
    pub fn teach(&self, lessons: &[(&str, &str)]) -> Result<Vec<(usize, Error)>, Error> {
        self.lessons().require_enabled()?;
        let session = ReadSession::new(self, Caller::User);
        let snapshot = self.snapshot();
        let asked_at = Timestamp::now();
        let mut requests = Vec::new();
        let mut refused = Vec::new();
        for (index, &(text, skill)) in lessons.iter().enumerate() {
            if text.trim().is_empty() {
                refused.push((index, Error::invalid("the query is empty", "give the request")));
            } else if let Some((entry, _)) = snapshot.get(skill) {
                requests.push(StoredRequest { text: text.into(), skill: entry.key.clone(), is_weak: false, asked_at });
            } else {
                refused.push((index, session.unknown_skill(&snapshot, skill)));
            }
        }
        self.lessons().store(EVERYONE, requests)?;
        Ok(refused)
    }

    /// Deletes every stored request, and returns how many there were. The counts of use are kept.
    pub fn forget_requests(&self) -> Result<u64, Error> {
        self.database().read(async |store| store.forget_requests().await)
    }
}

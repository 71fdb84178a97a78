//! `learn --batch` and `learn --forget`: teaching the router on purpose, and making it forget.

use jiff::Timestamp;
use jineng_store::{EVERYONE, StoredRequest};
use jineng_text::ErrorCode;

use crate::{Error, ErrorKind, Runtime, Session};

impl Session {
    /// Teaches that each request calls for the skill named beside it. These lessons count for every token too. Returns
    /// the position and the cause of each that cannot be learned; the others are.
    pub fn teach(&self, lessons: &[(&str, &str)]) -> Result<Vec<(usize, Error)>, Error> {
        self.runtime.require_learning()?;
        let (snapshot, asked_at) = (self.snapshot(), Timestamp::now());
        let (mut requests, mut refused) = (Vec::new(), Vec::new());
        for (at, &(text, skill)) in lessons.iter().enumerate() {
            match snapshot.get(skill) {
                _ if text.trim().is_empty() => {
                    refused.push((at, Error::invalid("the query is empty", "give the request")))
                }
                None => refused.push((at, self.unknown(&snapshot, skill))),
                Some((entry, _)) => requests.push(StoredRequest {
                    text: text.into(),
                    skill: entry.key.clone(),
                    is_weak: false,
                    asked_at,
                }),
            }
        }
        self.runtime.keep_requests(EVERYONE, requests)?;
        Ok(refused)
    }
}

impl Runtime {
    /// Deletes every stored request, and keeps the counts of use. Returns how many there were.
    pub fn forget_requests(&self) -> Result<u64, Error> {
        self.equipment().database.read(async |store| store.forget_requests().await)
    }

    /// Whether requests are stored, and learned from.
    pub fn is_learning(&self) -> bool {
        self.config().learn.enabled
    }

    pub(crate) fn require_learning(&self) -> Result<(), Error> {
        let hint = "remove `enabled = false` under [learn] in config.toml";
        self.is_learning()
            .then_some(())
            .ok_or_else(|| Error::new(ErrorKind::Refused, ErrorCode::LearningOff, "learning is switched off", hint))
    }
}

//! The stored lessons, indexed for each asker and kept current.
//!
//! An asker's index holds their own requests and what was taught for everyone. So no search can tell, even by its
//! ranking, what someone else has asked.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};
use std::time::{Duration, Instant};

use jineng_library::{Learned, Lesson};
use jineng_store::{EVERYONE, Stamp, StoredRequest};

use super::redact::without_marks;
use crate::{Error, Runtime};

/// How long the lessons are trusted before the database is asked whether another process has changed them.
const FRESH_FOR: Duration = Duration::from_millis(200);
/// How many requests wait for a server to store them. More in one tick are dropped.
const MAX_DEFERRED: usize = 64;

#[derive(Debug, Default)]
pub(crate) struct Memory {
    by_asker: RwLock<HashMap<String, Indexed>>,
    /// When the database was last asked. It is held during a refresh.
    refreshed_at: Mutex<Option<Instant>>,
    /// A server refreshes and stores from a thread of its own, so that no search waits for the database.
    is_tended: AtomicBool,
    deferred: Mutex<Vec<(String, StoredRequest)>>,
}

/// An index, with the stamps of everyone's lessons and of the asker's own from which it was made.
type Indexed = ([Stamp; 2], Arc<Learned>);

impl Memory {
    /// The lessons that count for an asker.
    pub fn of(&self, runtime: &Runtime, asker: &str) -> Option<Arc<Learned>> {
        if !runtime.config().learn.enabled {
            return None;
        }
        if !self.is_tended.load(Ordering::Relaxed) {
            let mut refreshed_at = lock(&self.refreshed_at);
            if refreshed_at.is_none_or(|at| at.elapsed() > FRESH_FOR) {
                if let Err(error) = self.refresh(runtime, &|other| other == asker)
                    && refreshed_at.is_none()
                {
                    tracing::warn!("search goes without what it has learned: {}", error.message());
                }
                *refreshed_at = Some(Instant::now());
            }
        }
        let by_asker = self.by_asker.read().unwrap_or_else(PoisonError::into_inner);
        by_asker.get(asker).or_else(|| by_asker.get(EVERYONE)).map(|(_, learned)| learned.clone())
    }

    /// Has the next search see what this process has just stored.
    pub fn expire(&self, runtime: &Runtime) -> Result<(), Error> {
        let mut refreshed_at = lock(&self.refreshed_at);
        *refreshed_at = None;
        if self.is_tended.load(Ordering::Relaxed) { self.refresh(runtime, &|_| true) } else { Ok(()) }
    }

    /// Takes a request for the server to store later, or gives it back if there is no server.
    pub fn defer(&self, asker: &str, request: StoredRequest) -> Option<StoredRequest> {
        if !self.is_tended.load(Ordering::Relaxed) {
            return Some(request);
        }
        let mut deferred = lock(&self.deferred);
        if deferred.len() < MAX_DEFERRED {
            deferred.push((asker.into(), request));
        }
        None
    }

    /// Stores what was deferred, and reads what has changed. A server calls it regularly, and from then on only it does.
    pub fn tend(&self, runtime: &Runtime) -> Result<(), Error> {
        self.is_tended.store(true, Ordering::Relaxed);
        self.store_deferred(runtime)?;
        self.expire(runtime)
    }

    pub fn store_deferred(&self, runtime: &Runtime) -> Result<(), Error> {
        let mut by_asker = HashMap::<String, Vec<StoredRequest>>::new();
        for (asker, request) in std::mem::take(&mut *lock(&self.deferred)) {
            by_asker.entry(asker).or_default().push(request);
        }
        by_asker.into_iter().try_for_each(|(asker, requests)| runtime.keep_requests(&asker, requests).map(drop))
    }

    /// Indexes again the lessons that have changed, of the askers that are `wanted`.
    fn refresh(&self, runtime: &Runtime, wanted: &dyn Fn(&str) -> bool) -> Result<(), Error> {
        let database = &runtime.equipment().database;
        let stamps = database.read(async |store| store.request_stamps().await)?;
        let shared = stamps.get(EVERYONE).copied().unwrap_or_default();
        let has_own = stamps.keys().any(|asker| wanted(asker));
        let needs_shared = !has_own || wanted(EVERYONE);
        let mut old = self.by_asker.read().unwrap_or_else(PoisonError::into_inner).clone();
        let mut new = HashMap::new();
        for (asker, &own) in
            stamps.iter().filter(|(asker, _)| if *asker == EVERYONE { needs_shared } else { wanted(asker) })
        {
            let indexed = match old.remove(asker) {
                Some(indexed) if indexed.0 == [shared, own] => indexed,
                _ => {
                    let mut requests = database.read(async |store| store.requests(EVERYONE).await)?;
                    if asker != EVERYONE {
                        requests.extend(database.read(async |store| store.requests(asker).await)?);
                    }
                    ([shared, own], Arc::new(index(&requests)))
                }
            };
            new.insert(asker.clone(), indexed);
        }
        *self.by_asker.write().unwrap_or_else(PoisonError::into_inner) = new;
        Ok(())
    }
}

fn index(requests: &[StoredRequest]) -> Learned {
    let answered = requests.iter().filter(|request| !request.skill.is_empty());
    let answered = Vec::from_iter(answered.map(|request| (without_marks(&request.text), request)));
    let lessons =
        answered.iter().map(|(text, request)| Lesson { text, skill: &request.skill, is_weak: request.is_weak });
    Learned::new(&Vec::from_iter(lessons))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

//! Stores lessons, and keeps an up-to-date index of them for each requester.
//!
//! A requester's index holds only their own requests and those that were taught for everyone. So a search cannot reveal,
//! even through its ranking, what someone else has asked.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};
use std::time::{Duration, Instant};

use jineng_library::{Lesson, LessonIndex, is_informative};
use jineng_store::{EVERYONE, Stamp, StoredRequest};
use jineng_text::ErrorCode;

use super::redact::{Redactor, without_marks};
use crate::config::LiveConfig;
use crate::{Database, Error, ErrorKind};

/// How long an index is trusted before the database is asked whether another process has changed the lessons.
const FRESH_FOR: Duration = Duration::from_millis(200);
/// How many requests can wait for a server's background thread. Any more in one of its ticks are dropped.
const MAX_QUEUED: usize = 64;

/// The lessons of every requester.
#[derive(Debug)]
pub struct Lessons {
    database: Database,
    config: LiveConfig,
    by_requester: RwLock<HashMap<String, CachedIndex>>,
    /// When the database was last asked for changes. The lock is held during a refresh.
    refreshed_at: Mutex<Option<Instant>>,
    /// Whether a server refreshes and stores from a background thread, so that no search waits for the database.
    is_in_background: AtomicBool,
    /// The requests that wait for that thread, each with its requester.
    queued: Mutex<Vec<(String, StoredRequest)>>,
    /// Held while the queue is being stored, so that a second flush waits for what the first has taken.
    flushing: Mutex<()>,
}

#[derive(Debug, Clone)]
struct CachedIndex {
    /// The versions of everyone's lessons and of the requester's own, from which the index was built.
    stamps: [Stamp; 2],
    index: Arc<LessonIndex>,
}

impl Lessons {
    pub(crate) fn new(database: Database, config: LiveConfig) -> Self {
        Self {
            database,
            config,
            by_requester: RwLock::default(),
            refreshed_at: Mutex::default(),
            is_in_background: AtomicBool::new(false),
            queued: Mutex::default(),
            flushing: Mutex::default(),
        }
    }

    /// Returns whether the config allows requests to be stored and learned from.
    pub fn is_enabled(&self) -> bool {
        self.config.get().learn.enabled
    }

    /// Fails if learning is switched off.
    pub fn require_enabled(&self) -> Result<(), Error> {
        if self.is_enabled() {
            return Ok(());
        }
        let hint = "remove `enabled = false` under [learn] in config.toml";
        Err(Error::new(ErrorKind::Refused, ErrorCode::LearningOff, "learning is switched off", hint))
    }

    /// Returns a redactor that knows the current secrets.
    pub fn redactor(&self) -> Redactor {
        Redactor::new(&self.config.get())
    }

    /// Redacts and stores a requester's requests, unless learning is off. Requests that mean nothing by themselves, such
    /// as "go ahead", are skipped. Returns how many were stored.
    pub fn store(&self, requester: &str, mut requests: Vec<StoredRequest>) -> Result<usize, Error> {
        if requests.is_empty() || !self.is_enabled() {
            return Ok(0);
        }
        let redactor = self.redactor();
        requests.iter_mut().for_each(|request| request.text = redactor.clean(&request.text));
        requests.retain(|request| requester == EVERYONE || is_informative(&without_marks(&request.text)));
        if !requests.is_empty() {
            self.database.write(async |store| store.keep_requests(requester, &requests).await)?;
            self.invalidate()?;
        }
        Ok(requests.len())
    }

    /// Queues a request for the server's background thread. Without a server, stores it at once.
    pub(crate) fn store_later(&self, requester: &str, request: StoredRequest) -> Result<(), Error> {
        if !self.is_in_background.load(Ordering::Relaxed) {
            return self.store(requester, vec![request]).map(drop);
        }
        let mut queued = lock(&self.queued);
        if queued.len() < MAX_QUEUED {
            queued.push((requester.into(), request));
        }
        Ok(())
    }

    /// Stores the queued requests.
    pub fn flush(&self) -> Result<(), Error> {
        let _flushing = lock(&self.flushing);
        let mut by_requester = HashMap::<String, Vec<StoredRequest>>::new();
        for (requester, request) in std::mem::take(&mut *lock(&self.queued)) {
            by_requester.entry(requester).or_default().push(request);
        }
        by_requester.into_iter().try_for_each(|(requester, requests)| self.store(&requester, requests).map(drop))
    }

    /// Stores the queued requests and refreshes every index. A server calls this regularly, and after the first call,
    /// searches no longer query the database themselves.
    pub fn sync_in_background(&self) -> Result<(), Error> {
        self.is_in_background.store(true, Ordering::Relaxed);
        self.flush()?;
        self.invalidate()
    }

    /// Returns the index of the lessons that count for a requester.
    pub(crate) fn index_for(&self, requester: &str) -> Option<Arc<LessonIndex>> {
        if !self.is_enabled() {
            return None;
        }
        if !self.is_in_background.load(Ordering::Relaxed) {
            let mut refreshed_at = lock(&self.refreshed_at);
            if refreshed_at.is_none_or(|at| at.elapsed() > FRESH_FOR) {
                if let Err(error) = self.refresh(&|other| other == requester)
                    && refreshed_at.is_none()
                {
                    tracing::warn!("search cannot use what it has learned: {}", error.message());
                }
                *refreshed_at = Some(Instant::now());
            }
        }
        let by_requester = self.by_requester.read().unwrap_or_else(PoisonError::into_inner);
        by_requester.get(requester).or_else(|| by_requester.get(EVERYONE)).map(|cached| cached.index.clone())
    }

    /// Makes the next search see what this process has just stored.
    fn invalidate(&self) -> Result<(), Error> {
        let mut refreshed_at = lock(&self.refreshed_at);
        *refreshed_at = None;
        if self.is_in_background.load(Ordering::Relaxed) { self.refresh(&|_| true) } else { Ok(()) }
    }

    /// Rebuilds the indexes whose lessons have changed, for the requesters that are wanted.
    fn refresh(&self, is_wanted: &dyn Fn(&str) -> bool) -> Result<(), Error> {
        let stamps = self.database.read(async |store| store.request_stamps().await)?;
        let shared = stamps.get(EVERYONE).copied().unwrap_or_default();
        let has_own = stamps.keys().any(|requester| is_wanted(requester));
        let needs_shared = !has_own || is_wanted(EVERYONE);
        let is_needed = |requester: &str| if requester == EVERYONE { needs_shared } else { is_wanted(requester) };
        let mut old = self.by_requester.read().unwrap_or_else(PoisonError::into_inner).clone();
        let mut new = HashMap::new();
        for (requester, &own) in stamps.iter().filter(|(requester, _)| is_needed(requester)) {
            let cached = match old.remove(requester) {
                Some(cached) if cached.stamps == [shared, own] => cached,
                _ => {
                    let mut requests = self.database.read(async |store| store.requests(EVERYONE).await)?;
                    if requester != EVERYONE {
                        requests.extend(self.database.read(async |store| store.requests(requester).await)?);
                    }
                    CachedIndex { stamps: [shared, own], index: Arc::new(build_index(&requests)) }
                }
            };
            new.insert(requester.clone(), cached);
        }
        *self.by_requester.write().unwrap_or_else(PoisonError::into_inner) = new;
        Ok(())
    }
}

fn build_index(requests: &[StoredRequest]) -> LessonIndex {
    let answered = requests.iter().filter(|request| !request.skill.is_empty());
    let answered = Vec::from_iter(answered.map(|request| (without_marks(&request.text), request)));
    let lessons =
        answered.iter().map(|(text, request)| Lesson { text, skill: &request.skill, is_weak: request.is_weak });
    LessonIndex::new(&Vec::from_iter(lessons))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

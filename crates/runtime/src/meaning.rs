//! Search by meaning. The vectors are computed beside the runtime's other work, and until they are there, or if the model
//! fails, search goes by words alone.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};
use std::time::{Duration, Instant};

use jineng_embed::{Choice, Model, Progress, Vector, Vectors};
use jineng_library::{Snapshot, Wish};

use crate::config::EmbedConfig;
use crate::places::Places;
use crate::{Error, Runtime};

/// After a failure, the model is left alone for this long.
const PAUSE: Duration = Duration::from_secs(60);
const REPORT_EVERY: Duration = Duration::from_secs(5);

pub(crate) struct Meaning {
    name: String,
    choice: Choice,
    cache: PathBuf,
    model: OnceLock<Model>,
    /// Held while vectors are computed.
    store: Mutex<Option<Vectors>>,
    /// By the skill's key. After an edit, the old vector serves until the new one is there.
    ready: RwLock<Arc<HashMap<String, Vector>>>,
    failure: Mutex<Option<(Instant, String)>>,
}

impl std::fmt::Debug for Meaning {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Meaning").field(&self.name).finish()
    }
}

impl Meaning {
    /// `given` on the command line replaces the config's model. `URL#MODEL` names an endpoint, and `none` no model.
    pub fn new(given: Option<&str>, config: &EmbedConfig, places: &Places) -> Result<Option<Self>, Error> {
        let Some(name) = given.or(config.model.as_deref()).filter(|name| *name != "none") else { return Ok(None) };
        let unusable = |fault: jineng_action::Fault| Error::invalid(format!("[embed]: {}", fault.message), fault.hint);
        let folder = if given.is_some() { Some(places.current.join(name)) } else { places.expand(name.as_ref()) };
        let choice = match (name.split_once('#').and_then(|(url, model)| Some((url.parse().ok()?, model))), &config.url)
        {
            (Some((url, model)), _) => Choice::Served { url, model: model.into(), key: None },
            (None, Some(url)) if Some(name) == config.model.as_deref() => {
                let key = config.key.as_ref().map(|key| key.get()).transpose().map_err(unusable)?;
                Choice::Served { url: url.url("").map_err(unusable)?, model: name.into(), key }
            }
            _ => folder.filter(|folder| folder.is_dir()).map_or_else(|| Choice::Published(name.into()), Choice::Folder),
        };
        let name = name.rsplit('#').next().unwrap_or(name).into();
        Ok(Some(Self {
            name,
            choice,
            cache: places.cache(),
            model: OnceLock::new(),
            store: Mutex::default(),
            ready: RwLock::default(),
            failure: Mutex::default(),
        }))
    }

    /// Returns false if it failed, or if `go_on` ended it. A trial library's vectors join those of the real one.
    fn learn(&self, snapshot: &Snapshot, is_trial: bool, progress: Progress<'_>, go_on: &dyn Fn() -> bool) -> bool {
        let mut store = self.store.lock().unwrap_or_else(PoisonError::into_inner);
        let mut compute = || {
            let model = match self.model.get() {
                Some(model) => model,
                None => {
                    Model::open(&self.choice, &self.cache, progress).map(|model| self.model.get_or_init(|| model))?
                }
            };
            let texts = Vec::from_iter(snapshot.active().iter().map(|entry| entry.summary()));
            store.get_or_insert_with(|| Vectors::open(model, &self.cache)).of(model, &texts, &|done, all| {
                progress(&format!("embedding skills: {done} of {all}"));
                go_on()
            })
        };
        let Ok(Some(vectors)) = compute().map_err(|cause| self.fail(&cause)) else { return false };
        let mut ready = self.ready.write().unwrap_or_else(PoisonError::into_inner);
        if !is_trial {
            *ready = Arc::default();
        }
        Arc::make_mut(&mut ready).extend(snapshot.active().iter().map(|entry| entry.key.clone()).zip(vectors));
        *self.failure() = None;
        true
    }

    fn similarity(&self, snapshot: &Snapshot, request: &str) -> Option<Vec<f32>> {
        let ready = self.ready.read().unwrap_or_else(PoisonError::into_inner).clone();
        if ready.is_empty()
            || request.trim().is_empty()
            || self.failure().as_ref().is_some_and(|(at, _)| at.elapsed() < PAUSE)
        {
            return None;
        }
        let wanted = self.model.get()?.request(request).map_err(|cause| self.fail(&cause)).ok()?;
        Some(
            snapshot
                .active()
                .iter()
                .map(|entry| ready.get(&entry.key).map_or(f32::NAN, |vector| vector.cosine(&wanted)))
                .collect(),
        )
    }

    fn fail(&self, cause: &jineng_embed::Error) {
        let cause = cause.to_string().lines().next().unwrap_or_default().to_owned();
        if self.failure().replace((Instant::now(), cause.clone())).is_none_or(|(_, before)| before != cause) {
            tracing::warn!(
                "search goes by words alone, because the embedding model `{}` cannot be used: {cause}",
                self.name
            );
        }
    }

    fn failure(&self) -> std::sync::MutexGuard<'_, Option<(Instant, String)>> {
        self.failure.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Runtime {
    /// Whether a search may have to wait for a model.
    pub fn searches_by_meaning(&self) -> bool {
        self.meaning().is_some()
    }

    /// Waits until every skill has its vector, if a model is configured. A runtime that watches does this by itself.
    pub fn learn_meanings(&self, progress: Progress<'_>) {
        self.meaning().inspect(|meaning| _ = meaning.learn(&self.snapshot(), false, progress, &|| true));
    }

    /// The same for another library than the runtime's own.
    pub(crate) fn learn_meanings_of(&self, snapshot: &Snapshot) {
        self.meaning().inspect(|meaning| _ = meaning.learn(snapshot, true, &|_| {}, &|| true));
    }

    /// Keeps the vectors current from a thread, which ends with the runtime.
    pub(crate) fn follow_meanings(&self) {
        let Some(meaning) = self.meaning().cloned() else { return };
        let mut changes = self.changes();
        std::thread::spawn(move || {
            let reported = Mutex::new(Instant::now());
            let progress = |text: &str| {
                if let Some(mut last) = reported.lock().ok().filter(|last| last.elapsed() >= REPORT_EVERY) {
                    *last = Instant::now();
                    tracing::info!("{text}");
                }
            };
            loop {
                let snapshot = changes.borrow_and_update().clone();
                let is_done = meaning.learn(&snapshot, false, &progress, &|| changes.has_changed().is_ok());
                drop(snapshot);
                let patience = if is_done { Duration::from_secs(86_400) } else { PAUSE };
                if let Ok(Err(_)) = jineng_net::wait(async { tokio::time::timeout(patience, changes.changed()).await })
                {
                    return;
                }
            }
        });
    }

    pub(crate) fn wish<'a>(&self, snapshot: &Snapshot, text: &'a str) -> Wish<'a> {
        Wish { text, learned: None, similarity: self.meaning().and_then(|meaning| meaning.similarity(snapshot, text)) }
    }
}

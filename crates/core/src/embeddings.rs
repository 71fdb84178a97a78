//! Search by meaning. Until the skills' vectors have been computed, and while the model fails, search uses words alone.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, RwLock};
use std::time::{Duration, Instant};

use jineng_embed::{EmbeddingModel, ModelSource, ProgressCallback, Vector, VectorCache};
use jineng_library::Snapshot;
use tokio::sync::watch;

use crate::Error;
use crate::config::EmbedConfig;
use crate::paths::Paths;

/// How long the model is left alone after a failure.
const RETRY_DELAY: Duration = Duration::from_secs(60);
const PROGRESS_INTERVAL: Duration = Duration::from_secs(5);

/// An embedding model, and the vectors that it has given the skills.
pub(crate) struct Embeddings {
    name: String,
    source: ModelSource,
    cache_folder: PathBuf,
    model: OnceLock<Arc<EmbeddingModel>>,
    /// The vectors on disk. The lock is held while vectors are computed.
    cache: Mutex<Option<VectorCache>>,
    /// The vectors by the skill's key. After an edit, the old vector is used until the new one is ready.
    ready: RwLock<Arc<HashMap<String, Vector>>>,
    /// When and why the model last failed.
    failure: Mutex<Option<(Instant, String)>>,
}

/// What [`Embeddings::compute`] does with the vectors that it already has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OldVectors {
    Replace,
    Keep,
}

impl std::fmt::Debug for Embeddings {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Embeddings").field(&self.name).finish()
    }
}

impl Embeddings {
    /// Chooses the model. One that is `given` on the command line replaces the configured one. `URL#MODEL` names an
    /// endpoint, and `none` switches embeddings off.
    pub fn new(given: Option<&str>, config: &EmbedConfig, paths: &Paths) -> Result<Option<Self>, Error> {
        let Some(name) = given.or(config.model.as_deref()).filter(|name| *name != "none") else { return Ok(None) };
        let invalid = |fault: jineng_action::Fault| Error::invalid(format!("[embed]: {}", fault.message), fault.hint);
        let folder = if given.is_some() { Some(paths.current.join(name)) } else { paths.expand(name.as_ref()) };
        let endpoint = name.split_once('#').and_then(|(url, model)| Some((url.parse().ok()?, model)));
        let source = match (endpoint, &config.url) {
            (Some((url, model)), _) => ModelSource::Served { url, model: model.into(), key: None },
            (None, Some(url)) if Some(name) == config.model.as_deref() => {
                let key = config.key.as_ref().map(|key| key.get()).transpose().map_err(invalid)?;
                ModelSource::Served { url: url.url("").map_err(invalid)?, model: name.into(), key }
            }
            _ => folder
                .filter(|folder| folder.is_dir())
                .map_or_else(|| ModelSource::Published(name.into()), ModelSource::Folder),
        };
        Ok(Some(Self {
            name: name.rsplit('#').next().unwrap_or(name).into(),
            source,
            cache_folder: paths.cache(),
            model: OnceLock::new(),
            cache: Mutex::default(),
            ready: RwLock::default(),
            failure: Mutex::default(),
        }))
    }

    /// Returns the model, and loads it the first time.
    fn model(&self, progress: ProgressCallback<'_>) -> Result<&Arc<EmbeddingModel>, jineng_embed::Error> {
        if let Some(model) = self.model.get() {
            return Ok(model);
        }
        let opened = EmbeddingModel::open(&self.source, &self.cache_folder, progress)?;
        Ok(self.model.get_or_init(|| opened.into()))
    }

    /// Returns the function with which the knowledge shell gets the model.
    pub fn embedder(self: Arc<Self>) -> jineng_shell::EmbedderFn {
        Arc::new(move || self.model(&|_| {}).cloned().map_err(|cause| cause.to_string()))
    }

    /// Computes a vector for every active skill. Returns `false` if the model failed, or `keep_going` returned `false`.
    pub fn compute(
        &self,
        snapshot: &Snapshot,
        old: OldVectors,
        progress: ProgressCallback<'_>,
        keep_going: &dyn Fn() -> bool,
    ) -> bool {
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let mut compute = || {
            let model = self.model(progress)?;
            let texts = Vec::from_iter(snapshot.active().iter().map(|entry| entry.summary()));
            cache.get_or_insert_with(|| VectorCache::open(model, &self.cache_folder)).of(model, &texts, &|done, all| {
                progress(&format!("embedding skills: {done} of {all}"));
                keep_going()
            })
        };
        let Ok(Some(vectors)) = compute().map_err(|cause| self.record_failure(&cause)) else { return false };
        let mut ready = self.ready.write().unwrap_or_else(PoisonError::into_inner);
        if old == OldVectors::Replace {
            *ready = Arc::default();
        }
        Arc::make_mut(&mut ready).extend(snapshot.active().iter().map(|entry| entry.key.clone()).zip(vectors));
        *self.failure() = None;
        true
    }

    /// Starts a thread that computes the vectors of each new snapshot. The thread ends when the library is dropped.
    pub fn follow(self: Arc<Self>, mut snapshots: watch::Receiver<Arc<Snapshot>>) {
        std::thread::spawn(move || {
            let reported_at = Mutex::new(Instant::now());
            let progress = |text: &str| {
                if let Some(mut last) = reported_at.lock().ok().filter(|last| last.elapsed() >= PROGRESS_INTERVAL) {
                    *last = Instant::now();
                    tracing::info!("{text}");
                }
            };
            loop {
                let snapshot = snapshots.borrow_and_update().clone();
                let is_open = || snapshots.has_changed().is_ok();
                let is_done = self.compute(&snapshot, OldVectors::Replace, &progress, &is_open);
                drop(snapshot);
                let timeout = if is_done { Duration::from_secs(86_400) } else { RETRY_DELAY };
                let changed = jineng_net::wait(async { tokio::time::timeout(timeout, snapshots.changed()).await });
                if let Ok(Err(_library_dropped)) = changed {
                    return;
                }
            }
        });
    }

    /// Returns the request's similarity to each active skill, in order. A skill that has no vector yet gets NaN.
    pub fn similarity(&self, snapshot: &Snapshot, request: &str) -> Option<Vec<f32>> {
        let ready = self.ready.read().unwrap_or_else(PoisonError::into_inner).clone();
        let failed_recently = || self.failure().as_ref().is_some_and(|(at, _)| at.elapsed() < RETRY_DELAY);
        if ready.is_empty() || request.trim().is_empty() || failed_recently() {
            return None;
        }
        let wanted = self.model.get()?.request(request).map_err(|cause| self.record_failure(&cause)).ok()?;
        let vectors = snapshot.active().iter().map(|entry| ready.get(&entry.key));
        Some(vectors.map(|vector| vector.map_or(f32::NAN, |vector| vector.cosine(&wanted))).collect())
    }

    /// Logs a failure, unless it is the same as the last one.
    fn record_failure(&self, cause: &jineng_embed::Error) {
        let cause = cause.to_string().lines().next().unwrap_or_default().to_owned();
        if self.failure().replace((Instant::now(), cause.clone())).is_none_or(|(_, before)| before != cause) {
            let name = &self.name;
            tracing::warn!("search goes by words alone, because the embedding model `{name}` cannot be used: {cause}");
        }
    }

    fn failure(&self) -> MutexGuard<'_, Option<(Instant, String)>> {
        self.failure.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

//! Compares the passages with a request by their embeddings.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use jineng_embed::{EmbeddingModel, VectorCache};

use super::update::PassageIndex;
use crate::resources::EmbedderFn;

/// How many passages are embedded between two looks at the clock.
const BATCH: usize = 16;
/// How long after the deadline the last batch is waited for.
const GRACE: Duration = Duration::from_secs(1);

/// How close each passage is to a request.
pub(crate) struct Closeness {
    /// For each shard and each of its distinct passages: 1 for the closest, 0 for an average one, and NaN if unknown.
    pub by_shard: Vec<Vec<f32>>,
    /// How many passages have an embedding, and how many there are.
    pub embedded: usize,
    pub total: usize,
}

/// Embeds the request, and as many passages as lack an embedding and can get one before `deadline`. The error is a
/// clause that says why there is no result.
pub(crate) fn compare(
    embedder: &EmbedderFn,
    index: &Arc<PassageIndex>,
    request: &str,
    cache: PathBuf,
    deadline: Instant,
) -> Result<Closeness, String> {
    let (sender, result) = mpsc::channel();
    let (embedder, index, request) = (embedder.clone(), index.clone(), request.to_owned());
    // A download or a server that does not answer cannot be interrupted, so the work has a thread of its own.
    let work = move || {
        let compared = embedder()
            .and_then(|model| measure(&model, &index, &request, cache, deadline).map_err(|cause| cause.to_string()));
        let _ = sender.send(compared.map_err(|cause| {
            format!("the embedding model cannot be used: {}", cause.lines().next().unwrap_or_default())
        }));
    };
    std::thread::Builder::new().spawn(work).map_err(|error| error.to_string())?;
    let wait = deadline.saturating_duration_since(Instant::now()) + GRACE;
    result.recv_timeout(wait).unwrap_or_else(|_| {
        Err("the embedding model is still loading or is slow; search again, or with a longer `--timeout`".into())
    })
}

fn measure(
    model: &EmbeddingModel,
    index: &PassageIndex,
    request: &str,
    cache: PathBuf,
    deadline: Instant,
) -> Result<Closeness, jineng_embed::Error> {
    let wanted = model.request(request)?;
    let mut vectors = VectorCache::open(model, &cache);
    let mut by_shard = Vec::new();
    let mut total = 0;
    let mut batch_time = Duration::ZERO;
    for selected in &index.shards {
        let mut reader = selected.shard.reader()?;
        let keys = reader.embedding_keys()?;
        let uses = selected.uses(&reader.positions()?);
        let used = || (0..keys.len()).filter(|&number| uses[number] > 0);
        total += used().count();
        for batch in Vec::from_iter(used().filter(|&number| vectors.get(keys[number]).is_none())).chunks(BATCH) {
            let started = Instant::now();
            if started + batch_time > deadline {
                break;
            }
            let texts = batch
                .iter()
                .map(|&number| Ok(reader.passage(number)?.embedded_text()))
                .collect::<std::io::Result<Vec<_>>>()?;
            vectors.of(model, &texts, &|_, _| true)?;
            batch_time = batch_time.max(started.elapsed());
        }
        let cosine = |(key, uses): (&u64, u32)| {
            vectors.get(*key).filter(|_| uses > 0).map_or(f32::NAN, |vector| vector.cosine(&wanted))
        };
        by_shard.push(Vec::from_iter(keys.iter().zip(uses).map(cosine)));
    }
    let known = || by_shard.iter().flatten().copied().filter(|cosine| cosine.is_finite());
    let embedded = known().count();
    let mean = known().map(f64::from).sum::<f64>() as f32 / embedded as f32;
    let spread = (known().fold(f32::MIN, f32::max) - mean).max(f32::EPSILON);
    by_shard.iter_mut().flatten().for_each(|cosine| *cosine = (*cosine - mean) / spread);
    Ok(Closeness { by_shard, embedded, total })
}

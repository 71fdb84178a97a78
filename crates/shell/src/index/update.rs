//! Brings the index up to date for some files.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc;
use std::time::Instant;

use jineng_documents::CODE_VERSION;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::build::{EXTENSION, index_files};
use super::folder;
use super::shard::{IndexedFile, Shard};
use crate::resources::ShellResources;
use crate::vfs::node::VfsNode;

/// With more small shards than this, they are made again as one.
const MAX_SMALL_SHARDS: usize = 8;

/// The shards that hold a list of files.
pub(crate) struct PassageIndex {
    pub shards: Vec<SelectedShard>,
    /// The positions in the list of the files that there was no time to index.
    pub pending: Vec<usize>,
}

pub(crate) struct SelectedShard {
    pub shard: Shard,
    /// For each of the shard's files, its position in the list. It is `None` for a file that is not in the list, or has
    /// changed since.
    pub files: Vec<Option<usize>>,
}

impl SelectedShard {
    /// Returns each selected file's number in the shard, its position in the list, and its part of `positions`.
    pub(super) fn selected<'a>(&'a self, positions: &'a [u32]) -> impl Iterator<Item = (usize, usize, &'a [u32])> {
        let mut rest = positions;
        let parts = self.shard.summary.files.iter().map(move |file| rest.split_off(..file.length).unwrap_or_default());
        parts.zip(&self.files).enumerate().filter_map(|(number, (part, listed))| Some((number, (*listed)?, part)))
    }

    /// Counts how often each distinct passage occurs in the selected files.
    pub(super) fn uses(&self, positions: &[u32]) -> Vec<u32> {
        let mut uses = vec![0; self.shard.summary.passages];
        self.selected(positions).flat_map(|(.., part)| part).for_each(|&passage| uses[passage as usize] += 1);
        uses
    }
}

/// Returns the index of `files`, after indexing as many of the new ones as it can before `deadline`. It waits
/// for those that were begun until `last_moment`.
///
/// `folders` are the folders that `files` lists completely. Any other file that was indexed below them is gone.
pub(crate) fn update(
    resources: &Arc<ShellResources>,
    files: &[&VfsNode],
    folders: &[String],
    deadline: Instant,
    last_moment: Instant,
) -> io::Result<PassageIndex> {
    let analysis = jineng_route::passage_analysis_version().to_string();
    let sources =
        [include_str!("chunks.rs"), include_str!("passage.rs"), include_str!("shard.rs"), include_str!("build.rs")];
    let version = [&[CODE_VERSION, &analysis][..], &sources].concat();
    let cache = resources.index_folder.as_ref().and_then(|root| folder::prepare(root, "search", &version).ok());
    let (versions, stored) =
        rayon::join(|| resources.vfs.versions(files), || cache.as_deref().map(open_shards).unwrap_or_default());
    let mut missing: FxHashMap<u64, usize> = versions.iter().copied().zip(0..).collect();
    let is_crowded = stored.iter().filter(|shard| shard.summary.is_small).count() > MAX_SMALL_SHARDS;
    let mut shards = Vec::new();
    for shard in stored {
        let is_gone = |file: &&IndexedFile| {
            !missing.contains_key(&file.version) && folders.iter().any(|folder| file.path.starts_with(folder))
        };
        let gone = shard.summary.files.iter().filter(is_gone).count();
        match gone * 3 > shard.summary.files.len() || is_crowded && shard.summary.is_small {
            true => shard.discard(),
            false => shards.extend(select(shard, &mut missing)),
        }
    }
    if !missing.is_empty() {
        let work: Vec<(VfsNode, u64)> = missing.iter().map(|(&version, &at)| (files[at].clone(), version)).collect();
        let (sender, finished) = mpsc::channel();
        let vfs = resources.vfs.clone();
        // The work has a thread of its own, so that one slow file cannot keep the command from answering.
        std::thread::Builder::new().spawn(move || index_files(&vfs, work, cache.as_deref(), deadline, &sender))?;
        while let Ok(shard) = finished.recv_timeout(last_moment.saturating_duration_since(Instant::now())) {
            shards.extend(select(shard, &mut missing));
        }
    }
    let failed = &resources.vfs.journal.record().unread;
    let mut pending: Vec<usize> = missing.into_values().filter(|&at| !failed.contains_key(&files[at].path)).collect();
    pending.sort_unstable();
    Ok(PassageIndex { shards, pending })
}

/// Takes a shard's files out of `missing`. Returns `None` if the shard has none of them.
fn select(shard: Shard, missing: &mut FxHashMap<u64, usize>) -> Option<SelectedShard> {
    let files: Vec<Option<usize>> = shard.summary.files.iter().map(|file| missing.remove(&file.version)).collect();
    files.iter().any(Option::is_some).then_some(SelectedShard { shard, files })
}

/// Opens the shards in a folder, the largest first. Those that are damaged are removed.
fn open_shards(folder: &Path) -> Vec<Shard> {
    let paths: Vec<PathBuf> =
        std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    let open = |path: PathBuf| Shard::open(path.clone()).inspect_err(|_| drop(std::fs::remove_file(path))).ok();
    let mut shards: Vec<Shard> = paths
        .into_par_iter()
        .filter(|path| path.extension().is_some_and(|found| found == EXTENSION))
        .filter_map(open)
        .collect();
    shards.sort_by_key(|shard| std::cmp::Reverse(shard.summary.files.len()));
    shards
}

//! Reads files in parallel, and packs their passages into new shards.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::passage;
use super::shard::{IndexedFile, Shard, ShardBuilder, ShardLocation, SplitFile};
use crate::limits::MAX_DOCUMENT;
use crate::vfs::content::unread_cause;
use crate::vfs::filesystem::Vfs;
use crate::vfs::node::VfsNode;

/// A shard is written when it has this many bytes of text, or has taken this long. The work is then safe, even if the
/// command runs out of time.
const SHARD_SIZE: usize = 6 << 20;
const SHARD_TIME: Duration = Duration::from_millis(1_500);
const SMALL_SHARD_TIME: Duration = Duration::from_millis(100);
/// How many files, and how many of their bytes, are read at the same time.
const WAVE_FILES: usize = 64;
const WAVE_BYTES: u64 = 2 << 20;
pub(super) const EXTENSION: &str = "shard";

/// A file's size, and a function that reads it.
type Job<'a> = (u64, Box<dyn FnOnce() -> SplitFile + Send + 'a>);

/// Indexes files into new shards and sends those, until the deadline. Small files come first.
pub(super) fn index_files(
    vfs: &Vfs,
    work: Vec<(VfsNode, u64)>,
    cache: Option<&Path>,
    deadline: Instant,
    finished: &Sender<Shard>,
) {
    let size = |(file, version): (VfsNode, u64)| (vfs.stat(&file).map_or(0, |stat| stat.size), file, version);
    let mut work: Vec<(u64, VfsNode, u64)> = work.into_par_iter().map(size).collect();
    // Files of about the same size stay in the order of their paths, so that one folder fills few shards.
    work.sort_unstable_by(|a, b| (a.0 / WAVE_BYTES, &a.1.path).cmp(&(b.0 / WAVE_BYTES, &b.1.path)));
    let jobs =
        work.iter().map(|(size, file, version)| -> Job<'_> { (*size, Box::new(|| split_file(vfs, file, *version))) });
    fill_shards(jobs.collect(), deadline, &mut |builder, is_small| {
        let (summary, bytes) = builder.finish(is_small);
        let stored = cache.and_then(|folder| store(folder, &bytes).ok());
        let location = stored.map_or_else(|| ShardLocation::Memory(bytes.into()), ShardLocation::Disk);
        finished.send(Shard::new(summary, location)).is_ok()
    });
}

/// Runs the jobs in waves, and gives each full shard to `keep`, with whether it is small. It stops if `keep` returns
/// false. A file that is still being read when its shard is due goes into a later shard, so that it holds up no other.
fn fill_shards(jobs: Vec<Job<'_>>, deadline: Instant, keep: &mut dyn FnMut(ShardBuilder, bool) -> bool) {
    let mut jobs = jobs.into_iter();
    let mut late: Vec<Receiver<(usize, SplitFile)>> = Vec::new();
    rayon::in_place_scope(|scope| {
        while jobs.len() > 0 && Instant::now() < deadline {
            let started = Instant::now();
            let due = deadline.min(started + SHARD_TIME);
            let mut builder = ShardBuilder::default();
            while jobs.len() > 0 && builder.size < SHARD_SIZE && Instant::now() < due {
                let count = wave_length(jobs.as_slice());
                // With nothing to hold up, a single file is awaited. Large files are thus not read all at once.
                let is_alone = count == 1 && builder.is_empty();
                let (sender, wave) = mpsc::channel();
                for (number, (_, read)) in jobs.by_ref().take(count).enumerate() {
                    let sender = sender.clone();
                    scope.spawn(move |_| drop(sender.send((number, read()))));
                }
                drop(sender);
                let next = || match is_alone {
                    true => wave.recv().ok(),
                    false => wave.recv_timeout(due.saturating_duration_since(Instant::now())).ok(),
                };
                let mut files = Vec::from_iter(std::iter::from_fn(next));
                files.sort_unstable_by_key(|(number, _)| *number);
                late.extend((files.len() < count).then_some(wave));
                files.extend(late.iter().flat_map(Receiver::try_iter));
                builder.add(files.into_iter().map(|(_, file)| file).collect());
            }
            if !builder.is_empty() && !keep(builder, started.elapsed() < SMALL_SHARD_TIME) {
                return;
            }
        }
        for wave in &late {
            while let Ok(first) = wave.recv() {
                let mut builder = ShardBuilder::default();
                builder.add([first].into_iter().chain(wave.try_iter()).map(|(_, file)| file).collect());
                // Conversions are cached, so it costs little to make this shard again as part of a larger one.
                if !keep(builder, true) {
                    return;
                }
            }
        }
    });
}

/// Returns how many of the next files are read at the same time.
fn wave_length(jobs: &[Job<'_>]) -> usize {
    let mut bytes = 0;
    let fits = |(size, _): &&Job<'_>| {
        bytes += size;
        bytes <= WAVE_BYTES
    };
    jobs.iter().take(WAVE_FILES).take_while(fits).count().max(1)
}

fn split_file(vfs: &Vfs, node: &VfsNode, mut version: u64) -> SplitFile {
    let (title, passages, unread) = match vfs.load_document(node, MAX_DOCUMENT) {
        Ok(loaded) => {
            let title = loaded.document.headings.first().map_or("", |first| &first.title);
            let inside_mount = node.path.splitn(3, '/').last().unwrap_or_default();
            (format!("{inside_mount} {title}"), passage::split(&loaded.document), loaded.gap)
        }
        Err(error) => {
            // A failure of the system may pass, so the file must not count as indexed the next time.
            if ![ErrorKind::InvalidData, ErrorKind::FileTooLarge].contains(&error.kind()) {
                vfs.journal.add_unread(&node.path, &unread_cause(&error));
                version = !version;
            }
            (String::new(), Vec::new(), Some(unread_cause(&error)))
        }
    };
    SplitFile {
        file: IndexedFile { path: node.path.clone(), version, length: passages.len(), unread },
        title,
        passages,
    }
}

fn store(folder: &Path, bytes: &[u8]) -> io::Result<PathBuf> {
    let mut temporary = tempfile::NamedTempFile::new_in(folder)?;
    temporary.write_all(bytes)?;
    let path = folder.join(format!("{:016x}.{EXTENSION}", xxhash_rust::xxh3::xxh3_64(bytes)));
    temporary.persist(&path).map_err(|failed| failed.error)?;
    Ok(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_file_does_not_hold_up_the_files_that_were_read_with_it() {
        let read = |path: &str| SplitFile {
            file: IndexedFile { path: path.into(), version: 0, length: 0, unread: None },
            title: String::new(),
            passages: Vec::new(),
        };
        let (release, blocked) = mpsc::channel();
        let slow =
            move || blocked.recv_timeout(Duration::from_secs(60)).map_or_else(|_| read("stuck"), |()| read("slow"));
        let jobs: Vec<Job<'_>> = vec![(1, Box::new(|| read("quick"))), (1, Box::new(slow))];
        let mut shards = Vec::new();
        fill_shards(jobs, Instant::now() + Duration::from_secs(600), &mut |builder, _| {
            shards.push(Vec::from_iter(builder.finish(false).0.files.into_iter().map(|file| file.path)));
            let _ = release.send(());
            true
        });
        assert_eq!(shards, [["quick"], ["slow"]]);
    }
}

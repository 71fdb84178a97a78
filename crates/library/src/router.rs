//! The index over a snapshot's active skills, and its cache on disk.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use jineng_route::{Cache, Corpus, Document, Index, Query, fold};

use crate::Entry;

/// The oldest segments go once the cache is larger. In bytes.
const MAX_CACHE: u64 = 512 << 20;

#[derive(Debug)]
pub(crate) struct Router {
    pub index: Index,
    /// Each declared trigger, folded, with its skill's position.
    triggers: Vec<(usize, String)>,
    finder: Option<AhoCorasick>,
}

impl Router {
    pub fn new(entries: &[Arc<Entry>], previous: Option<&Self>, cache: Option<&Path>) -> Self {
        let triggers = entries
            .iter()
            .enumerate()
            .flat_map(|(at, entry)| entry.skill.triggers.iter().map(move |trigger| (at, fold(trigger))));
        let triggers: Vec<(usize, String)> = triggers.filter(|(_, trigger)| !trigger.is_empty()).collect();
        let cache = cache.map(|folder| Folder(folder.into()));
        Self {
            index: Index::of(
                &Skills(entries),
                previous.map(|previous| &previous.index),
                cache.as_ref().map(|cache| cache as _),
            ),
            finder: AhoCorasick::new(triggers.iter().map(|(_, trigger)| trigger)).ok(),
            triggers,
        }
    }

    /// The triggers in a request, by their skills' positions.
    pub fn fired(&self, query: &Query) -> Vec<(usize, &str)> {
        let found = self
            .finder
            .iter()
            .flat_map(|finder| finder.find_overlapping_iter(query.text()))
            .filter(|found| query.stands_alone(found.range()));
        let numbers = std::collections::BTreeSet::from_iter(found.map(|found| found.pattern().as_usize()));
        numbers.into_iter().map(|number| (self.triggers[number].0, self.triggers[number].1.as_str())).collect()
    }
}

struct Skills<'a>(&'a [Arc<Entry>]);

impl Corpus for Skills<'_> {
    fn identities(&self) -> Vec<(&str, u64)> {
        self.0.iter().map(|entry| (entry.key.as_str(), entry.fingerprint)).collect()
    }

    fn analyse(&self, position: usize) -> Document {
        self.0[position].document()
    }
}

/// A cache that cannot be used costs only time.
struct Folder(PathBuf);

impl Cache for Folder {
    fn get(&self, id: u128) -> Option<Vec<u8>> {
        fs::read(self.0.join(format!("{id:032x}"))).ok()
    }

    fn put(&self, id: u128, bytes: &[u8]) {
        // A segment has a checksum, so one that is read half written is only rebuilt.
        let _ = fs::create_dir_all(&self.0).and_then(|()| fs::write(self.0.join(format!("{id:032x}")), bytes));
        let about = |file: fs::DirEntry| {
            Some((file.metadata().ok()?.modified().ok()?, file.metadata().ok()?.len(), file.path()))
        };
        let mut files: Vec<_> = fs::read_dir(&self.0).into_iter().flatten().flatten().filter_map(about).collect();
        files.sort();
        let mut total = 0;
        for (_, size, path) in files.into_iter().rev() {
            total += size;
            if total > MAX_CACHE {
                let _ = fs::remove_file(path);
            }
        }
    }
}

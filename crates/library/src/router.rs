//! The search index and the trigger matcher for a snapshot's active skills, and the index's cache on disk.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use jineng_route::{AnalysedQuery, Corpus, Index, SearchDocument, SegmentCache, fold};

use crate::entry::SkillEntry;

/// When the cache grows beyond this size, its oldest segments are deleted.
const MAX_CACHE_BYTES: u64 = 512 << 20;

#[derive(Debug)]
pub(crate) struct Router {
    pub index: Index,
    /// The position of a skill and the normalised text of its trigger, for each declared trigger.
    triggers: Vec<(usize, String)>,
    finder: Option<AhoCorasick>,
}

impl Router {
    pub fn new(entries: &[Arc<SkillEntry>], previous: Option<&Self>, cache: Option<&Path>) -> Self {
        let triggers = entries
            .iter()
            .enumerate()
            .flat_map(|(at, entry)| entry.skill.triggers.iter().map(move |trigger| (at, fold(trigger))));
        let triggers: Vec<(usize, String)> = triggers.filter(|(_, trigger)| !trigger.is_empty()).collect();
        let cache = cache.map(|folder| DiskCache(folder.into()));
        Self {
            index: Index::of(
                &SkillCorpus(entries),
                previous.map(|previous| &previous.index),
                cache.as_ref().map(|cache| cache as _),
            ),
            finder: AhoCorasick::new(triggers.iter().map(|(_, trigger)| trigger)).ok(),
            triggers,
        }
    }

    /// Returns the triggers that occur in a request, each with its skill's position.
    pub fn matched_triggers(&self, query: &AnalysedQuery) -> Vec<(usize, &str)> {
        let found = self
            .finder
            .iter()
            .flat_map(|finder| finder.find_overlapping_iter(query.text()))
            .filter(|found| query.stands_alone(found.range()));
        let numbers = std::collections::BTreeSet::from_iter(found.map(|found| found.pattern().as_usize()));
        numbers.into_iter().map(|number| (self.triggers[number].0, self.triggers[number].1.as_str())).collect()
    }
}

struct SkillCorpus<'a>(&'a [Arc<SkillEntry>]);

impl Corpus for SkillCorpus<'_> {
    fn identities(&self) -> Vec<(&str, u64)> {
        self.0.iter().map(|entry| (entry.key.as_str(), entry.fingerprint)).collect()
    }

    fn analyse(&self, position: usize) -> SearchDocument {
        self.0[position].document()
    }
}

/// Stores each segment as a file in one folder. Errors are ignored, because a missing segment is simply rebuilt.
struct DiskCache(PathBuf);

impl SegmentCache for DiskCache {
    fn get(&self, id: u128) -> Option<Vec<u8>> {
        fs::read(self.0.join(format!("{id:032x}"))).ok()
    }

    fn put(&self, id: u128, bytes: &[u8]) {
        // The write need not be atomic. A half-written segment fails its checksum and is rebuilt.
        let _ = fs::create_dir_all(&self.0).and_then(|()| fs::write(self.0.join(format!("{id:032x}")), bytes));
        let age_and_size = |file: fs::DirEntry| {
            Some((file.metadata().ok()?.modified().ok()?, file.metadata().ok()?.len(), file.path()))
        };
        let mut files: Vec<_> =
            fs::read_dir(&self.0).into_iter().flatten().flatten().filter_map(age_and_size).collect();
        files.sort();
        let mut total = 0;
        for (_, size, path) in files.into_iter().rev() {
            total += size;
            if total > MAX_CACHE_BYTES {
                let _ = fs::remove_file(path);
            }
        }
    }
}

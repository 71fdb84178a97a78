//! The search index and the trigger matcher for a snapshot's active skills.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use aho_corasick::AhoCorasick;
use bytes::Bytes;
use jineng_route::{AnalysedQuery, Corpus, Index, SearchDocument, SegmentCache, fold};

use crate::disk_cache::DiskCache;
use crate::entry::SkillEntry;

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
        let corpus = SkillCorpus { entries, cache: cache.map(DiskCache), is_text_lost: AtomicBool::new(false) };
        Self {
            index: Index::of(&corpus, previous.map(|previous| &previous.index), Some(&corpus)),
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

struct SkillCorpus<'a> {
    entries: &'a [Arc<SkillEntry>],
    cache: Option<DiskCache<'a>>,
    /// Whether a skill was edited between the scan and the analysis of its instructions. The segments then serve for
    /// this search, but are not cached.
    is_text_lost: AtomicBool,
}

impl Corpus for SkillCorpus<'_> {
    fn identities(&self) -> Vec<(&str, u64)> {
        self.entries.iter().map(|entry| (entry.key.as_str(), entry.fingerprint)).collect()
    }

    fn analyse(&self, position: usize) -> SearchDocument {
        let entry = &self.entries[position];
        entry.skill.peek(|_, body| entry.document(body)).unwrap_or_else(|| {
            self.is_text_lost.store(true, Ordering::Relaxed);
            entry.document("")
        })
    }
}

impl SegmentCache for SkillCorpus<'_> {
    fn get(&self, id: u128) -> Option<Bytes> {
        self.cache?.get(id)
    }

    fn put(&self, id: u128, bytes: &[u8]) {
        if let Some(cache) = self.cache.filter(|_| !self.is_text_lost.load(Ordering::Relaxed)) {
            cache.put(id, bytes);
        }
    }
}

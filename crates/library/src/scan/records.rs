//! Remembers on disk what each folder of a root held, so that the next process reads only the folders that changed.
//!
//! A folder's record is used only while the folder and the files that define its skill have the same [`Stamp`]. A record
//! leaves out the skill's text, which is read from the entry file if the skill has to be indexed again.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use jineng_skill::{Diagnostic, Skill, StoredText};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed, xxh3_128_with_seed};

use super::folder::{FolderLocation, ScannedFolder};
use super::source::read_limited;
use super::spill::Spill;
use super::stamp::Stamp;
use crate::disk_cache::DiskCache;
use crate::entry::SkillEntry;

/// A root with fewer folders is read too quickly to be worth a file.
const MIN_FOLDERS: usize = 100;

#[derive(Serialize, Deserialize)]
struct FolderRecord<'a> {
    stamp: u64,
    /// The files that define the skill, relative to the folder. The entry file is the first.
    #[serde(borrow)]
    files: Vec<&'a str>,
    subfolders: Vec<&'a str>,
    entry: Option<EntryRecord<'a>>,
    /// The path, line, code and message of each warning.
    warnings: Vec<(&'a Path, usize, &'a str, &'a str)>,
}

#[derive(Serialize, Deserialize)]
struct EntryRecord<'a> {
    skill: Cow<'a, Skill>,
    text_hash: u64,
    fingerprint: u64,
    has_files: bool,
    is_verbatim: bool,
}

/// The records of one root.
pub(super) struct RootRecords<'a> {
    /// The encoded records from the last scan, by [`key`].
    old: FxHashMap<u64, &'a [u8]>,
    /// The records of this scan. Those that were taken from `old` are borrowed.
    new: Mutex<Vec<(u64, Cow<'a, [u8]>)>>,
    started: SystemTime,
}

impl RootRecords<'_> {
    /// Passes the root's records to `scan`, and stores them afterwards if any is new. Passes `None` if there is no cache.
    pub fn around<T>(
        cache: Option<DiskCache<'_>>,
        root: &FolderLocation,
        scan: impl FnOnce(Option<&RootRecords<'_>>) -> T,
    ) -> T {
        // Another build may parse differently, so each has its own records.
        let program = || Stamp::of(&std::env::current_exe().ok()?);
        let Some((cache, program)) = cache.and_then(|cache| Some((cache, program()?))) else { return scan(None) };
        let id = xxh3_128_with_seed(&key(root).to_le_bytes(), program.digest);
        let bytes = cache.get(id).unwrap_or_default();
        let verified = bytes.split_last_chunk().filter(|(rest, checksum)| xxh3_64(rest).to_le_bytes() == **checksum);
        let old = verified.and_then(|(rest, _)| postcard::from_bytes(rest).ok()).unwrap_or_default();
        let records = RootRecords { old, new: Mutex::default(), started: SystemTime::now() };
        let result = scan(Some(&records));
        let new = records.new.into_inner().unwrap_or_else(PoisonError::into_inner);
        if new.len() >= MIN_FOLDERS
            && new.iter().any(|(_, record)| matches!(record, Cow::Owned(_)))
            && let Ok(mut bytes) = postcard::to_stdvec(&Vec::from_iter(new.iter().map(|(key, r)| (key, RawBytes(r)))))
        {
            bytes.extend(xxh3_64(&bytes).to_le_bytes());
            cache.put(id, &bytes);
        }
        result
    }

    /// Returns the folder as its record describes it. If it has changed, reads it and makes a new record.
    pub fn restore_or_read(&self, place: FolderLocation, spill: &Spill<'_>) -> ScannedFolder {
        let key = key(&place);
        let stamp = Stamp::of(&place.real);
        let unchanged = self.old.get(&key).and_then(|&bytes| {
            let record: FolderRecord<'_> = postcard::from_bytes(bytes).ok()?;
            (with_files(stamp?, &place.real, &record.files)?.digest == record.stamp).then_some((record, bytes))
        });
        let (folder, record) = match unchanged {
            Some((record, bytes)) => (record.restore(place), Some(bytes.into())),
            None => {
                let (folder, files) = ScannedFolder::read(place, None, spill);
                let record = stamp.and_then(|stamp| self.record(&folder, &files, stamp));
                (folder, record.map(Cow::Owned))
            }
        };
        self.new.lock().unwrap_or_else(PoisonError::into_inner).extend(record.map(|record| (key, record)));
        folder
    }

    /// Encodes a folder that has just been read. `before` is its own stamp from before that. Returns `None` if a stamp
    /// cannot vouch for the result: a link may lead elsewhere, an error may pass, or a file may have been changing.
    fn record(&self, folder: &ScannedFolder, files: &[PathBuf], before: Stamp) -> Option<Vec<u8>> {
        if !folder.waypoints.is_empty() || folder.diagnostics.iter().any(Diagnostic::is_error) {
            return None;
        }
        let files: Vec<&str> = files.iter().map(|file| file.to_str()).collect::<Option<_>>()?;
        let stamp = with_files(before, &folder.place.real, &files)?;
        if stamp.reliable_from > self.started || Stamp::of(&folder.place.real)? != before {
            return None;
        }
        let entry = match &folder.entry {
            Some(entry) => Some(EntryRecord {
                skill: Cow::Borrowed(&entry.skill),
                text_hash: entry.skill.peek(|text, _| xxh3_64(text.as_bytes()))?,
                fingerprint: entry.fingerprint,
                has_files: entry.has_files,
                is_verbatim: entry.is_verbatim,
            }),
            None => None,
        };
        let subfolders =
            folder.subfolders.iter().map(|child| child.real.file_name()?.to_str()).collect::<Option<_>>()?;
        let warnings = folder.diagnostics.iter().map(|found| (&*found.path, found.line, found.code, &*found.message));
        let record = FolderRecord { stamp: stamp.digest, files, subfolders, entry, warnings: warnings.collect() };
        postcard::to_stdvec(&record).ok()
    }
}

impl FolderRecord<'_> {
    fn restore(self, place: FolderLocation) -> ScannedFolder {
        let mut folder = ScannedFolder::empty(place);
        let place = &folder.place;
        folder.entry = self.entry.zip(self.files.first()).map(|(record, name)| {
            let mut skill = record.skill.into_owned();
            skill.set_stored_text(Arc::new(EntryFileText { path: place.real.join(name), hash: record.text_hash }));
            let mut entry =
                SkillEntry::with_fingerprint(skill, place.shown.join(name), place.real.clone(), record.fingerprint);
            entry.has_files = record.has_files;
            entry.is_verbatim = record.is_verbatim;
            entry.into()
        });
        folder.subfolders = place.children(self.subfolders.iter().map(OsStr::new), folder.entry.is_some()).collect();
        // A code is a static string. Leaking a copy is harmless, because the process ends after its search.
        let warning = |(path, line, code, message)| Diagnostic::warning(path, line, String::from(code).leak(), message);
        folder.diagnostics = self.warnings.into_iter().map(warning).collect();
        folder
    }
}

/// Identifies a folder by both of its paths, because a skill's name may come from the one that is shown.
fn key(place: &FolderLocation) -> u64 {
    let [shown, real] = [&place.shown, &place.real].map(|path| path.as_os_str().as_encoded_bytes());
    xxh3_64_with_seed(shown, xxh3_64(real))
}

fn with_files(stamp: Stamp, folder: &Path, files: &[&str]) -> Option<Stamp> {
    files.iter().try_fold(stamp, |stamp, file| stamp.and(&folder.join(file)))
}

/// Serialises a slice in one piece, and not byte by byte.
struct RawBytes<'a>(&'a [u8]);

impl Serialize for RawBytes<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

/// The text that an entry file had when it was recorded. It is lost if the file is edited.
#[derive(Debug)]
struct EntryFileText {
    path: PathBuf,
    hash: u64,
}

impl StoredText for EntryFileText {
    fn read(&self) -> Option<String> {
        let text = jineng_text::decode(&read_limited(&self.path).ok()??).ok()?.text;
        (xxh3_64(text.as_bytes()) == self.hash).then_some(text)
    }
}

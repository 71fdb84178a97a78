//! Uploaded skills are stored in the database. Each process unpacks them to its cache, so that every skill is a folder.
//!
//! A revision is read into the library once, and its folder is not watched, so damage to the cache cannot change which
//! skills there are. Whenever a session reaches the skill, its files are checked, and repaired from the database.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use jineng_library::{ScanResult, Scanner, SkillEntry, Snapshot};
use jineng_package::{Mirror, Tree, archive};
use jineng_skill::{Diagnostic, name};
use jineng_store::Upload;
use jineng_text::ErrorCode;

use crate::{Database, Error, ErrorKind};

/// How long to wait before unpacking again after a failure that may be temporary, such as a full disk.
const RETRY_DELAY: Duration = Duration::from_secs(2);

/// The unpacked copies of the uploaded skills.
#[derive(Debug)]
pub struct UploadCache {
    folder: PathBuf,
    database: Database,
    /// The revisions that have been read, by the folder of their files.
    revisions: Mutex<HashMap<PathBuf, ScannedUpload>>,
    /// Whether the cache is known to hold only the revisions that are in use.
    is_clean: AtomicBool,
}

#[derive(Debug)]
struct ScannedUpload {
    /// The skill, or a diagnostic that says why there is none.
    scan: ScanResult,
    retry_at: Option<Instant>,
}

impl UploadCache {
    pub(crate) fn new(folder: PathBuf, database: Database) -> Self {
        Self { folder, database, revisions: Mutex::default(), is_clean: AtomicBool::new(false) }
    }

    /// Unpacks these uploads and deletes all others. If the skills have changed, `publish` is called with them before
    /// anything is deleted. An upload that cannot be unpacked is left out, with a diagnostic.
    pub(crate) fn update(&self, uploads: &[Upload], publish: impl FnOnce(ScanResult)) {
        let mut revisions = self.revisions.lock().unwrap_or_else(PoisonError::into_inner);
        let folders: Vec<PathBuf> = uploads.iter().map(|upload| self.folder_of(upload)).collect();
        let wanted = HashSet::<&PathBuf>::from_iter(&folders);
        let count_before = revisions.len();
        revisions.retain(|folder, _| wanted.contains(folder));
        let mut has_changed = revisions.len() < count_before;
        for (upload, folder) in uploads.iter().zip(&folders) {
            let known = revisions.get(folder);
            if known.is_none_or(|known| known.retry_at.is_some_and(|time| time <= Instant::now())) {
                let scanned = self.scan(upload, folder);
                has_changed |= known.is_none_or(|known| known.scan != scanned.scan);
                revisions.insert(folder.clone(), scanned);
            }
        }
        if has_changed {
            let scans = || folders.iter().filter_map(|folder| revisions.get(folder)).map(|scanned| &scanned.scan);
            publish(ScanResult {
                entries: scans().flat_map(|scan| scan.entries.clone()).collect(),
                diagnostics: scans().flat_map(|scan| scan.diagnostics.clone()).collect(),
            });
        }
        let was_clean = self.is_clean.swap(true, Ordering::SeqCst);
        if (has_changed || !was_clean) && !delete_all_but(&self.folder, &folders) {
            self.clean_later();
        }
    }

    /// Makes the next update delete the revisions in the cache that are not in use.
    pub fn clean_later(&self) {
        self.is_clean.store(false, Ordering::SeqCst);
    }

    /// Unpacks the files that `source` returns and reads them, as every replica will. Fails unless they hold a skill.
    pub fn unpack(&self, upload: &Upload, source: impl Fn() -> Result<Tree, Error>) -> Result<ScanResult, Error> {
        let folder = self.folder_of(upload);
        let read = || {
            let mirror = Mirror::open(&folder, &source)?;
            let scan = Scanner::default().scan(std::slice::from_ref(&folder));
            Ok::<_, Error>(mirror.is_intact().then_some(scan))
        };
        // Someone may delete the cache while it is being read, so this is tried up to three times.
        let scan = std::iter::repeat_with(read).take(3).find_map(Result::transpose);
        let failure = |kind: ErrorKind, code: ErrorCode, cause: &str, hint: &str| {
            Error::new(kind, code, format!("the upload `{}` cannot be unpacked: {cause}", upload.skill), hint)
        };
        match scan {
            Some(Ok(scan)) if scan.entries.is_empty() => {
                let cause = scan.diagnostics.iter().find(|found| found.is_error());
                let cause = cause.map_or("it holds no skill", |found| &found.message);
                Err(failure(ErrorKind::Refused, ErrorCode::PackageInvalid, cause, "fix the package"))
            }
            Some(Ok(scan)) => Ok(scan),
            Some(Err(error)) => Err(failure(error.kind(), error.error_code(), error.message(), error.hint())),
            None => {
                let hint = "stop whatever is changing jineng's cache, and try again";
                Err(failure(ErrorKind::Setup, ErrorCode::Io, "its files keep changing", hint))
            }
        }
    }

    /// Reads the files of the revision with this digest from the database.
    pub fn stored_files(&self, digest: &str) -> Result<Tree, Error> {
        let found = self.database.read(async |store| store.archive(digest).await)?;
        let gone = || Error::not_found(ErrorCode::UnknownSkill, "the upload has just been deleted", "list the skills");
        let (_, bytes) = found.ok_or_else(gone)?;
        Ok(archive::unpack(&bytes, "")?.extract("")?.0)
    }

    /// Returns the origin of an uploaded skill, or `None` for any other skill. The origin is part of the skill's path,
    /// so it survives a reload.
    pub fn origin(&self, entry: &SkillEntry) -> Option<String> {
        let below = entry.path.strip_prefix(&self.folder).ok()?;
        Some(format!("upload:{}", below.iter().next()?.to_str()?))
    }

    /// Repairs the files of an uploaded skill, and keeps them on disk until the result is dropped. Returns `None` for
    /// any other skill. `current` is the library's latest snapshot.
    pub(crate) fn hold(&self, entry: &SkillEntry, current: &Snapshot) -> Result<Option<Mirror>, Error> {
        let Ok(below) = entry.path.strip_prefix(&self.folder) else { return Ok(None) };
        // The path starts with ORIGIN/DIGEST/NAME, and a nested skill is further down.
        let folder = self.folder.join(PathBuf::from_iter(below.iter().take(3)));
        let prefix = below.iter().nth(1).unwrap_or_default().to_string_lossy();
        let mirror = Mirror::open(&folder, || {
            let digest = self.database.read(async |store| store.digest_starting_with(&prefix).await)?;
            self.stored_files(&digest.unwrap_or_default())
        });
        // A session with an older snapshot may have brought back a revision that is no longer in use.
        if current.get(&entry.key).is_none_or(|(current, _)| current.path != entry.path) {
            self.clean_later();
        }
        mirror.map(Some)
    }

    fn scan(&self, upload: &Upload, folder: &Path) -> ScannedUpload {
        match self.unpack(upload, || self.stored_files(&upload.digest)) {
            Ok(scan) => ScannedUpload { scan, retry_at: None },
            Err(error) => {
                let hint = format!("upload it again, or delete it with `jineng remove {} --upload`", upload.skill);
                let message = format!("{}; {hint}", error.message());
                let diagnostic = Diagnostic::error(&folder.join("SKILL.md"), 1, "upload-unusable", message);
                let is_permanent = matches!(error.error_code(), ErrorCode::PackageInvalid | ErrorCode::PackageTooLarge);
                ScannedUpload {
                    scan: ScanResult { entries: Vec::new(), diagnostics: vec![diagnostic] },
                    retry_at: (!is_permanent).then(|| Instant::now() + RETRY_DELAY),
                }
            }
        }
    }

    /// Returns `ORIGIN/DIGEST/NAME` below the cache's folder.
    fn folder_of(&self, upload: &Upload) -> PathBuf {
        let short = |tagged: &str| -> String {
            tagged.rsplit(':').next().unwrap_or_default().chars().filter(char::is_ascii_alphanumeric).take(32).collect()
        };
        self.folder.join(short(&upload.origin)).join(short(&upload.digest)).join(name::folder(&upload.skill))
    }
}

/// Deletes every revision in the cache except those in `folders`. Returns `false` if one could not be deleted yet.
fn delete_all_but(cache: &Path, folders: &[PathBuf]) -> bool {
    let subfolders = |folder: &Path| {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        Vec::from_iter(
            entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).map(|entry| entry.path()),
        )
    };
    let wanted: HashSet<&Path> = folders.iter().filter_map(|folder| folder.parent()).collect();
    let mut is_done = true;
    for origin in subfolders(cache) {
        for revision in subfolders(&origin).iter().filter(|revision| !wanted.contains(revision.as_path())) {
            is_done &= Mirror::delete(revision).unwrap_or(false);
        }
        // This fails unless the folder is empty.
        let _ = fs::remove_dir(origin);
    }
    is_done
}

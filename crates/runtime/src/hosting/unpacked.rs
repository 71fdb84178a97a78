//! Each replica unpacks the uploads to its cache, so that every skill is a folder.
//!
//! A revision is read into the library once, and its folder is not watched, so damage to the cache cannot change which
//! skills there are. The files are checked, and mended from the database, whenever a session reaches the skill.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use jineng_library::{Entry, Scan, Scanner};
use jineng_package::{Mirror, Tree, archive};
use jineng_skill::{Diagnostic, name};
use jineng_store::Upload;
use jineng_text::ErrorCode;

use crate::{Error, ErrorKind, Runtime, Session};

/// How long to wait before unpacking again what failed for a reason that may pass, such as a full disk.
const RETRY: Duration = Duration::from_secs(2);

/// The uploads as this process has read them.
#[derive(Debug, Default)]
pub(super) struct Unpacked {
    /// By the folder of the files.
    revisions: Mutex<HashMap<PathBuf, Reading>>,
    /// The cache is known to hold nothing but the revisions in use.
    is_tidy: AtomicBool,
}

#[derive(Debug)]
struct Reading {
    /// The skill, or a diagnostic that says why there is none.
    scan: Scan,
    retry_at: Option<Instant>,
}

/// The unpacked uploads that a session has reached, by their entry files.
#[derive(Debug, Default)]
pub(crate) struct HeldUploads(Mutex<HashMap<PathBuf, Mirror>>);

impl Runtime {
    /// Makes these the uploaded skills. One that cannot be unpacked is left out, with a diagnostic.
    pub(super) fn unpack_uploads(&self, uploads: &[Upload]) {
        let unpacked = &self.hosted().unpacked;
        let mut revisions = unpacked.revisions.lock().unwrap_or_else(PoisonError::into_inner);
        let folders: Vec<PathBuf> = uploads.iter().map(|upload| self.upload_folder(upload)).collect();
        let (wanted, count) = (HashSet::<&PathBuf>::from_iter(&folders), revisions.len());
        revisions.retain(|folder, _| wanted.contains(folder));
        let mut has_changed = revisions.len() < count;
        for (upload, folder) in uploads.iter().zip(&folders) {
            let known = revisions.get(folder);
            if known.is_none_or(|known| known.retry_at.is_some_and(|time| time <= Instant::now())) {
                let reading = self.read_upload(upload, folder);
                has_changed |= known.is_none_or(|known| known.scan != reading.scan);
                revisions.insert(folder.clone(), reading);
            }
        }
        if has_changed {
            let scans = || folders.iter().filter_map(|folder| revisions.get(folder)).map(|reading| &reading.scan);
            self.set_uploads(Scan {
                entries: scans().flat_map(|scan| scan.entries.clone()).collect(),
                diagnostics: scans().flat_map(|scan| scan.diagnostics.clone()).collect(),
            });
        }
        let was_tidy = unpacked.is_tidy.swap(true, Ordering::SeqCst);
        if (has_changed || !was_tidy) && !delete_all_but(&self.places().uploads(), &folders) {
            self.tidy_uploads_later();
        }
    }

    /// Makes the next [`Self::catch_up`] delete the revisions in the cache that are not in use.
    pub(super) fn tidy_uploads_later(&self) {
        self.hosted().unpacked.is_tidy.store(false, Ordering::SeqCst);
    }

    /// Unpacks a revision from `source` and reads it, as each replica will. Fails unless that gives a skill.
    pub(super) fn try_upload(&self, upload: &Upload, source: impl Fn() -> Result<Tree, Error>) -> Result<Scan, Error> {
        let folder = self.upload_folder(upload);
        let read = || {
            let mirror = Mirror::open(&folder, &source)?;
            let scan = Scanner::default().scan(std::slice::from_ref(&folder));
            Ok::<_, Error>(mirror.is_intact().then_some(scan))
        };
        // The cache may be deleted while it is being read.
        let scan = std::iter::repeat_with(read).take(3).find_map(Result::transpose);
        let failure = |kind: ErrorKind, code: ErrorCode, cause: &str, hint: &str| {
            Error::new(kind, code, format!("the upload `{}` cannot be unpacked: {cause}", upload.skill), hint)
        };
        match scan {
            Some(Ok(scan)) if scan.entries.is_empty() => {
                let cause = scan.diagnostics.iter().find(|found| found.is_error());
                let cause = cause.map_or("it holds no skill", |found| &found.message);
                Err(failure(ErrorKind::Refused, ErrorCode::PackageInvalid, cause, "mend the package"))
            }
            Some(Ok(scan)) => Ok(scan),
            Some(Err(error)) => Err(failure(error.kind(), error.error_code(), error.message(), error.hint())),
            None => Err(failure(ErrorKind::Setup, ErrorCode::Io, "its files keep changing", "leave the cache alone")),
        }
    }

    /// The files of the stored revision with this digest.
    pub(super) fn stored_files(&self, digest: &str) -> Result<Tree, Error> {
        let found = self.equipment().database.read(async |store| store.archive(digest).await)?;
        let gone = || Error::missing(ErrorCode::UnknownSkill, "the upload has just been deleted", "list the skills");
        Ok(archive::unpack(&found.ok_or_else(gone)?.1, "")?.extract("")?.0)
    }

    /// Makes sure that the files of an uploaded skill are whole, and keeps them on disk until the result is dropped.
    /// Returns `None` for any other skill.
    pub(crate) fn mirror_of(&self, entry: &Entry) -> Result<Option<Mirror>, Error> {
        let uploads = self.places().uploads();
        let Ok(below) = entry.path.strip_prefix(&uploads) else { return Ok(None) };
        // A nested skill is further down.
        let folder = uploads.join(PathBuf::from_iter(below.iter().take(3)));
        let start = below.iter().nth(1).unwrap_or_default().to_string_lossy();
        let mirror = Mirror::open(&folder, || {
            let digest = self.equipment().database.read(async |store| store.digest_starting_with(&start).await)?;
            self.stored_files(&digest.unwrap_or_default())
        });
        // A session with an older snapshot may have brought back a revision that is no longer in use.
        if self.snapshot().get(&entry.key).is_none_or(|(current, _)| current.path != entry.path) {
            self.tidy_uploads_later();
        }
        mirror.map(Some)
    }

    fn read_upload(&self, upload: &Upload, folder: &Path) -> Reading {
        match self.try_upload(upload, || self.stored_files(&upload.digest)) {
            Ok(scan) => Reading { scan, retry_at: None },
            Err(error) => {
                let way_out = format!("upload it again, or delete it with `jineng remove {} --upload`", upload.skill);
                let message = format!("{}; {way_out}", error.message());
                let diagnostic = Diagnostic::error(&folder.join("SKILL.md"), 1, "upload-unusable", message);
                let may_pass = !matches!(error.error_code(), ErrorCode::PackageInvalid | ErrorCode::PackageTooLarge);
                Reading {
                    scan: Scan { entries: Vec::new(), diagnostics: vec![diagnostic] },
                    retry_at: may_pass.then(|| Instant::now() + RETRY),
                }
            }
        }
    }

    /// `ORIGIN/DIGEST/NAME` in the cache.
    fn upload_folder(&self, upload: &Upload) -> PathBuf {
        let short = |tagged: &str| -> String {
            tagged.rsplit(':').next().unwrap_or_default().chars().filter(char::is_ascii_alphanumeric).take(32).collect()
        };
        let revision = self.places().uploads().join(short(&upload.origin)).join(short(&upload.digest));
        revision.join(name::folder(&upload.skill))
    }
}

impl Session {
    /// Makes sure that an uploaded skill's files are whole, and keeps them on disk until this session ends. On a server,
    /// a session is one request or one scheduled run.
    pub(crate) fn hold_files(&self, entry: &Entry) -> Result<(), Error> {
        if let Some(mirror) = self.runtime.mirror_of(entry)? {
            self.held.0.lock().unwrap_or_else(PoisonError::into_inner).insert(entry.path.clone(), mirror);
        }
        Ok(())
    }
}

/// Deletes every revision in the cache but those with these folders. Returns `false` if one has to wait.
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

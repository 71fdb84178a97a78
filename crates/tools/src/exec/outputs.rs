//! Keeps the files that a script writes, in a folder of their own for each run.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use jineng_action::{CallContext, Fault, Image, Surroundings};
use jineng_sandbox::Finished;
use serde_json::{Value, json};
use tempfile::TempDir;

/// When a skill's runs have more bytes of files than this, the oldest runs' files are deleted.
const MAX_KEPT_BYTES: u64 = 4 << 30;
/// The largest file that is searched for secrets, in bytes.
const MAX_SEARCHED: u64 = 32 << 20;
const IMAGE_EXTENSIONS: [&str; 5] = ["png", "jpg", "jpeg", "gif", "webp"];

/// The output folder of one run. It is deleted unless the run leaves files in it.
pub(super) struct RunOutput {
    folder: TempDir,
    all_runs: PathBuf,
}

impl RunOutput {
    /// Creates the folder in `all_runs`. Its name starts with the time, so that the runs sort by age.
    pub fn create(all_runs: &Path) -> Result<Self, Fault> {
        let create = || {
            let all_runs = fs::create_dir_all(all_runs).and_then(|()| dunce::canonicalize(all_runs))?;
            let time = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S-").to_string();
            Ok(Self { folder: tempfile::Builder::new().prefix(&time).rand_bytes(4).tempdir_in(&all_runs)?, all_runs })
        };
        create().map_err(|error: std::io::Error| {
            let message = format!("there is nowhere to keep the script's files: {}: {error}", all_runs.display());
            Fault::failed(message, "make $JINENG_HOME writable")
        })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Returns the folder of the skill's earlier runs. A script may read them, so that one step can use another's result.
    pub fn earlier_runs(&self) -> &[PathBuf] {
        std::slice::from_ref(&self.all_runs)
    }

    /// Keeps the files, names them in `result`, and shows a model the first images. Returns notes for the reader.
    pub fn finish(
        &self,
        ended: &Finished,
        surroundings: &Surroundings,
        had_secrets: bool,
        context: &CallContext,
        result: &mut Value,
    ) -> Vec<String> {
        let mut notes = Vec::new();
        // A model can read the output folder without a grant, so a secret must not stay there.
        for file in
            ended.kept.iter().filter(|file| had_secrets && file.metadata().is_ok_and(|data| data.len() <= MAX_SEARCHED))
        {
            let Ok(bytes) = fs::read(file) else { continue };
            // A log in GBK is not UTF-8 as a whole, but a key in it is.
            let text = String::from_utf8_lossy(&bytes);
            if context.redact(&text) == text {
                continue;
            }
            let pieces =
                bytes.utf8_chunks().map(|piece| [context.redact(piece.valid()).as_bytes(), piece.invalid()].concat());
            let redacted = Vec::from_iter(pieces.flatten());
            if fs::write(file, redacted).or_else(|_| fs::remove_file(file)).is_ok() {
                notes.push(format!("A secret was redacted in {}.", file.display()));
            }
        }
        let [kept, changed] = [&ended.kept, &ended.changed]
            .map(|files| Vec::from_iter(files.iter().map(|file| file.to_string_lossy().into_owned())));
        context.record_files(&kept);
        for (key, files) in
            [("files", kept), ("changed_files", changed)].into_iter().filter(|(_, files)| !files.is_empty())
        {
            result[key] = json!(files);
        }
        let is_image = |file: &&PathBuf| {
            file.extension().is_some_and(|found| IMAGE_EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
                && file.metadata().is_ok_and(|data| data.len() <= Image::MAX_BYTES as u64)
        };
        let show = |file: &&PathBuf| {
            fs::read(file)
                .ok()
                .and_then(|bytes| Image::from_bytes(&bytes))
                .is_some_and(|image| context.show_image(image))
        };
        // A model gets a failure as text alone.
        let room =
            if ended.code == 0 && ended.stopped.is_none() { context.for_reader(0, Image::MAX_PER_RESULT) } else { 0 };
        let images = ended.kept.iter().chain(&ended.changed).filter(is_image).take(room);
        let shown =
            Vec::from_iter(images.filter(show).map(|file| file.file_name().unwrap_or_default().to_string_lossy()));
        if !shown.is_empty() {
            notes.push(format!("The attached images are {}.", shown.join(", ")));
        }
        if !ended.kept.is_empty() {
            self.delete_old_runs(surroundings);
        }
        notes
    }

    fn delete_old_runs(&self, surroundings: &Surroundings) {
        let mut runs =
            Vec::from_iter(self.all_runs.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
        runs.sort();
        let mut total = 0;
        for run in runs.iter().rev().filter(|run| *run != self.folder()) {
            total += size_of(run);
            let age = run
                .metadata()
                .and_then(|data| data.modified())
                .ok()
                .and_then(|at| SystemTime::now().duration_since(at).ok());
            if total > MAX_KEPT_BYTES || age.is_some_and(|age| age > surroundings.keep_outputs) {
                let _ = fs::remove_dir_all(run);
            }
        }
    }
}

impl Drop for RunOutput {
    fn drop(&mut self) {
        let has_files = self.folder().read_dir().is_ok_and(|mut entries| entries.next().is_some());
        self.folder.disable_cleanup(has_files);
    }
}

fn size_of(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(data) if data.is_dir() => {
            path.read_dir().into_iter().flatten().flatten().map(|entry| size_of(&entry.path())).sum()
        }
        other => other.map_or(0, |data| data.len()),
    }
}

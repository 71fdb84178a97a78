//! The folder of one evaluation, laid out as the Agent Skills standard says.

use std::fs;
use std::path::{Path, PathBuf};

use jineng_core::Error;
use jineng_library::{Bundle, HiddenPaths};
use jineng_package::{MAX_BYTES, Tree, replace_file};
use jineng_text::ErrorCode;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::grade::Grade;
use crate::statistics::pass_rate;
use crate::trial::Transcript;

/// This file holds the plan's fingerprint until every run has a result.
const UNFINISHED: &str = ".unfinished";

/// The folder `iteration-N`, which no other process uses while this lives.
pub(crate) struct Iteration {
    pub folder: PathBuf,
    _lock: fs::File,
}

impl Iteration {
    /// Opens the latest iteration if it is unfinished and had the same plan, and otherwise starts the next.
    pub fn open(output: &Path, fingerprint: &str) -> Result<Self, Error> {
        let numbered = |number: u64| output.join(format!("iteration-{number}"));
        let number_of =
            |entry: fs::DirEntry| entry.file_name().to_str()?.strip_prefix("iteration-")?.parse::<u32>().ok();
        let latest =
            u64::from(output.read_dir().into_iter().flatten().flatten().filter_map(number_of).max().unwrap_or(0));
        let is_resumed =
            fs::read_to_string(numbered(latest).join(UNFINISHED)).is_ok_and(|stored| stored == fingerprint);
        let folder = numbered(latest + u64::from(!is_resumed));
        let open = || {
            if !is_resumed {
                fs::create_dir_all(output).and_then(|()| fs::create_dir(&folder))?;
                fs::write(folder.join(UNFINISHED), fingerprint)?;
            }
            let lock = fs::File::open(folder.join(UNFINISHED))?;
            match lock.try_lock() {
                Err(fs::TryLockError::WouldBlock) => Err(std::io::Error::other("another evaluation is using it")),
                _ => Ok(lock),
            }
        };
        let lock = open().map_err(|error| {
            Error::refused(
                ErrorCode::Io,
                format!("{}: {error}", folder.display()),
                "name another folder with `--output`",
            )
        })?;
        Ok(Self { folder, _lock: lock })
    }

    /// Marks the iteration as finished, so that the next evaluation starts a new one.
    pub fn finish(&self) {
        // If this fails, the next evaluation only repeats the report.
        let _ = fs::remove_file(self.folder.join(UNFINISHED));
    }
}

/// The folder of one trial.
pub(crate) struct TrialFolder(pub PathBuf);

impl TrialFolder {
    pub fn transcript(&self) -> Option<Transcript> {
        read_json(&self.0.join("transcript.json"))
    }

    pub fn grades(&self) -> Option<Vec<Grade>> {
        serde_json::from_value(read_json::<Value>(&self.0.join("grading.json"))?["assertion_results"].clone()).ok()
    }

    /// Returns the files that the transcript names.
    pub fn outputs(&self, transcript: &Transcript) -> Option<Tree> {
        let folder = self.0.join("outputs");
        let bundle = Bundle::open(&folder, HiddenPaths::default()).ok()?;
        let mut outputs = Tree::default();
        for path in &transcript.files {
            outputs.copy_in(path, bundle.read(Path::new(path), MAX_BYTES).ok()?, &folder).ok()?;
        }
        Some(outputs)
    }

    /// Stores a run. The transcript comes last, since it marks the run as done.
    pub fn store_run(&self, transcript: &Transcript, outputs: &Tree) -> Result<(), Error> {
        let _ = fs::remove_dir_all(&self.0);
        let mut shown = outputs.clone();
        // Viewers of this layout show only what is in `outputs`.
        shown.0.entry("answer.md".into()).or_insert_with(|| jineng_package::TreeFile::plain(transcript.answer.clone()));
        shown.write(&self.0.join("outputs"))?;
        let timing = json!({
            "total_tokens": transcript.total_tokens(),
            "duration_ms": transcript.duration_ms,
            "total_duration_seconds": transcript.duration_ms as f64 / 1e3,
        });
        write_json(&self.0.join("timing.json"), &timing)?;
        write_json(&self.0.join("transcript.json"), transcript)
    }

    /// Stores the grades under both names: the standard's, and skill-creator's.
    pub fn store_grades(&self, grades: &[Grade]) -> Result<(), Error> {
        let grading = json!({"assertion_results": grades, "expectations": grades, "summary": summary_of(grades)});
        write_json(&self.0.join("grading.json"), &grading)
    }
}

pub(crate) fn summary_of(grades: &[Grade]) -> Value {
    let passed = grades.iter().filter(|grade| grade.passed).count();
    let rate = pass_rate(grades.iter().map(|grade| grade.passed));
    json!({"passed": passed, "failed": grades.len() - passed, "total": grades.len(), "pass_rate": rate})
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

pub(crate) fn write_json(path: &Path, value: &impl Serialize) -> Result<(), Error> {
    Ok(replace_file(path, format!("{:#}\n", json!(value)).as_bytes())?)
}

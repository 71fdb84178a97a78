//! Tests of the shell over real folders. The comparison with the real bash is in the repository's `tests/peers`.
#![allow(clippy::unwrap_used)]

mod confinement;
mod documents;
mod output;
mod search;
mod sql_notes;
mod tables;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use jineng_shell::{Answer, Mount, Shell, ShellSettings};

const RATES: &str = "# Kiln fees\n\n## Members\n\n| cone | fee |\n|---|---|\n| 6 | 1,200 |\n| 10 | 900 |\n\n\
                     ## Guests\n\nPer shelf\n\n| cone | fee |\n|---|---|\n| 6 | 1,850 |\n| 10 | 900 |\n";

struct TestFolder(tempfile::TempDir);

impl TestFolder {
    fn with(files: &[(&str, &[u8])]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        fs::create_dir(folder.0.path().join("kb")).unwrap();
        for (path, bytes) in files {
            let path = folder.0.path().join("kb").join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
        folder
    }

    /// Returns a shell over the folder, with a timeout in seconds. Files and folders named `hidden` are hidden.
    fn shell_with(&self, seconds: u64, encoding: Option<&str>) -> Shell {
        let dir = cap_std::fs::Dir::open_ambient_dir(self.0.path().join("kb"), cap_std::ambient_authority()).unwrap();
        let mount =
            Mount::new("knowledge", dir, Arc::new(|path: &Path, _| path.ends_with("hidden")), encoding).unwrap();
        let settings = ShellSettings {
            timeout: Duration::from_secs(seconds),
            exact: false,
            cache: Some(self.0.path().join("cache")),
            index_folder: Some(self.0.path().join("indexes/kb")),
            embedder: None,
        };
        Shell::new(vec![mount.with_web_pages_converted()], settings)
    }

    fn path(&self, file: &str) -> PathBuf {
        self.0.path().join("kb").join(file)
    }

    /// Waits until the files are old enough for their times to be trusted, so that what is indexed from them is kept.
    fn settled(self) -> Self {
        std::thread::sleep(Duration::from_millis(50));
        self
    }

    /// Returns the files in which the search index and the tables are kept.
    fn index_files(&self) -> Vec<PathBuf> {
        let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
        let mut files = Vec::from_iter(entries(&self.0.path().join("indexes/kb")).flat_map(|folder| entries(&folder)));
        files.sort();
        files
    }

    fn run(&self, command: &str) -> Answer {
        self.shell_with(120, None).answer(command, 2000)
    }

    /// Returns the output of a command, and asserts that it succeeded without printing errors.
    #[track_caller]
    fn stdout(&self, command: &str) -> String {
        let answer = self.run(command);
        assert_eq!((answer.exit_code, &*answer.stderr), (0, ""), "{command}");
        answer.stdout
    }
}

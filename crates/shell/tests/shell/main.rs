//! Tests of the shell over real folders. The comparison with the real bash is in the repository's `tests/peers`.
#![allow(clippy::unwrap_used)]

mod confinement;
mod documents;
mod output;
mod tables;

use std::fs;
use std::path::Path;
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
        let cache = Some(self.0.path().join("cache"));
        Shell::new(vec![mount], ShellSettings { timeout: Duration::from_secs(seconds), exact: false, cache })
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

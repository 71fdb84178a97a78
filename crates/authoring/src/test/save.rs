//! `run --record`: saves a run as a test.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use jineng_core::{Error, Library, Purpose, ReadSession};

use super::TestCase;
use super::files::TESTS_FOLDER;

/// Saves a test to `file`, or else under a new name in the skill's `tests` folder. Nothing is overwritten.
pub fn save_test(
    library: &Library,
    session: &ReadSession,
    name: &str,
    case: &TestCase,
    file: Option<&Path>,
) -> Result<PathBuf, Error> {
    let entry = session.resolve(&session.snapshot(), name, Purpose::UseFiles)?;
    if file.is_none() && library.is_built_in(&entry) {
        return Err(Error::invalid("a built-in skill cannot take a new test", "name a file with `--record=FILE`"));
    }
    let numbered = |number: u32| entry.folder.join(TESTS_FOLDER).join(format!("recorded-{number}.json"));
    let path = file.map(Into::into).or_else(|| (1..).map(numbered).find(|path| !path.exists())).unwrap_or_default();
    let write = || -> io::Result<()> {
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        writeln!(fs::File::create_new(&path)?, "{}", serde_json::to_string_pretty(case)?)
    };
    write().map_err(|error| {
        Error::invalid(format!("{} cannot be written: {error}", path.display()), "name a new file with `--record=FILE`")
    })?;
    Ok(path)
}

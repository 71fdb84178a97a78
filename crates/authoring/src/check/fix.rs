//! `check --fix`: the repairs that change no meaning.

use std::fs;
use std::path::{Path, PathBuf};

use jineng_core::Error;
use jineng_core::paths::skills_folder;
use jineng_library::Scanner;
use jineng_package::replace_file;
use jineng_skill::Sidecar;

use super::definition::{definition_files, is_archive};

/// Repairs the skills at or below `paths`. Returns the files that it changed.
pub fn fix(paths: &[impl AsRef<Path>]) -> Result<Vec<PathBuf>, Error> {
    if paths.iter().any(|path| is_archive(path.as_ref())) {
        let hint = "unpack it, or fix its source and pack it again";
        return Err(Error::invalid("an archive cannot be fixed in place", hint));
    }
    let roots: Vec<PathBuf> = paths.iter().map(|path| skills_folder(path.as_ref())).collect::<Result<_, _>>()?;
    let mut changed = Vec::new();
    for entry in Scanner::default().scan(&roots).entries {
        let repaired = definition_files(&entry).with_source(&entry.folder, |source| {
            let meta = if let Sidecar::Present(file) = source.meta { Some(file.path) } else { None };
            let files = [Some(source.entry.path), meta].into_iter().zip(jineng_skill::fix(source));
            files.filter_map(|(path, bytes)| Some((path?.to_owned(), bytes?))).collect::<Vec<_>>()
        });
        for (path, bytes) in repaired.unwrap_or_default() {
            replace_file(&path, &bytes)?;
            changed.push(path);
        }
        // An entry file with another letter case is renamed, unless that would replace a SKILL.md.
        let is_name_free =
            || fs::read_dir(&entry.folder).into_iter().flatten().flatten().all(|other| other.file_name() != "SKILL.md");
        let standard_path = entry.path.with_file_name("SKILL.md");
        if entry.path != standard_path && is_name_free() && fs::rename(&entry.path, &standard_path).is_ok() {
            changed.push(standard_path);
        }
    }
    changed.dedup();
    Ok(changed)
}

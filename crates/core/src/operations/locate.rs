//! Finds the folder of a skill that a command is given by its path or by its name.

use std::path::PathBuf;

use jineng_library::Caller;
use jineng_text::ErrorCode;

use crate::{Error, ErrorKind, Library, LibraryOptions, ReadSession};

/// Turns paths and names of skills into folders. The library is opened only if there is a name to look up.
pub fn locate(paths: &[PathBuf], options: LibraryOptions) -> Result<Vec<PathBuf>, Error> {
    if paths.iter().all(|path| path.exists()) { Ok(paths.into()) } else { Library::open(options)?.locate(paths) }
}

impl Library {
    /// Returns the paths, in which one that does not exist but names an installed skill is replaced by its folder.
    pub fn locate(&self, paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
        let snapshot = self.snapshot();
        let folder = |path: &PathBuf| {
            let name = path.to_string_lossy();
            match snapshot.get(&name) {
                _ if path.exists() => Ok(path.clone()),
                Some((entry, _)) => Ok(entry.path.parent().unwrap_or(&entry.folder).into()),
                None if name.contains(['/', '\\', '.']) => Ok(path.clone()),
                None => {
                    let unknown = ReadSession::new(self, Caller::User).unknown_skill(&snapshot, &name);
                    let message = format!("{}, and there is no folder of that name here", unknown.message());
                    Err(Error::new(ErrorKind::Setup, ErrorCode::NoSuchPath, message, unknown.hint()))
                }
            }
        };
        paths.iter().map(folder).collect()
    }
}

//! Puts a person's file where skills with `fs.read` can read it.

use std::path::Path;

use jineng_core::Error;
use jineng_core::paths::short_digest;
use jineng_text::clip;

use crate::Executor;
use crate::protection::protected_workspace;

/// The folder in the workspace that such files are saved in.
const FOLDER: &str = "jineng-files";

impl Executor {
    /// Saves a file in the workspace, and returns its path there. A file with other content never replaces it.
    pub fn add_file(&self, name: &str, bytes: &[u8]) -> Result<String, Error> {
        if name.is_empty() || name.starts_with('.') || name.contains(['/', '\\']) {
            return Err(Error::invalid(format!("`{}` is not the name of a file", clip(name, 100)), "rename the file"));
        }
        let path = format!("{FOLDER}/{}/{name}", short_digest([bytes]));
        let workspace = protected_workspace(self.library(), &self.library().snapshot());
        let written = workspace.write(&path, bytes, Path::new(&self.library().paths().home));
        written.map(|()| path).map_err(|fault| Error::refused(fault.error_code(), fault.message, fault.hint))
    }
}

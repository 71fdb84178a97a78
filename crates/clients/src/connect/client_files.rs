//! The one or two config files of a client that `connect` changes.

use std::path::Path;

use jineng_core::Error;
use jineng_core::client::{Client, locate};
use jineng_core::paths::{Paths, absolute};

use super::file::ConfigFile;

/// A client's files. Both are changed in memory before either is written, so a problem in one leaves both as they were.
pub(super) struct ClientFiles {
    pub servers: ConfigFile,
    /// This is `None` if the client keeps its hooks in the same file as its servers.
    hooks: Option<ConfigFile>,
}

impl ClientFiles {
    /// Reads the client's own files, or only `file` if that is given.
    pub fn read(paths: &Paths, client: &Client, file: Option<&Path>) -> Result<Self, Error> {
        let unknown = || {
            let message = format!("jineng does not know where `{}` keeps its MCP servers", client.name);
            Error::invalid(message, "name the file with `--config FILE`")
        };
        let own = || client.config.mcp.as_ref().and_then(|path| locate(paths, path)).ok_or_else(unknown);
        let servers = file.map_or_else(own, absolute)?;
        let hooks = client.hooks_file(paths).filter(|hooks| file.is_none() && *hooks != servers);
        Ok(Self {
            servers: ConfigFile::read(&servers).map_err(nothing_changed)?,
            hooks: hooks.map(|hooks| ConfigFile::read(&hooks)).transpose().map_err(nothing_changed)?,
        })
    }

    /// Returns the file that holds the hooks.
    pub fn hooks(&mut self) -> &mut ConfigFile {
        self.hooks.as_mut().unwrap_or(&mut self.servers)
    }

    /// Writes the files that have changed, and returns whether there were any.
    pub fn save(&self) -> Result<bool, Error> {
        let files = || self.hooks.iter().chain([&self.servers]);
        files().try_for_each(ConfigFile::save)?;
        Ok(files().any(ConfigFile::is_changed))
    }
}

/// Turns a problem in a client's file into a refusal that says that nothing was written.
pub(super) fn nothing_changed(error: Error) -> Error {
    Error::refused(error.error_code(), error.message(), "nothing was changed; fix the file first")
}

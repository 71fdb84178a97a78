//! The handle of an open library.

use jineng_api::{Caller, Error, Listing, Session};
use jineng_execution::RunSession;
use jineng_runtime::Runtime;

/// A library of skills, with the user's settings. It is cheap to clone and can be shared between threads.
#[derive(Debug, Clone)]
pub struct Jineng(pub(crate) Runtime);

impl Jineng {
    /// Returns the skills in use, and what was repaired, skipped or shadowed.
    pub fn list(&self) -> Listing {
        self.0.library.list(false)
    }

    /// Returns the same as [`Self::list`], and also the shadowed and disabled skills.
    pub fn list_all(&self) -> Listing {
        self.0.library.list(true)
    }

    /// Starts a conversation. `caller` decides which skills it can reach.
    pub fn session(&self, caller: Caller) -> Session {
        Session::wrap(RunSession::new(&self.0.executor, caller))
    }

    /// Reads the config and the skills again. Existing sessions see the change from their next call, and a run that is in
    /// progress is not affected. If the config is not valid, this fails and nothing changes.
    ///
    /// The database and the embedding model stay as they were when the library was opened.
    pub fn reload(&self) -> Result<(), Error> {
        self.0.library.reload_all()
    }
}

//! The messages that the reload thread receives.

use std::path::PathBuf;
use std::sync::mpsc::Sender;

pub(super) enum WatchMessage {
    /// These paths were created, edited or removed.
    Changed(Vec<PathBuf>),
    /// The system dropped events, so anything may have changed.
    Lost,
    /// Asks for a reload in which these paths are read again. The sender is dropped when the reload is done.
    Refresh(Vec<PathBuf>, Sender<()>),
    Stop,
}

//! Registers folders with the operating system's file watcher, and filters its events.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;
use std::time::Duration;

use notify::event::{MetadataKind, ModifyKind};
use notify::{Config, Event, EventHandler, EventKind, PollWatcher, RecursiveMode, Watcher};
use rustc_hash::FxHashSet;

use super::message::WatchMessage;
use crate::scan::path_and_ancestors;

/// Whether each folder needs its own watch. Linux's inotify is not recursive, and the recursion that the notify crate
/// adds would waste watches on `.git` and `node_modules`. Other systems watch a whole tree as cheaply as one folder.
const PER_FOLDER: bool = cfg!(target_os = "linux");
const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// Keeps track of the watched folders. A real path has only one spelling, so the folders are stored as `OsString`,
/// which hashes much faster than `Path`.
pub(super) struct Observer {
    sender: Sender<WatchMessage>,
    native: Option<Box<dyn Watcher + Send>>,
    /// Polls the folders that the system refuses to watch, for example because the user's limit on watches is reached.
    polling: Option<PollWatcher>,
    watched: FxHashSet<OsString>,
    /// The folders of the last scan.
    scanned: FxHashSet<OsString>,
    /// Individual paths outside those folders that also matter: the settings files, and every folder and link on the
    /// way to a root or to a link's target.
    anchors: FxHashSet<PathBuf>,
}

impl Observer {
    pub fn new(sender: Sender<WatchMessage>) -> Self {
        let native = notify::recommended_watcher(forward(sender.clone())).ok().map(|native| Box::new(native) as _);
        Self {
            sender,
            native,
            polling: None,
            watched: FxHashSet::default(),
            scanned: FxHashSet::default(),
            anchors: FxHashSet::default(),
        }
    }

    pub fn watch(&mut self, folders: &[&Path]) {
        for &folder in folders {
            let is_covered = match PER_FOLDER {
                true => self.watched.contains(folder.as_os_str()),
                false => {
                    path_and_ancestors(folder).any(|above| self.scanned.contains(above) && self.watched.contains(above))
                }
            };
            if !is_covered {
                self.register(folder, if PER_FOLDER { RecursiveMode::NonRecursive } else { RecursiveMode::Recursive });
            }
            if !self.scanned.contains(folder.as_os_str()) {
                self.scanned.insert(folder.into());
            }
        }
    }

    /// Watches exactly these folders and the parent folders of these anchors. Returns whether a new watch was added.
    pub fn keep_only<'a>(&mut self, folders: impl Iterator<Item = &'a PathBuf>, anchors: FxHashSet<PathBuf>) -> bool {
        let folders: FxHashSet<&OsStr> = folders.map(|folder| folder.as_os_str()).collect();
        let parents: FxHashSet<&OsStr> =
            anchors.iter().filter_map(|anchor| path_and_ancestors(anchor).nth(1)).collect();
        self.scanned.retain(|folder| folders.contains(folder.as_os_str()));
        self.unregister(|folder| !folders.contains(folder) && !parents.contains(folder));
        let before = self.watched.len();
        self.watch(&Vec::from_iter(folders.into_iter().map(Path::new)));
        for parent in parents {
            if !self.watched.contains(parent) {
                self.register(parent.as_ref(), RecursiveMode::NonRecursive);
            }
        }
        self.anchors = anchors;
        self.watched.len() > before
    }

    /// Removes the watches at or below the changed paths. Such a folder may have been replaced by a new one with the
    /// same name, which needs a new watch.
    pub fn forget(&mut self, changed: &FxHashSet<&OsStr>) {
        self.unregister(|folder| path_and_ancestors(folder.as_ref()).any(|above| changed.contains(above)));
    }

    pub fn cares_about(&self, path: &Path) -> bool {
        path_and_ancestors(path).take(2).any(|folder| self.scanned.contains(folder)) || self.anchors.contains(path)
    }

    fn register(&mut self, folder: &Path, mode: RecursiveMode) {
        self.watched.insert(folder.into());
        let outcome = self.native.as_mut().map(|native| native.watch(folder, mode));
        if matches!(outcome, Some(Ok(()))) || std::fs::read_dir(folder).is_err() {
            return;
        }
        if self.polling.is_none() {
            tracing::warn!("the system will not watch {}; polling instead", folder.display());
            let config = Config::default().with_poll_interval(POLL_INTERVAL);
            self.polling = PollWatcher::new(forward(self.sender.clone()), config).ok();
        }
        if !matches!(self.polling.as_mut().map(|polling| polling.watch(folder, mode)), Some(Ok(()))) {
            tracing::warn!("changes in {} will not be seen until a restart", folder.display());
        }
    }

    fn unregister(&mut self, unwanted: impl Fn(&OsStr) -> bool) {
        for folder in self.watched.extract_if(|folder| unwanted(folder)).map(PathBuf::from) {
            // At most one of the two watchers has the folder, and neither does if it was deleted, so errors are
            // ignored.
            let _ = self.native.as_mut().map(|native| native.unwatch(&folder));
            let _ = self.polling.as_mut().map(|polling| polling.unwatch(&folder));
        }
    }
}

fn forward(sender: Sender<WatchMessage>) -> impl EventHandler {
    move |event: notify::Result<Event>| {
        let message = match event {
            Ok(event) if event.need_rescan() => WatchMessage::Lost,
            Ok(event) if can_change_a_library(&event) => WatchMessage::Changed(event.paths),
            _ => return,
        };
        // Sending fails only after the watch has stopped, when the event no longer matters.
        let _ = sender.send(message);
    }
}

/// Returns whether an event may affect a skill or a setting. For example, a log file that grows inside a skill's folder
/// must not cause reloads.
fn can_change_a_library(event: &Event) -> bool {
    let can_define =
        |extension: &OsStr| ["md", "yaml", "yml", "json", "toml"].iter().any(|e| extension.eq_ignore_ascii_case(e));
    match event.kind {
        EventKind::Access(_) => false,
        EventKind::Modify(ModifyKind::Data(_) | ModifyKind::Any | ModifyKind::Metadata(MetadataKind::WriteTime)) => {
            event.paths.iter().any(|path| path.extension().is_some_and(can_define))
        }
        _ => true,
    }
}

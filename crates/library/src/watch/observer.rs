//! The operating system's side of watching: which folders are registered, and which events matter.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;
use std::time::Duration;

use notify::event::{MetadataKind, ModifyKind};
use notify::{Config, Event, EventHandler, EventKind, PollWatcher, RecursiveMode, Watcher};
use rustc_hash::FxHashSet;

use super::Message;
use crate::scan::upwards;

/// inotify has no recursion of its own, and notify's would spend watches on `.git` and `node_modules`.
/// The other systems watch a whole tree for the price of one folder.
const PER_FOLDER: bool = cfg!(target_os = "linux");
const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// A real path has one spelling, so folders are kept as plain text, which hashes far faster than a `Path`.
pub(super) struct Observer {
    sender: Sender<Message>,
    native: Option<Box<dyn Watcher + Send>>,
    /// For the folders that the system refuses to watch, as when the user's watches run out.
    polling: Option<PollWatcher>,
    watched: FxHashSet<OsString>,
    /// The folders of the last scan.
    scanned: FxHashSet<OsString>,
    /// Single paths that matter outside those folders: settings files, and the way to each root and link target.
    anchors: FxHashSet<PathBuf>,
}

impl Observer {
    pub fn new(sender: Sender<Message>) -> Self {
        let native = notify::recommended_watcher(forward(sender.clone())).ok().map(|native| Box::new(native) as _);
        let (watched, scanned, anchors) = Default::default();
        Self { sender, native, polling: None, watched, scanned, anchors }
    }

    pub fn watch(&mut self, folders: &[&Path]) {
        for &folder in folders {
            let is_covered = match PER_FOLDER {
                true => self.watched.contains(folder.as_os_str()),
                false => upwards(folder).any(|above| self.scanned.contains(above) && self.watched.contains(above)),
            };
            if !is_covered {
                self.register(folder, if PER_FOLDER { RecursiveMode::NonRecursive } else { RecursiveMode::Recursive });
            }
            if !self.scanned.contains(folder.as_os_str()) {
                self.scanned.insert(folder.into());
            }
        }
    }

    /// Watches exactly these folders, and these anchors through the folders that hold them.
    /// Returns whether that took a new watch.
    pub fn keep_only<'a>(&mut self, folders: impl Iterator<Item = &'a PathBuf>, anchors: FxHashSet<PathBuf>) -> bool {
        let folders: FxHashSet<&OsStr> = folders.map(|folder| folder.as_os_str()).collect();
        let holders: FxHashSet<&OsStr> = anchors.iter().filter_map(|anchor| upwards(anchor).nth(1)).collect();
        self.scanned.retain(|folder| folders.contains(folder.as_os_str()));
        self.unregister(|folder| !folders.contains(folder) && !holders.contains(folder));
        let before = self.watched.len();
        self.watch(&Vec::from_iter(folders.into_iter().map(Path::new)));
        for holder in holders {
            if !self.watched.contains(holder) {
                self.register(holder.as_ref(), RecursiveMode::NonRecursive);
            }
        }
        self.anchors = anchors;
        self.watched.len() > before
    }

    /// A folder at or below a changed path may be a new one with the old name, which needs a new watch.
    pub fn forget(&mut self, changed: &FxHashSet<&OsStr>) {
        self.unregister(|folder| upwards(folder.as_ref()).any(|above| changed.contains(above)));
    }

    pub fn cares_about(&self, path: &Path) -> bool {
        upwards(path).take(2).any(|folder| self.scanned.contains(folder)) || self.anchors.contains(path)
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
            // Only one of the two has it, and neither does if the folder is gone.
            let _ = self.native.as_mut().map(|native| native.unwatch(&folder));
            let _ = self.polling.as_mut().map(|polling| polling.unwatch(&folder));
        }
    }
}

fn forward(sender: Sender<Message>) -> impl EventHandler {
    move |event: notify::Result<Event>| {
        let message = match event {
            Ok(event) if event.need_rescan() => Message::Lost,
            Ok(event) if can_change_a_library(&event) => Message::Changed(event.paths),
            _ => return,
        };
        // Nobody is listening once the watch has stopped.
        let _ = sender.send(message);
    }
}

/// A log that grows inside a skill's folder must not cause reloads.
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

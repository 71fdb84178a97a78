//! Hot reload. A background thread turns changes on disk into new snapshots.

mod message;
mod observer;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use self::message::WatchMessage;
use self::observer::Observer;
use crate::scan::{ScanPurpose, ScanResult, Scanner};
use crate::selection::Selection;
use crate::snapshot::Snapshot;
use crate::waypoints::waypoints;

/// An editor causes several events when it saves a file. A reload therefore waits until there has been no event for
/// this long, but for no longer than `MAX_WAIT` in total.
const QUIET_PERIOD: Duration = Duration::from_millis(40);
const MAX_WAIT: Duration = Duration::from_millis(300);

/// Keeps a library up to date until this value is dropped.
#[derive(Debug)]
pub struct Watch {
    sender: Sender<WatchMessage>,
    thread: Option<JoinHandle<()>>,
}

impl Watch {
    /// Publishes a first snapshot before it returns, and another whenever a skill or the selection changes.
    pub fn start(
        mut select: impl FnMut() -> Selection + Send + 'static,
        publish: impl FnMut(Arc<Snapshot>) + Send + 'static,
    ) -> Self {
        let (sender, messages) = mpsc::channel();
        let observer = Observer::new(sender.clone());
        let selection = select();
        let scanner = Scanner::new(ScanPurpose::Resident, selection.cache.clone());
        let mut reloader = Reloader { select, publish, observer, scanner, last: None, snapshot: None };
        reloader.reload(selection);
        Self { sender, thread: Some(std::thread::spawn(move || reloader.run(&messages))) }
    }

    /// Reloads now, with the current selection, and reads these real paths again. It returns after the result has been
    /// published.
    pub fn refresh(&self, changed: Vec<PathBuf>) {
        let (done, waiting) = mpsc::channel();
        let _ = self.sender.send(WatchMessage::Refresh(changed, done));
        let _ = waiting.recv();
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        if self.sender.send(WatchMessage::Stop).is_ok() {
            // If the thread panicked, its message has already been printed.
            let _ = self.thread.take().map(JoinHandle::join);
        }
    }
}

struct Reloader<S, P> {
    select: S,
    publish: P,
    observer: Observer,
    scanner: Scanner,
    last: Option<(ScanResult, Selection)>,
    snapshot: Option<Arc<Snapshot>>,
}

impl<S: FnMut() -> Selection, P: FnMut(Arc<Snapshot>)> Reloader<S, P> {
    fn run(&mut self, messages: &Receiver<WatchMessage>) {
        while let Ok(first) = messages.recv() {
            let started = Instant::now();
            let burst = std::iter::from_fn(|| {
                (started.elapsed() < MAX_WAIT).then(|| messages.recv_timeout(QUIET_PERIOD).ok())?
            });
            let mut changed = FxHashSet::default();
            let mut waiting = Vec::new();
            for message in [first].into_iter().chain(burst) {
                match message {
                    WatchMessage::Changed(paths) => {
                        changed.extend(paths.into_iter().filter(|p| self.observer.cares_about(p)))
                    }
                    WatchMessage::Lost => changed.extend(self.scanner.folders().cloned()),
                    WatchMessage::Refresh(paths, done) => {
                        changed.extend(paths);
                        waiting.push(done);
                    }
                    WatchMessage::Stop => return,
                }
            }
            if !changed.is_empty() || !waiting.is_empty() {
                let changed = changed.iter().map(|path| path.as_os_str()).collect();
                self.observer.forget(&changed);
                self.scanner.invalidate(&changed);
                let selection = (self.select)();
                self.reload(selection);
            }
        }
    }

    fn reload(&mut self, selection: Selection) {
        let fixed = || selection.roots.iter().chain(&selection.settings).flat_map(|path| waypoints(path));
        // The targets of links are known only after a scan, so the scan is repeated until it needs no new watch.
        let scan = loop {
            let scan = self.scanner.scan_observed(&selection.roots, &mut |folders| self.observer.watch(folders));
            if !self
                .observer
                .keep_only(self.scanner.folders(), fixed().chain(self.scanner.waypoints().cloned()).collect())
            {
                break scan;
            }
            self.scanner.invalidate_links();
        };
        let now = (scan, selection);
        if self.last.as_ref() != Some(&now) {
            let snapshot = Arc::new(Snapshot::of(now.0.clone(), &now.1));
            // The first snapshot builds its index on demand, so that start-up is fast. A reload builds it before
            // publishing.
            self.snapshot.iter().for_each(|previous| snapshot.warm(Some(previous)));
            (self.publish)(snapshot.clone());
            self.last = Some(now);
            self.snapshot = Some(snapshot);
        }
    }
}

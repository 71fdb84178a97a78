//! Hot reload: a thread that turns changes on disk into new snapshots.

mod observer;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use self::observer::Observer;
use crate::waypoints::waypoints;
use crate::{Namespace, Scan, Scanner, Snapshot};

/// An editor's save is several events; a reload waits for this much quiet, but no longer than `MAX_WAIT`.
const QUIET: Duration = Duration::from_millis(40);
const MAX_WAIT: Duration = Duration::from_millis(300);

/// Which skills make up a library.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Selection {
    /// Absolute, in order of precedence. They need not exist yet.
    pub roots: Vec<PathBuf>,
    /// Skills that have been read already and never change. They come after all but the built-in skills.
    pub fixed: Scan,
    /// The roots whose skills also have qualified names.
    pub namespaces: Vec<Namespace>,
    /// The names of skills that are switched off.
    pub disabled: Vec<String>,
    /// Files whose change can change this selection.
    pub settings: Vec<PathBuf>,
    /// Where the search index is cached.
    pub cache: Option<PathBuf>,
}

enum Message {
    Changed(Vec<PathBuf>),
    /// The system dropped events, so anything may have changed.
    Lost,
    /// Reload now, and then drop this.
    Refresh(Vec<PathBuf>, Sender<()>),
    Stop,
}

/// Keeps a library current until it is dropped.
#[derive(Debug)]
pub struct Watch {
    sender: Sender<Message>,
    thread: Option<JoinHandle<()>>,
}

impl Watch {
    /// Publishes a first snapshot before it returns, and another whenever a skill or the selection changes.
    pub fn start(
        select: impl FnMut() -> Selection + Send + 'static,
        publish: impl FnMut(Arc<Snapshot>) + Send + 'static,
    ) -> Self {
        let (sender, messages) = mpsc::channel();
        let (observer, scanner) = (Observer::new(sender.clone()), Scanner::default());
        let mut reloader = Reloader { select, publish, observer, scanner, last: None, snapshot: None };
        reloader.reload();
        Self { sender, thread: Some(std::thread::spawn(move || reloader.run(&messages))) }
    }
}

impl Watch {
    /// Reloads at once, with the selection as it is now and these real paths read again, and waits until that is published.
    pub fn refresh(&self, changed: Vec<PathBuf>) {
        let (done, waiting) = mpsc::channel();
        let _ = self.sender.send(Message::Refresh(changed, done));
        let _ = waiting.recv();
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        if self.sender.send(Message::Stop).is_ok() {
            // A panic there has already been printed.
            let _ = self.thread.take().map(JoinHandle::join);
        }
    }
}

struct Reloader<S, P> {
    select: S,
    publish: P,
    observer: Observer,
    scanner: Scanner,
    last: Option<(Scan, Selection)>,
    snapshot: Option<Arc<Snapshot>>,
}

impl<S: FnMut() -> Selection, P: FnMut(Arc<Snapshot>)> Reloader<S, P> {
    fn run(&mut self, messages: &Receiver<Message>) {
        while let Ok(first) = messages.recv() {
            let started = Instant::now();
            let burst =
                std::iter::from_fn(|| (started.elapsed() < MAX_WAIT).then(|| messages.recv_timeout(QUIET).ok())?);
            let (mut changed, mut waiting) = (FxHashSet::default(), Vec::new());
            for message in [first].into_iter().chain(burst) {
                match message {
                    Message::Changed(paths) => {
                        changed.extend(paths.into_iter().filter(|p| self.observer.cares_about(p)))
                    }
                    Message::Lost => changed.extend(self.scanner.folders().cloned()),
                    Message::Refresh(paths, done) => {
                        changed.extend(paths);
                        waiting.push(done);
                    }
                    Message::Stop => return,
                }
            }
            if !changed.is_empty() || !waiting.is_empty() {
                let changed = changed.iter().map(|path| path.as_os_str()).collect();
                self.observer.forget(&changed);
                self.scanner.invalidate(&changed);
                self.reload();
            }
        }
    }

    fn reload(&mut self) {
        let selection = (self.select)();
        let fixed = || selection.roots.iter().chain(&selection.settings).flat_map(|path| waypoints(path));
        // Where a link leads is known only after a scan, so the scan is repeated until it needs no new anchor.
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
            // Start-up is not held up for the index, but a reload brings its own.
            self.snapshot.iter().for_each(|previous| snapshot.warm(Some(previous)));
            (self.publish)(snapshot.clone());
            (self.last, self.snapshot) = (Some(now), Some(snapshot));
        }
    }
}

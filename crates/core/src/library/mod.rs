//! The long-lived state that all sessions share.

mod open;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jineng_action::Actor;
use jineng_embed::ProgressCallback;
use jineng_library::{ScanPurpose, SearchQuery, SkillEntry, Snapshot, Watch};
use jineng_store::Upload;
use tokio::sync::watch;

pub use self::open::LibraryOptions;
use crate::config::{Config, KnowledgeConfig};
use crate::embeddings::{Embeddings, OldVectors};
use crate::learning::Lessons;
use crate::paths::{Paths, real_path, short_digest};
use crate::sources::{SkillSources, UploadCache};
use crate::{Database, Error};

/// The installed skills, with the user's settings and database. Clones share all of it.
#[derive(Debug, Clone)]
pub struct Library(Arc<LibraryState>);

#[derive(Debug)]
struct LibraryState {
    sources: Arc<SkillSources>,
    paths: Paths,
    snapshot: watch::Sender<Arc<Snapshot>>,
    reloader: Reloading,
    workspace: PathBuf,
    database: Database,
    uploads: UploadCache,
    lessons: Lessons,
    embeddings: Option<Arc<Embeddings>>,
}

/// How a new snapshot is made.
#[derive(Debug)]
enum Reloading {
    /// A background thread follows changes, and reads only what has changed.
    Watch(Watch),
    /// Every skill is read again on request.
    Scan,
    /// The library keeps the skills that it started with, if any.
    Never,
}

impl Library {
    /// Returns the skills as they are now. A reload replaces the snapshot, and never changes one.
    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.0.snapshot.borrow().clone()
    }

    /// Returns a receiver that wakes at each reload.
    pub fn changes(&self) -> watch::Receiver<Arc<Snapshot>> {
        self.0.snapshot.subscribe()
    }

    /// Reloads now, so that what jineng has just written to the `changed` real paths need not wait for the watcher.
    pub fn reload(&self, changed: Vec<PathBuf>) {
        match &self.0.reloader {
            Reloading::Watch(watch) => watch.refresh(changed),
            Reloading::Scan => {
                self.0.sources.repair_built_in();
                self.0.snapshot.send_replace(self.0.sources.scan(ScanPurpose::General));
            }
            Reloading::Never => {}
        }
    }

    /// Reads the config again, and returns once it is in force. If it is not valid, nothing changes.
    pub fn reload_config(&self) -> Result<(), Error> {
        self.0.sources.config.reload(self.paths())?;
        self.reload(Vec::new());
        Ok(())
    }

    /// Reads the config and every skill again, and waits for their embeddings unless a watcher computes them. If the
    /// config is not valid, nothing changes.
    pub fn reload_all(&self) -> Result<(), Error> {
        self.0.sources.config.reload(self.paths())?;
        // A watcher may not have heard of the latest changes yet, so it is told to read everything again.
        self.reload(self.roots().iter().map(|root| real_path(root)).collect());
        self.wait_for_embeddings(&|_| {});
        Ok(())
    }

    /// Makes these the uploaded skills, and reloads if that changes anything.
    pub fn set_uploads(&self, uploads: &[Upload]) {
        self.0.uploads.update(uploads, |scan| {
            self.0.sources.uploads.send_replace(scan);
            self.reload(Vec::new());
        });
    }

    /// Returns the config that is in use.
    pub fn config(&self) -> Arc<Config> {
        self.0.sources.config.get()
    }

    /// Returns the home, project and cache folders.
    pub fn paths(&self) -> &Paths {
        &self.0.paths
    }

    /// Returns the folder that `fs.read` and `fs.write` give access to.
    pub fn workspace(&self) -> &Path {
        &self.0.workspace
    }

    /// Returns the database.
    pub fn database(&self) -> &Database {
        &self.0.database
    }

    /// Returns the unpacked copies of the uploaded skills.
    pub fn uploads(&self) -> &UploadCache {
        &self.0.uploads
    }

    /// Returns what search has learned.
    pub fn lessons(&self) -> &Lessons {
        &self.0.lessons
    }

    /// Returns the folders that are searched for skills, in order of precedence.
    pub fn roots(&self) -> Vec<PathBuf> {
        self.0.sources.selection().roots
    }

    /// Returns whether a skill in this folder would be found.
    pub fn searches(&self, folder: &Path) -> bool {
        let folder = real_path(folder);
        self.roots().iter().any(|root| folder.starts_with(real_path(root)))
    }

    /// Returns the roots that were named when the library was opened.
    pub fn explicit_roots(&self) -> &[PathBuf] {
        &self.0.sources.explicit_roots
    }

    /// Returns the roots that are searched when none is named.
    pub fn default_roots(&self) -> Vec<PathBuf> {
        self.0.sources.default_roots()
    }

    /// Returns whether the skill comes with jineng.
    pub fn is_built_in(&self, entry: &SkillEntry) -> bool {
        self.0.sources.built_in.as_ref().is_some_and(|built_in| entry.path.starts_with(&built_in.root))
    }

    /// Returns whether the skill is stored in the database.
    pub fn is_uploaded(&self, entry: &SkillEntry) -> bool {
        self.0.uploads.origin(entry).is_some()
    }

    /// Returns the skill as the permission gate sees it, but without its script.
    pub fn actor(&self, entry: &SkillEntry) -> Actor {
        let actor = Actor::new(&entry.skill, entry.folder.clone(), self.is_built_in(entry), None);
        Actor { key: entry.own_key().into(), origin: self.0.uploads.origin(entry).unwrap_or(actor.origin), ..actor }
    }

    /// Returns the folder for the files that a skill makes.
    pub fn output_folder(&self, actor: &Actor) -> PathBuf {
        let name: String = actor.key.chars().filter(|c| c.is_alphanumeric() || *c == '-').take(40).collect();
        self.paths().outputs().join(format!("{name}-{}", short_digest([actor.key.as_bytes(), actor.origin.as_bytes()])))
    }

    /// Restores the files of a built-in skill before they are used, since not every change to them causes a reload.
    pub(crate) fn repair_built_in(&self, entry: &SkillEntry) {
        if let Some((built_in, folder)) = self.0.sources.built_in.as_ref().zip(entry.path.parent()) {
            built_in.repair(folder);
        }
    }

    pub(crate) fn knowledge(&self, entry: &SkillEntry) -> KnowledgeConfig {
        KnowledgeConfig::of(entry, &self.config(), self.paths())
    }

    /// Returns the folder of documents that the user's config binds to the skill with this name.
    pub fn bound_documents(&self, skill: &str) -> Option<PathBuf> {
        KnowledgeConfig::by_key(&jineng_skill::name::key(skill), &self.config(), self.paths()).path
    }

    pub(crate) fn embeddings(&self) -> Option<Arc<Embeddings>> {
        self.0.embeddings.clone()
    }

    /// Returns whether an embedding model is configured, in which case a search may have to wait for it.
    pub fn has_embeddings(&self) -> bool {
        self.0.embeddings.is_some()
    }

    /// Computes every skill's vector, if a model is configured. A library that watches does this in the background, so
    /// there this returns at once.
    pub fn wait_for_embeddings(&self, progress: ProgressCallback<'_>) {
        if let Some(embeddings) = &self.0.embeddings
            && !matches!(self.0.reloader, Reloading::Watch(_))
        {
            embeddings.compute(&self.snapshot(), OldVectors::Replace, progress, &|| true);
        }
    }

    /// Adds the vectors of skills that are not in the library, such as those under test.
    pub fn add_embeddings(&self, snapshot: &Snapshot) {
        if let Some(embeddings) = &self.0.embeddings {
            embeddings.compute(snapshot, OldVectors::Keep, &|_| {}, &|| true);
        }
    }

    /// Prepares a request for a search of `snapshot`, by comparing its meaning with each skill's.
    pub fn query<'a>(&self, snapshot: &Snapshot, text: &'a str) -> SearchQuery<'a> {
        let similarity = self.0.embeddings.as_ref().and_then(|embeddings| embeddings.similarity(snapshot, text));
        SearchQuery { text, learned: None, similarity }
    }
}

//! Opens a library from the user's settings, or as an isolated copy of another.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jineng_library::{ScanPurpose, Snapshot, Watch};
use jineng_text::ErrorCode;
use tokio::sync::watch;

use super::{Library, LibraryState, Reloading};
use crate::config::{Config, LiveConfig};
use crate::embeddings::Embeddings;
use crate::learning::Lessons;
use crate::paths::{Paths, real_path, skills_folder, workspace_folder};
use crate::sources::{BuiltIn, SkillSources, UploadCache};
use crate::{Database, Error, ErrorKind};

/// How to open a [`Library`].
#[derive(Debug, Clone, Default)]
pub struct LibraryOptions {
    /// The only roots to search for skills. If this is empty, the default roots are used.
    pub skills: Vec<PathBuf>,
    /// Overrides `$JINENG_HOME`.
    pub home: Option<PathBuf>,
    /// Overrides the current folder as the place to look for the project's skills.
    pub project: Option<PathBuf>,
    /// The folder that `fs.read` and `fs.write` give access to. The default is the current folder.
    pub workspace: Option<PathBuf>,
    /// Overrides `$JINENG_DATABASE`, and `database` in the config.
    pub database: Option<String>,
    /// Overrides `model` under `[embed]` in the config.
    pub embed: Option<String>,
    /// Whether to leave the library empty, for work that needs only the settings.
    pub skip_skills: bool,
    /// Whether the process only searches and then ends, so that it need not read the skills that have not changed.
    pub only_searches: bool,
    /// Whether to follow changes to the skills and the config from a background thread.
    pub watch: bool,
    /// The built-in skills, which come after the default roots.
    pub built_in: BuiltIn,
}

impl Library {
    /// Reads the config and finds the skills.
    pub fn open(options: LibraryOptions) -> Result<Self, Error> {
        let paths = Paths::discover(options.home.as_deref(), options.project.as_deref(), options.workspace.as_deref())?;
        let explicit_roots = options.skills.iter().map(|root| skills_folder(root)).collect::<Result<_, _>>()?;
        let config = Config::read(&paths)?;
        let database = open_database(&options, &config, &paths)?;
        let workspace = workspace_folder(options.workspace.as_deref().unwrap_or(&paths.current))?;
        let embeddings = Embeddings::new(options.embed.as_deref(), &config.embed, &paths)?.map(Arc::new);
        let uploads = UploadCache::new(paths.cache().join("uploads"), database.clone());
        let config = LiveConfig::new(config);
        let lessons = Lessons::new(database.clone(), config.clone());
        let built_in = if options.skip_skills { BuiltIn::default() } else { options.built_in };
        let sources = Arc::new(SkillSources::new(paths.clone(), config, explicit_roots, built_in));

        let snapshot = watch::Sender::new(Arc::default());
        let reloader = if options.watch {
            let watch = start_watching(sources.clone(), snapshot.clone());
            if let Some(embeddings) = &embeddings {
                embeddings.clone().follow(snapshot.subscribe());
            }
            Reloading::Watch(watch)
        } else if options.skip_skills {
            Reloading::Never
        } else {
            let purpose = if options.only_searches { ScanPurpose::Search } else { ScanPurpose::General };
            snapshot.send_replace(sources.scan(purpose));
            Reloading::Scan
        };
        let state =
            LibraryState { sources, paths, snapshot, reloader, workspace, database, uploads, lessons, embeddings };
        Ok(Self(Arc::new(state)))
    }

    /// Returns a library of these skills with the same settings. Its workspace, database and output folders start empty,
    /// and are in `scratch`, so nothing that its runs store reaches the user's own.
    pub fn isolated(&self, skills: Arc<Snapshot>, scratch: &Path) -> Result<Self, Error> {
        let scratch = real_path(scratch);
        // A failure is reported by the next line.
        let _ = std::fs::create_dir_all(scratch.join("workspace"));
        let workspace = workspace_folder(&scratch.join("workspace"))?;
        let paths = self.paths().moved(&workspace, scratch.join("output"));
        let database = Database::new(Some(&scratch.join("jineng.db").to_string_lossy()), None, &paths)?;
        Ok(Self(Arc::new(LibraryState {
            sources: self.0.sources.clone(),
            snapshot: watch::Sender::new(skills),
            reloader: Reloading::Never,
            uploads: UploadCache::new(scratch.join("uploads"), database.clone()),
            lessons: Lessons::new(database.clone(), self.0.sources.config.clone()),
            embeddings: self.embeddings(),
            paths,
            workspace,
            database,
        })))
    }
}

fn open_database(options: &LibraryOptions, config: &Config, paths: &Paths) -> Result<Database, Error> {
    // A program that names a home folder of its own does not want the user's database.
    let of_user = std::env::var("JINENG_DATABASE").ok().filter(|url| !url.is_empty() && options.home.is_none());
    let configured = config.database.as_ref().map(jineng_tools::Setting::get).transpose();
    let configured = configured
        .map_err(|fault| Error::new(ErrorKind::Setup, ErrorCode::ConfigInvalid, fault.message, fault.hint))?;
    Database::new(options.database.as_deref().or(of_user.as_deref()), configured.as_deref(), paths)
}

fn start_watching(sources: Arc<SkillSources>, snapshot: watch::Sender<Arc<Snapshot>>) -> Watch {
    let select = {
        let sources = sources.clone();
        move || {
            sources.refresh();
            sources.selection()
        }
    };
    let publish = move |new: Arc<Snapshot>| {
        // If the cache was deleted during the scan, built-in skills are missing. That deletion causes another reload, which
        // restores them, so this snapshot is passed over.
        let is_partial = sources.built_in.as_ref().is_some_and(|built_in| {
            let count = |snapshot: &Snapshot| {
                snapshot.all().iter().filter(|(entry, _)| entry.path.starts_with(&built_in.root)).count()
            };
            count(&new) < count(&snapshot.borrow()) && built_in.repair(&built_in.root)
        });
        if !is_partial {
            snapshot.send_replace(new);
        }
    };
    Watch::start(select, publish)
}

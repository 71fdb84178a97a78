//! The long-lived state that all sessions share.

use std::path::PathBuf;
use std::sync::Arc;

use jineng_library::{Entry, Namespace, Scan, Scanner, Selection, Snapshot, Watch};
use jineng_text::ErrorCode;
use tokio::sync::watch;

use crate::acting::{Database, Equipment, Toolkits};
use crate::built_in::Unpacked;
use crate::config::Config;
use crate::hosting::Hosted;
use crate::meaning::Meaning;
use crate::places::{Places, skills_folder, workspace};
use crate::plugins::{self, BUILT_IN_PREFIX};
use crate::usage::Memory;
use crate::{BuiltIn, Error};

/// How to open a [`Runtime`].
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Use these roots and no others. If empty, the default roots are used.
    pub skills: Vec<PathBuf>,
    /// Stands in for `$JINENG_HOME`.
    pub home: Option<PathBuf>,
    /// Stands in for the current folder, as the place where the project's skills are looked for.
    pub project: Option<PathBuf>,
    /// The folder that `fs.read` and `fs.write` open. By default, the current one.
    pub workspace: Option<PathBuf>,
    /// Stands in for `$JINENG_DATABASE`, and for `database` in the config.
    pub database: Option<String>,
    /// Stands in for `model` under `[embed]` in the config.
    pub embed: Option<String>,
    /// Add the skills that were uploaded to the database.
    pub uploads: bool,
    /// Leave the library empty, for work that needs only the settings.
    pub skip_skills: bool,
    /// Follow changes to the skills and the config.
    pub watch: bool,
    /// An embedding program's own.
    pub tools: Vec<crate::Tool>,
    /// Added after the default roots.
    pub built_in: BuiltIn,
}

/// A library of skills with the user's settings. Clones share it.
#[derive(Debug, Clone)]
pub struct Runtime(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    selector: Arc<Selector>,
    snapshot: watch::Sender<Arc<Snapshot>>,
    equipment: Equipment,
    meaning: Option<Arc<Meaning>>,
    hosted: Hosted,
    memory: Memory,
    watch: Option<Watch>,
}

/// Works out which skills make up the library.
#[derive(Debug)]
struct Selector {
    places: Places,
    explicit_roots: Vec<PathBuf>,
    built_in: Option<Unpacked>,
    config: watch::Sender<Arc<Config>>,
    uploads: watch::Sender<Scan>,
}

impl Runtime {
    /// Reads the config and finds the skills.
    pub fn open(options: Options) -> Result<Self, Error> {
        // A program that names a home of its own does not mean the user's state.
        let of_user = || std::env::var("JINENG_DATABASE").ok().filter(|url| !url.is_empty() && options.home.is_none());
        let places = Places::discover(&options)?;
        let given_database = options.database.or_else(of_user);
        let explicit_roots = options.skills.iter().map(|root| skills_folder(root)).collect::<Result<_, _>>()?;
        let config = Config::read(&places)?;
        let database = config.database.as_ref().map(jineng_tools::Setting::get).transpose();
        let database = database.map_err(|fault| {
            Error::new(crate::ErrorKind::Setup, ErrorCode::ConfigInvalid, fault.message, fault.hint)
        })?;
        let equipment = Equipment {
            database: Database::new(given_database.as_deref(), database.as_deref(), &places)?.into(),
            scripts: Default::default(),
            toolkits: Toolkits::new(
                workspace(options.workspace.as_deref().unwrap_or(&places.current))?,
                crate::acting::adopt(options.tools)?,
            ),
            servers: Default::default(),
        };
        let meaning = Meaning::new(options.embed.as_deref(), &config.embed, &places)?.map(Arc::new);
        let config = watch::Sender::new(Arc::new(config));
        let has_built_ins = !options.skip_skills && options.skills.is_empty() && !options.built_in.0.is_empty();
        let built_in = has_built_ins.then(|| options.built_in.unpack(&places.cache())).flatten();
        let selector = Arc::new(Selector { places, explicit_roots, built_in, config, uploads: Default::default() });
        let snapshot = watch::Sender::new(Arc::default());
        let publish = {
            let snapshot = snapshot.clone();
            move |new: Arc<Snapshot>| drop(snapshot.send_replace(new))
        };
        let watch = if options.watch {
            let selector = selector.clone();
            Some(Watch::start(move || selector.refresh().selection(), publish))
        } else if options.skip_skills {
            None
        } else {
            publish(selector.scan());
            None
        };
        let runtime = Self(Arc::new(Shared {
            selector,
            snapshot,
            equipment,
            meaning,
            hosted: Hosted::default(),
            memory: Memory::default(),
            watch,
        }));
        if options.uploads {
            runtime.catch_up()?;
        }
        if options.watch {
            runtime.follow_meanings();
        }
        Ok(runtime)
    }

    /// The library as it is now. A reload replaces it and never changes it.
    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.0.snapshot.borrow().clone()
    }

    /// Reads the skills again at once, so that what jineng itself has just written does not wait for the watcher.
    pub(crate) fn reload(&self, changed: Vec<PathBuf>) {
        match &self.0.watch {
            Some(watch) => watch.refresh(changed),
            None => drop(self.0.snapshot.send_replace(self.0.selector.scan())),
        }
    }

    /// Makes these the uploaded skills.
    pub(crate) fn set_uploads(&self, uploads: Scan) {
        self.0.selector.uploads.send_replace(uploads);
        self.reload(Vec::new());
    }

    /// The origin of an uploaded skill, which is part of its folder's path and so outlasts a reload.
    pub(crate) fn upload_origin(&self, entry: &Entry) -> Option<String> {
        let below = entry.path.strip_prefix(self.places().uploads()).ok()?;
        Some(format!("upload:{}", below.iter().next()?.to_str()?))
    }

    pub(crate) fn hosted(&self) -> &Hosted {
        &self.0.hosted
    }

    pub(crate) fn memory(&self) -> &Memory {
        &self.0.memory
    }

    pub(crate) fn meaning(&self) -> Option<&Arc<Meaning>> {
        self.0.meaning.as_ref()
    }

    /// Whether it was started in, or told of, a folder that may be a project.
    pub fn has_project(&self) -> bool {
        self.places().has_project()
    }

    /// Wakes at each reload.
    pub fn changes(&self) -> watch::Receiver<Arc<Snapshot>> {
        self.0.snapshot.subscribe()
    }

    /// Where skills are looked for, in order of precedence.
    pub fn roots(&self) -> Vec<PathBuf> {
        self.0.selector.selection().roots
    }

    pub(crate) fn is_built_in(&self, entry: &Entry) -> bool {
        self.0.selector.built_in.as_ref().is_some_and(|built_in| entry.path.starts_with(&built_in.root))
    }

    /// Before a built-in skill's files are used, since not every change to them causes a reload.
    pub(crate) fn mend_built_in(&self, entry: &Entry) {
        if let Some((built_in, folder)) = self.0.selector.built_in.as_ref().zip(entry.path.parent()) {
            built_in.mend(folder);
        }
    }

    pub(crate) fn config(&self) -> Arc<Config> {
        self.0.selector.config.borrow().clone()
    }

    pub(crate) fn explicit_roots(&self) -> &[PathBuf] {
        &self.0.selector.explicit_roots
    }

    pub(crate) fn equipment(&self) -> &Equipment {
        &self.0.equipment
    }

    pub(crate) fn places(&self) -> &Places {
        &self.0.selector.places
    }
}

impl Selector {
    fn refresh(&self) -> &Self {
        match Config::read(&self.places) {
            Ok(config) => drop(self.config.send_replace(Arc::new(config))),
            Err(error) => tracing::warn!("the last good settings stay in use: {}", error.message()),
        }
        if let Some(built_in) = &self.built_in {
            built_in.mend(&built_in.root);
        }
        self
    }

    fn scan(&self) -> Arc<Snapshot> {
        let (selection, mut scanner) = (self.selection(), Scanner::default());
        let snapshot = Snapshot::of(scanner.scan(&selection.roots), &selection);
        // Freeing what it remembers of a large library takes a while, and nothing needs to wait for that.
        rayon::spawn(move || drop(scanner));
        snapshot.into()
    }

    fn selection(&self) -> Selection {
        let config = self.config.borrow().clone();
        let (own, plugins, settings) = match self.explicit_roots.is_empty() {
            true => {
                let plugins = plugins::roots(&self.places);
                let settings = self.places.settings().into_iter().chain(plugins::project_switches(&self.places));
                (self.places.default_roots(&config, &plugins), plugins, settings.collect())
            }
            false => {
                (self.explicit_roots.clone(), Vec::new(), vec![self.places.config_file(), self.places.servers_file()])
            }
        };
        let of_plugins = plugins.into_iter().filter_map(|root| {
            Some(Namespace { prefix: root.plugin?, root: root.folder, is_built_in: false, adopted: Vec::new() })
        });
        let bound = config.knowledge.iter().filter(|(_, knowledge)| knowledge.path.is_some());
        let built_in_root = self.built_in.as_ref().map(|built_in| built_in.root.clone());
        let built_in = built_in_root.clone().map(|root| Namespace {
            prefix: BUILT_IN_PREFIX.into(),
            root,
            is_built_in: true,
            adopted: bound.map(|(skill, _)| jineng_skill::name::key(skill)).collect(),
        });
        Selection {
            roots: own.into_iter().chain(built_in_root).collect(),
            fixed: self.uploads.borrow().clone(),
            namespaces: of_plugins.chain(built_in).collect(),
            disabled: config.disabled.clone(),
            settings,
            cache: Some(self.places.cache().join("index")),
        }
    }
}

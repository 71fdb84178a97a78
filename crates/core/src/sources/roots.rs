//! The folders that are searched for skills, in order of precedence.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jineng_library::{Namespace, ScanPurpose, ScanResult, Scanner, Selection, Snapshot};
use tokio::sync::watch;

use super::built_in::{BuiltIn, BuiltInCache};
use super::plugins::{self, BUILT_IN_PREFIX, PluginRoot};
use crate::config::{Config, LiveConfig};
use crate::paths::Paths;

/// Everything that decides which skills make up the library.
#[derive(Debug)]
pub(crate) struct SkillSources {
    pub paths: Paths,
    pub config: LiveConfig,
    /// The roots that were named with `--skills`. If there are any, they replace the default roots.
    pub explicit_roots: Vec<PathBuf>,
    pub built_in: Option<BuiltInCache>,
    /// The uploaded skills, which have been read already and are not watched.
    pub uploads: watch::Sender<ScanResult>,
}

impl SkillSources {
    pub fn new(paths: Paths, config: LiveConfig, explicit_roots: Vec<PathBuf>, built_in: BuiltIn) -> Self {
        let has_built_in = explicit_roots.is_empty() && !built_in.0.is_empty();
        let built_in = has_built_in.then(|| BuiltInCache::unpack(built_in, &paths.cache())).flatten();
        Self { paths, config, explicit_roots, built_in, uploads: Default::default() }
    }

    /// Reads the config again and repairs the built-in skills. The watcher calls this before each reload.
    pub fn refresh(&self) {
        if let Err(error) = self.config.reload(&self.paths) {
            tracing::warn!("the last good settings stay in use: {}", error.message());
        }
        self.repair_built_in();
    }

    /// Restores the files of the built-in skills, which are in a cache that the user may delete.
    pub fn repair_built_in(&self) {
        if let Some(built_in) = &self.built_in {
            built_in.repair(&built_in.root);
        }
    }

    /// Finds the skills as they are now.
    pub fn scan(&self, purpose: ScanPurpose) -> Arc<Snapshot> {
        let selection = self.selection();
        let mut scanner = Scanner::new(purpose, selection.cache.clone());
        let snapshot = Snapshot::of(scanner.scan(&selection.roots), &selection);
        // Freeing the scanner's cache of a large library takes a while, and nothing needs to wait for that.
        rayon::spawn(move || drop(scanner));
        snapshot.into()
    }

    /// Returns the roots to scan with the current config, and how to name and filter their skills.
    pub fn selection(&self) -> Selection {
        let paths = &self.paths;
        let config = self.config.get();
        let mut roots = self.explicit_roots.clone();
        let mut namespaces = Vec::new();
        let mut settings = vec![paths.config_file(), paths.servers_file()];
        if roots.is_empty() {
            let plugins = plugins::roots(paths);
            roots = default_roots(paths, &config, &plugins);
            settings = paths.settings_files().into_iter().chain(plugins::project_settings(paths)).collect();
            namespaces.extend(plugins.into_iter().filter_map(|root| {
                Some(Namespace { prefix: root.plugin?, root: root.folder, is_built_in: false, adopted: Vec::new() })
            }));
        }
        if let Some(built_in) = &self.built_in {
            let with_documents = config.knowledge.iter().filter(|(_, knowledge)| knowledge.path.is_some());
            roots.push(built_in.root.clone());
            namespaces.push(Namespace {
                prefix: BUILT_IN_PREFIX.into(),
                root: built_in.root.clone(),
                is_built_in: true,
                adopted: with_documents.map(|(skill, _)| jineng_skill::name::key(skill)).collect(),
            });
        }
        Selection {
            roots,
            fixed: self.uploads.borrow().clone(),
            namespaces,
            disabled: config.disabled.clone(),
            settings,
            cache: Some(paths.cache().join("index")),
        }
    }

    /// Returns the roots that are used when none is named, whether or not this process uses them.
    pub fn default_roots(&self) -> Vec<PathBuf> {
        default_roots(&self.paths, &self.config.get(), &plugins::roots(&self.paths))
    }
}

fn default_roots(paths: &Paths, config: &Config, plugins: &[PluginRoot]) -> Vec<PathBuf> {
    let expand = |path: &str| paths.expand(Path::new(path));
    paths
        .project_folders()
        .flat_map(|folder| [".agents/skills", ".claude/skills"].map(|skills| folder.join(skills)))
        .chain([paths.home.join("skills")])
        .chain(config.roots.iter().filter_map(|root| paths.expand(root)))
        .chain(expand("~/.agents/skills"))
        .chain(expand("~/.claude/skills"))
        .chain(plugins.iter().map(|root| root.folder.clone()))
        .chain(expand("~/.blockcell/workspace/skills"))
        .collect()
}

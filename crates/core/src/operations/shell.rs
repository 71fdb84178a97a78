//! `sh`: the knowledge shell, over a skill or a folder.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use cap_std::ambient_authority;
use cap_std::fs::Dir;
use jineng_library::{Caller, HiddenPaths, is_private};
use jineng_shell::{Answer, EmbedderFn, Mount, Shell, ShellSettings};
use jineng_text::{ErrorCode, clip};

use crate::config::{Config, KnowledgeConfig};
use crate::embeddings::Embeddings;
use crate::knowledge::OWN_FOLDER;
use crate::paths::{Paths, real_path, short_digest};
use crate::{Error, ErrorKind, Purpose, ReadSession};

/// The most characters that one command line may have.
const MAX_COMMAND: usize = 100_000;

/// Overrides for the configured way of running a shell.
#[derive(Debug, Clone, Default)]
pub struct ShellOptions {
    /// Whether files keep their byte order marks and carriage returns.
    pub exact: bool,
    /// More `.gitignore` patterns of files to hide.
    pub exclude: Vec<String>,
    /// The encoding of files that are not UTF-8.
    pub encoding: Option<String>,
    /// How long one command line may run.
    pub timeout: Option<Duration>,
    /// The most tokens that one answer may have.
    pub budget: Option<usize>,
    /// Whether to ignore the user's `[knowledge]` settings, so that a test gives the same result on every machine.
    pub as_shipped: bool,
}

/// A shell over a skill or a folder, with a token budget. It keeps its current folder and variables between command lines.
pub struct SkillShell {
    inner: Shell,
    budget: usize,
}

impl ReadSession {
    /// Opens a shell with the skill at `/skill`, and its knowledge, if it has any, at `/knowledge`.
    pub fn shell(&self, name: &str, options: ShellOptions) -> Result<SkillShell, Error> {
        let snapshot = self.snapshot();
        let entry = self.resolve(&snapshot, name, Purpose::UseFiles)?;
        let configured = if options.as_shipped { KnowledgeConfig::default() } else { self.library.knowledge(&entry) };
        let knowledge = options.applied_to(configured);
        // A user opens the shell to see what a model would see, so the same files are hidden from both.
        let in_skill =
            knowledge.hide_in(&entry, HiddenPaths::folders(snapshot.closed_within(&entry.folder, Caller::Model)))?;
        let skill = open(&entry.folder)?;
        let documents = match &knowledge.path {
            Some(bound) => {
                Some((open(bound)?, knowledge.hide_below(Path::new(""), HiddenPaths::default())?, PathBuf::new()))
            }
            // It is opened through the skill's handle, so that a symbolic link cannot point it at some other folder.
            None => (skill.open_dir(OWN_FOLDER).ok().zip(skill.canonicalize(OWN_FOLDER).ok()))
                .filter(|(_, base)| !base.iter().any(is_private))
                .map(|(dir, base)| (dir, in_skill.clone(), base)),
        };
        let documents = documents.map(|(dir, hidden, base)| knowledge_mount(dir, hidden, base, &knowledge));
        let mounts = documents.into_iter().chain([mount("skill", skill, in_skill, PathBuf::new(), &knowledge)]);
        let settings = ShellSettings {
            index_folder: Some(index_folder(self.library.paths(), &entry.folder, &knowledge)),
            embedder: self.library.embeddings().filter(|_| !options.as_shipped).map(Embeddings::embedder),
            ..options.settings(&self.library.config(), self.library.paths())
        };
        Ok(SkillShell::new(mounts.collect::<Result<_, _>>()?, settings, &options, &self.library.config()))
    }

    /// Opens one of a skill's documents as it is stored, and passes it to `read`. `path` is as the shell cites it:
    /// relative to `/knowledge`. A file that the shell hides is not found.
    pub fn with_document<T>(
        &self,
        name: &str,
        path: &str,
        read: impl FnOnce(File) -> io::Result<T>,
    ) -> Result<T, Error> {
        let shell = self.shell(name, ShellOptions::default())?;
        let opened = match path.split('/').any(|part| part == "..") {
            true => Err(io::ErrorKind::NotFound.into()),
            false => shell.inner.open_original(&format!("/knowledge/{path}")),
        };
        opened.and_then(read).map_err(|_| {
            let message = format!("`{}` is not one of the skill's documents", clip(path, 200));
            Error::not_found(
                ErrorCode::NoSuchFile,
                message,
                "give a file's path below /knowledge, as `search` cites it",
            )
        })
    }
}

impl ShellOptions {
    fn applied_to(&self, knowledge: KnowledgeConfig) -> KnowledgeConfig {
        let exclude = [knowledge.exclude, self.exclude.clone()].concat();
        KnowledgeConfig { exclude, encoding: self.encoding.clone().or(knowledge.encoding), ..knowledge }
    }

    /// Returns the settings of a shell that has neither an index nor an embedding model yet.
    fn settings(&self, config: &Config, paths: &Paths) -> ShellSettings {
        ShellSettings {
            timeout: self.timeout.unwrap_or(Duration::from_secs(config.shell.timeout.get().into())),
            exact: self.exact,
            cache: Some(paths.cache().join("documents")),
            index_folder: None,
            embedder: None,
        }
    }
}

impl SkillShell {
    /// Opens a shell with `folder` at `/knowledge`, and no skill. `embed` replaces the configured embedding model.
    pub fn over_folder(folder: &Path, embed: Option<&str>, options: ShellOptions) -> Result<Self, Error> {
        let paths = Paths::discover(None, None, None)?;
        let config = Config::read(&paths)?;
        let knowledge = options.applied_to(KnowledgeConfig::default());
        let hidden = knowledge.hide_below(Path::new(""), HiddenPaths::default())?;
        let mount = knowledge_mount(open(folder)?, hidden, PathBuf::new(), &knowledge)?;
        // A model that is set up wrongly only matters to `search`, which reports it.
        let embedder = match Embeddings::new(embed, &config.embed, &paths) {
            Ok(embeddings) => embeddings.map(|embeddings| Arc::new(embeddings).embedder()),
            Err(error) => Some(Arc::new(move || Err(error.to_string())) as EmbedderFn),
        };
        let index_folder = Some(index_folder(&paths, folder, &knowledge));
        let settings = ShellSettings { index_folder, embedder, ..options.settings(&config, &paths) };
        Ok(Self::new(vec![mount], settings, &options, &config))
    }

    fn new(mounts: Vec<Mount>, settings: ShellSettings, options: &ShellOptions, config: &Config) -> Self {
        Self { inner: Shell::new(mounts, settings), budget: options.budget.unwrap_or(config.budget.shell) }
    }

    /// Runs a command line, and fits what it printed to the budget.
    pub fn answer(&mut self, command: &str) -> Result<Answer, Error> {
        if command.chars().nth(MAX_COMMAND).is_some() {
            return Err(Error::invalid(format!("the command is longer than {MAX_COMMAND} characters"), "split it up"));
        }
        Ok(self.inner.answer(command, self.budget))
    }

    /// Runs a command line, passing on exactly what it prints. Returns its exit code.
    pub fn stream(&mut self, command: &str, out: &mut dyn Write, err: &mut dyn Write) -> io::Result<i32> {
        self.inner.stream(command, out, err)
    }

    /// Makes the next command line start in `folder`, if that still exists.
    pub fn enter(&mut self, folder: &str) -> Result<(), Error> {
        self.answer(&format!("cd -- '{}'", folder.replace('\'', r"'\''"))).map(drop)
    }

    /// Returns the folder that the next command line starts in.
    pub fn folder(&self) -> &str {
        self.inner.folder()
    }
}

fn open(folder: &Path) -> Result<Dir, Error> {
    Dir::open_ambient_dir(folder, ambient_authority()).map_err(|error| {
        let message = format!("the folder `{}` cannot be opened: {error}", folder.display());
        Error::new(
            ErrorKind::Setup,
            ErrorCode::NoSuchPath,
            message,
            "check `--root`, or the skill's `path` under [knowledge] in config.toml",
        )
    })
}

/// Returns the cache folder for the index and the tables of a shell over `folder`. It depends on every setting that
/// changes which files the shell sees or how it reads them.
fn index_folder(paths: &Paths, folder: &Path, knowledge: &KnowledgeConfig) -> PathBuf {
    let folders = [Some(folder), knowledge.path.as_deref()]
        .map(|folder| folder.map(|folder| real_path(&paths.current.join(folder))).unwrap_or_default());
    let settings = [knowledge.encoding.as_deref().unwrap_or_default()]
        .into_iter()
        .chain(knowledge.exclude.iter().map(String::as_str));
    let parts = folders.iter().map(|folder| folder.as_os_str().as_encoded_bytes()).chain(settings.map(str::as_bytes));
    paths.cache().join("knowledge").join(short_digest(parts))
}

fn knowledge_mount(dir: Dir, hidden: HiddenPaths, base: PathBuf, knowledge: &KnowledgeConfig) -> Result<Mount, Error> {
    mount("knowledge", dir, hidden, base, knowledge).map(Mount::with_web_pages_converted)
}

/// Mounts `dir` at `/NAME`. The paths in `hidden` are relative to some folder, and `base` is the path of `dir` in it.
fn mount(
    name: &'static str,
    dir: Dir,
    hidden: HiddenPaths,
    base: PathBuf,
    knowledge: &KnowledgeConfig,
) -> Result<Mount, Error> {
    let hides = move |path: &Path, is_folder| {
        path.file_name().is_some_and(is_private) || hidden.covers(&base.join(path), is_folder)
    };
    Mount::new(name, dir, Arc::new(hides), knowledge.encoding.as_deref())
        .map_err(|error| Error::invalid(error.to_string(), "use a label such as gbk, big5, shift_jis or windows-1252"))
}

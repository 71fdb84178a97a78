//! `sh`: the knowledge shell, over a skill or a folder.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use cap_std::ambient_authority;
use cap_std::fs::Dir;
use jineng_library::{Caller, HiddenPaths, is_private};
use jineng_shell::{Answer, Mount, Shell, ShellSettings};
use jineng_text::ErrorCode;

use crate::config::{Config, KnowledgeConfig};
use crate::knowledge::OWN_FOLDER;
use crate::paths::Paths;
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
        let documents = documents.map(|(dir, hidden, base)| mount("knowledge", dir, hidden, base, &knowledge));
        let mounts = documents.into_iter().chain([mount("skill", skill, in_skill, PathBuf::new(), &knowledge)]);
        Ok(SkillShell::new(mounts.collect::<Result<_, _>>()?, &options, &self.library.config(), self.library.paths()))
    }
}

impl ShellOptions {
    fn applied_to(&self, knowledge: KnowledgeConfig) -> KnowledgeConfig {
        let exclude = [knowledge.exclude, self.exclude.clone()].concat();
        KnowledgeConfig { exclude, encoding: self.encoding.clone().or(knowledge.encoding), ..knowledge }
    }
}

impl SkillShell {
    /// Opens a shell with `folder` at `/knowledge`, and no skill.
    pub fn over_folder(folder: &Path, options: ShellOptions) -> Result<Self, Error> {
        let paths = Paths::discover(None, None, None)?;
        let knowledge = options.applied_to(KnowledgeConfig::default());
        let hidden = knowledge.hide_below(Path::new(""), HiddenPaths::default())?;
        let mount = mount("knowledge", open(folder)?, hidden, PathBuf::new(), &knowledge)?;
        Ok(Self::new(vec![mount], &options, &Config::read(&paths)?, &paths))
    }

    fn new(mounts: Vec<Mount>, options: &ShellOptions, config: &Config, paths: &Paths) -> Self {
        let timeout = options.timeout.unwrap_or(Duration::from_secs(config.shell.timeout.get().into()));
        let settings = ShellSettings { timeout, exact: options.exact, cache: Some(paths.cache().join("documents")) };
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

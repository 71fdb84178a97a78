//! Where things are on this machine: the home folders, the project, and the default roots.

use std::path::{Path, PathBuf};

use jineng_text::ErrorCode;
use sha2::{Digest, Sha256};

use crate::config::Config;
use crate::plugins::PluginRoot;
use crate::{Error, ErrorKind, Options};

#[derive(Debug, Clone)]
pub(crate) struct Places {
    /// Where jineng was started, or the folder that it was told is the project.
    pub current: PathBuf,
    /// The git root above `current`, else `current`.
    pub project: PathBuf,
    /// `$JINENG_HOME`.
    pub home: PathBuf,
    pub user_home: Option<PathBuf>,
    claude: Option<PathBuf>,
}

impl Places {
    pub fn discover(options: &Options) -> Result<Self, Error> {
        let variable = |name: &str| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let started_in = absolute(Path::new("."))?;
        let user_home = std::env::home_dir().map(|home| started_in.join(home));
        let in_home = |folder: &str| user_home.as_ref().map(|home| home.join(folder));
        let home = options.home.clone().or_else(|| variable("JINENG_HOME")).or_else(|| in_home(".jineng")).ok_or_else(
            || {
                Error::new(
                    ErrorKind::Setup,
                    ErrorCode::NoHome,
                    "there is no home folder to keep settings in",
                    "set JINENG_HOME",
                )
            },
        )?;
        let claude = variable("CLAUDE_CONFIG_DIR").map(|folder| started_in.join(folder)).or_else(|| in_home(".claude"));
        // A client with no folder open gives an empty text for it, or its own placeholder.
        let is_given =
            |folder: &&PathBuf| !folder.as_os_str().is_empty() && !folder.to_string_lossy().starts_with("${");
        let of_workspace = options.workspace.as_ref().filter(|_| !can_be_project(&started_in, user_home.as_deref()));
        let current = match options.project.as_ref().filter(is_given).or(of_workspace) {
            Some(folder) => project_folder(folder)?,
            None => started_in,
        };
        let project = current.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&current).to_owned();
        Ok(Self { home: absolute(&home)?, current, project, user_home, claude })
    }

    /// Whether the current folder may be a project. A desktop client starts its servers in the home folder or at the root.
    pub fn has_project(&self) -> bool {
        can_be_project(&self.current, self.user_home.as_deref())
    }

    pub fn config_file(&self) -> PathBuf {
        self.home.join("config.toml")
    }

    pub fn servers_file(&self) -> PathBuf {
        self.home.join("mcp.json")
    }

    /// What can always be deleted.
    pub fn cache(&self) -> PathBuf {
        self.home.join("cache")
    }

    /// Where uploaded skills are unpacked.
    pub fn uploads(&self) -> PathBuf {
        self.cache().join("uploads")
    }

    /// The user's files that say which roots there are.
    pub fn settings(&self) -> Vec<PathBuf> {
        let of_claude = ["plugins/installed_plugins.json", "settings.json"].map(|file| Some(self.claude()?.join(file)));
        of_claude.into_iter().flatten().chain([self.config_file(), self.servers_file()]).collect()
    }

    /// From the current folder up to the project's root.
    pub fn project_folders(&self) -> impl Iterator<Item = &Path> {
        self.current.ancestors().take_while(|folder| folder.starts_with(&self.project))
    }

    /// In order of precedence.
    pub fn default_roots(&self, config: &Config, plugins: &[PluginRoot]) -> Vec<PathBuf> {
        let project =
            self.project_folders().flat_map(|folder| [".agents/skills", ".claude/skills"].map(|f| folder.join(f)));
        let expand = |path: &str| self.expand(Path::new(path));
        project
            .chain([self.home.join("skills")])
            .chain(config.roots.iter().filter_map(|root| self.expand(root)))
            .chain(expand("~/.agents/skills"))
            .chain(expand("~/.claude/skills"))
            .chain(plugins.iter().map(|root| root.folder.clone()))
            .chain(expand("~/.blockcell/workspace/skills"))
            .collect()
    }

    /// A path from the config: `~` is the user's home, and a relative path starts at `$JINENG_HOME`.
    pub fn expand(&self, path: &Path) -> Option<PathBuf> {
        let moved = |variable: &str| {
            std::env::var_os(variable).filter(|folder| !folder.is_empty()).map(|folder| self.current.join(folder))
        };
        let elsewhere = match path.to_str() {
            Some("~/.claude.json") => moved("CLAUDE_CONFIG_DIR").map(|folder| folder.join(".claude.json")),
            _ => path.strip_prefix("~/.codex").ok().and_then(|rest| Some(moved("CODEX_HOME")?.join(rest))),
        };
        if elsewhere.is_some() {
            return elsewhere;
        }
        match (path.strip_prefix("~/.claude"), path.strip_prefix("~")) {
            (Ok(rest), _) => Some(self.claude.as_ref()?.join(rest)),
            (_, Ok(rest)) => Some(self.user_home.as_ref()?.join(rest)),
            _ => Some(self.home.join(path)),
        }
    }

    /// Claude Code's folder.
    pub fn claude(&self) -> Option<&Path> {
        self.claude.as_deref()
    }
}

fn can_be_project(folder: &Path, user_home: Option<&Path>) -> bool {
    folder.parent().is_some() && user_home.is_none_or(|home| real(home) != real(folder))
}

fn project_folder(folder: &Path) -> Result<PathBuf, Error> {
    dunce::canonicalize(folder).ok().filter(|real| real.is_dir()).ok_or_else(|| {
        let message = format!("`{}` is not a folder", folder.display());
        Error::new(ErrorKind::Setup, ErrorCode::NoSuchPath, message, "create it, or name another")
    })
}

/// An absolute path that keeps the user's links, unless a `..` makes that meaningless.
pub(crate) fn absolute(path: &Path) -> Result<PathBuf, Error> {
    let climbs = path.components().any(|part| part == std::path::Component::ParentDir);
    let resolved = climbs.then(|| dunce::canonicalize(path).ok()).flatten();
    let path = resolved.map_or_else(|| std::path::absolute(path), Ok).map_err(|error| {
        let message = format!("`{}` cannot be located: {error}", path.display());
        Error::new(ErrorKind::Setup, ErrorCode::NoSuchPath, message, "run jineng from a folder that exists")
    })?;
    Ok(path.components().collect())
}

/// The folder that a path names: itself, or the one that holds it if it is a SKILL.md.
pub(crate) fn skills_folder(path: &Path) -> Result<PathBuf, Error> {
    let mut folder = absolute(path)?;
    if !folder.is_dir() && folder.file_name().is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md")) {
        folder.pop();
    }
    let cause = match folder.metadata() {
        Ok(metadata) if metadata.is_dir() => return Ok(folder),
        Ok(_) => "it is not a folder".to_owned(),
        Err(error) => error.to_string(),
    };
    let message = format!("`{}` cannot be searched for skills: {cause}", path.display());
    Err(Error::new(
        ErrorKind::Setup,
        ErrorCode::NoSuchPath,
        message,
        "name a skill's folder, or a folder with skills below it",
    ))
}

/// The folder, with its links resolved.
pub(crate) fn workspace(folder: &Path) -> Result<PathBuf, Error> {
    dunce::canonicalize(folder).ok().filter(|real| real.is_dir()).ok_or_else(|| {
        let message = format!("the workspace `{}` is not a folder", folder.display());
        Error::new(ErrorKind::Setup, ErrorCode::NoSuchPath, message, "create it, or name another with `--workspace`")
    })
}

/// A short name for some content, to put in a path.
pub(crate) fn digest<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    let hash = parts
        .into_iter()
        .fold(Sha256::new(), |hash, part| hash.chain_update((part.len() as u64).to_le_bytes()).chain_update(part));
    hex::encode(&hash.finalize()[..6])
}

/// The path with its links resolved, as far as it exists.
pub(crate) fn real(path: &Path) -> PathBuf {
    let resolve = |above: &Path| {
        Some(dunce::canonicalize(above).ok()?.join(path.strip_prefix(above).ok()?).components().collect())
    };
    path.ancestors().find_map(resolve).unwrap_or_else(|| path.into())
}

//! Where things are on this machine: jineng's home folder, the user's home folder and the project.

use std::path::{Path, PathBuf};

use jineng_text::ErrorCode;
use sha2::{Digest, Sha256};

use crate::{Error, ErrorKind};

/// The folders that one process works with. They are found once, at the start.
#[derive(Debug, Clone)]
pub struct Paths {
    /// The folder in which jineng was started, or the one that it was told is the project.
    pub current: PathBuf,
    /// The root of the git repository that contains `current`, or else `current` itself.
    pub project: PathBuf,
    /// `$JINENG_HOME`, which holds the config, the database and the caches.
    pub home: PathBuf,
    /// The user's home folder, if they have one.
    pub user_home: Option<PathBuf>,
    claude: Option<PathBuf>,
    outputs: PathBuf,
}

impl Paths {
    /// Finds the folders. Each argument, if it is given, overrides what the environment says.
    pub(crate) fn discover(
        home: Option<&Path>,
        project: Option<&Path>,
        workspace: Option<&Path>,
    ) -> Result<Self, Error> {
        let started_in = absolute(Path::new("."))?;
        let user_home = std::env::home_dir().map(|home| started_in.join(home));
        let in_home = |folder: &str| user_home.as_ref().map(|home| home.join(folder));
        let home = home.map(PathBuf::from).or_else(|| variable("JINENG_HOME")).or_else(|| in_home(".jineng"));
        let home = home.ok_or_else(|| {
            let message = "there is no home folder to keep settings in";
            Error::new(ErrorKind::Setup, ErrorCode::NoHome, message, "set JINENG_HOME")
        })?;
        let claude = variable("CLAUDE_CONFIG_DIR").map(|folder| started_in.join(folder)).or_else(|| in_home(".claude"));
        // A client that has no folder open passes an empty string, or its own placeholder.
        let project =
            project.filter(|folder| !folder.as_os_str().is_empty() && !folder.to_string_lossy().starts_with("${"));
        let workspace = workspace.filter(|_| !can_be_project(&started_in, user_home.as_deref()));
        let current = match project.or(workspace) {
            Some(folder) => project_folder(folder)?,
            None => started_in,
        };
        let project = current.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&current).to_owned();
        let home = absolute(&home)?;
        Ok(Self { outputs: home.join("output"), home, current, project, user_home, claude })
    }

    /// Returns the same settings and caches, with another project and another place for the skills' files.
    pub(crate) fn moved(&self, project: &Path, outputs: PathBuf) -> Self {
        Self { current: project.into(), project: project.into(), outputs, ..self.clone() }
    }

    /// Returns whether the current folder can be a project. Desktop clients start their servers in the home folder or
    /// at the root of the file system, and neither is one.
    pub fn has_project(&self) -> bool {
        can_be_project(&self.current, self.user_home.as_deref())
    }

    /// Returns the path of `config.toml`.
    pub fn config_file(&self) -> PathBuf {
        self.home.join("config.toml")
    }

    /// Returns the path of `mcp.json`, which lists MCP servers in the format that other clients use.
    pub fn servers_file(&self) -> PathBuf {
        self.home.join("mcp.json")
    }

    /// Returns the folder that holds the tokens for MCP servers.
    pub fn logins(&self) -> PathBuf {
        self.home.join("logins")
    }

    /// Returns the cache folder, which can be deleted at any time.
    pub fn cache(&self) -> PathBuf {
        self.home.join("cache")
    }

    /// Returns the folder that holds each skill's output folder.
    pub fn outputs(&self) -> PathBuf {
        self.outputs.clone()
    }

    /// Returns the folder that holds the packages of skills' scripts.
    pub fn environments(&self) -> PathBuf {
        self.home.join("environments")
    }

    /// Returns the user's files that decide where skills are looked for.
    pub fn settings_files(&self) -> Vec<PathBuf> {
        let of_claude = ["plugins/installed_plugins.json", "settings.json"].map(|file| Some(self.claude()?.join(file)));
        of_claude.into_iter().flatten().chain([self.config_file(), self.servers_file()]).collect()
    }

    /// Returns the current folder and each of its parents, up to the root of the project.
    pub fn project_folders(&self) -> impl Iterator<Item = &Path> {
        self.current.ancestors().take_while(|folder| folder.starts_with(&self.project))
    }

    /// Makes a path from the config absolute. `~` is the user's home folder, and a relative path starts at
    /// `$JINENG_HOME`. Returns `None` if the path needs a home folder and there is none.
    pub fn expand(&self, path: &Path) -> Option<PathBuf> {
        let moved_to = |name: &str| variable(name).map(|folder| self.current.join(folder));
        let moved = match path.to_str() {
            Some("~/.claude.json") => moved_to("CLAUDE_CONFIG_DIR").map(|folder| folder.join(".claude.json")),
            _ => path.strip_prefix("~/.codex").ok().and_then(|rest| Some(moved_to("CODEX_HOME")?.join(rest))),
        };
        if moved.is_some() {
            return moved;
        }
        match (path.strip_prefix("~/.claude"), path.strip_prefix("~")) {
            (Ok(rest), _) => Some(self.claude.as_ref()?.join(rest)),
            (_, Ok(rest)) => Some(self.user_home.as_ref()?.join(rest)),
            _ => Some(self.home.join(path)),
        }
    }

    /// Returns Claude Code's config folder.
    pub(crate) fn claude(&self) -> Option<&Path> {
        self.claude.as_deref()
    }
}

/// Returns the path in an environment variable, unless the variable is unset or empty.
pub(crate) fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn can_be_project(folder: &Path, user_home: Option<&Path>) -> bool {
    folder.parent().is_some() && user_home.is_none_or(|home| real_path(home) != real_path(folder))
}

fn project_folder(folder: &Path) -> Result<PathBuf, Error> {
    dunce::canonicalize(folder).ok().filter(|real| real.is_dir()).ok_or_else(|| {
        let message = format!("`{}` is not a folder", folder.display());
        Error::new(ErrorKind::Setup, ErrorCode::NoSuchPath, message, "create it, or name another")
    })
}

/// Checks that the workspace is a folder, and returns it with its symbolic links resolved.
pub(crate) fn workspace_folder(folder: &Path) -> Result<PathBuf, Error> {
    dunce::canonicalize(folder).ok().filter(|real| real.is_dir()).ok_or_else(|| {
        let message = format!("the workspace `{}` is not a folder", folder.display());
        Error::new(ErrorKind::Setup, ErrorCode::NoSuchPath, message, "create it, or name another with `--workspace`")
    })
}

/// Makes a path absolute. Symbolic links are kept, unless the path contains `..`, which depends on where they lead.
pub fn absolute(path: &Path) -> Result<PathBuf, Error> {
    let goes_up = path.components().any(|part| part == std::path::Component::ParentDir);
    let resolved = goes_up.then(|| dunce::canonicalize(path).ok()).flatten();
    let path = resolved.map_or_else(|| std::path::absolute(path), Ok).map_err(|error| {
        let message = format!("`{}` cannot be located: {error}", path.display());
        Error::new(ErrorKind::Setup, ErrorCode::NoSuchPath, message, "run jineng from a folder that exists")
    })?;
    Ok(path.components().collect())
}

/// Returns the folder to search for skills. The path may name the folder, or a SKILL.md in it.
pub fn skills_folder(path: &Path) -> Result<PathBuf, Error> {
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
    let hint = "name a skill's folder, or a folder with skills below it";
    Err(Error::new(ErrorKind::Setup, ErrorCode::NoSuchPath, message, hint))
}

/// Returns a short hash of some content, for use in a file name.
pub fn short_digest<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    let hash = parts
        .into_iter()
        .fold(Sha256::new(), |hash, part| hash.chain_update((part.len() as u64).to_le_bytes()).chain_update(part));
    hex::encode(&hash.finalize()[..6])
}

/// Resolves the symbolic links in as much of the path as exists.
pub fn real_path(path: &Path) -> PathBuf {
    let resolve = |above: &Path| {
        Some(dunce::canonicalize(above).ok()?.join(path.strip_prefix(above).ok()?).components().collect())
    };
    path.ancestors().find_map(resolve).unwrap_or_else(|| path.into())
}

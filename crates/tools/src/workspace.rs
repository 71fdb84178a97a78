//! The folder to which `fs.read` and `fs.write` give access, and the paths in it that are hidden or write-protected.

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};

use cap_std::fs::Dir;
use jineng_action::Fault;
use jineng_library::is_private;

/// The largest file that can be read, in bytes.
const MAX_FILE_SIZE: u64 = 16 << 20;
/// How many entries of one write-protected folder are searched for symbolic links.
const MAX_ENTRIES_SEARCHED: usize = 1_000;

/// The folder in which skills may read and write files, once they have the permission.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Workspace {
    /// The folder's path, with symbolic links resolved.
    pub folder: PathBuf,
    /// The user's home folder. Neither it nor a folder above it can be the workspace.
    pub user_home: Option<PathBuf>,
    /// Paths that skills can neither read nor write: `$JINENG_HOME`, the settings and the database.
    pub hidden_paths: Vec<PathBuf>,
    /// Paths that skills can never write, with symbolic links resolved: the skills, the clients' own folders and the
    /// programs on `PATH`.
    pub write_protected_paths: Vec<PathBuf>,
    /// Names of files and folders that skills can never write, because they can make a client or git run a program.
    /// They match at any depth and in any letter case.
    pub write_protected_names: Vec<String>,
}

impl Workspace {
    /// Returns the folder. Fails if it is the root of the file system, or if it is or contains the home folder.
    pub(crate) fn root(&self) -> Result<&Path, Fault> {
        if self.user_home.as_ref().is_some_and(|home| home.starts_with(&self.folder)) || self.folder.parent().is_none()
        {
            let message =
                format!("{} is or holds the home folder, so it cannot be the workspace", self.folder.display());
            return Err(Fault::denied(message, "choose another folder with `--workspace DIR`"));
        }
        Ok(&self.folder)
    }

    /// Returns a copy that also protects the current targets of symbolic links. If a hidden or write-protected path
    /// such as `.env` or `.git/hooks` is a link, the file that it points to needs the same protection.
    pub(crate) fn with_link_targets(&self) -> Self {
        let entries = |folder: &Path| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let mut resolved = self.clone();
        for protected in entries(&self.folder).filter(|path| self.is_write_protected(path)) {
            let inside = entries(&protected).take(MAX_ENTRIES_SEARCHED);
            for (link, target) in
                inside.chain([protected]).filter_map(|link| link_target(&link).map(|target| (link, target)))
            {
                let is_secret = link.file_name().is_some_and(|name| name != ".git" && is_private(name));
                if target.starts_with(&self.folder) && target != self.folder {
                    if is_secret { &mut resolved.hidden_paths } else { &mut resolved.write_protected_paths }
                        .push(target);
                }
            }
        }
        resolved
    }

    /// Returns whether skills are forbidden to read this absolute path and everything below it.
    pub(crate) fn is_hidden(&self, path: &Path) -> bool {
        self.hidden_paths.iter().any(|hidden| path.starts_with(hidden)) || self.names(path).any(is_private)
    }

    /// Returns whether skills are forbidden to write this absolute path and everything below it.
    pub(crate) fn is_write_protected(&self, path: &Path) -> bool {
        // Windows drops dots and spaces from the end of a name.
        let is_protected_name = |name: &OsStr| {
            self.write_protected_names
                .iter()
                .any(|protected| protected.eq_ignore_ascii_case(name.to_string_lossy().trim_end_matches(['.', ' '])))
        };
        self.is_hidden(path)
            || self.names(path).any(is_protected_name)
            || self.write_protected_paths.iter().any(|protected| path.starts_with(protected))
    }

    /// Returns the components of `path` below the workspace's folder.
    fn names<'a>(&self, path: &'a Path) -> impl Iterator<Item = &'a OsStr> {
        path.strip_prefix(&self.folder).unwrap_or(Path::new("")).iter()
    }

    pub(crate) fn read(&self, path: &str) -> Result<Vec<u8>, Fault> {
        let (dir, real) = self.locate(path)?;
        if self.with_link_targets().is_hidden(&self.folder.join(&real)) {
            return Err(Fault::denied(format!("`{path}` may hold credentials, so skills cannot read it"), ""));
        }
        let read = || {
            // Opening a FIFO would block.
            if !dir.metadata(&real)?.is_file() {
                return Err(io::Error::other("it is not a regular file"));
            }
            let mut bytes = Vec::new();
            match dir.open(&real)?.take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes)? as u64 {
                0..=MAX_FILE_SIZE => Ok(bytes),
                _ => Err(io::Error::other(format!(
                    "it is larger than {} MiB; split it into several files",
                    MAX_FILE_SIZE >> 20
                ))),
            }
        };
        read().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                Fault::failed(format!("`{path}` cannot be read: the workspace has no such file"), "")
            }
            _ => Fault::failed(format!("`{path}` cannot be read: {error}"), ""),
        })
    }

    /// Replaces the whole file and keeps its permissions. `own_folder` is the calling skill's, and cannot be written.
    pub fn write(&self, path: &str, bytes: &[u8], own_folder: &Path) -> Result<(), Fault> {
        let (dir, real) = self.locate(path)?;
        let absolute = self.folder.join(&real);
        let resolved = self.with_link_targets();
        if resolved.is_write_protected(&absolute)
            || self.is_write_protected(&self.folder.join(path))
            || absolute.starts_with(own_folder)
        {
            let message = format!(
                "`{path}` belongs to a skill, git, a client's settings, a program on PATH or jineng, so skills cannot write it"
            );
            return Err(Fault::denied(message, "write somewhere else in the workspace"));
        }
        let write = || {
            let parent = Path::new(".").join(real.parent().unwrap_or(&real));
            let name = real.file_name().unwrap_or_default();
            dir.create_dir_all(&parent)?;
            let parent = dir.open_dir(parent)?;
            let mut temporary = cap_tempfile::TempFile::new(&parent)?;
            temporary.write_all(bytes)?;
            if let Ok(old) = parent.metadata(name) {
                if old.permissions().readonly() || !old.is_file() {
                    return Err(io::Error::other("it is read-only, or not a regular file"));
                }
                temporary.as_file().set_permissions(old.permissions())?;
            }
            temporary.as_file().sync_all()?;
            temporary.replace(name)
        };
        write().map_err(|error| Fault::failed(format!("`{path}` cannot be written: {error}"), ""))
    }

    /// Opens the workspace, and returns `path` relative to it with symbolic links resolved. The last components of
    /// `path` need not exist.
    fn locate(&self, path: &str) -> Result<(Dir, PathBuf), Fault> {
        let root = self.root()?;
        let dir = Dir::open_ambient_dir(root, cap_std::ambient_authority()).map_err(|error| {
            Fault::failed(format!("the workspace cannot be opened: {error}"), "check `--workspace`")
        })?;
        let outside = || {
            Fault::denied(
                format!("`{path}` is outside the workspace, {}", root.display()),
                "choose another workspace with `--workspace DIR`",
            )
        };
        let given = Path::new(path);
        let relative = Path::new(".").join(given.strip_prefix(root).unwrap_or(given));
        for existing in relative.ancestors().filter(|_| !path.starts_with("~/")) {
            match dir.canonicalize(existing) {
                Ok(real) => {
                    let rest = relative.strip_prefix(existing).unwrap_or(&relative);
                    let parts = real.components().chain(rest.components()).filter(|part| *part != Component::CurDir);
                    let real: PathBuf = parts.collect();
                    // On Windows, `a.json::$DATA` is another name for `a.json`.
                    if cfg!(windows) && real.to_string_lossy().contains(':') {
                        return Err(Fault::invalid(
                            format!("`{path}` has a `:` in a name"),
                            "choose a name without one",
                        ));
                    }
                    let stays_inside = real.components().all(|part| matches!(part, Component::Normal(_)));
                    return if stays_inside { Ok((dir, real)) } else { Err(outside()) };
                }
                // This is cap-std refusing a path that leaves the folder. A denial by the OS would have an error code.
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied && error.raw_os_error().is_none() => {
                    break;
                }
                Err(_) => {}
            }
        }
        Err(outside())
    }
}

/// Returns the target of a symbolic link, even if that target does not exist yet.
fn link_target(link: &Path) -> Option<PathBuf> {
    let target = link.parent()?.join(link.read_link().ok()?);
    dunce::canonicalize(&target)
        .ok()
        .or_else(|| Some(dunce::canonicalize(target.parent()?).ok()?.join(target.file_name()?)))
}

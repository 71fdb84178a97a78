//! The folder that `fs.read` and `fs.write` open, and what in it stays closed.

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};

use cap_std::fs::Dir;
use jineng_action::Fault;
use jineng_library::is_private;

/// In bytes.
const MAX_FILE: u64 = 16 << 20;
/// How many entries of one kept folder are looked at for links.
const MAX_LINKS_SOUGHT: usize = 1_000;

/// Where skills may work, once granted.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Workspace {
    /// With its links resolved.
    pub folder: PathBuf,
    /// Neither it nor a folder above it can be the workspace.
    pub user_home: Option<PathBuf>,
    /// Neither read nor written: `$JINENG_HOME`, the settings and the database.
    pub closed_paths: Vec<PathBuf>,
    /// Never written: the skills, the clients' own folders and the programs on `PATH`, with their links resolved.
    pub kept_paths: Vec<PathBuf>,
    /// Never written, at any depth, in any letter case: what makes a client or git run something.
    pub kept_names: Vec<String>,
}

impl Workspace {
    /// The folder, unless it cannot be a workspace.
    pub(crate) fn root(&self) -> Result<&Path, Fault> {
        if self.user_home.as_ref().is_some_and(|home| home.starts_with(&self.folder)) || self.folder.parent().is_none()
        {
            let message =
                format!("{} is or holds the home folder, so it cannot be the workspace", self.folder.display());
            return Err(Fault::denied(message, "name a folder of its own with `--workspace DIR`"));
        }
        Ok(&self.folder)
    }

    /// With the targets of the links that stand for a closed or kept name just now, such as `.env` or `.git/hooks`.
    pub(crate) fn following_links(&self) -> Self {
        let entries = |folder: &Path| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let mut whole = self.clone();
        for named in entries(&self.folder).filter(|path| self.is_kept(path)) {
            let inside = entries(&named).take(MAX_LINKS_SOUGHT);
            for (link, target) in inside.chain([named]).filter_map(|link| target(&link).map(|target| (link, target))) {
                let is_secret = link.file_name().is_some_and(|name| name != ".git" && is_private(name));
                if target.starts_with(&self.folder) && target != self.folder {
                    if is_secret { &mut whole.closed_paths } else { &mut whole.kept_paths }.push(target);
                }
            }
        }
        whole
    }

    /// Whether nothing at or below this absolute path may be read.
    pub(crate) fn is_closed(&self, path: &Path) -> bool {
        self.closed_paths.iter().any(|closed| path.starts_with(closed)) || self.names(path).any(is_private)
    }

    /// Whether nothing at or below this absolute path may be written.
    pub(crate) fn is_kept(&self, path: &Path) -> bool {
        // Windows drops dots and spaces from the end of a name.
        let is_kept = |name: &OsStr| {
            self.kept_names
                .iter()
                .any(|kept| kept.eq_ignore_ascii_case(name.to_string_lossy().trim_end_matches(['.', ' '])))
        };
        self.is_closed(path)
            || self.names(path).any(is_kept)
            || self.kept_paths.iter().any(|kept| path.starts_with(kept))
    }

    fn names<'a>(&self, path: &'a Path) -> impl Iterator<Item = &'a OsStr> {
        path.strip_prefix(&self.folder).unwrap_or(Path::new("")).iter()
    }

    pub(crate) fn read(&self, path: &str) -> Result<Vec<u8>, Fault> {
        let (dir, real) = self.locate(path)?;
        if self.following_links().is_closed(&self.folder.join(&real)) {
            return Err(Fault::denied(format!("`{path}` may hold credentials, so no skill reads it"), ""));
        }
        let read = || {
            // Opening a FIFO would block.
            if !dir.metadata(&real)?.is_file() {
                return Err(io::Error::other("it is not a regular file"));
            }
            let mut bytes = Vec::new();
            match dir.open(&real)?.take(MAX_FILE + 1).read_to_end(&mut bytes)? as u64 {
                0..=MAX_FILE => Ok(bytes),
                _ => Err(io::Error::other(format!("it is larger than {} MiB", MAX_FILE >> 20))),
            }
        };
        read().map_err(|error| Fault::failed(format!("`{path}` cannot be read: {error}"), ""))
    }

    /// Replaces the file whole, keeping its mode.
    pub(crate) fn write(&self, path: &str, bytes: &[u8], own_folder: &Path) -> Result<(), Fault> {
        let (dir, real) = self.locate(path)?;
        let (absolute, whole) = (self.folder.join(&real), self.following_links());
        if whole.is_kept(&absolute) || self.is_kept(&self.folder.join(path)) || absolute.starts_with(own_folder) {
            let message = format!(
                "`{path}` belongs to a skill, git, a client's settings, a program on PATH or jineng, so no skill writes it"
            );
            return Err(Fault::denied(message, "write somewhere else in the workspace"));
        }
        let write = || {
            let (parent, name) =
                (Path::new(".").join(real.parent().unwrap_or(&real)), real.file_name().unwrap_or_default());
            dir.create_dir_all(&parent)?;
            let parent = dir.open_dir(parent)?;
            let mut draft = cap_tempfile::TempFile::new(&parent)?;
            draft.write_all(bytes)?;
            if let Ok(old) = parent.metadata(name) {
                if old.permissions().readonly() || !old.is_file() {
                    return Err(io::Error::other("it is read-only, or not a regular file"));
                }
                draft.as_file().set_permissions(old.permissions())?;
            }
            draft.as_file().sync_all()?;
            draft.replace(name)
        };
        write().map_err(|error| Fault::failed(format!("`{path}` cannot be written: {error}"), ""))
    }

    /// Where `path` really is within the workspace. Its last parts need not exist.
    fn locate(&self, path: &str) -> Result<(Dir, PathBuf), Fault> {
        let root = self.root()?;
        let dir = Dir::open_ambient_dir(root, cap_std::ambient_authority()).map_err(|error| {
            Fault::failed(format!("the workspace cannot be opened: {error}"), "check `--workspace`")
        })?;
        let outside = || {
            Fault::denied(
                format!("`{path}` is outside the workspace, {}", root.display()),
                "name another with `--workspace DIR`",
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
                    // `a.json::$DATA` is `a.json` under another name.
                    if cfg!(windows) && real.to_string_lossy().contains(':') {
                        return Err(Fault::invalid(
                            format!("`{path}` has a `:` in a name"),
                            "choose a name without one",
                        ));
                    }
                    let is_plain = real.components().all(|part| matches!(part, Component::Normal(_)));
                    return if is_plain { Ok((dir, real)) } else { Err(outside()) };
                }
                // cap-std refuses an escape itself, so unlike a real denial this has no OS code.
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied && error.raw_os_error().is_none() => {
                    break;
                }
                Err(_) => {}
            }
        }
        Err(outside())
    }
}

/// Where a link leads, whether or not anything is there yet.
fn target(link: &Path) -> Option<PathBuf> {
    let target = link.parent()?.join(link.read_link().ok()?);
    dunce::canonicalize(&target)
        .ok()
        .or_else(|| Some(dunce::canonicalize(target.parent()?).ok()?.join(target.file_name()?)))
}

//! The shell's whole world: a root folder that holds the mounts, and nothing else.

mod backend;
mod content;
mod document;
mod journal;

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use cap_std::fs::Dir;
use encoding_rs::Encoding;

pub(crate) use self::backend::Backend;
pub(crate) use self::content::Content;
pub(crate) use self::document::MAX_DOCUMENT;
pub(crate) use self::journal::{Journal, Record};

/// Given a path below a mount and whether it is a folder, says whether it does not exist for the shell.
pub type Hides = Arc<dyn Fn(&Path, bool) -> bool + Send + Sync>;

/// A folder that the shell can read.
pub struct Mount {
    name: &'static str,
    dir: Dir,
    hides: Hides,
    legacy_encoding: Option<&'static Encoding>,
}

/// No encoding has this label.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not the name of an encoding")]
pub struct UnknownEncoding(String);

impl Mount {
    /// Shows `dir` as `/name`. Its files that are not UTF-8 are read in `legacy_encoding`, such as `gbk`.
    pub fn new(
        name: &'static str,
        dir: Dir,
        hides: Hides,
        legacy_encoding: Option<&str>,
    ) -> Result<Self, UnknownEncoding> {
        let known = |label: &str| {
            Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| UnknownEncoding(label.into()))
        };
        Ok(Self { name, dir, hides, legacy_encoding: legacy_encoding.map(known).transpose()? })
    }

    /// Where `path` really is. It is hidden if either its written or its real place is, or any folder above those.
    fn locate(&self, path: &Path) -> io::Result<(PathBuf, Stat)> {
        let real = self.dir.canonicalize(Path::new(".").join(path)).map_err(explain)?;
        let real: PathBuf = real.components().filter(|part| *part != std::path::Component::CurDir).collect();
        let stat = Stat::of(&self.dir.metadata(Path::new(".").join(&real))?).ok_or(ErrorKind::NotFound)?;
        let is_hidden = |path: &Path| {
            let mut places = path.ancestors().filter(|place| !place.as_os_str().is_empty()).enumerate();
            places.any(|(level, place)| (self.hides)(place, level > 0 || stat.kind == Kind::Folder))
        };
        if is_hidden(path) || real != path && is_hidden(&real) {
            Err(ErrorKind::NotFound.into())
        } else {
            Ok((real, stat))
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    File,
    Folder,
    /// Only in a listing. jineng's own walks do not follow it.
    LinkToFolder,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Stat {
    pub kind: Kind,
    pub size: u64,
    pub modified: SystemTime,
}

impl Stat {
    const ROOT: Self = Self { kind: Kind::Folder, size: 0, modified: SystemTime::UNIX_EPOCH };

    /// FIFOs, sockets and devices do not exist here.
    fn of(metadata: &cap_std::fs::Metadata) -> Option<Self> {
        let kind =
            [(metadata.is_file(), Kind::File), (metadata.is_dir(), Kind::Folder)].into_iter().find(|(is, _)| *is)?.1;
        let modified = metadata.modified().map_or(SystemTime::UNIX_EPOCH, |time| time.into_std());
        Some(Self { kind, size: metadata.len(), modified })
    }
}

/// Something that exists, found by a path or in a listing.
#[derive(Debug, Clone)]
pub(crate) struct Node {
    /// Absolute, as the shell names it.
    pub path: String,
    pub kind: Kind,
    /// The mount's position and the real path in it; `None` for the root.
    place: Option<(usize, PathBuf)>,
}

impl Node {
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }
}

pub(crate) struct Vfs {
    mounts: Vec<Mount>,
    /// Whether text loses its byte order mark and carriage returns.
    cleans_text: bool,
    /// Where converted documents are kept.
    cache: Option<PathBuf>,
    pub journal: Journal,
}

impl Vfs {
    pub fn new(mounts: Vec<Mount>, cleans_text: bool, cache: Option<PathBuf>) -> Self {
        Self { mounts, cleans_text, cache, journal: Journal::default() }
    }

    /// The folder that a shell starts in: the first mount.
    pub fn start(&self) -> String {
        format!("/{}", self.mounts.first().map_or("", |mount| mount.name))
    }

    /// `path` is absolute and [`normalised`](join).
    pub fn find(&self, path: &str) -> io::Result<Node> {
        if path == "/" {
            return Ok(Node { path: path.into(), kind: Kind::Folder, place: None });
        }
        let inside = path.trim_start_matches('/');
        let (name, below) = inside.split_once('/').unwrap_or((inside, ""));
        let at = self.mounts.iter().position(|mount| mount.name == name).ok_or_else(|| {
            let names: Vec<_> = self.mounts.iter().map(|mount| format!("/{}", mount.name)).collect();
            io::Error::new(
                ErrorKind::NotFound,
                format!("No such file or directory (there is only {})", names.join(" and ")),
            )
        })?;
        let (real, stat) = self.mounts[at].locate(Path::new(below))?;
        Ok(Node { path: path.into(), kind: stat.kind, place: Some((at, real)) })
    }

    pub fn stat(&self, node: &Node) -> io::Result<Stat> {
        let Some((at, real)) = &node.place else { return Ok(Stat::ROOT) };
        let stat = Stat::of(&self.mounts[*at].dir.metadata(Path::new(".").join(real))?).ok_or(ErrorKind::NotFound)?;
        Ok(Stat { kind: node.kind, ..stat })
    }

    /// The folder's entries, by name. A link that leads out of its mount is not among them.
    pub fn list(&self, folder: &Node) -> io::Result<Vec<Node>> {
        if folder.kind == Kind::File {
            return Err(ErrorKind::NotADirectory.into());
        }
        let child = |name: &str| format!("{}/{name}", folder.path.trim_end_matches('/'));
        let Some((at, real)) = &folder.place else {
            return self.mounts.iter().map(|mount| self.find(&child(mount.name))).collect();
        };
        let (mount, mut nodes) = (&self.mounts[*at], Vec::new());
        for entry in mount.dir.read_dir(Path::new(".").join(real))? {
            let entry = entry?;
            let (name, kind) = (entry.file_name(), entry.file_type()?);
            let (path, real) = (child(&name.to_string_lossy()), real.join(&name));
            if name.to_str().is_none() {
                self.journal.note(format!("{path} is left out, because its name is not UTF-8; rename it"));
            } else if kind.is_symlink() {
                nodes.extend(self.find(&path).ok().and_then(|target| as_listed(target, folder)));
            } else if (kind.is_file() || kind.is_dir()) && !(mount.hides)(&real, kind.is_dir()) {
                nodes.push(Node {
                    path,
                    kind: if kind.is_dir() { Kind::Folder } else { Kind::File },
                    place: Some((*at, real)),
                });
            }
        }
        nodes.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(nodes)
    }
}

/// A link to a folder is left out where following it could lead round in a circle.
fn as_listed(target: Node, folder: &Node) -> Option<Node> {
    if target.kind == Kind::File {
        return Some(target);
    }
    let ((_, leads_to), (_, here)) = target.place.as_ref().zip(folder.place.as_ref())?;
    let is_behind_a_link = !Path::new(&folder.path).components().skip(2).eq(here.components());
    (!is_behind_a_link && !here.starts_with(leads_to)).then_some(Node { kind: Kind::LinkToFolder, ..target })
}

/// `path` from the folder `base`, with `.` and `..` worked out. Nothing is above the root.
pub(crate) fn join(base: &str, path: &str) -> String {
    let mut parts = Vec::new();
    for part in (if path.starts_with('/') { "" } else { base }).split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    format!("/{}", parts.join("/"))
}

/// An error as a Unix tool words it.
pub(crate) fn reason(error: &io::Error) -> String {
    match error.kind() {
        _ if error.get_ref().is_some() => error.to_string(),
        ErrorKind::NotFound => "No such file or directory".into(),
        ErrorKind::IsADirectory => "Is a directory".into(),
        ErrorKind::NotADirectory => "Not a directory".into(),
        _ => error.to_string().split(" (os error").next().unwrap_or_default().into(),
    }
}

/// cap-std refuses an escape itself, so unlike a real denial it has no OS code.
fn explain(error: io::Error) -> io::Error {
    match (error.kind(), error.raw_os_error()) {
        (ErrorKind::PermissionDenied, None) => {
            io::Error::new(ErrorKind::PermissionDenied, "the link leads out of the mount")
        }
        _ => error,
    }
}

//! Finding the protected paths in a workspace. A sandbox accepts paths and not patterns, so the workspace is searched
//! before each run.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::job::WorkspaceAccess;
use crate::results::GENERATED;

const MAX_FOLDERS: usize = 50_000;

#[derive(Default)]
pub(super) struct ProtectedPaths {
    /// The paths that the program may not read.
    pub read_protected: Vec<PathBuf>,
    /// The paths that the program may not write. They include the read-protected paths.
    pub write_protected: Vec<PathBuf>,
    /// The write-protected paths that are links, each with its target. A mount cannot stop a link from being replaced.
    links: Vec<(PathBuf, PathBuf)>,
}

impl ProtectedPaths {
    pub fn of(workspace: &WorkspaceAccess<'_>) -> io::Result<Self> {
        let mut protected = Self::default();
        let mut pending = vec![workspace.folder.to_owned()];
        if (workspace.is_read_protected)(workspace.folder)
            || workspace.writable && (workspace.is_write_protected)(workspace.folder)
        {
            return Err(io::Error::other(
                "the workspace is inside a skill's or jineng's own folder; name another with `--workspace`",
            ));
        }
        for _ in 0..MAX_FOLDERS {
            let Some(folder) = pending.pop() else { return Ok(protected) };
            let is_inside_protected = folder != workspace.folder && (workspace.is_write_protected)(&folder);
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                let path = entry.path();
                if !is_inside_protected && (workspace.is_write_protected)(&path) {
                    protected.write_protected.push(path.clone());
                    protected.links.extend(path.read_link().map(|target| (path.clone(), target)));
                }
                if path.ends_with(".git") && !(workspace.is_read_protected)(&path) {
                    let config = path.join("config");
                    protected
                        .read_protected
                        .extend((config.is_file() && (workspace.is_read_protected)(&config)).then_some(config));
                }
                if (workspace.is_read_protected)(&path) {
                    protected.read_protected.push(path);
                } else if entry.file_type().is_ok_and(|kind| kind.is_dir())
                    && !GENERATED.iter().chain(&[".git"]).any(|name| path.ends_with(name))
                {
                    pending.push(path);
                }
            }
        }
        Err(io::Error::other(format!(
            "the workspace has more than {MAX_FOLDERS} folders; name a smaller one with `--workspace`"
        )))
    }

    /// Undoes forbidden writes after a run, and returns a description of what it did.
    ///
    /// No sandbox can protect a path that does not exist yet. So anything that the program created under a
    /// write-protected name is renamed, and a protected link that it changed is restored.
    pub fn restore(&self, workspace: &WorkspaceAccess<'_>) -> Option<String> {
        let shown = |path: &Path| path.strip_prefix(workspace.folder).unwrap_or(path).display().to_string();
        let mut report = Vec::new();
        for (link, target) in
            self.links.iter().filter(|(link, target)| !link.read_link().is_ok_and(|now| now == *target))
        {
            let cleared = if link.symlink_metadata().is_ok() { set_aside(link).map(drop) } else { Ok(()) };
            report.push(match cleared.and_then(|()| std::os::unix::fs::symlink(target, link)) {
                Ok(()) => format!("the link `{}` was put back", shown(link)),
                Err(error) => format!("the link `{}` cannot be put back ({error}), so check it", shown(link)),
            });
        }
        let after = match Self::of(workspace) {
            Ok(after) => after,
            Err(error) => return Some(format!("what it wrote cannot be checked: {error}")),
        };
        for path in after.write_protected.iter().filter(|path| !self.write_protected.contains(path)) {
            report.push(match set_aside(path) {
                Ok(aside) => format!("`{}` is now `{}`", shown(path), shown(&aside)),
                Err(error) => format!("`{}` cannot be renamed ({error}), so remove it yourself", shown(path)),
            });
        }
        (!report.is_empty()).then(|| format!("it wrote where no skill may write: {}", report.join("; ")))
    }
}

fn set_aside(path: &Path) -> io::Result<PathBuf> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut names = (1..).map(|number| path.with_file_name(format!("refused-{number}-{name}")));
    let free = names.find(|free| free.symlink_metadata().is_err()).unwrap_or_default();
    fs::rename(path, &free).map(|()| free)
}

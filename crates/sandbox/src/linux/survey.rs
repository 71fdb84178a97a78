//! What in a workspace is set apart. A sandbox takes paths, not patterns, so they are looked for.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::job::WorkspaceAccess;

const MAX_FOLDERS: usize = 50_000;
/// Large, made by tools, and not searched.
const GENERATED: [&str; 5] = ["node_modules", "target", ".venv", "venv", "__pycache__"];

#[derive(Default)]
pub(super) struct ProtectedPaths {
    pub closed: Vec<PathBuf>,
    /// With the closed ones.
    pub kept: Vec<PathBuf>,
    /// The kept paths that are links, with what each says. A mount cannot hold a link in place.
    links: Vec<(PathBuf, PathBuf)>,
}

impl ProtectedPaths {
    pub fn of(area: &WorkspaceAccess<'_>) -> io::Result<Self> {
        let mut survey = Self::default();
        let mut ahead = vec![area.folder.to_owned()];
        if (area.is_closed)(area.folder) || area.writable && (area.is_kept)(area.folder) {
            return Err(io::Error::other(
                "the workspace is inside a skill's or jineng's own folder; name another with `--workspace`",
            ));
        }
        for _ in 0..MAX_FOLDERS {
            let Some(folder) = ahead.pop() else { return Ok(survey) };
            let is_inside_kept = folder != area.folder && (area.is_kept)(&folder);
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                let path = entry.path();
                if !is_inside_kept && (area.is_kept)(&path) {
                    survey.kept.push(path.clone());
                    survey.links.extend(path.read_link().map(|target| (path.clone(), target)));
                }
                if path.ends_with(".git") && !(area.is_closed)(&path) {
                    let config = path.join("config");
                    survey.closed.extend((config.is_file() && (area.is_closed)(&config)).then_some(config));
                }
                if (area.is_closed)(&path) {
                    survey.closed.push(path);
                } else if entry.file_type().is_ok_and(|kind| kind.is_dir())
                    && !GENERATED.iter().chain(&[".git"]).any(|name| path.ends_with(name))
                {
                    ahead.push(path);
                }
            }
        }
        Err(io::Error::other(format!(
            "the workspace has more than {MAX_FOLDERS} folders; name a smaller one with `--workspace`"
        )))
    }

    /// No sandbox can forbid a name that does not exist yet. What the program made under a kept one is renamed, a link
    /// that it changed is put back, and the answer says what was done.
    pub fn restore(&self, area: &WorkspaceAccess<'_>) -> Option<String> {
        let shown = |path: &Path| path.strip_prefix(area.folder).unwrap_or(path).display().to_string();
        let mut account = Vec::new();
        for (link, target) in
            self.links.iter().filter(|(link, target)| !link.read_link().is_ok_and(|now| now == *target))
        {
            let cleared = if link.symlink_metadata().is_ok() { set_aside(link).map(drop) } else { Ok(()) };
            account.push(match cleared.and_then(|()| std::os::unix::fs::symlink(target, link)) {
                Ok(()) => format!("the link `{}` was put back", shown(link)),
                Err(error) => format!("the link `{}` cannot be put back ({error}), so check it", shown(link)),
            });
        }
        let after = match Self::of(area) {
            Ok(after) => after,
            Err(error) => return Some(format!("what it wrote cannot be checked: {error}")),
        };
        for path in after.kept.iter().filter(|path| !self.kept.contains(path)) {
            account.push(match set_aside(path) {
                Ok(aside) => format!("`{}` is now `{}`", shown(path), shown(&aside)),
                Err(error) => format!("`{}` cannot be renamed ({error}), so remove it", shown(path)),
            });
        }
        (!account.is_empty()).then(|| format!("it wrote where no skill may write: {}", account.join("; ")))
    }
}

fn set_aside(path: &Path) -> io::Result<PathBuf> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut names = (1..).map(|number| path.with_file_name(format!("refused-{number}-{name}")));
    let free = names.find(|free| free.symlink_metadata().is_err()).unwrap_or_default();
    fs::rename(path, &free).map(|()| free)
}

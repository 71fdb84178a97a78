//! What in a workspace is set apart. A sandbox takes paths, not patterns, so they are looked for.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::Area;

const MAX_FOLDERS: usize = 50_000;
/// Large, made by tools, and not searched.
const GENERATED: [&str; 5] = ["node_modules", "target", ".venv", "venv", "__pycache__"];

#[derive(Default)]
pub(super) struct Survey {
    pub closed: Vec<PathBuf>,
    /// With the closed ones.
    pub kept: Vec<PathBuf>,
}

impl Survey {
    pub fn of(area: &Area<'_>) -> io::Result<Self> {
        let (mut survey, mut ahead) = (Self::default(), vec![area.folder.to_owned()]);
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

    /// No sandbox can forbid a name that does not exist yet. What the program made under one is renamed, and named.
    pub fn set_aside_new(&self, area: &Area<'_>) -> Option<String> {
        let after = match Self::of(area) {
            Ok(after) => after,
            Err(error) => return Some(format!("what it wrote cannot be checked: {error}")),
        };
        let new: Vec<&PathBuf> = after.kept.iter().filter(|path| !self.kept.contains(path)).collect();
        for path in &new {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let free = (1..)
                .map(|number| path.with_file_name(format!("refused-{number}-{name}")))
                .find(|free| free.symlink_metadata().is_err());
            let _ = fs::rename(path, free?);
        }
        let first: &Path = new.first()?.strip_prefix(area.folder).ok()?;
        Some(format!("it created `{}`, which no skill may write; that is now named refused-*", first.display()))
    }
}

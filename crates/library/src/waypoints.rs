//! Finds the folders and links that decide where a path leads, so that they can be watched.

use std::path::{Component, Path, PathBuf};

/// The largest number of links that the system follows in one path.
const MAX_LINKS: usize = 40;

/// Returns the real path of each folder and link that is visited while `path` is resolved, up to the first missing one.
/// The path can only come to lead somewhere else if one of these is created, replaced or removed.
pub(crate) fn waypoints(path: &Path) -> Vec<PathBuf> {
    let mut passed = Vec::new();
    let mut here = PathBuf::new();
    let mut links = 0;
    let mut ahead = path.to_owned();
    loop {
        let mut parts = ahead.components();
        let Some(part) = parts.next() else { return passed };
        let mut rest = parts.as_path().to_owned();
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(here.pop()),
            Component::Prefix(_) | Component::RootDir => here.push(part),
            Component::Normal(name) => {
                let next = here.join(name);
                passed.push(next.clone());
                match next.read_link() {
                    Ok(target) if links < MAX_LINKS => (rest, links) = (target.join(rest), links + 1),
                    Err(_) if next.exists() => here = next,
                    _ => return passed,
                }
            }
        }
        ahead = rest;
    }
}

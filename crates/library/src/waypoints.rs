//! The places that decide where a path leads.

use std::path::{Component, Path, PathBuf};

/// The most links that the system follows in one path.
const MAX_LINKS: usize = 40;

/// The real path of each folder and link that resolving `path` passes, up to the first that is missing.
/// If the path ever leads somewhere else, one of these was created, replaced or removed.
pub(crate) fn waypoints(path: &Path) -> Vec<PathBuf> {
    let (mut passed, mut here, mut links) = (Vec::new(), PathBuf::new(), 0);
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

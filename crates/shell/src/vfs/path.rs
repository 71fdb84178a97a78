//! Resolves paths as text, without looking at any file.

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

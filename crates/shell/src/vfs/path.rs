//! Resolves paths as text, without looking at any file.

/// Resolves `path` against the folder `base`, and removes `.` and `..`. The parent of the root is the root.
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

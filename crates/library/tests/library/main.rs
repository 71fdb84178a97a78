//! Tests discovery, watching, routing and the catalog on real folders.
#![allow(clippy::unwrap_used)]

mod arranging;
mod bundle;
mod catalog;
mod discovery;
mod learning;
#[cfg(unix)]
mod records;
mod reload;
mod search;

use std::fs;
use std::path::{Path, PathBuf};

use jineng_library::{Namespace, Scanner, Selection, Snapshot};

struct TestTree {
    _guard: tempfile::TempDir,
    root: PathBuf,
}

impl TestTree {
    fn new() -> Self {
        let guard = tempfile::tempdir().unwrap();
        Self { root: dunce::canonicalize(guard.path()).unwrap(), _guard: guard }
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative).components().collect()
    }

    fn file(&self, relative: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), content).unwrap();
        self
    }

    /// Writes a skill that takes its name from its folder. `header` is its description, followed by any other keys.
    fn skill(&self, folder: &str, header: &str) -> &Self {
        self.file(&format!("{folder}/SKILL.md"), format!("---\ndescription: {header}\n---\nDo it.\n"))
    }

    #[cfg(unix)]
    fn link(&self, relative: &str, target: impl AsRef<Path>) -> &Self {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, self.path(relative)).unwrap();
        self
    }

    fn snapshot(&self, roots: &[&str]) -> Snapshot {
        Snapshot::new(Scanner::default().scan(&roots.iter().map(|root| self.path(root)).collect::<Vec<_>>()), &[])
    }

    /// Scans the whole tree, and treats the skills under `built-in` as built in.
    fn snapshot_with_built_ins(&self) -> Snapshot {
        let root = self.path("built-in");
        let namespace = Namespace { prefix: "jineng".into(), root, is_built_in: true, adopted: Vec::new() };
        let selection =
            Selection { roots: vec![self.root.clone()], namespaces: vec![namespace], ..Selection::default() };
        Snapshot::of(Scanner::default().scan(&selection.roots), &selection)
    }

    /// Returns each diagnostic as `code path`.
    fn findings(&self, snapshot: &Snapshot) -> Vec<String> {
        let relative = |path: &Path| path.strip_prefix(&self.root).unwrap().display().to_string().replace('\\', "/");
        snapshot.diagnostics().iter().map(|found| format!("{} {}", found.code, relative(&found.path))).collect()
    }
}

fn names(snapshot: &Snapshot) -> Vec<&str> {
    snapshot.active().iter().map(|entry| entry.skill.name.as_str()).collect()
}

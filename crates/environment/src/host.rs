//! The user's own Python and Node, and the packages that they already have.

use std::collections::HashMap;
use std::path::Path;
use std::sync::OnceLock;

use jineng_sandbox::Interpreter;

use crate::requirement::{Ecosystem, Requirement, normalise};

/// The interpreters on `PATH`. Each is started at most once, and only if it is needed.
#[derive(Debug, Default)]
pub(crate) struct HostInterpreters {
    python: OnceLock<Option<Interpreter>>,
    node: OnceLock<Option<Interpreter>>,
    /// The version of each installed Python package, by its normalised name.
    python_packages: OnceLock<HashMap<String, String>>,
}

impl HostInterpreters {
    pub fn get(&self, ecosystem: Ecosystem) -> Option<&Interpreter> {
        match ecosystem {
            Ecosystem::Python => self.python.get_or_init(Interpreter::python).as_ref(),
            Ecosystem::Node => self.node.get_or_init(Interpreter::node).as_ref(),
        }
    }

    /// Returns an interpreter only if it has been looked for already.
    pub fn already_found(&self, ecosystem: Ecosystem) -> Option<Interpreter> {
        if ecosystem == Ecosystem::Python { &self.python } else { &self.node }.get().cloned().flatten()
    }

    /// Returns the version of a package in the user's Python.
    pub fn python_package(&self, name: &str) -> Option<&str> {
        let read = || {
            let folders =
                self.get(Ecosystem::Python).into_iter().flat_map(|python| python.package_folders.iter().rev());
            let entries = folders.flat_map(|folder| folder.read_dir()).flatten().flatten();
            entries.filter_map(|entry| distribution(entry.file_name().to_str()?)).collect()
        };
        self.python_packages.get_or_init(read).get(name).map(String::as_str)
    }

    /// Returns whether a script of the skill in `skill` would find the package without an environment. Only a pinned version
    /// is compared, and a package that is needed only on some systems is assumed to be there.
    pub fn has(&self, wanted: &Requirement, skill: &Path) -> bool {
        let folders = self.get(wanted.ecosystem).into_iter().flat_map(|found| found.package_folders.iter().cloned());
        let version = match wanted.ecosystem {
            Ecosystem::Python => self.python_package(&wanted.name).map(String::from),
            Ecosystem::Node => {
                let own = ["node_modules", "scripts/node_modules"].map(|folder| skill.join(folder));
                let manifests =
                    own.into_iter().chain(folders.clone()).map(|folder| folder.join(&wanted.name).join("package.json"));
                manifests.filter(|manifest| manifest.is_file()).find_map(|manifest| {
                    let package: serde_json::Value = serde_json::from_slice(&std::fs::read(manifest).ok()?).ok()?;
                    Some(package["version"].as_str().unwrap_or_default().to_owned())
                })
            }
        };
        let has_module = |module: &String| {
            folders.clone().any(|folder| folder.join(module).is_dir() || folder.join(format!("{module}.py")).is_file())
        };
        let is_same = |pinned: &str, version: &str| pinned.trim_end_matches(".0") == version.trim_end_matches(".0");
        wanted.spec.contains(';')
            || version.is_some_and(|version| wanted.pinned_version().is_none_or(|pinned| is_same(pinned, &version)))
            || wanted.module.as_ref().is_some_and(has_module)
    }
}

/// Returns the name and the version in a folder name such as `python_docx-1.2.0.dist-info`.
fn distribution(folder: &str) -> Option<(String, String)> {
    let mut parts = folder.strip_suffix(".dist-info").or_else(|| folder.strip_suffix(".egg-info"))?.split('-');
    Some((normalise(Ecosystem::Python, parts.next()?), parts.next().unwrap_or_default().into()))
}

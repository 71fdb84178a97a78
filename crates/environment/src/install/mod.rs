//! Runs the installers, in the sandbox.
//!
//! A package's own code must never see the user's credentials for their index. So each installer works in two stages. The
//! first has the user's settings, and runs nothing that it downloads. The second runs build steps, without credentials.
//! `index` collects the settings for each stage, and `step` runs one command.

mod index;
mod node;
mod python;
mod step;

use std::fs;
use std::path::Path;

use jineng_sandbox::SandboxSettings;

pub use self::step::InstallControl;
use self::step::StepRunner;
use crate::error::Error;
use crate::host::HostInterpreters;
use crate::requirement::{Ecosystem, Requirement};
use crate::store::ReadyMarker;

/// Installs the packages into the empty folder `files`. Returns a marker with the interpreters and the failed guesses.
pub(crate) fn build(
    files: &Path,
    packages: &[Requirement],
    host: &HostInterpreters,
    sandbox: &SandboxSettings,
    control: InstallControl<'_>,
) -> Result<ReadyMarker, Error> {
    let mut marker = ReadyMarker::default();
    for (ecosystem, program) in [(Ecosystem::Python, "python3"), (Ecosystem::Node, "node")] {
        let wanted = Vec::from_iter(packages.iter().filter(|package| package.ecosystem == ecosystem));
        if wanted.is_empty() {
            continue;
        }
        let interpreter = host.get(ecosystem).ok_or_else(|| {
            Error::new(
                format!("`{program}` is not on PATH or does not start"),
                "install it, or `--skip` the packages that need it",
            )
        })?;
        // Each installer can write only its own folder, so one ecosystem's build steps cannot plant code for the other's.
        let folder = files.join(program.trim_end_matches('3'));
        let runner = StepRunner::new(&folder, ecosystem, interpreter, host, sandbox, control)?;
        match ecosystem {
            Ecosystem::Python => marker.python = Some(python::install(&runner, &wanted, &mut marker.not_found)?),
            Ecosystem::Node => marker.node = Some(node::install(&runner, &wanted, &mut marker.not_found)?),
        }
        let _ = fs::remove_dir_all(runner.temporary_folder());
    }
    Ok(marker)
}

//! The entry point, which prepares a job and runs it with or without a sandbox.

use std::process::Command;

use crate::error::{Error, Obstacle};
use crate::interpreter::PreparedCommand;
use crate::job::{Finished, SandboxJob};
use crate::settings::SandboxSettings;
use crate::supervise;
#[cfg(target_os = "linux")]
use crate::{linux, settings::SandboxBackend};

/// Returns the reason why bubblewrap, the stronger sandbox, cannot be used although the settings allow it.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub fn bubblewrap_obstacle(settings: &SandboxSettings) -> Option<Obstacle> {
    #[cfg(target_os = "linux")]
    if settings.backend != SandboxBackend::Landlock {
        return linux::bubblewrap::probe().err();
    }
    None
}

/// Runs a job until it ends. Any processes that it started are then killed.
pub fn run(job: &SandboxJob<'_>, settings: &SandboxSettings) -> Result<Finished, Error> {
    if !cfg!(target_os = "linux") && !job.unconfined {
        let cause = format!("jineng does not support one on {}", std::env::consts::OS);
        return Err(Error::Unavailable(Obstacle { cause, remedy: None }));
    }
    let scratch = tempfile::Builder::new().prefix("jineng-").tempdir()?;
    let prepared = PreparedCommand::prepare(job, &dunce::canonicalize(scratch.path())?)?;
    #[cfg(target_os = "linux")]
    if !job.unconfined {
        return linux::select::run(job, &prepared, settings);
    }
    let mut command = Command::new(&prepared.command_line[0]);
    command
        .args(&prepared.command_line[1..])
        .current_dir(job.workspace.as_ref().map_or(&*prepared.home, |workspace| workspace.folder));
    Ok(supervise::run(command, |command, _| command.spawn(), job, &prepared, settings, "none")?)
}

//! The entry point, which prepares a job and runs it with or without a sandbox.

use std::process::Command;

use crate::error::{Error, Obstacle};
use crate::job::{Finished, SandboxJob};
use crate::prepare::PreparedCommand;
use crate::settings::SandboxSettings;
use crate::{results, supervise};

/// Returns the reason why bubblewrap, the stronger sandbox, cannot be used although the settings allow it.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub fn bubblewrap_obstacle(settings: &SandboxSettings) -> Option<Obstacle> {
    #[cfg(target_os = "linux")]
    if settings.backend != crate::settings::SandboxBackend::Landlock {
        return crate::backend::bubblewrap::probe().err();
    }
    None
}

/// Runs a job until it ends. Any processes that it started are then killed.
pub fn run(job: &SandboxJob<'_>, settings: &SandboxSettings) -> Result<Finished, Error> {
    let scratch = tempfile::Builder::new().prefix("jineng-").tempdir()?;
    // The time is read from a file, because file times come from a coarser clock than `SystemTime::now`.
    let start = scratch.path().metadata()?.modified()?;
    let mut prepared = PreparedCommand::prepare(job, &dunce::canonicalize(scratch.path())?, settings)?;
    let mut finished = match job.unconfined {
        true => run_unconfined(job, &prepared, settings)?,
        false => run_confined(job, &mut prepared, settings)?,
    };
    if let Some(output) = &job.resources.output {
        finished.kept = results::keep(output, &[&prepared.private.join("tmp"), &prepared.home]);
    }
    if let Some(workspace) = job.workspace.as_ref().filter(|workspace| workspace.writable) {
        finished.changed = results::changed_since(workspace.folder, start);
    }
    Ok(finished)
}

fn run_unconfined(
    job: &SandboxJob<'_>,
    prepared: &PreparedCommand,
    settings: &SandboxSettings,
) -> Result<Finished, Error> {
    let mut command = Command::new(&prepared.command_line[0]);
    command.args(&prepared.command_line[1..]).current_dir(&prepared.start);
    Ok(supervise::run(command, |command, _| command.spawn(), job, prepared, settings, "none")?)
}

#[cfg(unix)]
use crate::backend::select::run as run_confined;

#[cfg(not(unix))]
fn run_confined(_: &SandboxJob<'_>, _: &mut PreparedCommand, _: &SandboxSettings) -> Result<Finished, Error> {
    let cause = format!("jineng does not support one on {}", std::env::consts::OS);
    Err(Error::Unavailable(Obstacle { cause, remedy: None }))
}

//! Choosing a sandbox that works on this machine, and running a job in it.

use super::protected::ProtectedPaths;
use crate::error::Error;
use crate::job::{Finished, SandboxJob};
use crate::prepare::PreparedCommand;
use crate::settings::SandboxSettings;

pub(crate) fn run(
    job: &SandboxJob<'_>,
    prepared: &mut PreparedCommand,
    settings: &SandboxSettings,
) -> Result<Finished, Error> {
    let protected = job.workspace.as_ref().map(ProtectedPaths::of).transpose()?.unwrap_or_default();
    let mut finished = run_in_best(job, prepared, settings, &protected)?;
    if let Some(workspace) = job.workspace.as_ref().filter(|workspace| workspace.writable) {
        finished.stopped = protected.restore(workspace).or(finished.stopped);
    }
    Ok(finished)
}

#[cfg(target_os = "linux")]
fn run_in_best(
    job: &SandboxJob<'_>,
    prepared: &mut PreparedCommand,
    settings: &SandboxSettings,
    protected: &ProtectedPaths,
) -> Result<Finished, Error> {
    use super::{bubblewrap, landlock};
    use crate::error::Obstacle;
    use crate::job::NetworkAccess;
    use crate::settings::SandboxBackend;

    let obstacle = match (settings.backend != SandboxBackend::Landlock).then(bubblewrap::probe) {
        Some(Ok(bwrap)) => return Ok(bubblewrap::run(bwrap, job, prepared, settings, protected)?),
        Some(Err(obstacle)) => obstacle,
        None => Obstacle {
            cause: "the config selects Landlock".into(),
            remedy: Some("set `backend = \"auto\"` under [sandbox], so that bubblewrap is tried"),
        },
    };
    if settings.backend == SandboxBackend::Bubblewrap {
        return Err(Error::Unavailable(obstacle));
    }
    match landlock::probe(settings.landlock_abi) {
        Err(cause) => {
            Err(Error::Unavailable(Obstacle { cause: format!("{}, and {cause}", obstacle.cause), ..obstacle }))
        }
        // Landlock can limit ports, but not addresses.
        Ok(_) if matches!(job.network, NetworkAccess::Proxy(_)) => Err(Error::CannotLimitHosts(obstacle)),
        Ok(abi) => Ok(landlock::run(abi, job, prepared, settings, protected)?),
    }
}

/// On a Unix other than macOS there is no `sandbox-exec`, so the probe fails.
#[cfg(not(target_os = "linux"))]
fn run_in_best(
    job: &SandboxJob<'_>,
    prepared: &mut PreparedCommand,
    settings: &SandboxSettings,
    protected: &ProtectedPaths,
) -> Result<Finished, Error> {
    use super::seatbelt;

    seatbelt::probe().map_err(Error::Unavailable)?;
    Ok(seatbelt::run(seatbelt::LAUNCHER.as_ref(), job, prepared, settings, protected)?)
}

//! Choosing a sandbox that works on this machine, and running a job in it.

use super::protected::ProtectedPaths;
use super::{bubblewrap, landlock};
use crate::error::{Error, Obstacle};
use crate::interpreter::PreparedCommand;
use crate::job::{Finished, SandboxJob};
use crate::settings::{SandboxBackend, SandboxSettings};

pub(crate) fn run(
    job: &SandboxJob<'_>,
    prepared: &PreparedCommand,
    settings: &SandboxSettings,
) -> Result<Finished, Error> {
    let backend = settings.backend;
    let mut causes = Vec::new();
    let mut remedy = Some("set `backend = \"auto\"` under [sandbox], so that bubblewrap is tried");
    let bwrap = match (backend != SandboxBackend::Landlock).then(bubblewrap::probe) {
        Some(Err(obstacle)) => {
            causes.push(obstacle.cause);
            remedy = obstacle.remedy;
            None
        }
        found => found.and_then(Result::ok),
    };
    let abi =
        (backend != SandboxBackend::Bubblewrap && bwrap.is_none()).then(|| landlock::probe(settings.landlock_abi));
    let abi = abi.and_then(|found| found.map_err(|cause| causes.push(cause)).ok());
    let protected = job.workspace.as_ref().map(ProtectedPaths::of).transpose()?.unwrap_or_default();
    let mut finished = match (bwrap, abi) {
        (Some(bwrap), _) => bubblewrap::run(bwrap, job, prepared, settings, &protected),
        (None, Some(abi)) => landlock::run(abi, job, prepared, settings, &protected),
        (None, None) => return Err(Error::Unavailable(Obstacle { cause: causes.join(", and "), remedy })),
    }?;
    if let Some(workspace) = job.workspace.as_ref().filter(|workspace| workspace.writable) {
        finished.stopped = protected.restore(workspace).or(finished.stopped);
    }
    Ok(finished)
}

//! Choosing a sandbox that works on this machine, and running a job in it.

use super::survey::ProtectedPaths;
use super::{bubblewrap, landlock};
use crate::error::{Error, Obstacle};
use crate::interpreter::PreparedCommand;
use crate::job::{Finished, SandboxJob};
use crate::settings::{SandboxBackend, SandboxSettings};

pub(crate) fn run(
    job: &SandboxJob<'_>,
    launch: &PreparedCommand,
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
    let survey = job.workspace.as_ref().map(ProtectedPaths::of).transpose()?.unwrap_or_default();
    let mut ended = match (bwrap, abi) {
        (Some(bwrap), _) => bubblewrap::run(bwrap, job, launch, settings, &survey),
        (None, Some(abi)) => landlock::run(abi, job, launch, settings, &survey),
        (None, None) => return Err(Error::Unavailable(Obstacle { cause: causes.join(", and "), remedy })),
    }?;
    if let Some(area) = job.workspace.as_ref().filter(|area| area.writable) {
        ended.stopped = survey.restore(area).or(ended.stopped);
    }
    Ok(ended)
}

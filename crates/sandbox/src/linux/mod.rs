//! The two sandboxes of Linux, and what they share.

pub mod bubblewrap;
mod filter;
mod landlock;
mod survey;
pub mod tree;

use std::path::{Path, PathBuf};
use std::process::Command;

use self::survey::Survey;
use crate::interpreter::Launch;
use crate::{Backend, Ended, Error, Job, Obstacle, Settings};

/// The system's programs and libraries.
const SYSTEM: [&str; 7] = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"];
/// What programs need of `/etc`, which also holds other services' passwords.
const ETC: &str = "alternatives ld.so.cache ld.so.conf ld.so.conf.d localtime timezone passwd group nsswitch.conf hosts \
    resolv.conf gai.conf services protocols mime.types os-release fonts ssl/certs ssl/cert.pem ssl/openssl.cnf \
    ca-certificates pki/tls/certs pki/ca-trust crypto-policies libreoffice ImageMagick-6 ImageMagick-7";

pub(crate) fn run(job: &Job<'_>, launch: &Launch, settings: &Settings) -> Result<Ended, Error> {
    let (backend, mut causes) = (settings.backend, Vec::new());
    let mut remedy = Some("set `backend = \"auto\"` under [sandbox], so that bubblewrap is tried");
    let bwrap = match (backend != Backend::Landlock).then(bubblewrap::probe) {
        Some(Err(obstacle)) => {
            causes.push(obstacle.cause);
            remedy = obstacle.remedy;
            None
        }
        found => found.and_then(Result::ok),
    };
    let abi = (backend != Backend::Bubblewrap && bwrap.is_none()).then(|| landlock::probe(settings.landlock_abi));
    let abi = abi.and_then(|found| found.map_err(|cause| causes.push(cause)).ok());
    let survey = job.workspace.as_ref().map(Survey::of).transpose()?.unwrap_or_default();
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

/// All that a job may read, apart from its workspace.
fn readable(job: &Job<'_>, launch: &Launch, settings: &Settings) -> Vec<PathBuf> {
    let etc = ETC.split_whitespace().map(|name| Path::new("/etc").join(name));
    let own = launch.readable.iter().chain(&settings.read).cloned().chain([job.skill.into()]);
    let mut paths: Vec<PathBuf> =
        SYSTEM.map(PathBuf::from).into_iter().chain(etc).chain(own).filter(|path| path.exists()).collect();
    paths.sort();
    paths.dedup_by(|below, above| below.starts_with(above));
    paths
}

/// A shell that sets the limits on single processes and files, and becomes the words that follow.
fn limited(settings: &Settings, redirection: &str) -> Command {
    // The watch on the whole tree gives the message; these catch what is too quick for it.
    let (blocks, kilobytes) = (u64::from(settings.disk) << 11, u64::from(settings.memory) << 11);
    let script = format!("ulimit -c 0; ulimit -f {blocks} 2>&-; ulimit -d {kilobytes} 2>&-; exec \"$@\" {redirection}");
    let mut command = Command::new("/bin/sh");
    command.args(["-c", &script]);
    command
}

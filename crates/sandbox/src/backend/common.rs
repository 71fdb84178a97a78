//! What the sandboxes share: the readable paths and the resource limits.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::prepare::PreparedCommand;
use crate::settings::SandboxSettings;

/// The system's programs and libraries.
const SYSTEM: [&str; 7] = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"];
/// The parts of `/etc` that programs need. The rest is not readable, because it holds other services' passwords.
const ETC: &str = "alternatives ld.so.cache ld.so.conf ld.so.conf.d localtime timezone passwd group nsswitch.conf hosts \
    resolv.conf gai.conf services protocols mime.types os-release debian_version fonts ssl/certs ssl/cert.pem ssl/openssl.cnf \
    ca-certificates pki/tls/certs pki/ca-trust crypto-policies libreoffice ImageMagick-6 ImageMagick-7";

/// Returns every path that a job may read, apart from its workspace.
pub(super) fn readable(prepared: &PreparedCommand) -> Vec<PathBuf> {
    let etc = ETC.split_whitespace().map(|name| Path::new("/etc").join(name));
    let own = prepared.readable.iter().cloned();
    let mut paths: Vec<PathBuf> =
        SYSTEM.map(PathBuf::from).into_iter().chain(etc).chain(own).filter(|path| path.exists()).collect();
    paths.sort();
    paths.dedup_by(|below, above| below.starts_with(above));
    paths
}

/// Returns a shell command that sets the limits on each process and file, and then executes its remaining arguments.
pub(super) fn shell_with_limits(settings: &SandboxSettings, redirection: &str) -> Command {
    // The supervisor measures all the processes and reports which limit was exceeded. These limits catch growth that is
    // too fast for it.
    let blocks = u64::from(settings.disk) << 11;
    let kilobytes = u64::from(settings.memory) << 11;
    let script = format!("ulimit -c 0; ulimit -f {blocks} 2>&-; ulimit -d {kilobytes} 2>&-; exec \"$@\" {redirection}");
    let mut command = Command::new("/bin/sh");
    command.args(["-c", &script]);
    command
}

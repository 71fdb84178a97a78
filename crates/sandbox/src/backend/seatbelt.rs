//! The Seatbelt sandbox of macOS. `sandbox-exec` applies a profile that is generated for each job.
//!
//! In a profile, the last rule that matches decides. Rules match paths after links have been resolved.

use std::fmt::Write;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{fs, io};

use super::common::{readable, shell_with_limits};
use super::protected::ProtectedPaths;
use crate::error::Obstacle;
use crate::job::{Finished, NetworkAccess, Program, SandboxJob};
use crate::prepare::PreparedCommand;
use crate::settings::SandboxSettings;
use crate::supervise;

/// It is never looked up on `PATH`, where another program could take its place.
pub(super) const LAUNCHER: &str = "/usr/bin/sandbox-exec";
/// The system's folders that only macOS has. `/System` is not given whole, because the user's files are mounted below it.
const SYSTEM: [&str; 10] = [
    "/System/Library",
    "/System/Cryptexes",
    "/System/Volumes/Preboot/Cryptexes",
    "/Library/Apple",
    "/Library/Fonts",
    "/Library/Developer/CommandLineTools",
    "/Applications/Xcode.app",
    "/private/var/db/dyld",
    "/private/var/db/timezone",
    "/private/var/select",
];
/// The rules that every program gets. It may not read other processes' arguments and environments through `sysctl`.
const BASE: &str = r#"(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.proc"))
(allow ipc-posix-sem)
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read-metadata)
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom") (literal "/dev/zero"))
(allow file-read* file-write-data (literal "/dev/null") (subpath "/dev/fd"))
"#;
/// Checking a certificate needs this service.
const CERTIFICATES: &str = "(allow mach-lookup (global-name \"com.apple.trustd.agent\"))\n";
/// The only Unix socket that it may use is the system's resolver of host names.
const FULL_NETWORK: &str = r#"(allow system-socket)
(allow network-bind network-inbound (local ip))
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.SystemConfiguration.configd") (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
"#;

/// Succeeds if Seatbelt really confines a program on this machine. It is tried once in each process.
pub(super) fn probe() -> Result<(), Obstacle> {
    static PROVED: OnceLock<Result<(), Obstacle>> = OnceLock::new();
    PROVED.get_or_init(|| prove(Path::new(LAUNCHER))).clone()
}

/// Runs a program that reads one permitted file and one forbidden file. Only the first may succeed.
fn prove(launcher: &Path) -> Result<(), Obstacle> {
    let attempt = || -> Result<Finished, crate::error::Error> {
        let folder = tempfile::tempdir()?;
        let root = dunce::canonicalize(folder.path())?;
        let [skill, private] = ["skill", "private"].map(|name| root.join(name));
        [&skill, &private].into_iter().try_for_each(fs::create_dir)?;
        let mut job = SandboxJob::new(Program::Executable("/bin/cat".into()), &skill);
        for (file, text) in [(skill.join("file"), "permitted"), (root.join("file"), "forbidden")] {
            fs::write(&file, text)?;
            job.arguments.push(file.to_string_lossy().into());
        }
        let settings = SandboxSettings::default();
        let mut prepared = PreparedCommand::prepare(&job, &private, &settings)?;
        Ok(run(launcher, &job, &mut prepared, &settings, &ProtectedPaths::default())?)
    };
    let cause = match attempt() {
        Ok(ended) if ended.stdout == b"permitted" => return Ok(()),
        Ok(ended) if ended.stdout.ends_with(b"forbidden") => "Seatbelt let a program read a forbidden file".into(),
        Ok(ended) => format!("Seatbelt does not start a program ({})", String::from_utf8_lossy(&ended.stderr).trim()),
        Err(error) => format!("Seatbelt cannot be tried ({error})"),
    };
    Err(Obstacle { cause, remedy: None })
}

pub(super) fn run(
    launcher: &Path,
    job: &SandboxJob<'_>,
    prepared: &mut PreparedCommand,
    settings: &SandboxSettings,
    protected: &ProtectedPaths,
) -> io::Result<Finished> {
    let mut proxy_port = None;
    if let NetworkAccess::Proxy(serve) = job.network {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        prepared.use_proxy(*proxy_port.insert(listener.local_addr()?.port()));
        serve(listener);
    }
    let file = prepared.private.join("profile.sb");
    fs::write(&file, profile(job, prepared, protected, proxy_port)?)?;
    let mut command = shell_with_limits(settings, "");
    command.arg("sh").arg(launcher).arg("-f").arg(file).args(&prepared.command_line).current_dir(&prepared.start);
    supervise::run(command, |command, _| command.spawn(), job, prepared, settings, "seatbelt")
}

fn profile(
    job: &SandboxJob<'_>,
    prepared: &PreparedCommand,
    protected: &ProtectedPaths,
    proxy_port: Option<u16>,
) -> io::Result<String> {
    let mut text = String::from(BASE);
    text += &rule("allow file-read*", "subpath", SYSTEM.map(PathBuf::from).iter().chain(&readable(prepared)))?;
    if let Some(workspace) = &job.workspace {
        let operations = if workspace.writable { "allow file-read* file-write*" } else { "allow file-read*" };
        text += &rule(operations, "subpath", [&workspace.folder.into()])?;
        text += &rule("deny file-write*", "subpath", &protected.write_protected)?;
        // Renaming a parent folder would move a protected path out from under its rule.
        let parents = protected.write_protected.iter().flat_map(|path| path.ancestors().skip(1));
        let parents = Vec::from_iter(parents.filter(|above| above.starts_with(workspace.folder)).map(PathBuf::from));
        text += &rule("deny file-write-unlink", "literal", &parents)?;
    }
    text += &rule("allow file-read* file-write*", "subpath", &prepared.writable)?;
    text += &rule(
        "deny file-read-data file-write*",
        "subpath",
        protected.read_protected.iter().chain(&job.resources.hidden),
    )?;
    if let Some(port) = proxy_port {
        let _ = writeln!(text, "{CERTIFICATES}(allow network-outbound (remote tcp \"localhost:{port}\"))");
    } else if job.has_full_network() {
        text.extend([CERTIFICATES, FULL_NETWORK]);
    }
    Ok(text)
}

/// Returns one rule for these paths. It is empty if there are none, since a rule without a filter would match everything.
fn rule<'a>(operations: &str, filter: &str, paths: impl IntoIterator<Item = &'a PathBuf>) -> io::Result<String> {
    let mut spellings = Vec::from_iter(
        paths.into_iter().flat_map(|path| [Some(path.clone()), dunce::canonicalize(path).ok()]).flatten(),
    );
    spellings.sort();
    spellings.dedup();
    let mut filters = String::new();
    for path in spellings {
        let text = path.to_str().ok_or_else(|| io::Error::other(format!("`{}` is not UTF-8", path.display())))?;
        let _ = write!(filters, "\n  ({filter} \"{}\")", text.replace('\\', "\\\\").replace('"', "\\\""));
    }
    Ok(if filters.is_empty() { filters } else { format!("({operations}{filters})\n") })
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;
    use crate::job::WorkspaceAccess;

    fn profile_of(job: &SandboxJob<'_>, protected: &ProtectedPaths, port: Option<u16>) -> String {
        let mut prepared = PreparedCommand::default();
        prepared.writable.push("/absent/scratch".into());
        profile(job, &prepared, protected, port).unwrap()
    }

    fn job() -> SandboxJob<'static> {
        SandboxJob::new(Program::Command(String::new()), Path::new("/absent/skill"))
    }

    #[test]
    fn a_job_with_no_grants_has_no_network_and_writes_only_its_scratch_folder() {
        let text = profile_of(&job(), &ProtectedPaths::default(), None);
        assert!(text.starts_with("(version 1)\n(deny default)\n") && !text.contains("network"));
        assert!(text.ends_with("(allow file-read* file-write*\n  (subpath \"/absent/scratch\"))\n"));
        assert_eq!(text.matches("file-write*").count(), 1);
    }

    #[test]
    fn protected_paths_are_denied_after_the_workspace_is_allowed_and_names_stay_text() {
        let folder = Path::new("/absent/a\") (allow default) (\"\\");
        let workspace =
            WorkspaceAccess { folder, writable: true, is_read_protected: &|_| false, is_write_protected: &|_| false };
        let mut protected = ProtectedPaths::default();
        protected.write_protected.push(folder.join("sub/.git"));
        protected.read_protected.push(folder.join(".env"));
        let text = profile_of(&SandboxJob { workspace: Some(workspace), ..job() }, &protected, None);
        let text = text.replace(r#"/absent/a\") (allow default) (\"\\"#, "W");
        let expected = "(allow file-read* file-write*\n  (subpath \"W\"))\n\
            (deny file-write*\n  (subpath \"W/sub/.git\"))\n\
            (deny file-write-unlink\n  (literal \"W\")\n  (literal \"W/sub\"))\n\
            (allow file-read* file-write*\n  (subpath \"/absent/scratch\"))\n\
            (deny file-read-data file-write*\n  (subpath \"W/.env\"))\n";
        assert!(text.ends_with(expected), "{text}");
    }

    #[test]
    fn a_proxied_job_reaches_one_port() {
        let text = profile_of(&job(), &ProtectedPaths::default(), Some(4242));
        let rules = Vec::from_iter(text.lines().filter(|line| line.contains("network")));
        assert_eq!(rules, ["(allow network-outbound (remote tcp \"localhost:4242\"))"]);
    }

    #[test]
    fn a_launcher_that_does_not_confine_or_does_not_start_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        for (name, script, cause) in
            [("open", "shift 2; exec \"$@\"", "forbidden file"), ("broken", "exit 65", "does not start")]
        {
            let launcher = folder.path().join(name);
            fs::write(&launcher, format!("#!/bin/sh\n{script}\n")).unwrap();
            fs::set_permissions(&launcher, fs::Permissions::from_mode(0o755)).unwrap();
            assert!(prove(&launcher).unwrap_err().cause.contains(cause));
        }
    }

    #[cfg(target_os = "macos")]
    #[test]
    fn the_real_launcher_confines() {
        probe().unwrap();
    }
}

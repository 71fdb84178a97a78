//! The bubblewrap sandbox. It uses namespaces to show the program only the parts of the machine that its job allows.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::{fs, io};

use super::common::{readable, shell_with_limits};
use super::filter;
use super::protected::ProtectedPaths;
use crate::error::Obstacle;
use crate::interpreter::{PreparedCommand, on_path};
use crate::job::{Finished, SandboxJob};
use crate::settings::SandboxSettings;
use crate::supervise;

const ISOLATION: [&str; 9] =
    ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"];

/// What bubblewrap prints when the system forbids its namespaces, or the rights that it needs inside them.
const FORBIDDEN: [&str; 4] = ["namespace", "uid map", "Operation not permitted", "Permission denied"];
const ALLOW_NAMESPACES: &str = "allow bubblewrap to create user namespaces (on Ubuntu 24.04, install apparmor-profiles, \
    copy /usr/share/apparmor/extra-profiles/bwrap-userns-restrict to /etc/apparmor.d and reload AppArmor; in a container, \
    its security profile must allow them)";

/// Returns the path of `bwrap` if it works on this machine. Containers and AppArmor often forbid the namespaces that it
/// needs.
pub(crate) fn probe() -> Result<&'static Path, Obstacle> {
    static FOUND: LazyLock<Result<PathBuf, Obstacle>> = LazyLock::new(|| {
        let obstacle = |cause: String, remedy| Obstacle { cause, remedy: Some(remedy) };
        let broken = |cause: &str| {
            obstacle(format!("bubblewrap is installed, but does not work ({cause})"), "repair or upgrade bubblewrap")
        };
        let bwrap =
            on_path("bwrap").ok_or_else(|| obstacle("bubblewrap is not installed".into(), "install bubblewrap"))?;
        let mut trial = Command::new(&bwrap);
        trial.args(["--ro-bind", "/", "/"]).args(ISOLATION).args(["/bin/sh", "-c", ":"]).stdin(Stdio::null());
        let done = trial.output().map_err(|error| broken(&error.to_string()))?;
        match String::from_utf8_lossy(&done.stderr).trim() {
            _ if done.status.success() => Ok(bwrap),
            stderr if FORBIDDEN.iter().any(|phrase| stderr.contains(phrase)) => Err(obstacle(
                format!("bubblewrap is installed, but the system blocks its namespaces ({stderr})"),
                ALLOW_NAMESPACES,
            )),
            stderr => Err(broken(stderr)),
        }
    });
    FOUND.as_deref().map_err(Clone::clone)
}

pub(super) fn run(
    bwrap: &Path,
    job: &SandboxJob<'_>,
    prepared: &PreparedCommand,
    settings: &SandboxSettings,
    protected: &ProtectedPaths,
) -> io::Result<Finished> {
    let [seccomp, temporary, shared] = ["seccomp", "tmp", "shm"].map(|name| prepared.private.join(name));
    fs::write(&seccomp, filter::to_bytes(&filter::always_denied(job.network, true)?))?;
    [&temporary, &shared].into_iter().try_for_each(fs::create_dir)?;

    // The mounts are sorted by path below, so that a mount inside a folder is made after the mount of that folder.
    let mut mounts: Vec<(&str, PathBuf, PathBuf)> = vec![
        ("--bind", temporary, "/tmp".into()),
        ("--bind", shared, "/dev/shm".into()),
        ("--bind", prepared.home.clone(), prepared.home.clone()),
    ];
    let bind = |flag, path: &Path| (flag, path.to_owned(), path.to_owned());
    let is_link = |path: &&PathBuf| path.is_symlink();
    let in_workspace =
        |path: &&PathBuf| job.workspace.as_ref().is_some_and(|workspace| path.starts_with(workspace.folder));
    mounts.extend(
        readable(job, prepared, settings)
            .iter()
            .filter(|path| !(in_workspace(path) && is_link(path)))
            .map(|path| bind("--ro-bind", path)),
    );
    if let Some(workspace) = &job.workspace {
        mounts.push(bind(if workspace.writable { "--bind" } else { "--ro-bind" }, workspace.folder));
        for path in protected.write_protected.iter().filter(|path| workspace.writable && !is_link(path)) {
            // Each parent folder becomes a mount point too, because a mount point cannot be renamed. Renaming a parent
            // would move the protected path away.
            mounts.extend(
                path.ancestors()
                    .skip(1)
                    .take_while(|above| *above != workspace.folder)
                    .map(|above| bind("--bind", above)),
            );
            mounts.push(bind("--ro-bind", path));
        }
    }
    // A read-protected file appears empty. git and programs that read `.env` handle that better than an error.
    let [empty_folder, empty_file] = ["no-files", "no-text"].map(|name| prepared.private.join(name));
    fs::create_dir(&empty_folder).and_then(|()| fs::write(&empty_file, ""))?;
    let cover =
        |path: &PathBuf| ("--ro-bind", if path.is_dir() { &empty_folder } else { &empty_file }.clone(), path.clone());
    mounts.extend(protected.read_protected.iter().chain(&job.hidden).filter(|path| !is_link(path)).map(cover));
    // A hidden folder is covered by an empty one, so there is nothing inside it to mount on.
    mounts.retain(|(.., target)| !job.hidden.iter().any(|folder| target != folder && target.starts_with(folder)));
    mounts.sort_by(|a, b| a.2.cmp(&b.2));
    mounts.dedup();

    let mut command = shell_with_limits(settings, r#"9<"$0""#);
    command.arg(seccomp).arg(bwrap).args(ISOLATION).args(["--seccomp", "9"]).args(job.network.then_some("--share-net"));
    for (flag, source, target) in mounts {
        command.arg(flag).arg(source).arg(target);
    }
    let start = job.workspace.as_ref().map_or(&*prepared.home, |workspace| workspace.folder);
    command.args(["--remount-ro", "/dev", "--remount-ro", "/proc", "--remount-ro", "/", "--chdir"]).arg(start);
    command.arg("--").args(&prepared.command_line).current_dir("/");
    supervise::run(command, |command, _| command.spawn(), job, prepared, settings, "bubblewrap")
}

//! A view of the machine that holds only what the job was given.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::{fs, io};

use super::common::{limited, readable};
use super::filter;
use super::survey::ProtectedPaths;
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

/// The program, if it works here. Containers and AppArmor often forbid the namespaces that it needs.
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
            said if FORBIDDEN.iter().any(|words| said.contains(words)) => Err(obstacle(
                format!("bubblewrap is installed, but the system blocks its namespaces ({said})"),
                ALLOW_NAMESPACES,
            )),
            said => Err(broken(said)),
        }
    });
    FOUND.as_deref().map_err(Clone::clone)
}

pub(super) fn run(
    bwrap: &Path,
    job: &SandboxJob<'_>,
    launch: &PreparedCommand,
    settings: &SandboxSettings,
    survey: &ProtectedPaths,
) -> io::Result<Finished> {
    let [seccomp, temporary, shared] = ["seccomp", "tmp", "shm"].map(|name| launch.private.join(name));
    fs::write(&seccomp, filter::to_bytes(&filter::refusals(job.network, true)?))?;
    [&temporary, &shared].into_iter().try_for_each(fs::create_dir)?;

    // In order of depth, so that what lies inside a folder is mounted over it.
    let mut mounts: Vec<(&str, PathBuf, PathBuf)> = vec![
        ("--bind", temporary, "/tmp".into()),
        ("--bind", shared, "/dev/shm".into()),
        ("--bind", launch.home.clone(), launch.home.clone()),
    ];
    let bind = |flag, path: &Path| (flag, path.to_owned(), path.to_owned());
    let is_link = |path: &&PathBuf| path.is_symlink();
    let in_workspace = |path: &&PathBuf| job.workspace.as_ref().is_some_and(|area| path.starts_with(area.folder));
    mounts.extend(
        readable(job, launch, settings)
            .iter()
            .filter(|path| !(in_workspace(path) && is_link(path)))
            .map(|path| bind("--ro-bind", path)),
    );
    if let Some(area) = &job.workspace {
        mounts.push(bind(if area.writable { "--bind" } else { "--ro-bind" }, area.folder));
        for kept in survey.kept.iter().filter(|path| area.writable && !is_link(path)) {
            // A folder that is a mount cannot be renamed, which would carry the kept path away with it.
            mounts.extend(
                kept.ancestors().skip(1).take_while(|above| *above != area.folder).map(|above| bind("--bind", above)),
            );
            mounts.push(bind("--ro-bind", kept));
        }
    }
    // A closed file reads as empty, which git and the readers of `.env` take better than a refusal.
    let [no_files, no_text] = ["no-files", "no-text"].map(|name| launch.private.join(name));
    fs::create_dir(&no_files).and_then(|()| fs::write(&no_text, ""))?;
    let cover = |path: &PathBuf| ("--ro-bind", if path.is_dir() { &no_files } else { &no_text }.clone(), path.clone());
    mounts.extend(survey.closed.iter().chain(&job.hidden).filter(|path| !is_link(path)).map(cover));
    // There is nothing to mount on inside a folder that is covered.
    mounts.retain(|(.., target)| !job.hidden.iter().any(|folder| target != folder && target.starts_with(folder)));
    mounts.sort_by(|a, b| a.2.cmp(&b.2));
    mounts.dedup();

    let mut command = limited(settings, r#"9<"$0""#);
    command.arg(seccomp).arg(bwrap).args(ISOLATION).args(["--seccomp", "9"]).args(job.network.then_some("--share-net"));
    for (flag, source, target) in mounts {
        command.arg(flag).arg(source).arg(target);
    }
    let start = job.workspace.as_ref().map_or(&*launch.home, |area| area.folder);
    command.args(["--remount-ro", "/dev", "--remount-ro", "/proc", "--remount-ro", "/", "--chdir"]).arg(start);
    command.arg("--").args(&launch.words).current_dir("/");
    supervise::run(command, |command, _| command.spawn(), job, launch, settings, "bubblewrap")
}

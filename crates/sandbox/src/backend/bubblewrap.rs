//! The bubblewrap sandbox. It uses namespaces to show the program only the parts of the machine that its job allows.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::{fs, io};

use super::common::{readable, shell_with_limits};
use super::protected::ProtectedPaths;
use super::{filter, listener};
use crate::error::Obstacle;
use crate::interpreter::on_path;
use crate::job::{Finished, NetworkAccess, SandboxJob};
use crate::prepare::PreparedCommand;
use crate::settings::SandboxSettings;
use crate::supervise;

const ISOLATION: [&str; 9] =
    ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"];

/// A read-only workspace with more entries than this at its top level is mounted whole, and accepts no new files.
const MAX_ENTRIES_MOUNTED: usize = 500;

/// A flag of `bwrap`, the path outside the sandbox, and the path inside it.
type Mount = (&'static str, PathBuf, PathBuf);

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
    prepared: &mut PreparedCommand,
    settings: &SandboxSettings,
    protected: &ProtectedPaths,
) -> io::Result<Finished> {
    let seccomp = prepared.private.join("seccomp");
    fs::write(&seccomp, filter::to_bytes(&filter::always_denied(job.has_full_network(), true)?))?;
    let mut placeholders = Vec::new();
    let mounts = mounts(job, prepared, protected, &mut placeholders)?;

    let is_proxied = matches!(job.network, NetworkAccess::Proxy(_));
    let redirections = if is_proxied { listener::REDIRECTIONS } else { "" };
    let mut command = shell_with_limits(settings, &format!(r#"9<"$0" {redirections}"#));
    command.arg(&seccomp).arg(bwrap).args(ISOLATION).args(["--seccomp", "9"]);
    command.args(job.has_full_network().then_some("--share-net"));
    if is_proxied {
        listener::prepare(&seccomp)?;
        command.args(listener::FLAGS);
        prepared.use_proxy(listener::PORT);
    }
    for (flag, source, target) in &mounts {
        command.arg(flag).arg(source).arg(target);
    }
    command
        .args(["--remount-ro", "/dev", "--remount-ro", "/proc", "--remount-ro", "/", "--chdir"])
        .arg(&prepared.start);
    command.arg("--").args(&prepared.command_line).current_dir("/");
    let spawn = |command: &mut Command, _: &_| {
        let mut child = command.spawn()?;
        if let NetworkAccess::Proxy(serve) = job.network {
            listener::open(&seccomp, &mut child, serve)?;
        }
        Ok(child)
    };
    let finished = supervise::run(command, spawn, job, prepared, settings, "bubblewrap");
    // A link is not a mount point, so the program may have replaced it with a file, which is then part of its output.
    let is_replaced = |path: &PathBuf| path.symlink_metadata().is_ok_and(|data| data.is_file() && data.len() > 0);
    for placeholder in placeholders.into_iter().filter(|path| !is_replaced(path)) {
        let _ = fs::remove_dir(&placeholder).or_else(|_| fs::remove_file(&placeholder));
    }
    remove_mount_points_in_tmp(&mounts, &prepared.private.join("tmp"));
    finished
}

/// Mounting a file at a path below `/tmp`, such as a part of an interpreter that is installed there, leaves an empty file
/// in the sandbox's own `/tmp`. It would count as the program's output.
fn remove_mount_points_in_tmp(mounts: &[Mount], temporary: &Path) {
    let points = mounts.iter().filter_map(|(.., target)| Some(temporary.join(target.strip_prefix("/tmp").ok()?)));
    // The program may have replaced a parent folder with a link that leads outside.
    let is_real = |path: &PathBuf| path.canonicalize().is_ok_and(|real| real == *path);
    for point in points.filter(is_real).filter(|path| path.metadata().is_ok_and(|data| data.len() == 0)) {
        let _ = fs::remove_file(point);
    }
}

/// Returns the mounts in the order in which to make them. `placeholders` receives the entries that they create in the
/// output folder.
fn mounts(
    job: &SandboxJob<'_>,
    prepared: &PreparedCommand,
    protected: &ProtectedPaths,
    placeholders: &mut Vec<PathBuf>,
) -> io::Result<Vec<Mount>> {
    let [temporary, shared] = ["tmp", "shm"].map(|name| prepared.private.join(name));
    [&temporary, &shared].into_iter().try_for_each(fs::create_dir)?;
    let mut mounts = vec![("--bind", temporary, "/tmp".into()), ("--bind", shared, "/dev/shm".into())];
    let is_link = |path: &&PathBuf| path.is_symlink();
    let in_workspace =
        |path: &&PathBuf| job.workspace.as_ref().is_some_and(|workspace| path.starts_with(workspace.folder));
    let readable = readable(prepared);
    mounts.extend(
        readable.iter().filter(|path| !(in_workspace(path) && is_link(path))).map(|path| bind("--ro-bind", path)),
    );
    mounts.extend(prepared.writable.iter().map(|path| bind("--bind", path)));
    match &job.workspace {
        Some(workspace) if workspace.writable => {
            mounts.push(bind("--bind", workspace.folder));
            for path in protected.write_protected.iter().filter(|path| !is_link(path)) {
                // Each parent folder becomes a mount point too, because a mount point cannot be renamed. Renaming a parent
                // would move the protected path away.
                let parents = path.ancestors().skip(1).take_while(|above| *above != workspace.folder);
                mounts.extend(parents.map(|above| bind("--bind", above)));
                mounts.push(bind("--ro-bind", path));
            }
        }
        Some(workspace) => {
            mounts.extend(read_only_workspace(workspace.folder, job.resources.output.as_deref(), placeholders)?);
        }
        None => {}
    }
    // A read-protected file appears empty. git and programs that read `.env` handle that better than an error.
    let [empty_folder, empty_file] = ["no-files", "no-text"].map(|name| prepared.private.join(name));
    fs::create_dir(&empty_folder).and_then(|()| fs::write(&empty_file, ""))?;
    let cover =
        |path: &PathBuf| ("--ro-bind", if path.is_dir() { &empty_folder } else { &empty_file }.clone(), path.clone());
    let hidden = &job.resources.hidden;
    mounts.extend(protected.read_protected.iter().chain(hidden).filter(|path| !is_link(path)).map(cover));
    // A hidden folder is covered by an empty one, so there is nothing inside it to mount on.
    mounts.retain(|(.., target)| !hidden.iter().any(|folder| target != folder && target.starts_with(folder)));
    // A mount inside a folder must be made after the mount of that folder.
    mounts.sort_by(|a, b| a.2.cmp(&b.2));
    mounts.dedup();
    Ok(mounts)
}

/// Returns the mounts of a workspace that the program may only read.
///
/// Many scripts save their result in the working directory. So the output folder is mounted in the workspace's place, with
/// each of the workspace's entries mounted read-only inside it. A new file then lands in the output folder.
fn read_only_workspace(
    workspace: &Path,
    output: Option<&Path>,
    placeholders: &mut Vec<PathBuf>,
) -> io::Result<Vec<Mount>> {
    let entries = Vec::from_iter(fs::read_dir(workspace)?.flatten().take(MAX_ENTRIES_MOUNTED + 1));
    let Some(output) = output.filter(|output| entries.len() <= MAX_ENTRIES_MOUNTED && !output.starts_with(workspace))
    else {
        return Ok(vec![bind("--ro-bind", workspace)]);
    };
    let mut mounts = vec![("--bind", output.into(), workspace.into())];
    for entry in entries {
        let placeholder = output.join(entry.file_name());
        match entry.path().read_link() {
            Ok(target) => std::os::unix::fs::symlink(target, &placeholder)?,
            // The entry may be deleted before the sandbox starts.
            Err(_) => mounts.push(bind("--ro-bind-try", &entry.path())),
        }
        placeholders.push(placeholder);
    }
    Ok(mounts)
}

fn bind(flag: &'static str, path: &Path) -> Mount {
    (flag, path.into(), path.into())
}

//! The Landlock sandbox. Landlock restricts file access, and seccomp blocks what older versions of Landlock allow.
//!
//! Both apply to the calling thread and to the processes that it starts. So a separate thread confines itself and then
//! spawns the program.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope, path_beneath_rules,
};
use rustix::thread::{CapabilitySet, CapabilitySets};

use super::common::{readable, shell_with_limits};
use super::filter;
use super::protected::ProtectedPaths;
use crate::group::Group;
use crate::job::{Finished, SandboxJob, WorkspaceAccess};
use crate::prepare::PreparedCommand;
use crate::settings::SandboxSettings;
use crate::supervise;

/// The newest version of the Landlock ABI that jineng uses. It is the first version that confines signals.
const NEWEST_ABI: u8 = 6;
const DEVICES: [&str; 4] = ["/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"];
const MACHINE_INFO: [&str; 4] = ["/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu"];

/// Returns the newest version that the kernel supports, up to `cap`.
pub(super) fn probe(cap: Option<u8>) -> Result<ABI, String> {
    let mut versions =
        (1..=cap.unwrap_or(NEWEST_ABI).min(NEWEST_ABI)).rev().map(|version| ABI::from(i32::from(version)));
    versions
        .find(|abi| ruleset(*abi).and_then(Ruleset::create).is_ok())
        .ok_or_else(|| "the kernel has no Landlock (Linux 5.13 or later)".into())
}

fn ruleset(abi: ABI) -> Result<Ruleset, landlock::RulesetError> {
    let files =
        Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(AccessFs::from_all(abi))?;
    if abi >= ABI::V6 { files.scope(Scope::from_all(abi)) } else { Ok(files) }
}

pub(super) fn run(
    abi: ABI,
    job: &SandboxJob<'_>,
    prepared: &PreparedCommand,
    settings: &SandboxSettings,
    protected: &ProtectedPaths,
) -> io::Result<Finished> {
    let readable = readable(prepared);
    let (partly_hidden, mut read): (Vec<_>, Vec<_>) =
        readable.into_iter().partition(|path| job.resources.hidden.iter().any(|folder| folder.starts_with(path)));
    read.extend(partly_hidden.iter().flat_map(|folder| paths_except(folder, &job.resources.hidden)));
    let mut list = partly_hidden;
    read.extend(MACHINE_INFO.map(PathBuf::from));
    let mut write: Vec<PathBuf> = DEVICES.map(PathBuf::from).into_iter().chain(prepared.writable.clone()).collect();
    let mut start = prepared.start.clone();
    let mut link_folder = None;
    if let Some(workspace) = &job.workspace {
        list.push(start.clone());
        read.extend(paths_except(workspace.folder, &[&protected.read_protected[..], &job.resources.hidden].concat()));
        if workspace.writable {
            write.extend(paths_except(workspace.folder, &protected.write_protected));
            if !protected.write_protected.is_empty() {
                start =
                    link_folder.insert(LinkFolder::new(workspace, prepared.private.join("workspace"))?).folder.clone();
                write.push(start.clone());
            }
        }
    }
    let network = job.has_full_network();
    let confine = |group: i32| -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        let devices = AccessFs::MakeChar | AccessFs::MakeBlock;
        let rules = path_beneath_rules(&read, AccessFs::from_read(abi))
            .chain(path_beneath_rules(&list, AccessFs::ReadDir))
            .chain(path_beneath_rules(&write, AccessFs::from_all(abi) & !devices));
        ruleset(abi)?.create()?.add_rules(rules)?.restrict_self()?;
        let none = CapabilitySet::empty();
        rustix::thread::set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
        let filters =
            [filter::always_denied(network, false)?, filter::landlock_gaps(abi)?, filter::silently_ignored(group)?];
        Ok(filters.iter().try_for_each(|filter| seccompiler::apply_filter(filter))?)
    };
    let spawn = |command: &mut Command, group: &Group| {
        let confined = || confine(group.id()).map_err(io::Error::other).and_then(|()| command.spawn());
        std::thread::scope(|scope| scope.spawn(confined).join())
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    };
    let mut command = shell_with_limits(settings, "");
    command.arg("sh").args(&prepared.command_line).current_dir(start);
    let mut finished = supervise::run(command, spawn, job, prepared, settings, "landlock")?;
    if let Some(Err(error)) = link_folder.filter(|_| finished.stopped.is_none()).map(LinkFolder::copy_to_workspace) {
        finished.stopped = Some(format!("some of its changes could not be applied: {error}"));
    }
    Ok(finished)
}

/// Returns the fewest paths that cover `folder` except for the `excluded` paths. This is needed because a Landlock rule
/// cannot have exceptions.
fn paths_except(folder: &Path, excluded: &[PathBuf]) -> Vec<PathBuf> {
    // A rule on a link would give access to the link's target.
    if folder.is_symlink() || excluded.iter().any(|path| path == folder) {
        Vec::new()
    } else if excluded.iter().any(|path| path.starts_with(folder)) {
        fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .flat_map(|entry| paths_except(&entry.path(), excluded))
            .collect()
    } else {
        vec![folder.into()]
    }
}

/// A temporary folder of links to the entries of the workspace.
///
/// Landlock cannot allow new files in a folder that contains `.git` without also allowing writes to `.git`. So the
/// program starts in this folder, and the files that it adds here are copied to the workspace afterwards.
struct LinkFolder<'a> {
    workspace: &'a WorkspaceAccess<'a>,
    folder: PathBuf,
    links: Vec<PathBuf>,
}

impl<'a> LinkFolder<'a> {
    fn new(workspace: &'a WorkspaceAccess<'a>, folder: PathBuf) -> io::Result<Self> {
        fs::create_dir(&folder)?;
        let mut links = Vec::new();
        for entry in fs::read_dir(workspace.folder)?.flatten() {
            let link = folder.join(entry.file_name());
            std::os::unix::fs::symlink(entry.path(), &link)?;
            links.push(link);
        }
        Ok(Self { workspace, folder, links })
    }

    fn copy_to_workspace(self) -> io::Result<()> {
        // The walk does not follow links, so it finds only the links and what the program created.
        for entry in ignore::WalkBuilder::new(&self.folder).standard_filters(false).build().flatten().skip(1) {
            let target = self.workspace.folder.join(entry.path().strip_prefix(&self.folder).map_err(io::Error::other)?);
            let is_through_link =
                target.ancestors().take_while(|above| *above != self.workspace.folder).any(Path::is_symlink);
            if (self.workspace.is_write_protected)(&target) || is_through_link {
                if !entry.path_is_symlink() {
                    return Err(io::Error::other(format!("it wrote `{}`, which no skill may write", target.display())));
                }
            } else if entry.file_type().is_some_and(|kind| kind.is_dir()) {
                fs::create_dir_all(&target)?;
            } else if entry.file_type().is_some_and(|kind| kind.is_file()) {
                let draft = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
                fs::copy(entry.path(), &draft)?;
                draft.persist(&target)?;
            }
        }
        match self.links.iter().find(|link| link.symlink_metadata().is_err()).and_then(|link| link.file_name()) {
            Some(name) => Err(io::Error::other(format!(
                "`{}` was not removed, because Landlock cannot delete or rename at the top of the workspace; \
                 install bubblewrap",
                name.display()
            ))),
            None => Ok(()),
        }
    }
}

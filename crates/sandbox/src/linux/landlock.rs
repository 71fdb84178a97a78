//! Landlock for files, with seccomp for what its older versions let through.
//!
//! Both bind the calling thread and what it starts, so a thread of its own is confined and then spawns the program.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope, path_beneath_rules,
};
use rustix::thread::{CapabilitySet, CapabilitySets};

use super::common::{limited, readable};
use super::filter;
use super::survey::ProtectedPaths;
use crate::group::Group;
use crate::interpreter::PreparedCommand;
use crate::job::{Finished, SandboxJob, WorkspaceAccess};
use crate::settings::SandboxSettings;
use crate::supervise;

/// The newest version that is used. It is the one that confines signals.
const NEWEST: u8 = 6;
const DEVICES: [&str; 4] = ["/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"];
const ABOUT_THE_MACHINE: [&str; 4] = ["/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu"];

/// The newest version, up to `cap`, that the kernel has.
pub(super) fn probe(cap: Option<u8>) -> Result<ABI, String> {
    let mut versions = (1..=cap.unwrap_or(NEWEST).min(NEWEST)).rev().map(|version| ABI::from(i32::from(version)));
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
    launch: &PreparedCommand,
    settings: &SandboxSettings,
    survey: &ProtectedPaths,
) -> io::Result<Finished> {
    let readable = readable(job, launch, settings);
    let (holed, mut read): (Vec<_>, Vec<_>) =
        readable.into_iter().partition(|path| job.hidden.iter().any(|folder| folder.starts_with(path)));
    read.extend(holed.iter().flat_map(|folder| around(folder, &job.hidden)));
    let mut list = holed;
    read.extend(ABOUT_THE_MACHINE.map(PathBuf::from));
    let mut write: Vec<PathBuf> = DEVICES.map(PathBuf::from).into_iter().chain([launch.home.clone()]).collect();
    let mut start = launch.home.clone();
    let mut stage = None;
    if let Some(area) = &job.workspace {
        start = area.folder.into();
        list.push(start.clone());
        read.extend(around(area.folder, &[&survey.closed[..], &job.hidden].concat()));
        if area.writable {
            write.extend(around(area.folder, &survey.kept));
            if !survey.kept.is_empty() {
                start = stage.insert(LinkFolder::new(area, launch.private.join("workspace"))?).folder.clone();
                write.push(start.clone());
            }
        }
    }
    let network = job.network;
    let confine = |group: i32| -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        let devices = AccessFs::MakeChar | AccessFs::MakeBlock;
        let rules = path_beneath_rules(&read, AccessFs::from_read(abi))
            .chain(path_beneath_rules(&list, AccessFs::ReadDir))
            .chain(path_beneath_rules(&write, AccessFs::from_all(abi) & !devices));
        ruleset(abi)?.create()?.add_rules(rules)?.restrict_self()?;
        let none = CapabilitySet::empty();
        rustix::thread::set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
        let filters = [filter::refusals(network, false)?, filter::gaps(abi)?, filter::pretences(group)?];
        Ok(filters.iter().try_for_each(|filter| seccompiler::apply_filter(filter))?)
    };
    let spawn = |command: &mut Command, group: &Group| {
        let confined = || confine(group.id()).map_err(io::Error::other).and_then(|()| command.spawn());
        std::thread::scope(|scope| scope.spawn(confined).join())
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    };
    let mut command = limited(settings, "");
    command.arg("sh").args(&launch.words).current_dir(start);
    let mut ended = supervise::run(command, spawn, job, launch, settings, "landlock")?;
    if let Some(Err(error)) = stage.filter(|_| ended.stopped.is_none()).map(LinkFolder::deliver) {
        ended.stopped = Some(format!("its changes were not all made: {error}"));
    }
    Ok(ended)
}

/// The fewest paths that cover `folder` without the `holes`. A Landlock rule has no exceptions.
fn around(folder: &Path, holes: &[PathBuf]) -> Vec<PathBuf> {
    // A rule on a link would open what it points at.
    if folder.is_symlink() || holes.iter().any(|hole| hole == folder) {
        Vec::new()
    } else if holes.iter().any(|hole| hole.starts_with(folder)) {
        fs::read_dir(folder).into_iter().flatten().flatten().flat_map(|entry| around(&entry.path(), holes)).collect()
    } else {
        vec![folder.into()]
    }
}

/// A folder that holds `.git` cannot be opened for new files without opening `.git`. So the program starts in a folder
/// of links to the workspace's entries, and what it adds there is moved over afterwards.
struct LinkFolder<'a> {
    area: &'a WorkspaceAccess<'a>,
    folder: PathBuf,
    links: Vec<PathBuf>,
}

impl<'a> LinkFolder<'a> {
    fn new(area: &'a WorkspaceAccess<'a>, folder: PathBuf) -> io::Result<Self> {
        fs::create_dir(&folder)?;
        let mut links = Vec::new();
        for entry in fs::read_dir(area.folder)?.flatten() {
            let link = folder.join(entry.file_name());
            std::os::unix::fs::symlink(entry.path(), &link)?;
            links.push(link);
        }
        Ok(Self { area, folder, links })
    }

    fn deliver(self) -> io::Result<()> {
        // The walk does not follow links, so it meets only what the program made.
        for entry in ignore::WalkBuilder::new(&self.folder).standard_filters(false).build().flatten().skip(1) {
            let target = self.area.folder.join(entry.path().strip_prefix(&self.folder).map_err(io::Error::other)?);
            let is_through_link =
                target.ancestors().take_while(|above| *above != self.area.folder).any(Path::is_symlink);
            if (self.area.is_kept)(&target) || is_through_link {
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
                "`{}` stays, since Landlock cannot delete or rename at the top of the workspace; install bubblewrap",
                name.display()
            ))),
            None => Ok(()),
        }
    }
}

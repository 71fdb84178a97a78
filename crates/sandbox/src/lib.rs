//! Running a program with only what it was given: bubblewrap where it works, else Landlock with seccomp.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod group;
mod interpreter;
#[cfg(target_os = "linux")]
mod linux;
mod supervise;

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

pub use group::Group;
use serde::Deserialize;

use crate::interpreter::Launch;

/// `[sandbox]` in the config.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Which sandbox to use.
    pub backend: Backend,
    /// Use no more of Landlock than this version has.
    pub landlock_abi: Option<u8>,
    /// Of all its processes together, in MiB.
    pub memory: u32,
    /// What it may put in its scratch folder, and the largest file that it may write anywhere, in MiB.
    pub disk: u32,
    /// How many processes it may have at once.
    pub processes: u32,
    /// More folders to read, for programs and data outside the system's own.
    pub read: Vec<PathBuf>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            backend: Backend::Auto,
            landlock_abi: None,
            memory: 2_048,
            disk: 1_024,
            processes: 128,
            read: Vec::new(),
        }
    }
}

/// A kind of sandbox.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    /// The first that works.
    Auto,
    /// Namespaces, through the `bwrap` program.
    Bubblewrap,
    /// Landlock with seccomp.
    Landlock,
}

/// What to run.
pub enum Program {
    /// A file, with its content.
    Script(PathBuf, Vec<u8>),
    /// A command line for bash.
    Command(String),
}

/// A program, and all that it may use.
pub struct Job<'a> {
    /// What to run.
    pub program: Program,
    /// Its arguments.
    pub arguments: Vec<String>,
    /// A folder that it may read.
    pub skill: &'a Path,
    /// The folders inside that one that it may not read.
    pub hidden: Vec<PathBuf>,
    /// Where it starts, if it may see the workspace.
    pub workspace: Option<Area<'a>>,
    /// Whether it has the network, all of it.
    pub network: bool,
    /// Its variables, beside the few that any program needs.
    pub environment: Vec<(String, String)>,
    /// Its input. With none, it shares this process's standard streams.
    pub stdin: Option<Vec<u8>>,
    /// Run it with no sandbox. The limits and the bare environment still apply.
    pub unconfined: bool,
    /// Asked often. The program is killed once it says yes.
    pub must_stop: &'a dyn Fn() -> bool,
}

/// The workspace, and the absolute paths in it that are set apart.
pub struct Area<'a> {
    /// With its links resolved.
    pub folder: &'a Path,
    /// Whether it may be changed.
    pub writable: bool,
    /// What may not be read.
    pub is_closed: &'a dyn Fn(&Path) -> bool,
    /// What may not be written.
    pub is_kept: &'a dyn Fn(&Path) -> bool,
}

/// How a program ended.
#[derive(Debug)]
pub struct Ended {
    /// Its exit code; 128 and the signal's number if one killed it.
    pub code: i32,
    /// What it printed, unless that went straight to this process's own streams.
    pub stdout: Vec<u8>,
    /// Likewise.
    pub stderr: Vec<u8>,
    /// The limit or rule that it broke.
    pub stopped: Option<String>,
    /// `bubblewrap`, `landlock` or `none`.
    pub sandbox: &'static str,
}

/// Why a sandbox cannot be used.
#[derive(Debug, Clone)]
pub struct Obstacle {
    /// What is missing or forbidden.
    pub cause: String,
    /// What the user can do about it, if anything.
    pub remedy: Option<&'static str>,
}

/// Why a program did not start.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// No sandbox works here.
    #[error("there is no sandbox on this machine: {}", .0.cause)]
    Unavailable(Obstacle),
    /// Nothing here can run it.
    #[error("{0}")]
    Interpreter(String),
    /// From the system.
    #[error("the script cannot be started: {0}")]
    Io(#[from] io::Error),
}

/// Why bubblewrap, the stronger sandbox, cannot be used although the settings allow it.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub fn bubblewrap_obstacle(settings: &Settings) -> Option<Obstacle> {
    #[cfg(target_os = "linux")]
    if settings.backend != Backend::Landlock {
        return linux::bubblewrap::probe().err();
    }
    None
}

/// Runs a job to its end. Nothing that it started outlives it.
pub fn run(job: &Job<'_>, settings: &Settings) -> Result<Ended, Error> {
    if !cfg!(target_os = "linux") && !job.unconfined {
        let cause = format!("jineng has none for {}", std::env::consts::OS);
        return Err(Error::Unavailable(Obstacle { cause, remedy: None }));
    }
    let scratch = tempfile::Builder::new().prefix("jineng-").tempdir()?;
    let launch = Launch::prepare(job, &dunce::canonicalize(scratch.path())?)?;
    #[cfg(target_os = "linux")]
    if !job.unconfined {
        return linux::run(job, &launch, settings);
    }
    let mut command = Command::new(&launch.words[0]);
    command.args(&launch.words[1..]).current_dir(job.workspace.as_ref().map_or(&*launch.home, |area| area.folder));
    Ok(supervise::run(command, |command, _| command.spawn(), job, &launch, settings, "none")?)
}

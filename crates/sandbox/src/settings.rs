//! The `[sandbox]` section of the config.

use std::path::PathBuf;

use serde::Deserialize;

/// The settings under `[sandbox]` in the config.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SandboxSettings {
    /// Which sandbox to use on Linux.
    pub backend: SandboxBackend,
    /// The highest version of the Landlock ABI to use.
    pub landlock_abi: Option<u8>,
    /// The memory limit for all of a program's processes together, in MiB.
    pub memory: u32,
    /// The size limit of a program's scratch and output folders together, and of any single file that it writes anywhere, in MiB.
    pub disk: u32,
    /// How many processes a program may have at once.
    pub processes: u32,
    /// Extra folders that a program may read, for programs and data outside the system folders.
    pub read: Vec<PathBuf>,
}

impl Default for SandboxSettings {
    fn default() -> Self {
        Self {
            backend: SandboxBackend::Auto,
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
pub enum SandboxBackend {
    /// The first sandbox that works on this machine.
    Auto,
    /// Namespaces, through the `bwrap` program.
    Bubblewrap,
    /// Landlock with seccomp.
    Landlock,
}

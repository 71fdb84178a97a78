//! The `[sandbox]` section of the config.

use std::path::PathBuf;

use serde::Deserialize;

/// `[sandbox]` in the config.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SandboxSettings {
    /// Which sandbox to use.
    pub backend: SandboxBackend,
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
    /// The first that works.
    Auto,
    /// Namespaces, through the `bwrap` program.
    Bubblewrap,
    /// Landlock with seccomp.
    Landlock,
}

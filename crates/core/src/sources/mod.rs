//! Where skills come from: folders on disk, Claude Code's plugins, the built-in skills and uploads.

mod built_in;
pub(crate) mod plugins;
mod roots;
mod uploads;

pub use built_in::BuiltIn;
pub(crate) use roots::SkillSources;
pub use uploads::UploadCache;

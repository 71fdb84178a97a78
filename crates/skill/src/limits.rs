//! The length limits that the Agent Skills standard sets for frontmatter fields.

/// The longest `description`, in characters.
pub const MAX_DESCRIPTION: usize = 1024;
/// The longest `compatibility`, in characters.
pub(crate) const MAX_COMPATIBILITY: usize = 500;

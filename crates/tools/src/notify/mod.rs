//! The `notification` tool, which sends a message to a recipient that the user configured.
//!
//! `channel` reads the config. `tool` chooses the channel and splits a long message. `recipient` sends each part in the
//! format of the channel's service.

pub(crate) mod channel;
mod recipient;
pub(crate) mod tool;

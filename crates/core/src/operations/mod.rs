//! What a [`ReadSession`](crate::ReadSession) can do. Each operation is defined here once, for every interface.

mod folder_names;
pub mod list;
pub mod load;
pub mod locate;
pub mod read;
mod record_use;
pub mod search;
pub mod shell;
pub mod standard;
mod surroundings;
mod teach;
pub mod usage;

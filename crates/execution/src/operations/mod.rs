//! The operations of a session and of an executor, one group in each file.

pub mod act;
mod add_file;
pub mod context;
pub mod grant;
mod load;
mod offered_tools;
pub mod runs;
pub mod setup;
mod unrecorded;

//! The operations of a session and of an executor, one group in each file.

pub mod act;
pub mod context;
pub mod grant;
mod load;
mod offered_tools;
mod runs;
pub mod setup;
mod unrecorded;

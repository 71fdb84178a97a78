//! Each operation, defined once.

pub mod check;
mod enable;
mod find;
pub mod list;
pub mod load;
pub mod read;
pub mod shell;

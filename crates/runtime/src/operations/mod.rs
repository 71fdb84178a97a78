//! Each operation, defined once.

pub mod author;
pub mod check;
pub mod doctor;
mod enable;
mod find;
pub mod grant;
pub mod hub;
pub mod inspect;
pub mod install;
pub mod list;
pub mod load;
pub mod read;
pub mod run;
pub mod runs;
pub mod shell;
pub mod test;
pub mod tools;
pub(crate) mod underway;
mod vacate;

//! The tables behind `sql`. They are kept in an SQLite file, are updated by file, and can be deleted at any time.
//!
//! `profile` reads each cell's value and notes what is odd about each column. `store` keeps the values, and the profile
//! of each file's tables.

pub(crate) mod profile;
pub(crate) mod store;

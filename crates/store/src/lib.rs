//! Durable state: grants, runs, storage, uploads, agents, tokens, schedules and usage, in SQLite or PostgreSQL.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod access;
mod changes;
mod clock;
mod dialect;
mod error;
mod foreign;
mod grants;
mod limits;
mod postgres;
mod requests;
mod runs;
mod schedules;
mod sql;
mod sqlite;
mod storage;
mod store;
mod uploads;
mod uses;
mod vacate;

pub use access::StoredToken;
pub use error::Error;
pub use foreign::read_foreign;
pub use grants::Grant;
pub use limits::MAX_STORED;
pub use requests::{EVERYONE, Stamp, StoredRequest, asker_of_token};
pub use runs::{Retention, StoredRun};
pub use schedules::StoredSchedule;
pub use store::{Owner, Store};
pub use uploads::{Revision, Upload};
pub use uses::Uses;

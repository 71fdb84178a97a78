//! Stores jineng's durable state in SQLite or PostgreSQL: grants, run records, skills' key-value storage, uploads,
//! agents, tokens, schedules and usage.
//!
//! A caller opens a [`Store`] (`store`). `sqlite` or `postgres` makes the connections and applies the migrations, which
//! `dialect` adapts to each database. Each kind of data has a module that adds methods to [`Store`]: `grants`, `runs`,
//! `storage`, `uploads`, `access`, `schedules`, `requests` and `uses`. These methods send their queries through `sql`,
//! which lets the same query run on SQLite, on PostgreSQL and behind a connection pooler.
//!
//! Several servers can share one database. `changes` tells each of them when uploads, agents or tokens change. `vacate`
//! deletes the data of an uninstalled skill, and `foreign` reads the SQLite files of other programs.
//!
//! This crate is internal to jineng and makes no stability promise. Depend on the `jineng` crate instead.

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

pub use access::{StoredAgent, StoredToken};
pub use error::Error;
pub use foreign::read_foreign;
pub use grants::Grant;
pub use limits::MAX_STORED;
pub use requests::{EVERYONE, Stamp, StoredRequest, asker_of_token};
pub use runs::{Retention, RunSelection, RunStanding, StoredRun};
pub use schedules::StoredSchedule;
pub use store::{Owner, Store};
pub use uploads::{Revision, Upload};
pub use uses::Uses;

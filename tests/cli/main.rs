//! The `jineng` binary, run as a user runs it, in a home folder of its own. `library` tests the public Rust API.
#![allow(clippy::unwrap_used)]

mod agent;
mod alerts;
mod archives;
mod audit;
mod authoring;
mod blockcell;
mod built_in;
mod commands;
mod connect;
#[cfg(unix)]
mod conversations;
mod crypto;
mod evals;
#[cfg(all(unix, debug_assertions))]
mod failpoints;
mod finance;
mod futures;
mod gate;
mod guided_setup;
mod hook;
mod hubs;
mod installs;
mod library;
mod limits;
#[cfg(unix)]
mod manual;
mod markets;
mod mcp;
mod mistakes;
mod model;
mod own_tests;
#[cfg(target_os = "linux")]
mod pressure;
mod promises;
mod providers;
mod repositories;
mod roots;
mod routing;
#[cfg(unix)]
mod saved_turns;
mod schedules;
mod scripts;
mod serve;
mod servers;
mod shell;
mod stand_in;
mod stored;
#[cfg(unix)]
mod terminal;
mod tools;
mod transcripts;
mod uploads;
mod usage;
mod versions;
mod world;

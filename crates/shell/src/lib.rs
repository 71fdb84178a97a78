//! A read-only bash over mounted folders. It starts no process, has no network, and knows nothing about skills.
//!
//! A caller creates a [`Shell`] from one or more [`Mount`]s. A command line then moves through these modules:
//!
//! 1. `shell` sends it to the `worker` thread, and enforces the limits on time and output.
//! 2. The worker runs it in bashkit, a bash interpreter written in Rust. `interpreter` configures bashkit: it removes
//!    the commands that write, and adds those in `commands`, such as `grep`, `awk` and `sql`.
//! 3. Each of the added commands gets its arguments, streams and files from `invocation`.
//! 4. All files are read through `vfs`, the virtual file system. It hides excluded paths, converts documents to
//!    Markdown with `jineng-documents`, and decodes text. Its journal records which files were read and whether a
//!    limit was reached.
//! 5. [`Shell::stream`] passes the output on unchanged. [`Shell::answer`] gives it to `output`, which labels table
//!    rows and cuts the text to a token budget.
//!
//! `search` and `sql` do not read every file each time. They keep an `index` and the `tables` in a cache folder, and
//! update them for the files that have changed.
//!
//! To add a command, write a module in `commands` and list it in `commands/mod.rs`.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod commands;
mod index;
mod interpreter;
mod invocation;
mod limits;
mod outline;
mod output;
mod pattern;
mod resources;
mod shell;
mod tables;
mod vfs;
mod worker;

pub use resources::EmbedderFn;
pub use shell::{Answer, Shell, ShellSettings, THREAD_NAME};
pub use vfs::mount::{HiddenFilter, Mount, UnknownEncoding};

//! Prepares the output of a command line for a model, so that it is clear and costs few tokens.
//!
//! `capture` collects the output, `trace` finds the file and line that each line came from, `labels` adds headings
//! and table headers, and `budget` cuts the result. `sources` lists the files that it came from. Only the final output is changed, never the data inside a pipe.

pub(crate) mod budget;
pub(crate) mod capture;
mod labels;
pub(crate) mod sources;
mod trace;

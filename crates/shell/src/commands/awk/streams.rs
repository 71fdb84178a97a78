//! The files and commands that a program has open. `io` has the operations on them.

use std::io::{BufRead, BufReader};

use rustc_hash::FxHashMap;

use super::value::AwkText;
use crate::vfs::content::FileContent;

#[derive(Default)]
pub(super) struct OpenStreams {
    pub current: Option<RecordReader>,
    /// How many of `ARGV` have been used.
    pub used: usize,
    pub has_read_a_file: bool,
    /// What `getline` has open, by file name or command.
    pub readers: FxHashMap<AwkText, RecordReader>,
    /// What has been printed to each command, which runs when it is closed.
    pub pipes: Vec<(AwkText, Vec<u8>)>,
}

pub(super) struct RecordReader {
    pub input: Box<dyn BufRead>,
    /// Records cut in advance, last first, when `RS` is more than one byte.
    pub ahead: Vec<AwkText>,
}

impl RecordReader {
    pub fn new(content: FileContent) -> Self {
        Self { input: Box::new(BufReader::new(content.reader())), ahead: Vec::new() }
    }
}

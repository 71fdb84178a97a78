//! The files and commands that a program has open. `io` has the operations on them.

use std::io::{BufRead, BufReader};

use rustc_hash::FxHashMap;

use super::value::AwkText;
use crate::vfs::content::FileContent;

#[derive(Default)]
pub(super) struct OpenStreams {
    /// The file from which the main input is being read.
    pub current: Option<RecordReader>,
    /// The index of the last element of `ARGV` that was used.
    pub argv_index: usize,
    pub has_read_a_file: bool,
    /// The inputs that `getline` has open, by file name or command.
    pub readers: FxHashMap<AwkText, RecordReader>,
    /// The text that has been printed to each command. A command runs only when its pipe is closed.
    pub pipes: Vec<(AwkText, Vec<u8>)>,
}

pub(super) struct RecordReader {
    pub input: Box<dyn BufRead>,
    /// If `RS` is not a single byte, the whole input is split at once. This holds the remaining records in reverse
    /// order.
    pub pending: Vec<AwkText>,
}

impl RecordReader {
    pub fn new(content: FileContent) -> Self {
        Self { input: Box::new(BufReader::new(content.reader())), pending: Vec::new() }
    }
}

//! Blocking readers and writers over bashkit's async pipes.

use std::io::{self, ErrorKind, Read, Write};

use bashkit::{CommandInput, CommandOutput};
use tokio::runtime::Handle;

use crate::limits::MAX_LINE;

/// The standard output or standard error of a command.
pub(crate) struct CommandWriter {
    pub(super) output: CommandOutput,
    pub(super) handle: Handle,
}

impl Write for CommandWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // bashkit's pipes hold 4 KiB. They are filled on the thread that empties them, because switching threads that
        // often would take most of the time.
        let (output, owned) = (self.output.clone(), bytes.to_vec());
        let written = self.handle.block_on(self.handle.spawn(async move { output.write_all(&owned).await }));
        written.unwrap_or(Err(bashkit::Error::Cancelled)).map(|()| bytes.len()).map_err(to_io_error)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The standard input of a command.
pub(super) struct StdinReader {
    input: CommandInput,
    handle: Handle,
    chunk: io::Cursor<Vec<u8>>,
}

impl StdinReader {
    pub fn new(input: CommandInput, handle: Handle) -> Self {
        Self { input, handle, chunk: io::Cursor::default() }
    }
}

impl Read for StdinReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.position() == self.chunk.get_ref().len() as u64 {
            self.chunk = io::Cursor::new(
                self.handle.block_on(self.input.read_chunk()).map_err(to_io_error)?.unwrap_or_default(),
            );
        }
        self.chunk.read(buffer)
    }
}

pub(super) fn to_io_error(error: bashkit::Error) -> io::Error {
    match error {
        bashkit::Error::Io(error) => error,
        // The whole command line has been stopped, and the shell reports why. So the command ends without a message.
        bashkit::Error::Cancelled | bashkit::Error::ResourceLimit(bashkit::LimitExceeded::Timeout(_)) => {
            ErrorKind::BrokenPipe.into()
        }
        other => io::Error::new(ErrorKind::FileTooLarge, other.to_string()),
    }
}

/// Reads into `line` up to and including the byte `end`. Returns false at the end of the input, and fails if the line
/// is longer than [`MAX_LINE`].
pub(crate) fn read_line(reader: &mut impl io::BufRead, end: u8, line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    match io::BufRead::read_until(&mut reader.take(MAX_LINE as u64), end, line)? {
        MAX_LINE => {
            Err(io::Error::new(ErrorKind::FileTooLarge, format!("a line is longer than {} MiB", MAX_LINE >> 20)))
        }
        length => Ok(length > 0),
    }
}

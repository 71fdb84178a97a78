//! One invocation of a command: its arguments, its streams, and its view of the mounts.

use std::collections::HashMap;
use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bashkit::{
    Command, CommandContext, CommandInput, CommandOutput, CommandStatus, ExecOptions, FileSystem, async_trait,
};
use tokio::runtime::Handle;

use super::Run;
use crate::interpreter::{MAX_OUTPUT, Place, World, interpreter};
use crate::shell::LIMIT_MESSAGE;
use crate::vfs::{Content, Kind, Node, Vfs, join, reason};

const MAX_DEPTH: usize = 4;
/// The longest line, in bytes.
pub(super) const MAX_LINE: usize = 64 << 20;

/// Why a command ends early.
#[derive(Debug)]
pub(crate) enum Fault {
    /// Its reader has gone, or its time is up.
    Io(io::Error),
    /// It cannot do what was asked: exit 2.
    Invalid(String),
    /// It would exceed a limit, so the whole command line fails.
    Limit(String),
    /// It has printed its help.
    Helped,
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        if error.kind() == ErrorKind::FileTooLarge { Self::Limit(error.to_string()) } else { Self::Io(error) }
    }
}

impl From<String> for Fault {
    fn from(message: String) -> Self {
        Self::Invalid(message)
    }
}

impl From<&str> for Fault {
    fn from(message: &str) -> Self {
        Self::Invalid(message.into())
    }
}

pub(crate) struct Adapter {
    pub run: Run,
    pub world: Arc<World>,
    pub depth: usize,
}

#[async_trait]
impl Command for Adapter {
    async fn execute(&self, context: CommandContext<'_>) -> bashkit::Result<CommandStatus> {
        let (stop, handle, run) = (StopOnDrop::default(), Handle::current(), self.run);
        let sink = |output: &CommandOutput| Sink { output: output.clone(), handle: handle.clone() };
        let mut call = Call {
            name: context.name.to_owned(),
            args: context.args.to_vec(),
            env: context.env.clone(),
            out: BufWriter::with_capacity(16 << 10, sink(&context.stdout)),
            err: sink(&context.stderr),
            folder: context.cwd.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
            stdin: context.stdin.clone(),
            devices: context.fs.clone(),
            stopped: stop.0.clone(),
            world: self.world.clone(),
            depth: self.depth,
            handle: handle.clone(),
        };
        match tokio::task::spawn_blocking(move || call.carry_out(run)).await {
            Ok(code) => Ok(CommandStatus::with_code(code)),
            Err(_) => {
                let message = format!("{}: failed unexpectedly", context.name);
                self.world.vfs.journal.limit(&message);
                context.stderr.write_all((message + "\n").as_bytes()).await.map(|()| CommandStatus::with_code(2))
            }
        }
    }
}

/// bashkit ends a command by dropping its future, which a thread would not notice.
#[derive(Default)]
struct StopOnDrop(Arc<AtomicBool>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

pub(crate) struct Call {
    pub name: String,
    pub args: Vec<String>,
    pub env: HashMap<String, String>,
    pub out: BufWriter<Sink>,
    pub stopped: Arc<AtomicBool>,
    err: Sink,
    folder: String,
    stdin: CommandInput,
    /// bashkit's view, which adds `/dev/fd/N` for `<(...)`.
    devices: Arc<dyn FileSystem>,
    world: Arc<World>,
    depth: usize,
    handle: Handle,
}

/// What a command line inside a command gave.
pub(crate) struct Nested {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub code: i32,
}

impl Call {
    fn carry_out(&mut self, run: Run) -> i32 {
        let outcome = run(self);
        let (code, message) = match outcome.and_then(|code| Ok(self.out.flush().map(|()| code)?)) {
            Ok(code) => return code,
            Err(Fault::Helped) => return 0,
            Err(Fault::Io(error)) if error.kind() == ErrorKind::BrokenPipe => return 141,
            Err(Fault::Io(error)) => (2, reason(&error)),
            Err(Fault::Invalid(message)) => (2, message),
            Err(Fault::Limit(message)) => {
                self.vfs().journal.limit(&format!("{}: {message}", self.name));
                (2, message)
            }
        };
        self.complain(&message);
        code
    }

    pub fn vfs(&self) -> &Arc<Vfs> {
        &self.world.vfs
    }

    /// Parses the arguments. `-5` stands for `number_flag=5`, if there is such a flag and it is no flag's value.
    pub fn options<T: clap::Parser>(&mut self, number_flag: Option<&str>) -> Result<T, Fault> {
        let wants_value = |word: &String| {
            let is_it =
                |flag: &clap::Arg| flag.get_short().is_some_and(|short| word.starts_with('-') && word.ends_with(short));
            word == "--" || T::command().get_arguments().any(|flag| flag.get_action().takes_values() && is_it(flag))
        };
        let mut words = vec![self.name.clone()];
        for word in &self.args {
            let number = word.strip_prefix('-').filter(|digits| digits.parse::<u64>().is_ok());
            match number_flag.zip(number).filter(|_| !words.last().is_some_and(wants_value)) {
                Some((flag, number)) => words.push(format!("{flag}={number}")),
                None => words.push(word.clone()),
            }
        }
        T::try_parse_from(words).map_err(|error| match error.kind() {
            clap::error::ErrorKind::DisplayHelp => {
                write!(self.out, "{error}").map_or_else(Fault::from, |()| Fault::Helped)
            }
            _ => {
                let complaint = error.to_string();
                let complaint = complaint.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
                Fault::Invalid(format!("{}; see {} --help", jineng_text::one_line(complaint), self.name))
            }
        })
    }

    /// Fails once the command line has been stopped. A loop that may not print calls this.
    pub fn check(&self) -> io::Result<()> {
        if self.stopped.load(Ordering::Relaxed) { Err(ErrorKind::BrokenPipe.into()) } else { Ok(()) }
    }

    /// Prints `name: message` on standard error.
    pub fn complain(&mut self, message: &str) {
        let line = format!("{}: {message}\n", self.name);
        self.write_error(line.as_bytes());
    }

    pub fn complain_of(&mut self, operand: &str, error: &io::Error) {
        self.complain(&format!("{operand}: {}", reason(error)));
    }

    pub fn write_error(&mut self, bytes: &[u8]) {
        // Standard output goes first, to keep their order. A closed stream is no reason to fail here.
        let _ = self.out.flush();
        let _ = self.err.write_all(bytes);
    }

    pub fn find(&self, operand: &str) -> io::Result<Node> {
        match self.vfs().find(&join(&self.folder, operand))? {
            _ if operand.is_empty() => Err(ErrorKind::NotFound.into()),
            node if node.kind == Kind::File && operand.ends_with('/') => Err(ErrorKind::NotADirectory.into()),
            node => Ok(node),
        }
    }

    /// Opens a file, or `-` for standard input.
    pub fn open(&self, operand: &str) -> io::Result<Content> {
        match operand {
            "-" | "/dev/stdin" => {
                let stdin =
                    Stdin { input: self.stdin.clone(), handle: self.handle.clone(), chunk: io::Cursor::default() };
                Ok(Content { head: Vec::new(), rest: Some(Box::new(stdin)) })
            }
            "/dev/null" => Ok(Content::whole(Vec::new())),
            _ if operand.starts_with("/dev/fd/") => {
                self.handle.block_on(self.devices.read_file(Path::new(operand))).map(Content::whole).map_err(as_io)
            }
            _ => {
                let file = self.find(operand)?;
                self.vfs().journal.source(&file.path);
                self.vfs().open(&file)
            }
        }
    }

    /// Every file at or below the operands, or below the current folder, with the name to show for it.
    pub fn files_below(&self, operands: &[String]) -> Result<Vec<(String, Node)>, Fault> {
        let here = [".".to_owned()];
        let mut ahead = Vec::new();
        for operand in if operands.is_empty() { &here } else { operands }.iter().rev() {
            ahead
                .push((operand.clone(), self.find(operand).map_err(|error| format!("{operand}: {}", reason(&error)))?));
        }
        let mut files = Vec::new();
        while let Some((shown, node)) = ahead.pop() {
            self.check()?;
            match node.kind {
                Kind::File => files.push((shown.trim_start_matches("./").to_owned(), node)),
                Kind::LinkToFolder => {}
                Kind::Folder => {
                    let children =
                        self.vfs().list(&node)?.into_iter().rev().filter(|child| !child.name().starts_with(['.', '~']));
                    ahead.extend(
                        children.map(|child| (format!("{}/{}", shown.trim_end_matches('/'), child.name()), child)),
                    );
                }
            }
        }
        Ok(files)
    }

    /// Runs a command line in a new interpreter over the same mounts.
    pub fn nested(&self, command: &str, words: &[String], stdin: Vec<u8>) -> Result<Nested, Fault> {
        if self.depth >= MAX_DEPTH {
            return Err(Fault::Limit(format!("commands are nested more than {MAX_DEPTH} deep")));
        }
        let guards = !super::guarded::NAMES.contains(&&*self.name);
        let builder =
            interpreter(&self.world, &Place { folder: &self.folder, depth: self.depth + 1, guards, streams: false });
        let mut builder = self.env.iter().fold(builder, |builder, (name, value)| builder.env(name, value));
        // Each interpreter has a `/dev/fd` of its own, so what `<(...)` gave is handed over under another name.
        let mut words = words.to_vec();
        for word in words.iter_mut().filter(|word| word.starts_with("/dev/fd/")) {
            let bytes = self.open(word)?.into_bytes(MAX_OUTPUT)?;
            *word = word.replace("/dev/fd/", "/pipe-");
            builder = builder.mount_readonly_text(&*word, String::from_utf8_lossy(&bytes));
        }
        let (mut bash, options) = (builder.build(), ExecOptions::new().positional(words).stdin(stdin));
        let result = self.handle.block_on(bash.exec_with_options(command, options)).map_err(|error| match error {
            bashkit::Error::Parse { .. } => Fault::Invalid(error.to_string()),
            bashkit::Error::Io(error) => Fault::Invalid(reason(&error)),
            _ => Fault::Limit(error.to_string()),
        })?;
        if let Some(found) = LIMIT_MESSAGE.find(result.stderr.as_bytes()) {
            self.vfs().journal.limit(&String::from_utf8_lossy(found.as_bytes()));
        }
        if result.stdout_truncated {
            return Err(Fault::Limit("the output is too large".into()));
        }
        Ok(Nested {
            stdout: result.stdout.as_bytes().to_vec(),
            stderr: result.stderr.as_bytes().to_vec(),
            code: result.exit_code,
        })
    }
}

pub(crate) struct Sink {
    output: CommandOutput,
    handle: Handle,
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.handle.block_on(self.output.write_all(bytes)).map(|()| bytes.len()).map_err(as_io)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Stdin {
    input: CommandInput,
    handle: Handle,
    chunk: io::Cursor<Vec<u8>>,
}

impl Read for Stdin {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.position() == self.chunk.get_ref().len() as u64 {
            self.chunk =
                io::Cursor::new(self.handle.block_on(self.input.read_chunk()).map_err(as_io)?.unwrap_or_default());
        }
        self.chunk.read(buffer)
    }
}

fn as_io(error: bashkit::Error) -> io::Error {
    match error {
        bashkit::Error::Io(error) => error,
        // The command line has been stopped, and says why itself.
        bashkit::Error::Cancelled | bashkit::Error::ResourceLimit(bashkit::LimitExceeded::Timeout(_)) => {
            ErrorKind::BrokenPipe.into()
        }
        other => io::Error::new(ErrorKind::FileTooLarge, other.to_string()),
    }
}

/// Reads up to and including `end`, refusing a line longer than [`MAX_LINE`]. Returns false at the end of input.
pub(super) fn read_line(reader: &mut impl io::BufRead, end: u8, line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    match io::BufRead::read_until(&mut reader.take(MAX_LINE as u64), end, line)? {
        MAX_LINE => {
            Err(io::Error::new(ErrorKind::FileTooLarge, format!("a line is longer than {} MiB", MAX_LINE >> 20)))
        }
        length => Ok(length > 0),
    }
}

//! One invocation of a command: its arguments, its streams, and its view of the mounts.

use std::collections::HashMap;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bashkit::{CommandInput, ExecOptions, FileSystem};
use tokio::runtime::Handle;

use super::error::CommandError;
use super::streams::{CommandWriter, StdinReader, as_io};
use crate::limits::{MAX_OUTPUT, find_limit_message};
use crate::resources::{GUARDED_COMMANDS, InterpreterOptions, ShellResources};
use crate::vfs::content::FileContent;
use crate::vfs::error::reason;
use crate::vfs::filesystem::Vfs;
use crate::vfs::node::{NodeKind, VfsNode};
use crate::vfs::path::join;

const MAX_DEPTH: usize = 4;

pub(crate) struct CommandCall {
    pub name: String,
    pub args: Vec<String>,
    pub env: HashMap<String, String>,
    pub out: BufWriter<CommandWriter>,
    pub stopped: Arc<AtomicBool>,
    pub(super) err: CommandWriter,
    pub(super) folder: String,
    pub(super) stdin: CommandInput,
    /// bashkit's view, which adds `/dev/fd/N` for `<(...)`.
    pub(super) devices: Arc<dyn FileSystem>,
    pub(super) world: Arc<ShellResources>,
    pub(super) depth: usize,
    pub(super) handle: Handle,
}

/// What a command line inside a command gave.
pub(crate) struct NestedOutput {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub code: i32,
}

impl CommandCall {
    pub fn vfs(&self) -> &Arc<Vfs> {
        &self.world.vfs
    }

    /// Parses the arguments. `-5` stands for `number_flag=5`, if there is such a flag and it is no flag's value.
    pub fn options<T: clap::Parser>(&mut self, number_flag: Option<&str>) -> Result<T, CommandError> {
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
                write!(self.out, "{error}").map_or_else(CommandError::from, |()| CommandError::HelpPrinted)
            }
            _ => {
                let complaint = error.to_string();
                let complaint = complaint.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
                CommandError::Invalid(format!("{}; see {} --help", jineng_text::one_line(complaint), self.name))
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

    pub fn find(&self, operand: &str) -> io::Result<VfsNode> {
        match self.vfs().find(&join(&self.folder, operand))? {
            _ if operand.is_empty() => Err(ErrorKind::NotFound.into()),
            node if node.kind == NodeKind::File && operand.ends_with('/') => Err(ErrorKind::NotADirectory.into()),
            node => Ok(node),
        }
    }

    /// Opens a file, or `-` for standard input.
    pub fn open(&self, operand: &str) -> io::Result<FileContent> {
        match operand {
            "-" | "/dev/stdin" => {
                let stdin = StdinReader::new(self.stdin.clone(), self.handle.clone());
                Ok(FileContent { head: Vec::new(), rest: Some(Box::new(stdin)) })
            }
            "/dev/null" => Ok(FileContent::whole(Vec::new())),
            _ if operand.starts_with("/dev/fd/") => {
                self.handle.block_on(self.devices.read_file(Path::new(operand))).map(FileContent::whole).map_err(as_io)
            }
            _ => {
                let file = self.find(operand)?;
                self.vfs().journal.source(&file.path);
                self.vfs().open(&file)
            }
        }
    }

    /// Every file at or below the operands, or below the current folder, with the name to show for it.
    pub fn files_below(&self, operands: &[String]) -> Result<Vec<(String, VfsNode)>, CommandError> {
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
                NodeKind::File => files.push((shown.trim_start_matches("./").to_owned(), node)),
                NodeKind::LinkToFolder => {}
                NodeKind::Folder => {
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
    pub fn nested(&self, command: &str, words: &[String], stdin: Vec<u8>) -> Result<NestedOutput, CommandError> {
        if self.depth >= MAX_DEPTH {
            return Err(CommandError::Limit(format!("commands are nested more than {MAX_DEPTH} deep")));
        }
        let guards = !GUARDED_COMMANDS.contains(&&*self.name);
        let builder = (self.world.interpreter_builder)(
            &self.world,
            &InterpreterOptions { folder: &self.folder, depth: self.depth + 1, guards, streams: false },
        );
        let mut builder = self.env.iter().fold(builder, |builder, (name, value)| builder.env(name, value));
        // Each interpreter has a `/dev/fd` of its own, so what `<(...)` gave is handed over under another name.
        let mut words = words.to_vec();
        for word in words.iter_mut().filter(|word| word.starts_with("/dev/fd/")) {
            let bytes = self.open(word)?.into_bytes(MAX_OUTPUT)?;
            *word = word.replace("/dev/fd/", "/pipe-");
            builder = builder.mount_readonly_text(&*word, String::from_utf8_lossy(&bytes));
        }
        let mut bash = builder.build();
        let options = ExecOptions::new().positional(words).stdin(stdin);
        let result = self.handle.block_on(bash.exec_with_options(command, options)).map_err(|error| match error {
            bashkit::Error::Parse { .. } => CommandError::Invalid(error.to_string()),
            bashkit::Error::Io(error) => CommandError::Invalid(reason(&error)),
            _ => CommandError::Limit(error.to_string()),
        })?;
        if let Some(message) = find_limit_message(result.stderr.as_bytes()) {
            self.vfs().journal.limit(&message);
        }
        if result.stdout_truncated {
            return Err(CommandError::Limit("the output is too large".into()));
        }
        Ok(NestedOutput {
            stdout: result.stdout.as_bytes().to_vec(),
            stderr: result.stderr.as_bytes().to_vec(),
            code: result.exit_code,
        })
    }
}

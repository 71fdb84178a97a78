//! Gives a running command access to its arguments, its streams and the mounted files.

use std::collections::HashMap;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use bashkit::{CommandInput, ExecOptions, FileSystem};
use tokio::runtime::Handle;

use super::error::CommandError;
use super::streams::{CommandWriter, StdinReader, to_io_error};
use crate::limits::{MAX_OUTPUT, find_limit_message};
use crate::resources::{GUARDED_COMMANDS, InterpreterOptions, ShellResources};
use crate::vfs::content::{FileContent, unread_cause};
use crate::vfs::error::unix_message;
use crate::vfs::filesystem::Vfs;
use crate::vfs::node::{NodeKind, VfsNode};
use crate::vfs::path::join;

/// How deeply command lines may be nested in commands such as `xargs`.
const MAX_DEPTH: usize = 4;

/// One invocation of a command.
pub(crate) struct CommandCall {
    pub name: String,
    pub args: Vec<String>,
    pub env: HashMap<String, String>,
    pub out: BufWriter<CommandWriter>,
    /// This becomes true when bashkit stops the command.
    pub stopped: Arc<AtomicBool>,
    pub(super) err: CommandWriter,
    pub(super) folder: String,
    pub(super) stdin: CommandInput,
    /// bashkit's view of the file system, which also has the `/dev/fd/N` files that `<(...)` creates.
    pub(super) devices: Arc<dyn FileSystem>,
    pub(super) resources: Arc<ShellResources>,
    pub(super) depth: usize,
    pub(super) handle: Handle,
}

/// The result of a command line that a command ran.
pub(crate) struct NestedOutput {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub code: i32,
}

impl CommandCall {
    pub fn vfs(&self) -> &Arc<Vfs> {
        &self.resources.vfs
    }

    pub fn resources(&self) -> &Arc<ShellResources> {
        &self.resources
    }

    /// Returns the moment at which `share` of the command line's remaining time will have passed.
    pub fn deadline(&self, share: f32) -> Instant {
        let elapsed = self.vfs().journal.record().started.map_or(Duration::ZERO, |started| started.elapsed());
        Instant::now() + self.resources.timeout.saturating_sub(elapsed).mul_f32(share)
    }

    /// Parses the command's arguments.
    ///
    /// If `number_flag` is given, an argument such as `-5` is short for `number_flag=5`, unless it is the value of
    /// another flag.
    pub fn parse_options<T: clap::Parser>(&mut self, number_flag: Option<&str>) -> Result<T, CommandError> {
        let takes_value = |word: &String| {
            let is_this_flag =
                |flag: &clap::Arg| flag.get_short().is_some_and(|short| word.starts_with('-') && word.ends_with(short));
            word == "--"
                || T::command().get_arguments().any(|flag| flag.get_action().takes_values() && is_this_flag(flag))
        };
        let mut words = vec![self.name.clone()];
        for word in &self.args {
            let number = word.strip_prefix('-').filter(|digits| digits.parse::<u64>().is_ok());
            match number_flag.zip(number).filter(|_| !words.last().is_some_and(takes_value)) {
                Some((flag, number)) => words.push(format!("{flag}={number}")),
                None => words.push(word.clone()),
            }
        }
        T::try_parse_from(words).map_err(|error| match error.kind() {
            clap::error::ErrorKind::DisplayHelp => {
                write!(self.out, "{error}").map_or_else(CommandError::from, |()| CommandError::HelpPrinted)
            }
            _ => {
                let message = error.to_string();
                let message = message.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
                CommandError::Invalid(format!("{}; see {} --help", jineng_text::one_line(message), self.name))
            }
        })
    }

    /// Fails if the command line has been stopped. Any loop that can run for a long time without printing must call
    /// this.
    pub fn check_stopped(&self) -> io::Result<()> {
        if self.stopped.load(Ordering::Relaxed) { Err(ErrorKind::BrokenPipe.into()) } else { Ok(()) }
    }

    /// Prints `name: message` on standard error.
    pub fn print_error(&mut self, message: &str) {
        let line = format!("{}: {message}\n", self.name);
        self.write_error(line.as_bytes());
    }

    /// Prints `name: operand: message` on standard error.
    pub fn print_io_error(&mut self, operand: &str, error: &io::Error) {
        self.print_error(&format!("{operand}: {}", unix_message(error)));
    }

    pub fn write_error(&mut self, bytes: &[u8]) {
        // Standard output is flushed first, so that the two streams stay in order. A closed stream is ignored here.
        let _ = self.out.flush();
        let _ = self.err.write_all(bytes);
    }

    /// Looks up a path, relative to the current folder.
    pub fn find(&self, operand: &str) -> io::Result<VfsNode> {
        match self.vfs().find(&join(&self.folder, operand))? {
            _ if operand.is_empty() => Err(ErrorKind::NotFound.into()),
            node if node.kind == NodeKind::File && operand.ends_with('/') => Err(ErrorKind::NotADirectory.into()),
            node => Ok(node),
        }
    }

    /// Opens a file. The name `-` means standard input.
    pub fn open(&self, operand: &str) -> io::Result<FileContent> {
        match operand {
            "-" | "/dev/stdin" => {
                let stdin = StdinReader::new(self.stdin.clone(), self.handle.clone());
                Ok(FileContent { head: Vec::new(), rest: Some(Box::new(stdin)) })
            }
            "/dev/null" => Ok(FileContent::from_bytes(Vec::new())),
            _ if operand.starts_with("/dev/fd/") => self
                .handle
                .block_on(self.devices.read_file(Path::new(operand)))
                .map(FileContent::from_bytes)
                .map_err(to_io_error),
            _ => {
                let file = self.find(operand)?;
                self.vfs().journal.add_source(&file.path);
                self.vfs().open(&file)
            }
        }
    }

    /// Returns every file at or below the operands, each with the name to display for it. If there are no operands, the
    /// current folder is used. Inside a folder, names that start with `.` or `~` are skipped, and so is the folder of
    /// scripts and pictures that a browser saves beside a page.
    pub fn files_below(&self, operands: &[String]) -> Result<Vec<(String, VfsNode)>, CommandError> {
        let current_folder = [".".to_owned()];
        let mut pending = Vec::new();
        for operand in if operands.is_empty() { &current_folder } else { operands }.iter().rev() {
            pending.push((
                operand.clone(),
                self.find(operand).map_err(|error| format!("{operand}: {}", unix_message(&error)))?,
            ));
        }
        let mut files = Vec::new();
        while let Some((display_name, node)) = pending.pop() {
            self.check_stopped()?;
            match node.kind {
                NodeKind::File => files.push((display_name.trim_start_matches("./").to_owned(), node)),
                NodeKind::LinkToFolder => {}
                NodeKind::Folder => {
                    let mut bad_links = Vec::new();
                    let mut children = self.vfs().list_with_bad_links(&node, &mut bad_links).unwrap_or_else(|error| {
                        self.vfs().journal.add_unread(&node.path, &unread_cause(&error));
                        Vec::new()
                    });
                    for link in bad_links {
                        self.vfs()
                            .journal
                            .add_unread(&link, "cannot be read: it is a link that leads out of the folder");
                    }
                    let page_folders = page_folders(&children);
                    children
                        .retain(|child| !child.name().starts_with(['.', '~']) && !page_folders.contains(&child.path));
                    let children = children.into_iter().rev();
                    pending.extend(
                        children
                            .map(|child| (format!("{}/{}", display_name.trim_end_matches('/'), child.name()), child)),
                    );
                }
            }
        }
        Ok(files)
    }

    /// Returns the absolute path of each folder among the operands, with a slash at its end.
    pub fn folders_among(&self, operands: &[String]) -> Vec<String> {
        let operands = operands.iter().map(String::as_str).chain(operands.is_empty().then_some("."));
        let folders =
            operands.filter_map(|operand| self.find(operand).ok()).filter(|node| node.kind == NodeKind::Folder);
        folders.map(|folder| format!("{}/", folder.path.trim_end_matches('/'))).collect()
    }

    /// Runs a command line in a new interpreter over the same mounts.
    pub fn run_nested(&self, command: &str, words: &[String], stdin: Vec<u8>) -> Result<NestedOutput, CommandError> {
        if self.depth >= MAX_DEPTH {
            return Err(CommandError::Limit(format!("commands are nested more than {MAX_DEPTH} deep")));
        }
        let use_guards = !GUARDED_COMMANDS.contains(&&*self.name);
        let builder = (self.resources.interpreter_builder)(
            &self.resources,
            &InterpreterOptions { folder: &self.folder, depth: self.depth + 1, use_guards, concurrent_pipes: false },
        );
        let mut builder = self.env.iter().fold(builder, |builder, (name, value)| builder.env(name, value));
        // Each interpreter has its own `/dev/fd`, so the output of `<(...)` is passed on as a file with another name.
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
            bashkit::Error::Io(error) => CommandError::Invalid(unix_message(&error)),
            _ => CommandError::Limit(error.to_string()),
        })?;
        if let Some(message) = find_limit_message(result.stderr.as_bytes()) {
            self.vfs().journal.report_limit(&message);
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

/// Returns the paths of the folders that a browser made for the pages among `siblings`, such as `Fees_files`.
fn page_folders(siblings: &[VfsNode]) -> Vec<String> {
    let has_page = |stem: &str| {
        [".html", ".htm"]
            .iter()
            .any(|extension| siblings.binary_search_by(|node| node.path.cmp(&format!("{stem}{extension}"))).is_ok())
    };
    let folders = siblings
        .iter()
        .filter(|node| node.kind == NodeKind::Folder && node.path.strip_suffix("_files").is_some_and(has_page));
    folders.map(|folder| folder.path.clone()).collect()
}

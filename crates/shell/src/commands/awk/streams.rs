//! Input and output. Files come from the mounts, and a command runs in this same shell.

use std::io::{BufRead, BufReader, Cursor, Write};

use rustc_hash::FxHashMap;

use super::machine::{Flow, Machine, check_length};
use super::syntax::{Expr, Stream};
use super::value::{Text, Value};
use crate::commands::call::{MAX_LINE, read_line};
use crate::vfs::{Content, reason};

#[derive(Default)]
pub(super) struct Streams {
    current: Option<Reader>,
    /// How many of `ARGV` have been used.
    used: usize,
    has_read_a_file: bool,
    /// What `getline` has open, by file name or command.
    readers: FxHashMap<Text, Reader>,
    /// What has been printed to each command, which runs when it is closed.
    pipes: Vec<(Text, Vec<u8>)>,
}

struct Reader {
    input: Box<dyn BufRead>,
    /// Records cut in advance, last first, when `RS` is more than one byte.
    ahead: Vec<Text>,
}

impl Reader {
    fn new(content: Content) -> Self {
        Self { input: Box::new(BufReader::new(content.reader())), ahead: Vec::new() }
    }
}

impl Machine<'_> {
    /// The next record of the main input.
    pub fn next_record(&mut self) -> Flow<Option<Text>> {
        loop {
            self.call.check()?;
            let Some(mut reader) =
                self.streams.current.take().map_or_else(|| self.next_file(), |reader| Ok(Some(reader)))?
            else {
                return Ok(None);
            };
            let record = self.read(&mut reader)?;
            self.streams.current = Some(reader);
            if record.is_some() {
                ["NR", "FNR"]
                    .into_iter()
                    .try_for_each(|name| self.set(name, Value::Number(self.get(name).number() + 1.0)))?;
                return Ok(record);
            }
            self.leave_file()?;
        }
    }

    pub fn leave_file(&mut self) -> Flow {
        self.streams.current = None;
        self.special("ENDFILE")
    }

    fn next_file(&mut self) -> Flow<Option<Reader>> {
        loop {
            self.streams.used += 1;
            let name = if (self.streams.used as f64) < self.get("ARGC").number() {
                let operand = self.array("ARGV")?.borrow().get(&self.streams.used.to_string()).cloned();
                self.text(&operand.unwrap_or_default())
            } else if self.streams.has_read_a_file {
                return Ok(None);
            } else {
                "-".into()
            };
            self.call.check()?;
            if name.is_empty() || self.assign_from_outside(&name)? {
                continue;
            }
            self.streams.has_read_a_file = true;
            match self.call.open(&name) {
                Ok(content) => {
                    self.set("FILENAME", Value::Text(name))?;
                    self.set("FNR", Value::Number(0.0))?;
                    self.special("BEGINFILE")?;
                    return Ok(Some(Reader::new(content)));
                }
                Err(error) if error.kind() == std::io::ErrorKind::IsADirectory => self.call.complain_of(&name, &error),
                Err(error) => return Err(format!("cannot open file `{name}' for reading: {}", reason(&error)).into()),
            }
        }
    }

    fn read(&mut self, reader: &mut Reader) -> Flow<Option<Text>> {
        let (separator, mut bytes) = (self.setting("RS"), Vec::new());
        if let (&[end], true) = (separator.as_bytes(), reader.ahead.is_empty()) {
            let has_more = read_line(&mut reader.input, end, &mut bytes)?;
            return Ok(has_more.then(|| String::from_utf8_lossy(bytes.strip_suffix(&[end]).unwrap_or(&bytes)).into()));
        }
        if reader.ahead.is_empty() {
            check_length(std::io::Read::read_to_end(
                &mut std::io::Read::take(&mut reader.input, MAX_LINE as u64 + 1),
                &mut bytes,
            )?)?;
            let text = String::from_utf8_lossy(&bytes);
            let (text, pattern) =
                if separator.is_empty() { (text.trim_matches('\n'), "\n\n+") } else { (&*text, &*separator) };
            reader.ahead = self.split(text, pattern, true)?.iter().rev().map(|record| record.text("")).collect();
            if reader.ahead.first().is_some_and(|last| last.is_empty()) {
                reader.ahead.remove(0);
            }
        }
        Ok(reader.ahead.pop())
    }

    /// 1 for a record, 0 at the end, and -1 if the file cannot be read.
    pub fn getline(&mut self, target: Option<&Expr>, input: Option<&Stream>) -> Flow<Value> {
        let record = match input {
            None => self.next_record()?,
            Some(Stream::File(source) | Stream::Command(source)) => {
                let name = self.evaluate_text(source)?;
                let mut reader = match (self.streams.readers.remove(&name), input) {
                    (Some(reader), _) => reader,
                    (None, Some(Stream::Command(_))) => {
                        Reader { input: Box::new(Cursor::new(self.command(&name, Vec::new())?.0)), ahead: Vec::new() }
                    }
                    (None, _) => match self.call.open(&name) {
                        Ok(content) => Reader::new(content),
                        Err(_) => return Ok(Value::Number(-1.0)),
                    },
                };
                let record = self.read(&mut reader)?;
                self.streams.readers.insert(name, reader);
                record
            }
        };
        match (record, target) {
            (None, _) => return Ok(false.into()),
            (Some(text), None) => self.set_record(text),
            (Some(text), Some(target)) => {
                let place = self.place(target)?;
                self.store(&place, Value::Input(text))?;
            }
        }
        Ok(true.into())
    }

    pub fn emit(&mut self, text: &str, redirect: Option<&Stream>) -> Flow {
        match redirect {
            None => self.call.out.write_all(text.as_bytes())?,
            Some(Stream::Command(command)) => {
                let command = self.evaluate_text(command)?;
                let pipes = &mut self.streams.pipes;
                match pipes.iter_mut().find(|(open, _)| *open == command) {
                    Some((_, bytes)) => bytes.extend(text.as_bytes()),
                    None => pipes.push((command, text.into())),
                }
                check_length(pipes.iter().map(|(_, bytes)| bytes.len()).sum())?;
            }
            Some(Stream::File(file)) => match &*self.evaluate_text(file)? {
                "/dev/stdout" | "-" => self.emit(text, None)?,
                "/dev/stderr" => self.call.write_error(text.as_bytes()),
                "/dev/null" => {}
                file => return Err(format!("cannot redirect to `{file}': this shell is read-only").into()),
            },
        }
        Ok(())
    }

    /// Runs a command line and prints its output. Returns its exit code.
    pub fn system(&mut self, command: &str, stdin: Vec<u8>) -> Flow<f64> {
        let (stdout, code) = self.command(command, stdin)?;
        self.call.out.write_all(&stdout)?;
        Ok(code.into())
    }

    pub fn close(&mut self, name: &str) -> Flow<f64> {
        match self.streams.pipes.iter().position(|(command, _)| &**command == name) {
            Some(at) => {
                let (_, stdin) = self.streams.pipes.remove(at);
                self.system(name, stdin)
            }
            None => Ok(self.streams.readers.remove(name).map_or(-1.0, |_| 0.0)),
        }
    }

    pub fn close_all(&mut self) -> Flow {
        std::mem::take(&mut self.streams.pipes)
            .into_iter()
            .try_for_each(|(command, stdin)| self.system(&command, stdin).map(drop))
    }

    fn command(&mut self, command: &str, stdin: Vec<u8>) -> Flow<(Vec<u8>, i32)> {
        let done = self.call.nested(command, &[], stdin)?;
        self.call.write_error(&done.stderr);
        Ok((done.stdout, done.code))
    }
}

//! awk's input and output. Files are read from the mounts, and commands run in a nested interpreter of this shell.

use std::io::{Cursor, Write};

use super::flow::{AwkResult, check_length};
use super::machine::AwkMachine;
use super::streams::RecordReader;
use super::syntax::tree::{Expr, Redirect};
use super::value::{AwkText, AwkValue};
use crate::invocation::streams::read_line;
use crate::limits::MAX_LINE;
use crate::vfs::error::unix_message;

impl AwkMachine<'_> {
    /// Returns the next record of the main input, and opens the next file when one ends.
    pub fn next_record(&mut self) -> AwkResult<Option<AwkText>> {
        loop {
            self.call.check_stopped()?;
            let Some(mut reader) =
                self.streams.current.take().map_or_else(|| self.next_file(), |reader| Ok(Some(reader)))?
            else {
                return Ok(None);
            };
            let record = self.read_record(&mut reader)?;
            self.streams.current = Some(reader);
            if record.is_some() {
                ["NR", "FNR"]
                    .into_iter()
                    .try_for_each(|name| self.set(name, AwkValue::Number(self.get(name).number() + 1.0)))?;
                return Ok(record);
            }
            self.finish_file()?;
        }
    }

    pub fn finish_file(&mut self) -> AwkResult {
        self.streams.current = None;
        self.run_special_rules("ENDFILE")
    }

    fn next_file(&mut self) -> AwkResult<Option<RecordReader>> {
        loop {
            self.streams.argv_index += 1;
            let name = if (self.streams.argv_index as f64) < self.get("ARGC").number() {
                let operand = self.array("ARGV")?.borrow().get(&self.streams.argv_index.to_string()).cloned();
                self.text(&operand.unwrap_or_default())
            } else if self.streams.has_read_a_file {
                return Ok(None);
            } else {
                "-".into()
            };
            self.call.check_stopped()?;
            if name.is_empty() || self.assign_from_argument(&name)? {
                continue;
            }
            self.streams.has_read_a_file = true;
            match self.call.open(&name) {
                Ok(content) => {
                    self.set("FILENAME", AwkValue::Text(name))?;
                    self.set("FNR", AwkValue::Number(0.0))?;
                    self.run_special_rules("BEGINFILE")?;
                    return Ok(Some(RecordReader::new(content)));
                }
                Err(error) if error.kind() == std::io::ErrorKind::IsADirectory => {
                    self.call.print_io_error(&name, &error)
                }
                Err(error) => {
                    return Err(format!("cannot open file `{name}' for reading: {}", unix_message(&error)).into());
                }
            }
        }
    }

    fn read_record(&mut self, reader: &mut RecordReader) -> AwkResult<Option<AwkText>> {
        let separator = self.variable_text("RS");
        let mut bytes = Vec::new();
        if let (&[end], true) = (separator.as_bytes(), reader.pending.is_empty()) {
            let has_more = read_line(&mut reader.input, end, &mut bytes)?;
            return Ok(has_more.then(|| String::from_utf8_lossy(bytes.strip_suffix(&[end]).unwrap_or(&bytes)).into()));
        }
        if reader.pending.is_empty() {
            check_length(std::io::Read::read_to_end(
                &mut std::io::Read::take(&mut reader.input, MAX_LINE as u64 + 1),
                &mut bytes,
            )?)?;
            let text = String::from_utf8_lossy(&bytes);
            let (text, pattern) =
                if separator.is_empty() { (text.trim_matches('\n'), "\n\n+") } else { (&*text, &*separator) };
            reader.pending = self.split(text, pattern, true)?.iter().rev().map(|record| record.text("")).collect();
            if reader.pending.first().is_some_and(|last| last.is_empty()) {
                reader.pending.remove(0);
            }
        }
        Ok(reader.pending.pop())
    }

    /// Implements `getline`. Returns 1 if it read a record, 0 at the end of the input, and -1 if the file cannot be
    /// read.
    pub fn getline(&mut self, target: Option<&Expr>, input: Option<&Redirect>) -> AwkResult<AwkValue> {
        let record = match input {
            None => self.next_record()?,
            Some(Redirect::File(source) | Redirect::Command(source)) => {
                let name = self.evaluate_text(source)?;
                let mut reader = match (self.streams.readers.remove(&name), input) {
                    (Some(reader), _) => reader,
                    (None, Some(Redirect::Command(_))) => RecordReader {
                        input: Box::new(Cursor::new(self.run_command(&name, Vec::new())?.0)),
                        pending: Vec::new(),
                    },
                    (None, _) => match self.call.open(&name) {
                        Ok(content) => RecordReader::new(content),
                        Err(_) => return Ok(AwkValue::Number(-1.0)),
                    },
                };
                let record = self.read_record(&mut reader)?;
                self.streams.readers.insert(name, reader);
                record
            }
        };
        match (record, target) {
            (None, _) => return Ok(false.into()),
            (Some(text), None) => self.set_record(text),
            (Some(text), Some(target)) => {
                let place = self.resolve_target(target)?;
                self.store(&place, AwkValue::Input(text))?;
            }
        }
        Ok(true.into())
    }

    /// Writes the text of a `print` or `printf` statement to its destination.
    pub fn emit(&mut self, text: &str, redirect: Option<&Redirect>) -> AwkResult {
        match redirect {
            None => self.call.out.write_all(text.as_bytes())?,
            Some(Redirect::Command(command)) => {
                let command = self.evaluate_text(command)?;
                let pipes = &mut self.streams.pipes;
                match pipes.iter_mut().find(|(open, _)| *open == command) {
                    Some((_, bytes)) => bytes.extend(text.as_bytes()),
                    None => pipes.push((command, text.into())),
                }
                check_length(pipes.iter().map(|(_, bytes)| bytes.len()).sum())?;
            }
            Some(Redirect::File(file)) => match &*self.evaluate_text(file)? {
                "/dev/stdout" | "-" => self.emit(text, None)?,
                "/dev/stderr" => self.call.write_error(text.as_bytes()),
                "/dev/null" => {}
                file => return Err(format!("cannot redirect to `{file}': this shell is read-only").into()),
            },
        }
        Ok(())
    }

    /// Runs a command line and prints its output. Returns its exit code.
    pub fn system(&mut self, command: &str, stdin: Vec<u8>) -> AwkResult<f64> {
        let (stdout, code) = self.run_command(command, stdin)?;
        self.call.out.write_all(&stdout)?;
        Ok(code.into())
    }

    pub fn close(&mut self, name: &str) -> AwkResult<f64> {
        match self.streams.pipes.iter().position(|(command, _)| &**command == name) {
            Some(at) => {
                let (_, stdin) = self.streams.pipes.remove(at);
                self.system(name, stdin)
            }
            None => Ok(self.streams.readers.remove(name).map_or(-1.0, |_| 0.0)),
        }
    }

    pub fn close_all(&mut self) -> AwkResult {
        std::mem::take(&mut self.streams.pipes)
            .into_iter()
            .try_for_each(|(command, stdin)| self.system(&command, stdin).map(drop))
    }

    fn run_command(&mut self, command: &str, stdin: Vec<u8>) -> AwkResult<(Vec<u8>, i32)> {
        let output = self.call.run_nested(command, &[], stdin)?;
        self.call.write_error(&output.stderr);
        Ok((output.stdout, output.code))
    }
}

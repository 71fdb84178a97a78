//! Printing one file's matches as GNU grep does.

use std::io::{self, Write};

use grep_searcher::{Searcher, Sink, SinkContext, SinkMatch};

use super::options::GrepOptions;
use crate::pattern::CompiledPattern;

pub(super) struct MatchPrinter<'a, W> {
    pub options: &'a GrepOptions,
    pub out: &'a mut W,
    /// The file's name, if lines carry it.
    pub name: Option<&'a str>,
    /// Finds the parts to print, for `-o`.
    pub parts: Option<&'a CompiledPattern>,
    /// Whether one match settles everything.
    pub stops_at_first: bool,
    /// Whether a group of lines, in this file or an earlier one, came before the next.
    pub needs_separator: bool,
    pub matches: u64,
    /// How many lines may still follow the last match that `-m` allows.
    pub trailing: usize,
}

impl<W: Write> MatchPrinter<'_, W> {
    fn is_full(&self) -> bool {
        self.options.max_count.is_some_and(|most| self.matches >= most)
    }

    /// Prints a line of context. Returns whether to read on.
    fn beside(&mut self, bytes: &[u8], number: Option<u64>, offset: u64) -> io::Result<bool> {
        if self.is_full() {
            let Some(left) = self.trailing.checked_sub(1) else { return Ok(false) };
            self.trailing = left;
        }
        if self.parts.is_none() {
            self.line(bytes, number, offset, '-')?;
        }
        Ok(!self.is_full() || self.trailing > 0)
    }

    fn line(&mut self, bytes: &[u8], number: Option<u64>, offset: u64, mark: char) -> io::Result<()> {
        if let Some(separator) = self.options.separator().filter(|_| std::mem::take(&mut self.needs_separator)) {
            writeln!(self.out, "{separator}")?;
        }
        if let Some(name) = self.name {
            write!(self.out, "{name}{}", if self.options.null { '\0' } else { mark })?;
        }
        for position in number.into_iter().chain(self.options.byte_offset.then_some(offset)) {
            write!(self.out, "{position}{mark}")?;
        }
        let end = [self.options.terminator()];
        self.out.write_all(bytes.strip_suffix(&end).unwrap_or(bytes))?;
        self.out.write_all(&end)
    }
}

impl<W: Write> Sink for MatchPrinter<'_, W> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch<'_>) -> io::Result<bool> {
        let bytes = found.bytes();
        let number = found.line_number();
        let offset = found.absolute_byte_offset();
        if self.is_full() {
            return self.beside(bytes, number, offset);
        }
        self.matches += 1;
        match self.parts {
            _ if self.stops_at_first => return Ok(false),
            _ if self.options.count => {}
            Some(pattern) => {
                let text = bytes.strip_suffix(&[self.options.terminator()]).unwrap_or(bytes);
                for part in
                    pattern.find_all(text).map_err(io::Error::other)?.into_iter().filter(|part| !part.is_empty())
                {
                    self.line(&text[part.clone()], number, offset + part.start as u64, ':')?;
                }
            }
            None => self.line(bytes, number, offset, ':')?,
        }
        Ok(!self.is_full() || self.trailing > 0)
    }

    fn context(&mut self, _: &Searcher, context: &SinkContext<'_>) -> io::Result<bool> {
        self.beside(context.bytes(), context.line_number(), context.absolute_byte_offset())
    }

    fn context_break(&mut self, _: &Searcher) -> io::Result<bool> {
        self.needs_separator = true;
        Ok(!self.is_full())
    }
}

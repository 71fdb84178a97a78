//! Prints the matches in one file, in the format of GNU grep.

use std::io::{self, Write};

use grep_searcher::{Searcher, Sink, SinkContext, SinkMatch};

use super::options::GrepOptions;
use crate::pattern::CompiledPattern;

pub(super) struct MatchPrinter<'a, W> {
    pub options: &'a GrepOptions,
    pub out: &'a mut W,
    /// The file's name, if it is printed before each line.
    pub name: Option<&'a str>,
    /// With `-o`, the pattern that finds the parts to print.
    pub parts: Option<&'a CompiledPattern>,
    /// Whether the search of this file ends at the first match.
    pub stops_at_first: bool,
    /// Whether a separator is due before the next line, because a group of lines came before it in this or an earlier
    /// file.
    pub needs_separator: bool,
    pub matches: u64,
    /// How many context lines may still be printed after the last match that `-m` allows.
    pub trailing: usize,
}

impl<W: Write> MatchPrinter<'_, W> {
    fn reached_max_count(&self) -> bool {
        self.options.max_count.is_some_and(|max| self.matches >= max)
    }

    /// Prints a line of context. Returns whether the search should continue.
    fn print_context(&mut self, bytes: &[u8], number: Option<u64>, offset: u64) -> io::Result<bool> {
        if self.reached_max_count() {
            let Some(left) = self.trailing.checked_sub(1) else { return Ok(false) };
            self.trailing = left;
        }
        if self.parts.is_none() {
            self.print_line(bytes, number, offset, '-')?;
        }
        Ok(!self.reached_max_count() || self.trailing > 0)
    }

    fn print_line(&mut self, bytes: &[u8], number: Option<u64>, offset: u64, mark: char) -> io::Result<()> {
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
        if self.reached_max_count() {
            return self.print_context(bytes, number, offset);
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
                    self.print_line(&text[part.clone()], number, offset + part.start as u64, ':')?;
                }
            }
            None => self.print_line(bytes, number, offset, ':')?,
        }
        Ok(!self.reached_max_count() || self.trailing > 0)
    }

    fn context(&mut self, _: &Searcher, context: &SinkContext<'_>) -> io::Result<bool> {
        self.print_context(context.bytes(), context.line_number(), context.absolute_byte_offset())
    }

    fn context_break(&mut self, _: &Searcher) -> io::Result<bool> {
        self.needs_separator = true;
        Ok(!self.reached_max_count())
    }
}

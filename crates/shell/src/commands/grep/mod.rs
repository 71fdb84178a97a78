//! The `grep` command. It has the flags and output of GNU grep, and searches with ripgrep's libraries.

mod matcher;
mod options;
mod report;

use std::io::{self, ErrorKind, Write};

use globset::{Glob, GlobSet};
use grep_matcher::{LineTerminator, Matcher};
use grep_searcher::{Searcher, SearcherBuilder};

use self::matcher::GrepMatchers;
use self::options::GrepOptions;
use self::report::MatchPrinter;
use crate::invocation::call::CommandCall;
use crate::invocation::error::{CommandError, CommandResult};
use crate::limits::MAX_LINE;
use crate::pattern::RegexDialect;
use crate::vfs::content::FileContent;
use crate::vfs::error::unix_message;
use crate::vfs::node::{NodeKind, VfsNode};

pub(super) fn run(call: &mut CommandCall) -> CommandResult {
    let mut options = call.parse_options::<GrepOptions>(Some("--context"))?.normalised();
    let patterns = read_patterns(call, &mut options)?;
    let dialect = options.dialect(&call.name);
    if matches!(dialect, RegexDialect::Basic | RegexDialect::Extended)
        && patterns.iter().any(|pattern| pattern.contains(r"\d"))
    {
        call.print_error(r"warning: \d matches only the letter d; write [0-9], or use -P");
    }
    let [before, after] = options.context();
    let mut grep = Grep {
        matchers: GrepMatchers::new(&patterns, dialect, &options)?,
        searcher: (SearcherBuilder::new().before_context(before).after_context(after).bom_sniffing(false))
            .line_terminator(LineTerminator::byte(options.terminator()))
            .line_number(options.line_number)
            .invert_match(options.invert_match)
            .heap_limit(Some(MAX_LINE))
            .build(),
        include: globs(&options.include)?,
        exclude: globs(&options.exclude)?,
        exclude_dir: globs(&options.exclude_dir)?,
        options: &options,
        found: false,
        failed: false,
    };
    match &options.operands[..] {
        [] if options.recursive => grep.search_folder(call, "", &call.find(".")?)?,
        [] => grep.search_operand(call, "-")?,
        operands => operands.iter().try_for_each(|operand| grep.search_operand(call, operand))?,
    }
    Ok(if grep.failed && !grep.can_stop() { 2 } else { i32::from(!grep.found) })
}

fn read_patterns(call: &CommandCall, options: &mut GrepOptions) -> Result<Vec<String>, CommandError> {
    if options.regexp.is_empty() && options.file.is_empty() {
        if options.operands.is_empty() {
            return Err("usage: grep [OPTION]... PATTERN [FILE]...".into());
        }
        options.regexp.push(options.operands.remove(0));
    }
    let mut patterns: Vec<String> = options.regexp.iter().flat_map(|text| text.split('\n')).map(Into::into).collect();
    for file in &options.file {
        let content = call.open(file).map_err(|error| format!("{file}: {}", unix_message(&error)))?;
        patterns
            .extend(String::from_utf8_lossy(&content.into_bytes(MAX_LINE)?).split_terminator('\n').map(String::from));
    }
    Ok(patterns)
}

fn globs(patterns: &[String]) -> Result<GlobSet, String> {
    let globs = patterns.iter().map(|pattern| Glob::new(pattern.trim_end_matches('/'))).collect::<Result<Vec<_>, _>>();
    globs.and_then(GlobSet::new).map_err(|error| error.to_string())
}

/// The state of one run of grep.
struct Grep<'a> {
    options: &'a GrepOptions,
    matchers: GrepMatchers,
    searcher: Searcher,
    include: GlobSet,
    exclude: GlobSet,
    exclude_dir: GlobSet,
    found: bool,
    failed: bool,
}

impl Grep<'_> {
    /// Returns whether the result is already known. With `-q`, the first match decides it.
    fn can_stop(&self) -> bool {
        self.options.quiet && self.found
    }

    fn is_included(&self, name: &str) -> bool {
        (self.include.is_empty() || self.include.is_match(name))
            && (self.exclude.is_empty() || !self.exclude.is_match(name))
    }

    fn search_operand(&mut self, call: &mut CommandCall, operand: &str) -> Result<(), CommandError> {
        match call.find(operand) {
            _ if self.can_stop() => Ok(()),
            Ok(node) if node.kind == NodeKind::Folder && self.options.recursive => {
                self.search_folder(call, &format!("{}/", operand.trim_end_matches('/')), &node)
            }
            Ok(node) if node.kind == NodeKind::Folder && self.options.directories.as_deref() == Some("skip") => Ok(()),
            Ok(node) if node.kind == NodeKind::File && !self.is_included(node.name()) => Ok(()),
            _ => {
                let name = if operand == "-" { &self.options.label } else { operand };
                let content = call.open(operand);
                self.search_file(call, name, content, self.options.operands.len() > 1).map(drop)
            }
        }
    }

    fn search_folder(&mut self, call: &mut CommandCall, prefix: &str, folder: &VfsNode) -> Result<(), CommandError> {
        let children = call.vfs().list(folder).unwrap_or_else(|error| {
            self.report_failure(call, prefix, &error);
            Vec::new()
        });
        for child in children {
            call.check_stopped()?;
            match child.kind {
                _ if self.can_stop() => break,
                NodeKind::Folder if !self.exclude_dir.is_match(child.name()) => {
                    self.search_folder(call, &format!("{prefix}{}/", child.name()), &child)?;
                }
                NodeKind::File if self.is_included(child.name()) => {
                    let content = call.vfs().open(&child);
                    if self.search_file(call, &format!("{prefix}{}", child.name()), content, true)? {
                        call.vfs().journal.add_source(&child.path);
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Searches one file and prints the result. Returns whether anything matched.
    fn search_file(
        &mut self,
        call: &mut CommandCall,
        name: &str,
        content: io::Result<FileContent>,
        is_one_of_many: bool,
    ) -> Result<bool, CommandError> {
        let options = self.options;
        let content = match content {
            Ok(content) => content,
            Err(error) => {
                self.report_failure(call, name, &error);
                return Ok(false);
            }
        };
        let is_binary = !options.text && content.is_binary();
        let shown_name = (options.with_filename || is_one_of_many && !options.no_filename).then_some(name);
        let mut report = MatchPrinter {
            options,
            name: shown_name,
            parts: self.matchers.general.as_ref().filter(|_| options.only_matching).map(|general| &general.0),
            stops_at_first: !options.count && (is_binary || !options.prints_lines()),
            needs_separator: self.found,
            matches: 0,
            trailing: options.context()[1],
            out: &mut call.out,
        };
        let searched = match (&self.matchers.fast, &self.matchers.general) {
            _ if is_binary && options.skip_binary || options.max_count == Some(0) => Ok(()),
            (Some(fast), _) => search(&mut self.searcher, fast, content, &mut report),
            (None, general) => {
                general.as_ref().map_or(Ok(()), |general| search(&mut self.searcher, general, content, &mut report))
            }
        };
        searched.map_err(|error| match error.kind() {
            ErrorKind::Other => CommandError::Limit(format!("{name}: {error}")),
            _ => error.into(),
        })?;
        let matches = report.matches;
        let found = report.matches > 0;
        let ending = |ordinary: char| if options.null { '\0' } else { ordinary };
        if options.quiet {
        } else if options.files_with_matches || options.files_without_match {
            if found == options.files_with_matches {
                write!(call.out, "{name}{}", ending('\n'))?;
            }
        } else if options.count {
            writeln!(
                call.out,
                "{}{matches}",
                shown_name.map(|name| format!("{name}{}", ending(':'))).unwrap_or_default()
            )?;
        } else if is_binary && found {
            call.print_error(&format!("{name}: binary file matches"));
        }
        self.found |= found;
        Ok(found)
    }

    fn report_failure(&mut self, call: &mut CommandCall, name: &str, error: &io::Error) {
        self.failed = true;
        if !self.options.no_messages {
            call.print_io_error(name, error);
        }
    }
}

fn search(
    searcher: &mut Searcher,
    matcher: impl Matcher,
    content: FileContent,
    report: &mut MatchPrinter<'_, impl Write>,
) -> io::Result<()> {
    match content.rest {
        None => searcher.search_slice(matcher, &content.head, report),
        Some(_) => searcher.search_reader(matcher, content.reader(), report),
    }
}

//! Compiles grep's patterns.

use std::io;

use grep_matcher::{Match, Matcher, NoCaptures};
use grep_regex::{RegexMatcher, RegexMatcherBuilder};

use super::options::GrepOptions;
use crate::pattern::{CompiledPattern, RegexDialect, translate};

pub(super) struct GrepMatchers {
    /// ripgrep's matcher, which searches a buffer without splitting it into lines. It does not support back-references.
    pub fast: Option<RegexMatcher>,
    /// The matcher for patterns that `fast` does not support. It also finds the parts of a line that `-o` prints.
    pub general: Option<GeneralMatcher>,
}

impl GrepMatchers {
    pub fn new(patterns: &[String], dialect: RegexDialect, options: &GrepOptions) -> Result<Self, String> {
        let alternatives =
            patterns.iter().map(|pattern| translate(pattern, dialect).map(|source| format!("(?:{source})")));
        let any = alternatives.collect::<Result<Vec<_>, _>>()?.join("|");
        let any = if patterns.is_empty() { r"[^\s\S]".into() } else { any };
        // With `-z` a record can contain newlines, and in POSIX a dot matches them.
        let flags = [(options.ignore_case, "(?i)"), (options.null_data && dialect != RegexDialect::Perl, "(?s)")];
        let flags: String = flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag).collect();
        let bounded = |before: &str, after: &str| match (options.line_regexp, options.word_regexp) {
            (true, _) => format!("{flags}^(?:{any})$"),
            (_, true) => format!("{flags}{before}(?:{any}){after}"),
            _ => format!("{flags}{any}"),
        };
        let source = bounded(r"\b{start-half}", r"\b{end-half}");
        let fast = || RegexMatcherBuilder::new().multi_line(true).line_terminator(Some(b'\n')).build(&source).ok();
        let fast = (!options.null_data).then(fast).flatten();
        let general = || {
            CompiledPattern::new(&source, dialect)
                .or_else(|_| CompiledPattern::new(&bounded(r"(?<!\w)", r"(?!\w)"), dialect))
        };
        let general = (fast.is_none() || options.only_matching).then(general).transpose()?;
        Ok(Self { fast, general: general.map(GeneralMatcher) })
    }
}

pub(super) struct GeneralMatcher(pub CompiledPattern);

impl Matcher for GeneralMatcher {
    type Captures = NoCaptures;
    type Error = io::Error;

    fn find_at(&self, line: &[u8], from: usize) -> io::Result<Option<Match>> {
        Ok(self.0.find(line, from).map_err(io::Error::other)?.map(|found| Match::new(found.start, found.end)))
    }

    fn new_captures(&self) -> io::Result<NoCaptures> {
        Ok(NoCaptures::new())
    }
}

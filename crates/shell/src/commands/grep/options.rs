//! The flags of GNU grep.

use clap::ArgAction;

use crate::pattern::RegexDialect;

/// Print the lines that match a pattern
#[derive(clap::Parser)]
#[command(args_override_self = true, disable_help_flag = true, override_usage = "grep [OPTION]... PATTERN [FILE]...")]
pub(super) struct GrepOptions {
    #[arg(short = 'E', long)]
    extended_regexp: bool,
    #[arg(short = 'F', long)]
    fixed_strings: bool,
    #[arg(short = 'G', long)]
    basic_regexp: bool,
    #[arg(short = 'P', long)]
    perl_regexp: bool,
    #[arg(short = 'e', long, allow_hyphen_values = true)]
    pub regexp: Vec<String>,
    #[arg(short, long)]
    pub file: Vec<String>,
    #[arg(short, long)]
    pub ignore_case: bool,
    #[arg(short, long)]
    pub word_regexp: bool,
    #[arg(short = 'x', long)]
    pub line_regexp: bool,
    #[arg(short = 'z', long)]
    pub null_data: bool,
    #[arg(short = 's', long)]
    pub no_messages: bool,
    #[arg(short = 'v', long)]
    pub invert_match: bool,
    #[arg(short, long)]
    pub max_count: Option<u64>,
    #[arg(short, long)]
    pub byte_offset: bool,
    #[arg(short = 'n', long)]
    pub line_number: bool,
    #[arg(short = 'H', long, overrides_with = "no_filename")]
    pub with_filename: bool,
    #[arg(short = 'h', long)]
    pub no_filename: bool,
    #[arg(long, default_value = "(standard input)", hide_default_value = true)]
    pub label: String,
    #[arg(short, long)]
    pub only_matching: bool,
    #[arg(short, long, alias = "silent")]
    pub quiet: bool,
    #[arg(short = 'a', long)]
    pub text: bool,
    #[arg(short = 'I')]
    pub skip_binary: bool,
    #[arg(long, value_parser = ["binary", "text", "without-match"])]
    pub binary_files: Option<String>,
    #[arg(short, short_alias = 'R', long, alias = "dereference-recursive")]
    pub recursive: bool,
    #[arg(short, long, value_parser = ["read", "skip", "recurse"])]
    pub directories: Option<String>,
    #[arg(long)]
    pub include: Vec<String>,
    #[arg(long)]
    pub exclude: Vec<String>,
    #[arg(long)]
    pub exclude_dir: Vec<String>,
    #[arg(short = 'L', long, overrides_with = "files_with_matches")]
    pub files_without_match: bool,
    #[arg(short = 'l', long)]
    pub files_with_matches: bool,
    #[arg(short, long)]
    pub count: bool,
    #[arg(short = 'Z', long)]
    pub null: bool,
    #[arg(short = 'B', long)]
    before_context: Option<usize>,
    #[arg(short = 'A', long)]
    after_context: Option<usize>,
    #[arg(short = 'C', long)]
    context: Option<usize>,
    #[arg(long, default_value = "--", hide_default_value = true)]
    group_separator: String,
    #[arg(long)]
    no_group_separator: bool,
    #[arg(long, alias = "colour", num_args = 0..=1, require_equals = true, hide = true)]
    color: Option<String>,
    #[arg(long, short = 'U', hide = true)]
    line_buffered: bool,
    #[arg(long, action = ArgAction::Help, hide = true)]
    help: Option<bool>,
    #[arg(hide = true)]
    pub operands: Vec<String>,
}

impl GrepOptions {
    /// Sets the flags that other options imply. For example, `--directories=recurse` sets `-r`.
    pub fn normalised(mut self) -> Self {
        self.recursive |= self.directories.as_deref() == Some("recurse");
        self.text |= self.null_data || self.binary_files.as_deref() == Some("text");
        self.skip_binary |= self.binary_files.as_deref() == Some("without-match");
        self
    }

    pub fn dialect(&self, command: &str) -> RegexDialect {
        match command {
            _ if self.perl_regexp => RegexDialect::Perl,
            _ if self.fixed_strings => RegexDialect::Fixed,
            _ if self.extended_regexp => RegexDialect::Extended,
            "fgrep" => RegexDialect::Fixed,
            "egrep" => RegexDialect::Extended,
            _ => RegexDialect::Basic,
        }
    }

    pub fn terminator(&self) -> u8 {
        if self.null_data { 0 } else { b'\n' }
    }

    pub fn prints_lines(&self) -> bool {
        !(self.quiet || self.count || self.files_with_matches || self.files_without_match)
    }

    /// Returns how many lines to show before and after a match.
    pub fn context(&self) -> [usize; 2] {
        [self.before_context, self.after_context]
            .map(|lines| lines.or(self.context).filter(|_| self.prints_lines()).unwrap_or(0))
    }

    /// Returns the line to print between groups of context lines, if there is one.
    pub fn separator(&self) -> Option<&str> {
        let has_context = self.before_context.or(self.after_context).or(self.context).is_some();
        (has_context && !self.no_group_separator).then_some(&self.group_separator)
    }
}

//! Printing for people and for programs.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use clap::builder::Styles;
use jineng_api::{Diagnostic, Error, Fault};
use jineng_text::{clip, counted, one_line};
use serde::Serialize;
use serde_json::{Value, json};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

pub const NAME: Style = AnsiColor::Cyan.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const WARNING: Style = AnsiColor::Yellow.on_default();
pub const FAINT: Style = Style::new().dimmed();
pub const HELP_STYLES: Styles = Styles::styled().header(GOOD).usage(GOOD).literal(NAME);
pub const ERROR: Style = AnsiColor::Red.on_default().bold();

pub fn set_up(color: clap::ColorChoice) {
    match color {
        clap::ColorChoice::Auto => {}
        clap::ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
        clap::ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
    }
    // A shell command that panics is reported as a failed command, so its backtrace is not printed.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if std::thread::current().name() != Some(jineng_shell::THREAD_NAME) {
            report(panic);
        }
    }));
    let ours = tracing_subscriber::filter::Targets::new().with_target("jineng", tracing::Level::INFO);
    let format = tracing_subscriber::fmt::layer().with_writer(io::stderr).without_time().with_target(false);
    use tracing_subscriber::prelude::*;
    tracing_subscriber::registry().with(format).with(ours).init();
}

/// Prints one JSON value on one line.
pub fn json(value: &impl Serialize) -> io::Result<()> {
    jineng_text::write_json_line(&mut io::stdout().lock(), value)
}

/// Prints text that may hold styles, which are dropped unless a terminal is reading.
pub fn styled(text: &str) -> io::Result<()> {
    anstream::stdout().write_all(text.as_bytes())
}

/// Prints the value as JSON if `as_json`, and otherwise the text.
pub fn either(as_json: bool, value: &impl Serialize, text: &str) -> io::Result<()> {
    if as_json { json(value) } else { styled(text) }
}

/// Prints content exactly.
pub fn raw(content: impl AsRef<[u8]>) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(content.as_ref())?;
    out.flush()
}

/// Prints a remark that is not part of the result, on standard error.
pub fn aside(text: &str) {
    // If standard error is closed, there is nowhere to report that.
    let _ = writeln!(anstream::stderr(), "{text}");
}

/// Returns whether a person is there to answer.
pub fn can_ask() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Asks a question, and returns the answer in lower case. Ctrl-C gives an empty answer.
pub fn ask(prompt: &str) -> String {
    // Standard output may be a pipe that waits for the result.
    let config = rustyline::Config::builder().behavior(rustyline::Behavior::PreferTerm).build();
    let answer = rustyline::DefaultEditor::with_config(config).and_then(|mut editor| editor.readline(prompt));
    answer.unwrap_or_default().trim().to_lowercase()
}

/// A line at a terminal that says what long work is doing. It is cleared when this is dropped.
pub struct Spinner(indicatif::ProgressBar);

impl Spinner {
    pub fn new() -> Self {
        let style = indicatif::ProgressStyle::with_template("{spinner} {wide_msg:.dim}");
        Self(
            indicatif::ProgressBar::new_spinner()
                .with_style(style.unwrap_or_else(|_| indicatif::ProgressStyle::default_spinner())),
        )
    }

    pub fn show(&self, text: &str) {
        if self.0.is_finished() {
            self.0.reset();
        }
        self.0.set_message(one_line(text));
        self.0.tick();
    }

    /// Clears the line until there is more to show.
    pub fn clear(&self) {
        self.0.finish_and_clear();
    }
}

impl Drop for Spinner {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

pub fn failure(error: &anyhow::Error, as_json: bool) {
    match error.downcast_ref::<Error>() {
        Some(error) => self::error(error),
        None => aside(&format!("{ERROR}error{ERROR:#}: {error:#}")),
    }
    if as_json {
        let other = || json!({"code": "failed", "message": format!("{error:#}"), "hint": ""});
        let _ = json(&json!({"error": error.downcast_ref::<Error>().map_or_else(other, |error| json!(error))}));
    }
}

pub fn error(error: &Error) {
    aside(&format!(
        "{ERROR}error{ERROR:#}: {}\n  {NAME}= help{NAME:#}: {}",
        harmless(error.message()),
        harmless(error.hint())
    ));
}

/// Prints why a run failed, with the line of its script.
pub fn fault(fault: &Fault) {
    let title = Level::ERROR.primary_title(&fault.message).id(fault.code);
    let mut group = Group::with_title(title);
    if let Some((path, number)) = fault.path.as_deref().zip(fault.line) {
        let line = source_line(path, number as usize).unwrap_or_default();
        let start =
            line.char_indices().nth(fault.column.unwrap_or(1).saturating_sub(1) as usize).map_or(0, |(at, _)| at);
        let mark = AnnotationKind::Primary.span(start..start);
        group = group.element(Snippet::source(line).line_start(number as usize).path(relative(path)).annotation(mark));
    }
    let help = (!fault.hint.is_empty()).then(|| Level::HELP.message(harmless(&fault.hint)));
    aside(&Renderer::styled().render(&[group.elements(help)]));
}

/// Removes from a skill's text the control characters that could move the cursor or change the terminal.
pub fn harmless(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "")
}

/// Formats a string as it is, and any other value as JSON.
pub fn value(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => harmless(text.trim_end()) + "\n",
        other => format!("{other:#}\n"),
    }
}

/// Formats a diagnostic as a compiler does, with the line that it points at.
pub fn diagnostic(found: &Diagnostic) -> String {
    let level = if found.is_error() { Level::ERROR } else { Level::WARNING };
    let title = level.primary_title(&found.message).id(found.code);
    let path = relative(&found.path);
    // Except in a script, line 1 stands for the whole file, so there is no line to quote.
    let is_exact = found.line > 1 || found.path.extension().is_some_and(|ending| ending == "rhai");
    let group = match (is_exact && found.code != "secret").then(|| source_line(&found.path, found.line)).flatten() {
        Some(line) => {
            let mark = AnnotationKind::Primary.span(0..line.len());
            title.element(Snippet::source(line).line_start(found.line).path(path).annotation(mark))
        }
        None => title.element(Origin::path(path)),
    };
    Renderer::styled().render(&[group]) + "\n\n"
}

fn source_line(path: &Path, line: usize) -> Option<String> {
    let bytes = std::fs::read(path).ok()?;
    Some(clip(jineng_text::decode(&bytes).ok()?.text.lines().nth(line.checked_sub(1)?)?, 120).into_owned())
}

/// Returns a summary such as "2 errors, 1 warning".
pub fn tally(diagnostics: &[Diagnostic]) -> String {
    let errors = diagnostics.iter().filter(|found| found.is_error()).count();
    format!("{}, {}", counted(errors, "error"), counted(diagnostics.len() - errors, "warning"))
}

/// Returns the path relative to the current folder, if it is below that folder.
pub fn relative(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let below = path.strip_prefix(here).ok().filter(|below| !below.as_os_str().is_empty());
    below.unwrap_or(path).display().to_string()
}

/// Returns `text` on one line, cut to what is left of the terminal's width after `used` columns.
pub fn fit(text: &str, used: usize) -> String {
    let text = one_line(text);
    let Some((terminal_size::Width(width), _)) = terminal_size::terminal_size_of(io::stdout()) else { return text };
    let room = usize::from(width).saturating_sub(used).max(20);
    if text.width() <= room {
        return text;
    }
    let mut taken = 0;
    let fitting = text.chars().take_while(|character| {
        taken += character.width().unwrap_or(0);
        taken < room
    });
    fitting.chain(['…']).collect()
}

/// Pads `text` with spaces to `width` columns. A Chinese character takes two.
pub fn pad(text: &str, width: usize) -> String {
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

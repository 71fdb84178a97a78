use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use jineng_core::{Error, ShellOptions, SkillShell};
use jineng_text::ErrorCode;
use rustyline::error::ReadlineError;

use crate::cli::exit::CommandResult;
use crate::cli::global::{Global, Role};
use crate::cli::output;

const WELCOME: &str = "A read-only bash. Try `tree`, `inventory`, `search WORDS`, `outline FILE`, \
                       `section FILE HEADING` or `sql`. Ctrl-D leaves.";

/// Explore a skill's documents in a confined, read-only bash
///
/// The skill is at /skill and its documents at /knowledge. Besides the usual text tools there are `search`,
/// `outline`, `section`, `sql` and `inventory`; each has `--help`. The exit code is the command's.
#[derive(clap::Args)]
pub struct ShCommand {
    /// The skill
    #[arg(required_unless_present = "root", conflicts_with = "root")]
    name: Option<String>,
    /// Explore this folder instead of a skill
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// The command line to run. Without it, commands are read from a prompt or from standard input
    #[arg(short = 'c', value_name = "COMMAND", allow_hyphen_values = true)]
    command: Option<String>,
    /// Print exactly what bash would: no budget and no labels
    #[arg(long)]
    raw: bool,
    /// The most tokens of output [default: 2000]
    #[arg(long, value_name = "TOKENS", conflicts_with = "raw", value_parser = clap::value_parser!(u32).range(100..))]
    budget: Option<u32>,
    /// Stop a command line after this long [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    timeout: Option<u32>,
    /// Hide what this .gitignore pattern matches in /knowledge. Repeatable
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
    /// Read files that are not UTF-8 in this encoding, such as gbk
    #[arg(long, value_name = "LABEL")]
    encoding: Option<String>,
    /// See the skills as a user or as a model does
    #[arg(long = "as", value_name = "WHO", default_value = "user")]
    role: Role,
}

impl ShCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let options = ShellOptions {
            exact: self.raw,
            exclude: self.exclude.clone(),
            encoding: self.encoding.clone(),
            timeout: self.timeout.map(|seconds| Duration::from_secs(seconds.into())),
            budget: self.budget.map(|tokens| tokens as usize),
            as_shipped: false,
        };
        let mut shell = match (&self.root, &self.name) {
            (Some(folder), _) => SkillShell::over_folder(folder, global.options().embed.as_deref(), options)?,
            (None, name) => {
                let (session, name) = (global.session(self.role)?, name.as_deref().unwrap_or_default());
                if session.snapshot().get(name).is_none() && Path::new(name).is_dir() {
                    let message = format!("`{name}` is a folder, and not the name of a skill");
                    return Err(Error::not_found(ErrorCode::UnknownSkill, message, "explore it with `--root`").into());
                }
                session.shell(name, options)?
            }
        };
        let code = match &self.command {
            Some(command) => self.run_line(&mut shell, command, global)?,
            None if io::stdin().is_terminal() => self.interact(&mut shell, global)?,
            None => self.run_line(&mut shell, &io::read_to_string(io::stdin())?, global)?,
        };
        Ok(ExitCode::from(code as u8))
    }

    fn run_line(&self, shell: &mut SkillShell, command: &str, global: &Global) -> anyhow::Result<i32> {
        if self.raw && global.json {
            let mut out = Vec::new();
            let mut err = Vec::new();
            let exit_code = shell.stream(command, &mut out, &mut err)?;
            let [stdout, stderr] = [&out, &err].map(|bytes| String::from_utf8_lossy(bytes));
            output::json(
                &serde_json::json!({"stdout": stdout, "stderr": stderr, "exit_code": exit_code, "truncated": false}),
            )?;
            return Ok(exit_code);
        }
        if self.raw {
            let mut out =
                BufWriter::with_capacity(if io::stdout().is_terminal() { 0 } else { 1 << 16 }, io::stdout().lock());
            let code = shell.stream(command, &mut out, &mut io::stderr())?;
            return Ok(out.flush().map(|()| code)?);
        }
        let answer = shell.answer(command)?;
        match global.json {
            true => output::json(&answer)?,
            false => output::raw(&answer.stdout).and_then(|()| io::stderr().write_all(answer.stderr.as_bytes()))?,
        }
        Ok(answer.exit_code)
    }

    fn interact(&self, shell: &mut SkillShell, global: &Global) -> anyhow::Result<i32> {
        // The editor starts its prompt on a fresh line even if the last output did not end one.
        let mut editor =
            rustyline::DefaultEditor::with_config(rustyline::Config::builder().check_cursor_position(true).build())?;
        let mut code = 0;
        output::aside(WELCOME);
        loop {
            match editor.readline(&format!("{}$ ", shell.folder())) {
                Ok(line) => {
                    editor.add_history_entry(&line)?;
                    code = self.run_line(shell, &line, global)?;
                    if line.split_whitespace().next() == Some("exit") {
                        return Ok(code);
                    }
                }
                Err(ReadlineError::Interrupted) => {}
                Err(ReadlineError::Eof) => return Ok(code),
                Err(error) => return Err(error.into()),
            }
        }
    }
}

//! The command line: arguments in, one operation, its result out.

mod acting;
mod commands;
mod installing;
mod output;
#[cfg(feature = "agent")]
mod talking;

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::builder::TypedValueParser;
use clap::{ArgAction, Args, ColorChoice, Command, CommandFactory, FromArgMatches, Parser, ValueEnum};
use jineng_runtime::{Caller, Error, ErrorKind, Identity, Options, Runtime, Session};

const AFTER_HELP: &str = "\
Examples:
  jineng connect claude-code         give a coding agent the skills that fit each prompt
  jineng serve                       the dashboard, the API and schedules
  jineng list                        what is installed, and what is wrong with it
  jineng search \"merge two PDFs\"     which skill fits a request
  jineng mcp                         serve the skills to an agent
  jineng doctor                      what is set up, and what does not work

Exit codes: 0 done, 1 the answer is no, 2 wrong usage or cannot start.";

/// A runtime for Agent Skills: load any dialect, find the right one, serve it to an agent.
#[derive(Parser)]
#[command(name = "jineng", version, after_help = AFTER_HELP, styles = output::HELP_STYLES, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
    #[command(flatten)]
    global: Global,
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
struct Global {
    #[arg(skip)]
    skills: Vec<PathBuf>,
    /// Print one JSON value instead of text
    #[arg(long, global = true)]
    json: bool,
    /// Take the project's skills and the workspace from this folder instead of the current one
    #[arg(long, global = true, value_name = "DIR", value_parser = clap::builder::OsStringValueParser::new().map(PathBuf::from))]
    project: Option<PathBuf>,
    /// The folder that `fs.read` and `fs.write` open [default: the current one]
    #[arg(long, global = true, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// Keep state in this SQLite file or postgres:// database [default: $JINENG_DATABASE, else jineng.db in $JINENG_HOME]
    #[arg(long, global = true, value_name = "URL")]
    database: Option<String>,
    /// Also search by meaning: a model on Hugging Face, a folder, URL#MODEL for an endpoint, or none
    #[arg(long, global = true, value_name = "MODEL")]
    embed: Option<String>,
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    color: ColorChoice,
}

impl Global {
    fn options(&self) -> Options {
        Options {
            skills: self.skills.clone(),
            project: self.project.clone(),
            workspace: self.workspace.clone(),
            database: self.database.clone(),
            embed: self.embed.clone(),
            built_in: crate::built_in::built_in(),
            ..Options::default()
        }
    }

    /// The runtime lives as long as the process, which spares a large library being freed skill by skill.
    fn runtime(&self) -> Result<&'static Runtime, Error> {
        Runtime::open(self.options()).map(|runtime| &*Box::leak(Box::new(runtime)))
    }

    /// For a command that takes one skill's folder or name.
    fn locate(&self, path: &Path) -> Result<PathBuf, Error> {
        Ok(jineng_runtime::locate(&[path.into()], self.options())?.remove(0))
    }

    /// For commands that need only the settings, and should not wait for a large library.
    fn runtime_without_skills(&self) -> Result<Runtime, Error> {
        Runtime::open(Options { skip_skills: true, ..self.options() })
    }

    /// For commands that may be about an uploaded skill.
    fn session_with_uploads(&self, role: Role) -> Result<Session, Error> {
        Ok(Runtime::open(Options { uploads: true, ..self.options() })?.session(role.into(), Identity::default()))
    }

    /// A command that ends cannot leave the embeddings to the background, so it waits for them.
    fn searching_session(&self, role: Role) -> Result<Session, Error> {
        let (session, status) = (self.session(role)?, output::Status::new());
        session.runtime().learn_meanings(&|text| status.show(text));
        Ok(session)
    }

    fn session(&self, role: Role) -> Result<Session, Error> {
        Ok(self.runtime()?.session(role.into(), Identity::default()))
    }
}

/// Whose view of the skills a command takes.
#[derive(Clone, Copy, ValueEnum)]
enum Role {
    User,
    Model,
}

impl From<Role> for Caller {
    fn from(role: Role) -> Self {
        match role {
            Role::User => Self::User,
            Role::Model => Self::Model,
        }
    }
}

pub fn main() -> ExitCode {
    let cli = parse();
    match &cli.command {
        // A client shows its user whatever a hook writes to standard error.
        commands::Command::Hook(hook) if hook.is_quiet() => std::panic::set_hook(Box::new(|_| {})),
        _ => output::set_up(cli.global.color),
    }
    let error = match cli.command.run(&cli.global) {
        Ok(code) => return code,
        Err(error) => error,
    };
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    output::failure(&error, cli.global.json);
    match error.downcast_ref::<Error>().map(Error::kind) {
        Some(ErrorKind::NotFound | ErrorKind::Refused) => ExitCode::from(1),
        _ => ExitCode::from(2),
    }
}

/// `--skills` may stand before or after a command. As one of clap's global flags, the later would replace the earlier.
fn grammar() -> Command {
    fn with_roots(command: Command) -> Command {
        let help = "Use the skills below DIR instead of the default roots. Repeatable; the first wins";
        let flag = clap::arg!(--skills <DIR>).action(ArgAction::Append).value_parser(clap::value_parser!(PathBuf));
        command.arg(flag.help(help).help_heading("Global options")).mut_subcommands(with_roots)
    }
    with_roots(Cli::command())
}

fn parse() -> Cli {
    let matches = grammar().try_get_matches().unwrap_or_else(|error| {
        // To a client, a hook's exit code 2 means that the prompt is refused.
        let is_hook =
            grammar().ignore_errors(true).try_get_matches().is_ok_and(|read| read.subcommand_name() == Some("hook"));
        if is_hook && error.use_stderr() && !io::stdin().is_terminal() {
            std::process::exit(0);
        }
        error.exit()
    });
    let mut cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let levels = std::iter::successors(Some(&matches), |level| level.subcommand().map(|(_, below)| below));
    cli.global.skills = levels.filter_map(|level| level.get_many::<PathBuf>("skills")).flatten().cloned().collect();
    cli
}

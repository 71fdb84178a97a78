//! The command line. Each command parses its arguments, calls one operation, and prints the result.
//!
//! The commands are in `commands`, and their doc comments are their help text. A new one is also listed in `help.rs`.

#[cfg(feature = "agent")]
mod agent_options;
mod commands;
mod exit;
mod facts;
mod global;
mod help;
mod install_options;
mod install_report;
mod output;
mod questions;
mod run_options;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgAction, Command, CommandFactory, FromArgMatches, Parser};

use self::commands::AnyCommand;
use self::global::Global;

/// A runtime for Agent Skills: load any dialect, find the right one, serve it to an agent.
#[derive(Parser)]
#[command(name = "jineng", version, styles = output::HELP_STYLES, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: AnyCommand,
    #[command(flatten)]
    global: Global,
}

pub fn main() -> ExitCode {
    let cli = parse();
    match &cli.command {
        // A client shows its user whatever a hook writes to standard error.
        AnyCommand::Hook(hook) if hook.is_quiet() => std::panic::set_hook(Box::new(|_| {})),
        _ => output::set_up(cli.global.color),
    }
    let error = match cli.command.run(&cli.global, grammar) {
        Ok(code) => return code,
        Err(error) => error,
    };
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    output::failure(&error, cli.global.json);
    exit::code_of(&error)
}

/// Returns the definition of the whole command line. `--skills` is added to every level separately, because with one of
/// clap's global flags, the values after the command would replace those before it.
fn grammar() -> Command {
    fn with_roots(command: Command) -> Command {
        let help = "Use the skills below DIR instead of the default roots. Repeatable; the first wins";
        let flag = clap::arg!(--skills <DIR>).action(ArgAction::Append).value_parser(clap::value_parser!(PathBuf));
        command.arg(flag.help(help).help_heading("Global options")).mut_subcommands(with_roots)
    }
    help::with_grouped_commands(with_roots(Cli::command()))
}

fn parse() -> Cli {
    let matches = grammar().try_get_matches().unwrap_or_else(|error| {
        // A hook must not exit with 2, because a client would then reject the user's prompt.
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

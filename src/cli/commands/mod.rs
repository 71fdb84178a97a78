//! One file a command.

mod catalog;
mod check;
mod enable;
mod list;
mod load;
mod mcp;
mod read;
mod search;
mod sh;

use std::process::ExitCode;

use super::Global;

type Outcome = anyhow::Result<ExitCode>;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    List(list::List),
    Search(search::Search),
    Catalog(catalog::Catalog),
    Load(load::Load),
    Read(read::Read),
    Sh(sh::Sh),
    Check(check::Check),
    /// Switch disabled skills on again
    Enable(enable::Names),
    /// Switch skills off everywhere, without deleting them
    Disable(enable::Names),
    Mcp(mcp::Mcp),
}

impl Command {
    pub fn run(self, global: &Global) -> Outcome {
        match self {
            Self::List(command) => command.run(global),
            Self::Search(command) => command.run(global),
            Self::Catalog(command) => command.run(global),
            Self::Load(command) => command.run(global),
            Self::Read(command) => command.run(global),
            Self::Sh(command) => command.run(global),
            Self::Check(command) => command.run(global),
            Self::Enable(command) => command.run(global, true),
            Self::Disable(command) => command.run(global, false),
            Self::Mcp(command) => command.run(global),
        }
    }
}

/// Exit 0 for yes and 1 for no.
fn answer(yes: bool) -> Outcome {
    Ok(ExitCode::from(u8::from(!yes)))
}

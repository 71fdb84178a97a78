//! One file a command.

mod catalog;
mod check;
mod enable;
mod exec;
mod grant;
mod list;
mod load;
mod mcp;
mod read;
mod run;
mod runs;
mod search;
mod sh;
mod test;
mod tools;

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
    Run(run::Run),
    Exec(exec::Exec),
    Grant(grant::Grant),
    Revoke(grant::Revoke),
    Runs(runs::Runs),
    Tools(tools::Tools),
    Test(test::Test),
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
            Self::Run(command) => command.run(global),
            Self::Exec(command) => command.run(global),
            Self::Grant(command) => command.run(global),
            Self::Revoke(command) => command.run(global),
            Self::Runs(command) => command.run(global),
            Self::Tools(command) => command.run(global),
            Self::Test(command) => command.run(global),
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

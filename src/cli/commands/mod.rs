//! One file a command.

mod access;
mod add;
#[cfg(feature = "agent")]
mod ask;
mod author;
mod catalog;
#[cfg(feature = "agent")]
mod chat;
mod check;
mod completions;
mod connect;
mod doctor;
mod enable;
mod exec;
mod grant;
mod hook;
mod hub;
mod learn;
mod list;
mod load;
#[cfg(feature = "server")]
mod mcp;
mod read;
mod run;
mod runs;
mod schedule;
mod search;
#[cfg(feature = "server")]
mod serve;
mod sh;
mod test;
mod tools;
mod upkeep;
mod usage;

use std::process::ExitCode;

use super::Global;

type Outcome = anyhow::Result<ExitCode>;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    #[cfg(feature = "server")]
    Serve(serve::Serve),
    #[cfg(feature = "agent")]
    Ask(ask::Ask),
    #[cfg(feature = "agent")]
    Chat(chat::Chat),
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
    /// Run skills at set times. `jineng serve` carries that out
    #[command(subcommand)]
    Schedule(schedule::Schedule),
    Tools(tools::Tools),
    Test(test::Test),
    New(author::New),
    Check(check::Check),
    Convert(author::Convert),
    Pack(author::Pack),
    #[command(alias = "install")]
    Add(add::Add),
    Sync(upkeep::Sync),
    Update(upkeep::Update),
    /// Return skills to the version that this machine had before
    Rollback(upkeep::Named),
    /// Uninstall skills, with their grants, storage and schedules. Files that they generated stay
    #[command(alias = "uninstall")]
    Remove(upkeep::Remove),
    Verify(upkeep::Verify),
    Import(upkeep::Import),
    /// Build, search and publish to hubs
    #[command(subcommand)]
    Hub(hub::Hub),
    /// Switch disabled skills on again
    Enable(enable::Names),
    /// Switch skills off everywhere, without deleting them
    Disable(enable::Names),
    #[cfg(feature = "server")]
    Mcp(mcp::Mcp),
    Connect(connect::Connect),
    Disconnect(connect::Disconnect),
    Hook(hook::Hook),
    Usage(usage::Usage),
    Learn(learn::Learn),
    /// Issue and revoke tokens for `jineng serve`
    #[command(subcommand)]
    Token(access::Token),
    /// Name sets of skills, to which a token can be held
    #[command(subcommand)]
    Agent(access::Agent),
    Doctor(doctor::Doctor),
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self, global: &Global) -> Outcome {
        match self {
            #[cfg(feature = "agent")]
            Self::Ask(command) => command.run(global),
            #[cfg(feature = "agent")]
            Self::Chat(command) => command.run(global),
            Self::Doctor(command) => command.run(global),
            Self::Completions(command) => command.run(),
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
            Self::New(command) => command.run(global),
            Self::Convert(command) => command.run(global),
            Self::Pack(command) => command.run(global),
            Self::Add(command) => command.run(global),
            Self::Sync(command) => command.run(global),
            Self::Update(command) => command.run(global),
            Self::Verify(command) => command.run(global),
            Self::Import(command) => command.run(global),
            Self::Hub(command) => command.run(global),
            Self::Connect(command) => command.run(global),
            Self::Disconnect(command) => command.run(global),
            Self::Hook(command) => command.run(global),
            Self::Usage(command) => command.run(global),
            Self::Learn(command) => command.run(global),
            Self::Rollback(command) => command.rollback(global),
            Self::Remove(command) => command.run(global),
            #[cfg(feature = "server")]
            Self::Serve(command) => command.run(global),
            Self::Schedule(command) => command.run(global),
            Self::Token(command) => command.run(global),
            Self::Agent(command) => command.run(global),
            Self::Check(command) => command.run(global),
            Self::Enable(command) => command.run(global, true),
            Self::Disable(command) => command.run(global, false),
            #[cfg(feature = "server")]
            Self::Mcp(command) => command.run(global),
        }
    }
}

/// Exit 0 for yes and 1 for no.
fn answer(yes: bool) -> Outcome {
    Ok(ExitCode::from(u8::from(!yes)))
}

//! The commands. Each file has one command, or a few that belong together.

mod add;
mod agent;
#[cfg(feature = "agent")]
mod ask;
mod audit;
mod author;
mod catalog;
#[cfg(feature = "agent")]
mod chat;
mod check;
mod completions;
mod connect;
mod doctor;
mod enable;
#[cfg(feature = "agent")]
mod eval;
mod exec;
mod grant;
mod hook;
mod hub;
mod learn;
mod list;
mod load;
mod login;
mod maintain;
#[cfg(feature = "server")]
mod mcp;
#[cfg(feature = "agent")]
mod model;
mod notify;
mod read;
mod run;
mod runs;
#[cfg(feature = "agent")]
mod save;
mod schedule;
mod search;
#[cfg(feature = "server")]
mod serve;
mod setup;
mod sh;
mod test;
mod token;
mod tools;
mod usage;

use super::exit::CommandResult;
use super::global::Global;

#[derive(clap::Subcommand)]
pub(super) enum AnyCommand {
    Connect(connect::ConnectCommand),
    Disconnect(connect::DisconnectCommand),
    #[cfg(feature = "agent")]
    Ask(ask::AskCommand),
    #[cfg(feature = "agent")]
    Chat(chat::ChatCommand),
    #[cfg(feature = "server")]
    Mcp(mcp::McpCommand),
    Hook(hook::HookCommand),
    List(list::ListCommand),
    Search(search::SearchCommand),
    Load(load::LoadCommand),
    Read(read::ReadCommand),
    Sh(sh::ShCommand),
    Catalog(catalog::CatalogCommand),
    Run(run::RunCommand),
    Exec(exec::ExecCommand),
    Setup(setup::SetupCommand),
    Grant(grant::GrantCommand),
    Revoke(grant::RevokeCommand),
    #[command(subcommand)]
    Schedule(schedule::ScheduleCommand),
    Runs(runs::RunsCommand),
    Tools(tools::ToolsCommand),
    Login(login::LoginCommand),
    Logout(login::LogoutCommand),
    #[command(alias = "install")]
    Add(add::AddCommand),
    #[command(alias = "uninstall")]
    Remove(maintain::RemoveCommand),
    Update(maintain::UpdateCommand),
    Outdated(maintain::OutdatedCommand),
    Audit(audit::AuditCommand),
    Rollback(maintain::RollbackCommand),
    Sync(maintain::SyncCommand),
    Verify(maintain::VerifyCommand),
    Import(maintain::ImportCommand),
    /// Switch disabled skills on again
    Enable(enable::EnableCommand),
    /// Switch skills off everywhere, without deleting them
    Disable(enable::EnableCommand),
    New(author::NewCommand),
    Check(check::CheckCommand),
    Test(test::TestCommand),
    #[cfg(feature = "agent")]
    Eval(eval::EvalCommand),
    #[cfg(feature = "agent")]
    Save(save::SaveCommand),
    Convert(author::ConvertCommand),
    Pack(author::PackCommand),
    #[command(subcommand)]
    Hub(hub::HubCommand),
    #[cfg(feature = "server")]
    Serve(serve::ServeCommand),
    #[command(subcommand)]
    Token(token::TokenCommand),
    #[command(subcommand)]
    Agent(agent::AgentCommand),
    #[cfg(feature = "agent")]
    Model(model::ModelCommand),
    #[command(subcommand)]
    Notify(notify::NotifyCommand),
    Doctor(doctor::DoctorCommand),
    Usage(usage::UsageCommand),
    Learn(learn::LearnCommand),
    Completions(completions::CompletionsCommand),
}

impl AnyCommand {
    /// Runs the command. `grammar` returns the definition of the whole command line, which `completions` needs.
    pub fn run(self, global: &Global, grammar: fn() -> clap::Command) -> CommandResult {
        match self {
            Self::Connect(command) => command.run(global),
            Self::Disconnect(command) => command.run(global),
            #[cfg(feature = "agent")]
            Self::Ask(command) => command.run(global),
            #[cfg(feature = "agent")]
            Self::Chat(command) => command.run(global),
            #[cfg(feature = "server")]
            Self::Mcp(command) => command.run(global),
            Self::Hook(command) => command.run(global),
            Self::List(command) => command.run(global),
            Self::Search(command) => command.run(global),
            Self::Load(command) => command.run(global),
            Self::Read(command) => command.run(global),
            Self::Sh(command) => command.run(global),
            Self::Catalog(command) => command.run(global),
            Self::Run(command) => command.run(global),
            Self::Exec(command) => command.run(global),
            Self::Setup(command) => command.run(global),
            Self::Grant(command) => command.run(global),
            Self::Revoke(command) => command.run(global),
            Self::Schedule(command) => command.run(global),
            Self::Runs(command) => command.run(global),
            Self::Tools(command) => command.run(global),
            Self::Login(command) => command.run(global),
            Self::Logout(command) => command.run(global),
            Self::Add(command) => command.run(global),
            Self::Remove(command) => command.run(global),
            Self::Update(command) => command.run(global),
            Self::Outdated(command) => command.run(global),
            Self::Audit(command) => command.run(global),
            Self::Rollback(command) => command.run(global),
            Self::Sync(command) => command.run(global),
            Self::Verify(command) => command.run(global),
            Self::Import(command) => command.run(global),
            Self::Enable(command) => command.run(global, true),
            Self::Disable(command) => command.run(global, false),
            Self::New(command) => command.run(global),
            Self::Check(command) => command.run(global),
            Self::Test(command) => command.run(global),
            #[cfg(feature = "agent")]
            Self::Eval(command) => command.run(global),
            #[cfg(feature = "agent")]
            Self::Save(command) => command.run(global),
            Self::Convert(command) => command.run(global),
            Self::Pack(command) => command.run(global),
            Self::Hub(command) => command.run(global),
            #[cfg(feature = "server")]
            Self::Serve(command) => command.run(global),
            Self::Token(command) => command.run(global),
            Self::Agent(command) => command.run(global),
            #[cfg(feature = "agent")]
            Self::Model(command) => command.run(global),
            Self::Notify(command) => command.run(global),
            Self::Doctor(command) => command.run(global),
            Self::Usage(command) => command.run(global),
            Self::Learn(command) => command.run(global),
            Self::Completions(command) => command.run(grammar()),
        }
    }
}

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::output;

/// Print completions for a shell
///
/// For example: `source <(jineng completions bash)`
#[derive(clap::Args)]
pub struct CompletionsCommand {
    /// The shell
    shell: clap_complete::Shell,
}

impl CompletionsCommand {
    pub(super) fn run(self, mut grammar: clap::Command) -> CommandResult {
        // Writing to a pipe that closes would make the generator panic.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut grammar, "jineng", &mut script);
        output::raw(script)?;
        exit_with(true)
    }
}

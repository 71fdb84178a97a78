use super::{Outcome, answer};
use crate::cli::output;

/// Print completions for a shell, as in `source <(jineng completions bash)`
#[derive(clap::Args)]
pub struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

impl Completions {
    pub(super) fn run(self) -> Outcome {
        // Writing to a pipe that closes would make the generator panic.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut crate::cli::grammar(), "jineng", &mut script);
        output::raw(script)?;
        answer(true)
    }
}

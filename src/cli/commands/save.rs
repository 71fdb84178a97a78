use std::path::PathBuf;

use jineng_replay::Recording;
use signal_hook::consts::SIGINT;

use crate::cli::agent_options::{ModelFlags, save_turn};
use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::Global;
use crate::cli::run_options::terminal_control;

/// Turn a recorded conversation into a script that needs no model
///
/// The model writes a skill that makes the same tool calls. If a replay confirms that, you are shown the skill and asked.
#[derive(clap::Args)]
pub struct SaveCommand {
    /// The new skill's name
    name: String,
    /// What `jineng ask --record` or `jineng chat --record` has written
    file: PathBuf,
    /// The number of the turn to save, from 1 [default: the last that made a skill act]
    #[arg(long, value_name = "N")]
    turn: Option<usize>,
    #[command(flatten)]
    model: ModelFlags,
}

impl SaveCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let recording = Recording::read(&self.file)?;
        let control = terminal_control(true, &[SIGINT])?;
        save_turn(
            global.runtime()?,
            &self.model.into(),
            &control,
            &self.name,
            recording.turn(self.turn)?,
            global.json,
        )?;
        exit_with(true)
    }
}

//! The program at a terminal, where the user can say yes.

use std::process::Command;

use rexpect::session::{PtySession, spawn_command};

use crate::world::World;

pub struct Terminal(pub PtySession);

impl Terminal {
    pub fn start(mut command: Command) -> Self {
        command.args(["--color", "never"]).env("TERM", "dumb");
        Self(spawn_command(command, Some(60_000)).unwrap())
    }

    pub fn chat(world: &World) -> Self {
        let mut chat = Self::start(world.command(&["chat"]));
        chat.sees("> ");
        chat
    }

    pub fn types(&mut self, line: &str) -> &mut Self {
        self.0.send_line(line).unwrap();
        self
    }

    /// Waits for these words, which must be ASCII.
    #[track_caller]
    pub fn sees(&mut self, words: &str) -> &mut Self {
        self.0.exp_string(words).unwrap();
        self
    }

    #[track_caller]
    pub fn answers(&mut self, answer: &str) -> &mut Self {
        self.sees("[N]o: ").types(answer)
    }
}

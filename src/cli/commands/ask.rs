use super::{Global, Outcome, answer};
use crate::cli::talking::{self, Talk};

/// Have a model answer one request with the skills
#[derive(clap::Args)]
pub struct Ask {
    /// The request, or /SKILL and its arguments
    #[arg(required = true)]
    text: Vec<String>,
    #[command(flatten)]
    talk: Talk,
}

impl Ask {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let mut conversation = self.talk.begin(&self.talk.session(global, false)?)?;
        talking::turn(&mut conversation, &self.text.join(" "), global.json)?;
        answer(true)
    }
}

use jineng_text::counted;

use super::{Global, Outcome, answer};
use crate::cli::{Role, output};

/// Print the <available_skills> block for a system prompt
#[derive(clap::Args)]
pub struct Catalog {
    /// The most tokens that the block may take [default: 2000]
    #[arg(long, value_name = "TOKENS")]
    budget: Option<usize>,
    /// Keep the skills most relevant to this request, if not all fit
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    query: Option<String>,
}

impl Catalog {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let session =
            if self.query.is_some() { global.searching_session(Role::Model) } else { global.session(Role::Model) }?;
        let catalog = session.catalog(self.query.as_deref(), self.budget);
        if global.json {
            output::json(&catalog)?;
        } else if !catalog.text.is_empty() {
            output::raw(catalog.text + "\n")?;
        } else if catalog.omitted > 0 {
            output::aside(&format!("{} left out: raise `--budget`", counted(catalog.omitted, "skill")));
        }
        answer(true)
    }
}

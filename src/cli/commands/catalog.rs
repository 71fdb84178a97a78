use jineng_text::counted;

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::{Global, Role};
use crate::cli::output;

/// Print the <available_skills> block for a system prompt
#[derive(clap::Args)]
pub struct CatalogCommand {
    /// The most tokens that the block may take [default: 2000]
    #[arg(long, value_name = "TOKENS")]
    budget: Option<usize>,
    /// Keep the skills most relevant to this request, if not all fit
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    query: Option<String>,
}

impl CatalogCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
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
        exit_with(true)
    }
}

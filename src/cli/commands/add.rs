use jineng_runtime::{Candidate, Error, Fetched};
use jineng_text::one_line;

use super::{Global, Outcome, answer};
use crate::cli::installing::{Manner, Policy};
use crate::cli::output::{self, Status};

const SOURCES: &str = "\
Sources:
  ./folder  pack.zip  pack.tar.gz        on this machine
  owner/repo[/path][@skill][#ref]        GitHub; also gitlab:group/repo, any git URL, or a /tree/ address
  file:///path/to/repo[#ref]             a git repository on this machine, by its commits
  https://example.com/pack.zip           an archive or a SKILL.md
  https://example.com                    a site with a well-known index
  hub:NAME                               from the hubs in your config";

/// Install skills and record them in jineng.lock. Nothing is granted
#[derive(clap::Args)]
#[command(after_help = SOURCES)]
pub struct Add {
    /// A folder, an archive, a repository, a site or a hub, in a form below
    source: String,
    /// Only this skill of the source. Repeatable. Without it, a choice at a terminal, and otherwise all
    #[arg(long = "skill", short = 's', value_name = "NAME")]
    names: Vec<String>,
    /// Also link them where this client looks: claude-code, codex, cursor and others. Repeatable
    #[arg(long = "client", value_name = "NAME", value_delimiter = ',', conflicts_with = "library")]
    clients: Vec<String>,
    /// Take all skills without asking
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    manner: Manner,
}

impl Add {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let (runtime, status) = (global.runtime_without_skills()?, Status::new());
        let progress = |text: &str| status.show(text);
        let installer = runtime.installer(self.manner.place.destination(), &progress)?;
        let (fetched, named) = installer.open(&self.source)?;
        let names = Vec::from_iter(self.names.iter().cloned().chain(named));
        let mut chosen = fetched.choose(&names).map_err(Error::from)?;
        status.clear();
        if names.is_empty() && chosen.len() > 1 && !self.yes && output::can_ask() {
            chosen = pick(&fetched)?;
        }
        if chosen.is_empty() {
            output::aside("No skill was chosen.");
            return answer(false);
        }
        let steps = installer.plan_add(&fetched, &chosen, &self.clients)?;
        status.clear();
        answer(self.manner.carry_out(&installer, &steps, Policy::AllOrNone, global)?)
    }
}

fn pick(fetched: &Fetched) -> anyhow::Result<Vec<&Candidate>> {
    let line = |candidate: &Candidate| {
        let about = candidate.skill.as_ref().map_or_else(|error| &error.message, |skill| &skill.description);
        output::fit(&format!("{}: {about}", one_line(candidate.name())), 8)
    };
    let menu = dialoguer::MultiSelect::new()
        .with_prompt("Space chooses, `a` all, Enter installs")
        .report(false)
        .max_length(20);
    let picked = menu.items(fetched.candidates.iter().map(line)).interact_opt()?.unwrap_or_default();
    Ok(picked.into_iter().map(|at| &fetched.candidates[at]).collect())
}

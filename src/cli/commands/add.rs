use jineng_authoring::{AddRequest, Installer};
use jineng_package::Candidate;
use jineng_text::one_line;

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::Global;
use crate::cli::install_options::InstallFlags;
use crate::cli::output::{self, Spinner};

const SOURCES: &str = "\
Sources:
  ./folder  pack.zip  pack.tar.gz        on this machine
  owner/repo[/path][@skill][#ref]        GitHub; also gitlab:group/repo, any git URL, or a /tree/ address
  file:///path/to/repo[#ref]             a git repository on this machine, by its commits
  https://example.com/pack.zip           an archive or a SKILL.md
  https://example.com                    a site with a well-known index
  hub:NAME                               from the hubs in your config";

/// Install skills from a folder, an archive, git or a hub
///
/// They are recorded in jineng.lock. Nothing is granted. If one of them is refused, none is installed.
#[derive(clap::Args)]
#[command(after_help = SOURCES)]
pub struct AddCommand {
    /// A folder, an archive, a repository, a site or a hub, in one of the forms below
    source: String,
    /// Install only this skill of the source. Repeatable [default: ask at a terminal, and otherwise all]
    #[arg(long = "skill", short = 's', value_name = "NAME")]
    names: Vec<String>,
    /// Also link them where this client looks: claude-code, codex, cursor and others. Repeatable
    #[arg(long = "client", value_name = "NAME", value_delimiter = ',', conflicts_with = "library")]
    clients: Vec<String>,
    /// Take all skills without asking
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    flags: InstallFlags,
}

impl AddCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let runtime = global.runtime_without_skills()?;
        let spinner = Spinner::new();
        let progress = |text: &str| spinner.show(text);
        let installer = Installer::new(&runtime.library, self.flags.destination.get(), &progress)?;
        let request = AddRequest { source: &self.source, skills: &self.names, clients: &self.clients };
        let plan = installer.plan_add(request, |candidates| {
            spinner.clear();
            if self.yes || !output::can_ask() { (0..candidates.len()).collect() } else { pick(candidates) }
        })?;
        spinner.clear();
        if plan.is_empty() {
            output::aside("No skill was chosen.");
            return exit_with(false);
        }
        exit_with(self.flags.carry_out(plan, false, global)?)
    }
}

/// Shows a menu, and returns the indexes that the user has chosen. If the menu is interrupted, nothing is chosen.
fn pick(candidates: &[Candidate]) -> Vec<usize> {
    let line = |candidate: &Candidate| {
        let about = candidate.skill.as_ref().map_or_else(|error| &error.message, |skill| &skill.description);
        output::fit(&format!("{}: {about}", one_line(candidate.name())), 8)
    };
    let menu = dialoguer::MultiSelect::new()
        .with_prompt("Space chooses, `a` all, Enter installs")
        .report(false)
        .max_length(20);
    menu.items(candidates.iter().map(line)).interact_opt().ok().flatten().unwrap_or_default()
}

use jineng_authoring::{AddRequest, Installer};
use jineng_package::Candidate;
use jineng_text::one_line;

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::Global;
use crate::cli::install_options::{AskFirst, InstallFlags};
use crate::cli::output::{self, Spinner};

const SOURCES: &str = "\
Sources:
  ./folder  pack.zip  pack.tar.gz        on this machine
  owner/repo[/path][@skill][#ref]        GitHub; also gitlab:group/repo, any git URL, or a /tree/ address
  ./repo#ref  file:///path/to/repo       a git repository on this machine, by its commits
  https://example.com/pack.zip           an archive or a SKILL.md
  https://example.com                    a site with a well-known index
  git@host:owner/repo.git/folder         a folder of a repository; also ssh://host/repo//folder
  PLUGIN@owner/repo                      a plugin of a Claude Code marketplace
  clawhub:owner/slug                     ClawHub; also the address of the skill's page
  hub:NAME[@VERSION]                     from the hubs in your config; VERSION may be a range, such as ^1.2";

/// Install skills from a folder, an archive, git or a hub
///
/// They are recorded in jineng.lock, with the skills that they need. Nothing is granted. If one of them is refused, none is
/// installed. At a terminal, it asks first if an audit finds something that deserves a look.
#[derive(clap::Args)]
#[command(after_help = SOURCES)]
pub struct AddCommand {
    /// A folder, an archive, a repository, a site or a hub, in one of the forms below
    source: String,
    /// Install only this skill of the source, by name, path or pattern. Repeatable [default: ask at a terminal, and otherwise all]
    #[arg(long = "skill", short = 's', value_name = "NAME")]
    names: Vec<String>,
    /// Also link them where this client looks: claude-code, codex, cursor and others. Repeatable
    #[arg(long = "client", value_name = "NAME", value_delimiter = ',', conflicts_with = "library")]
    clients: Vec<String>,
    /// Install the skills of this plugin of a Claude Code marketplace
    #[arg(long, value_name = "NAME")]
    plugin: Option<String>,
    /// Install the skill under another name
    #[arg(long = "as", value_name = "NAME")]
    rename: Option<String>,
    /// Pass over the skills whose names are taken, and install the rest
    #[arg(long, conflicts_with = "force")]
    skip_existing: bool,
    /// Do not install the other skills that they need
    #[arg(long)]
    no_deps: bool,
    /// Take all skills without asking
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    flags: InstallFlags,
}

impl AddCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let runtime = global.runtime()?;
        let spinner = Spinner::new();
        let progress = |text: &str| spinner.show(text);
        let installer = Installer::new(&runtime.library, self.flags.destination.get(), &progress)?;
        let request = AddRequest {
            source: &self.source,
            skills: &self.names,
            clients: &self.clients,
            plugin: self.plugin.as_deref(),
            rename: self.rename.as_deref(),
            skip_existing: self.skip_existing,
            skip_needed: self.no_deps,
        };
        let plan = installer.plan_add(request, |candidates| {
            spinner.clear();
            if self.yes || !output::can_ask() { (0..candidates.len()).collect() } else { pick(candidates) }
        })?;
        spinner.clear();
        if plan.is_empty() {
            output::aside("No skill was chosen.");
            return exit_with(false);
        }
        exit_with(self.flags.carry_out(plan, if self.yes { AskFirst::Never } else { AskFirst::IfFlagged }, global)?)
    }
}

/// Shows a menu, and returns the indexes that the user has chosen. If the menu is interrupted, nothing is chosen.
fn pick(candidates: &[&Candidate]) -> Vec<usize> {
    let line = |candidate: &&Candidate| {
        let about = candidate.skill.as_ref().map_or_else(|error| &error.message, |skill| &skill.description);
        output::fit(&format!("{}: {about}", one_line(candidate.name())), 8)
    };
    let menu = dialoguer::MultiSelect::new()
        .with_prompt("Space chooses, `a` all, Enter installs")
        .report(false)
        .max_length(20);
    menu.items(candidates.iter().map(line)).interact_opt().ok().flatten().unwrap_or_default()
}

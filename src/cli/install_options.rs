//! What the commands that change installed skills have in common: their flags, and the question before a change.

use jineng_authoring::{Destination, InstallPlan};

use super::global::Global;
use super::install_report::{Detail, describe_all, print_report};
use super::output;

/// When a person at a terminal is shown a change, and asked, before it is made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AskFirst {
    Never,
    IfFlagged,
    Always,
}

#[derive(clap::Args)]
pub struct DestinationFlags {
    /// Work in ~/.agents/skills, for all projects
    #[arg(long, short)]
    global: bool,
    /// Work in $JINENG_HOME/skills, where only jineng looks
    #[arg(long, conflicts_with = "global")]
    library: bool,
}

#[derive(clap::Args)]
pub struct InstallFlags {
    #[command(flatten)]
    pub destination: DestinationFlags,
    /// Replace local edits, keeping a backup of them
    #[arg(long)]
    force: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Show all of each diff, and not only its start
    #[arg(long)]
    full_diff: bool,
}

impl DestinationFlags {
    pub fn get(&self) -> Destination {
        match (self.global, self.library) {
            (true, _) => Destination::Global,
            (_, true) => Destination::Library,
            _ => Destination::Project,
        }
    }
}

impl InstallFlags {
    /// Applies a plan, or with `--dry-run` only previews it, and prints the result. Returns whether every step succeeded, or
    /// would.
    pub fn carry_out(&self, plan: InstallPlan<'_>, ask: AskFirst, global: &Global) -> anyhow::Result<bool> {
        let plan = plan.force(self.force);
        let detail = if self.full_diff { Detail::WholeDiff } else { Detail::Usual };
        if self.dry_run {
            return print_report(&plan.preview()?, detail, global);
        }
        let preview = (ask != AskFirst::Never && output::can_ask()).then(|| plan.preview()).transpose()?;
        let preview = preview.filter(|preview| {
            preview.has_changes() && !preview.is_blocked && (ask == AskFirst::Always || preview.is_flagged())
        });
        if let Some(preview) = &preview {
            output::aside(describe_all(preview, preview.skills.iter(), detail).trim_end());
            if !matches!(output::ask("Go on? [y]es, [N]o: ").as_str(), "y" | "yes") {
                return Ok(false);
            }
        }
        print_report(&plan.apply()?, if preview.is_some() { Detail::Names } else { detail }, global)
    }
}

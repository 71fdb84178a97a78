use std::fmt::Write;
use std::path::PathBuf;

use jineng_authoring::{InstallReport, Installer, Maintenance};
use jineng_package::install::{Change, ChangeKind};
use jineng_text::one_line;
use serde_json::json;

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::Global;
use crate::cli::install_options::{DestinationFlags, InstallFlags, print_report};
use crate::cli::output::{self, ERROR, FAINT, GOOD, NAME, Spinner};

/// Install exactly what jineng.lock names
#[derive(clap::Args)]
pub struct SyncCommand {
    #[command(flatten)]
    flags: InstallFlags,
}

/// Update skills from their sources
///
/// At a terminal, it first shows the changes and any new permissions, and asks.
#[derive(clap::Args)]
pub struct UpdateCommand {
    /// The skills [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    flags: InstallFlags,
}

/// Return skills to the version that this machine had before
#[derive(clap::Args)]
pub struct RollbackCommand {
    /// The skills
    #[arg(required = true, value_name = "NAME")]
    names: Vec<String>,
    #[command(flatten)]
    flags: InstallFlags,
}

/// Uninstall skills, with their grants, storage and schedules
///
/// The files that they generated are kept.
#[derive(clap::Args)]
pub struct RemoveCommand {
    /// The skills
    #[arg(required = true, value_name = "NAME")]
    names: Vec<String>,
    #[command(flatten)]
    flags: InstallFlags,
    /// Delete skills that were uploaded to the database, with all their revisions
    #[arg(long, conflicts_with_all = ["global", "library", "force"])]
    upload: bool,
}

/// Take over the skills in a skills-lock.json
///
/// Each is installed at the commit that it was first installed from.
#[derive(clap::Args)]
pub struct ImportCommand {
    /// The file [default: the project's]
    file: Option<PathBuf>,
    #[command(flatten)]
    flags: InstallFlags,
}

/// Exit 1 if the installed files differ from jineng.lock
#[derive(clap::Args)]
pub struct VerifyCommand {
    #[command(flatten)]
    destination: DestinationFlags,
}

impl SyncCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        carry_out(Maintenance::Sync, &self.flags, false, global)
    }
}

impl UpdateCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        carry_out(Maintenance::Update(&self.names), &self.flags, !self.yes, global)
    }
}

impl RemoveCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let Self { names, flags, .. } = &self;
        if !self.upload {
            return carry_out(Maintenance::Remove(names), flags, false, global);
        }
        let stored = global.runtime_with_uploads()?.hosting.uploads;
        let uploads = stored.named(names)?;
        if !flags.dry_run {
            stored.delete(names)?;
        }
        let removal = Change { action: ChangeKind::Remove, ends_grants: true, ends_state: true, ..Change::default() };
        let changes =
            uploads.into_iter().map(|upload| Change { name: upload.skill, source: upload.origin, ..removal.clone() });
        let report = InstallReport { applied: !flags.dry_run, skills: changes.collect(), is_blocked: false };
        exit_with(print_report(&report, true, global)?)
    }
}

impl RollbackCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        carry_out(Maintenance::Rollback(&self.names), &self.flags, false, global)
    }
}

impl ImportCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        carry_out(Maintenance::Import(self.file.as_deref()), &self.flags, false, global)
    }
}

impl VerifyCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let runtime = global.runtime_without_skills()?;
        let drifts = Installer::new(&runtime.library, self.destination.get(), &|_| {})?.verify()?;
        let is_exact = drifts.iter().all(|drift| drift.ok);
        let mut text = String::new();
        for drift in &drifts {
            let (style, verdict) = if drift.ok { (GOOD, "ok") } else { (ERROR, "differs") };
            writeln!(text, "{style}{verdict:7}{style:#} {NAME}{}{NAME:#}", drift.name)?;
            let lists =
                [("changed", &drift.changed), ("missing", &drift.missing), ("added, which is allowed", &drift.added)];
            for (label, paths) in lists.into_iter().filter(|(_, paths)| !paths.is_empty()) {
                writeln!(text, "  {FAINT}{label}{FAINT:#}: {}", one_line(&paths.join(", ")))?;
            }
        }
        if global.json {
            output::json(&json!({"ok": is_exact, "skills": drifts}))?;
        } else {
            text.extend(
                (!is_exact).then_some("`jineng sync` restores what is missing, and with `--force` what was edited.\n"),
            );
            output::styled(&text)?;
        }
        exit_with(is_exact)
    }
}

/// Plans a change and carries it out. With `confirm`, a person at a terminal is asked first.
fn carry_out(maintenance: Maintenance<'_>, flags: &InstallFlags, confirm: bool, global: &Global) -> CommandResult {
    let runtime = global.runtime_without_skills()?;
    let spinner = Spinner::new();
    let progress = |text: &str| spinner.show(text);
    let installer = Installer::new(&runtime.library, flags.destination.get(), &progress)?;
    let plan = installer.plan(maintenance)?;
    spinner.clear();
    exit_with(flags.carry_out(plan, confirm, global)?)
}

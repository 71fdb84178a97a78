use std::fmt::Write;
use std::path::PathBuf;

use jineng_authoring::{Destination, InstallReport, Installer, Maintenance};
use jineng_package::install::{Change, ChangeKind};
use jineng_text::one_line;
use serde_json::json;

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::Global;
use crate::cli::install_options::{AskFirst, DestinationFlags, InstallFlags};
use crate::cli::install_report::{Detail, print_report};
use crate::cli::output::{self, ERROR, FAINT, GOOD, NAME, Spinner};

/// Install exactly what jineng.lock names
#[derive(clap::Args)]
pub struct SyncCommand {
    #[command(flatten)]
    flags: InstallFlags,
}

/// Update skills from their sources
///
/// At a terminal, it first shows the diff, any new permissions and what an audit newly finds, and asks.
#[derive(clap::Args)]
pub struct UpdateCommand {
    /// The skills, or patterns such as 'gws-*' [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    flags: InstallFlags,
}

/// List the skills that have updates, and change nothing
#[derive(clap::Args)]
pub struct OutdatedCommand {
    /// The skills, or patterns such as 'gws-*' [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    #[command(flatten)]
    destination: DestinationFlags,
}

/// Return skills to the version that this machine had before
#[derive(clap::Args)]
pub struct RollbackCommand {
    /// The skills, or patterns such as 'gws-*'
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
    /// The skills, or patterns such as 'gws-*'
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
        carry_out(Maintenance::Sync, &self.flags, AskFirst::Never, global)
    }
}

impl UpdateCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        carry_out(
            Maintenance::Update(&self.names),
            &self.flags,
            if self.yes { AskFirst::Never } else { AskFirst::Always },
            global,
        )
    }
}

impl OutdatedCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let runtime = global.runtime_without_skills()?;
        let spinner = Spinner::new();
        let progress = |text: &str| spinner.show(text);
        let installer = Installer::new(&runtime.library, self.destination.get(), &progress)?;
        // A local edit would stop the update, but does not change whether there is one.
        let skills = installer.plan(Maintenance::Update(&self.names))?.force(true).changes()?;
        let report = InstallReport { skills, ..InstallReport::default() };
        spinner.clear();
        let has_news = |change: &&Change| {
            change.error.is_some()
                || change.action == ChangeKind::Update
                || change.action == ChangeKind::None && change.note.is_some()
        };
        let outdated = Vec::from_iter(report.skills.iter().filter(has_news));
        let mut text = String::new();
        for change in outdated.iter().filter(|change| change.error.is_none()) {
            let [from, to, note] =
                [&change.from, &change.to, &change.note].map(|text| one_line(text.as_deref().unwrap_or_default()));
            let news = if change.action == ChangeKind::Update {
                format!("→ {to}")
            } else {
                format!("stays within its range; {note}")
            };
            writeln!(text, "{NAME}{}{NAME:#}  {from} {news}  {FAINT}{}{FAINT:#}", change.name, change.source)?;
        }
        text.extend(outdated.is_empty().then_some("Every skill is up to date.\n"));
        output::either(global.json, &json!({"skills": outdated}), &text)?;
        if outdated.is_empty() && !global.json && self.destination.get() == Destination::Project {
            output::aside(
                "Only this project was checked. `--global` and `--library` check the skills installed there.",
            );
        }
        report.errors().filter(|_| !global.json).for_each(|error| output::error(&error));
        exit_with(report.errors().next().is_none())
    }
}

impl RemoveCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        let Self { names, flags, .. } = &self;
        if !self.upload {
            return carry_out(Maintenance::Remove(names), flags, AskFirst::Never, global);
        }
        let stored = global.runtime_with_uploads()?.hosting.uploads;
        let names = &stored.expand_names(names)?;
        let uploads = stored.named(names)?;
        if !flags.dry_run {
            stored.delete(names)?;
        }
        let removal = Change { action: ChangeKind::Remove, ends_grants: true, ends_state: true, ..Change::default() };
        let changes =
            uploads.into_iter().map(|upload| Change { name: upload.skill, source: upload.origin, ..removal.clone() });
        let report = InstallReport { applied: !flags.dry_run, skills: changes.collect(), ..InstallReport::default() };
        exit_with(print_report(&report, Detail::Usual, global)?)
    }
}

impl RollbackCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        carry_out(Maintenance::Rollback(&self.names), &self.flags, AskFirst::Never, global)
    }
}

impl ImportCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        carry_out(Maintenance::Import(self.file.as_deref()), &self.flags, AskFirst::Never, global)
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

/// Plans a change and carries it out.
fn carry_out(maintenance: Maintenance<'_>, flags: &InstallFlags, ask: AskFirst, global: &Global) -> CommandResult {
    let runtime = global.runtime_without_skills()?;
    let spinner = Spinner::new();
    let progress = |text: &str| spinner.show(text);
    let installer = Installer::new(&runtime.library, flags.destination.get(), &progress)?;
    let plan = installer.plan(maintenance)?;
    spinner.clear();
    exit_with(flags.carry_out(plan, ask, global)?)
}

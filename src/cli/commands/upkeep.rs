use std::fmt::Write;
use std::path::PathBuf;

use jineng_runtime::{Action, Change, Upkeep};
use jineng_text::one_line;
use serde_json::json;

use super::{Global, Outcome, answer};
use crate::cli::Role;
use crate::cli::installing::{Manner, Place, Policy, report};
use crate::cli::output::{self, ERROR, FAINT, GOOD, NAME, Status};

/// Install exactly what jineng.lock names
#[derive(clap::Args)]
pub struct Sync {
    #[command(flatten)]
    manner: Manner,
}

/// Move skills to what their sources have now, showing new permissions first
#[derive(clap::Args)]
pub struct Update {
    /// The skills [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    manner: Manner,
}

#[derive(clap::Args)]
pub struct Named {
    /// The skills
    #[arg(required = true, value_name = "NAME")]
    names: Vec<String>,
    #[command(flatten)]
    manner: Manner,
}

#[derive(clap::Args)]
pub struct Remove {
    #[command(flatten)]
    named: Named,
    /// Delete skills that were uploaded to the database, with all their revisions
    #[arg(long, conflicts_with_all = ["global", "library", "force"])]
    upload: bool,
}

/// Take over the skills in a skills-lock.json, each at the commit that it was installed from
#[derive(clap::Args)]
pub struct Import {
    /// The file [default: the project's]
    file: Option<PathBuf>,
    #[command(flatten)]
    manner: Manner,
}

/// Compare the installed files with jineng.lock, and exit 1 if they differ
#[derive(clap::Args)]
pub struct Verify {
    #[command(flatten)]
    place: Place,
}

impl Sync {
    pub(super) fn run(self, global: &Global) -> Outcome {
        carry_out(Upkeep::Sync, &self.manner, Policy::EachAlone, global)
    }
}

impl Update {
    pub(super) fn run(self, global: &Global) -> Outcome {
        carry_out(
            Upkeep::Update(&self.names),
            &self.manner,
            if self.yes { Policy::EachAlone } else { Policy::AskFirst },
            global,
        )
    }
}

impl Remove {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let Named { names, manner } = &self.named;
        if !self.upload {
            return carry_out(Upkeep::Remove(names), manner, Policy::AllOrNone, global);
        }
        let session = global.session_with_uploads(Role::User)?;
        let uploads = session.runtime().uploads_named(names)?;
        if !manner.dry_run {
            session.runtime().delete_uploads(names)?;
        }
        let removal = Change { action: Action::Remove, ends_grants: true, ends_state: true, ..Change::default() };
        let changes =
            uploads.into_iter().map(|upload| Change { name: upload.skill, source: upload.origin, ..removal.clone() });
        answer(report(&Vec::from_iter(changes), !manner.dry_run, true, global)?)
    }
}

impl Named {
    pub(super) fn rollback(self, global: &Global) -> Outcome {
        carry_out(Upkeep::Rollback(&self.names), &self.manner, Policy::AllOrNone, global)
    }
}

impl Import {
    pub(super) fn run(self, global: &Global) -> Outcome {
        carry_out(Upkeep::Import(self.file.as_deref()), &self.manner, Policy::EachAlone, global)
    }
}

impl Verify {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let drifts = global.runtime_without_skills()?.installer(self.place.destination(), &|_| {})?.verify()?;
        let (mut text, is_exact) = (String::new(), drifts.iter().all(|drift| drift.ok));
        for drift in &drifts {
            let (style, verdict) = if drift.ok { (GOOD, "ok") } else { (ERROR, "differs") };
            writeln!(text, "{style}{verdict:7}{style:#} {NAME}{}{NAME:#}", drift.name)?;
            let lists =
                [("changed", &drift.changed), ("missing", &drift.missing), ("added, which is no drift", &drift.added)];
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
        answer(is_exact)
    }
}

fn carry_out(upkeep: Upkeep<'_>, manner: &Manner, policy: Policy, global: &Global) -> Outcome {
    let (runtime, status) = (global.runtime_without_skills()?, Status::new());
    let progress = |text: &str| status.show(text);
    let installer = runtime.installer(manner.place.destination(), &progress)?;
    let steps = installer.plan(upkeep)?;
    status.clear();
    answer(manner.carry_out(&installer, &steps, policy, global)?)
}

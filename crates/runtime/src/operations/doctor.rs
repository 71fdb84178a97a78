//! `doctor`: each part of the setup, tried for real.

use std::fmt::Display;

use jineng_sandbox::{Job, Obstacle, Program, bubblewrap_obstacle};
use jineng_text::counted;
use serde::Serialize;

use crate::{Runtime, Schedule};

/// More are left to `list`.
const MAX_SKIPPED: usize = 10;

/// What was found of one part.
#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    /// Such as `root` or `sandbox`.
    pub part: &'static str,
    /// How it is.
    pub status: Health,
    /// With the way out, if one is needed.
    pub message: String,
}

/// How a part is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    /// It works.
    Ok,
    /// It is optional, and not set up.
    Off,
    /// Some skills will not work.
    Warning,
    /// It is set up, and does not work.
    Error,
}

impl Finding {
    pub(crate) fn new(part: &'static str, status: Health, message: impl Display) -> Self {
        Self { part, status, message: message.to_string() }
    }

    fn of(part: &'static str, tried: Result<String, impl Display>) -> Self {
        tried.map_or_else(|cause| Self::new(part, Health::Error, cause), |message| Self::new(part, Health::Ok, message))
    }
}

impl Runtime {
    /// Starts each connected client's server and hook and each configured MCP server, and asks the model for one word.
    pub fn diagnose(&self, progress: &dyn Fn(&str)) -> Vec<Finding> {
        let mut findings = vec![self.home_finding()];
        findings.extend(self.library_findings());
        let stored = self
            .equipment()
            .database
            .read(async |store| Ok((store.has_server().await?, store.schedules(false).await?)));
        let schedules =
            stored.iter().flat_map(|(_, schedules)| schedules).filter(|schedule| schedule.next_at.is_some());
        findings.extend(schedules.flat_map(|schedule| self.schedule_findings(&schedule.clone().into())));
        findings.push(match stored {
            Ok((false, schedules)) if schedules.iter().any(|schedule| schedule.next_at.is_some()) => Finding::new(
                "database",
                Health::Warning,
                "it has schedules, and nothing runs them until `jineng serve` does",
            ),
            stored => Finding::of("database", stored.map(|(_, schedules)| counted(schedules.len(), "schedule"))),
        });
        findings.push(self.sandbox_finding());
        findings.extend(self.client_findings(progress));
        let config = self.config();
        for (name, channel) in &config.notify {
            findings.push(Finding::of(
                "notify",
                channel
                    .check()
                    .map(|()| format!("{name} is set up; nothing was sent"))
                    .map_err(|fault| format!("{name}: {fault}")),
            ));
        }
        for (name, hub) in &config.hubs {
            findings.push(Finding::of(
                "hub",
                hub.filled(name)
                    .map(|_| format!("{name} is set up; it was not asked"))
                    .map_err(|fault| format!("{name}: {fault}")),
            ));
        }
        for (name, server) in &config.servers {
            progress(&format!("starting {name}"));
            findings.push(match server.disabled {
                true => Finding::new("mcp", Health::Off, format!("{name} is disabled")),
                false => Finding::of(
                    "mcp",
                    self.tools(Some(&format!("{name}/*")))
                        .map(|tools| format!("{name} has {}", counted(tools.len(), "tool"))),
                ),
            });
        }
        if config.servers.is_empty() {
            findings.push(Finding::new("mcp", Health::Off, "no server is named under [mcpServers]"));
        }
        progress("asking the model");
        findings.push(match &config.model.name {
            Some(name) => Finding::of("model", self.try_model().map(|()| format!("{name} answers"))),
            None => Finding::new("model", Health::Off, "`ask` and `chat` need `name` and `url` under [model]"),
        });
        findings
    }

    fn home_finding(&self) -> Finding {
        let home = &self.places().home;
        let written = std::fs::create_dir_all(home)
            .and_then(|()| std::io::Write::write_all(&mut tempfile::tempfile_in(home)?, b"?"));
        let explain =
            |error| format!("{} cannot be written: {error}; set JINENG_HOME to another folder", home.display());
        Finding::of("home", written.map(|()| home.display().to_string()).map_err(explain))
    }

    fn library_findings(&self) -> Vec<Finding> {
        let (snapshot, mut findings) = (self.snapshot(), Vec::new());
        for root in self.roots().iter().filter(|root| root.is_dir()) {
            let skills = snapshot.active().iter().filter(|entry| entry.path.starts_with(root)).count();
            findings.push(Finding::new(
                "root",
                Health::Ok,
                format!("{} in {}", counted(skills, "skill"), root.display()),
            ));
        }
        let skipped = snapshot.diagnostics().iter().filter(|found| found.is_error()).map(ToString::to_string);
        let unavailable = snapshot
            .active()
            .iter()
            .filter_map(|entry| Some(format!("`{}` {}", entry.skill.name, entry.unavailable()?)));
        let mut problems = skipped.chain(unavailable);
        findings
            .extend(problems.by_ref().take(MAX_SKIPPED).map(|problem| Finding::new("skill", Health::Warning, problem)));
        if let more @ 1.. = problems.count() {
            findings.push(Finding::new("skill", Health::Warning, format!("{more} more; see `jineng list`")));
        }
        findings
    }

    fn schedule_findings(&self, schedule: &Schedule) -> Vec<Finding> {
        let actor = self.snapshot().get(&schedule.plan.skill).and_then(|(entry, _)| self.actor(entry).ok());
        // One from another project or an upload is not in sight here.
        let obstacles = actor
            .filter(|actor| actor.origin == schedule.origin)
            .and_then(|actor| self.unattended_obstacles(&actor).ok());
        let failure = schedule.last_error.iter().map(|cause| format!("its last run failed: {cause}"));
        let finding = |problem| {
            Finding::new(
                "schedule",
                Health::Warning,
                format!("{} of `{}`: {problem}", schedule.id, schedule.plan.skill),
            )
        };
        obstacles.into_iter().flatten().chain(failure).map(finding).collect()
    }

    fn sandbox_finding(&self) -> Finding {
        let tried = tempfile::tempdir().map_err(Into::into).and_then(|skill| {
            let job = Job {
                program: Program::Command("true".into()),
                arguments: Vec::new(),
                skill: skill.path(),
                hidden: Vec::new(),
                workspace: None,
                network: false,
                environment: Vec::new(),
                stdin: Some(Vec::new()),
                unconfined: false,
                must_stop: &|| false,
            };
            jineng_sandbox::run(&job, &self.config().sandbox)
        });
        let (status, message) = match tried {
            Ok(ended) if ended.code == 0 => match bubblewrap_obstacle(&self.config().sandbox) {
                Some(obstacle) => {
                    let advice = obstacle.remedy.map(|remedy| format!("; for the stronger sandbox, {remedy}"));
                    (Health::Ok, format!("{}, because {}{}", ended.sandbox, obstacle.cause, advice.unwrap_or_default()))
                }
                None => (Health::Ok, ended.sandbox.into()),
            },
            Ok(ended) => {
                (Health::Error, format!("{} runs nothing: {}", ended.sandbox, String::from_utf8_lossy(&ended.stderr)))
            }
            Err(ref error @ jineng_sandbox::Error::Unavailable(Obstacle { remedy: Some(remedy), .. })) => {
                (Health::Warning, format!("{error}; bundled scripts need `exec.unconfined` until you {remedy}"))
            }
            Err(error) => (Health::Warning, format!("{error}; bundled scripts need `exec.unconfined`")),
        };
        Finding::new("sandbox", status, message)
    }
}

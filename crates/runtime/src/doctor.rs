//! `doctor`: tries each part of the setup, and reports what works.

use std::collections::BTreeSet;
use std::fs::DirEntry;
use std::io::Write;
use std::path::{Path, PathBuf};

use jineng_core::client::Client;
use jineng_core::config::Config;
use jineng_core::{Finding, Health, Library, ReadSession};
use jineng_execution::Executor;
use jineng_library::Caller;
use jineng_sandbox::{Obstacle, Program, SandboxJob, bubblewrap_obstacle};
use jineng_text::counted;

use crate::Runtime;
use crate::model::ConfiguredModel;

/// The most problems with skills that are reported. `jineng list` shows all of them.
const MAX_SKILL_PROBLEMS: usize = 10;

/// Starts each connected client's server and hook and each configured MCP server, and asks the model for one word.
pub fn diagnose(runtime: &Runtime, progress: &dyn Fn(&str)) -> Vec<Finding> {
    let Runtime { library, executor, hosting } = runtime;
    let config = library.config();
    let mut findings = vec![home(&library.paths().home)];
    findings.extend(skills(library));
    findings.extend(unsearched_roots(library, &config));
    findings.extend(unused_documents(library, &config));
    findings.extend(packages(executor));
    findings.extend(hosting.schedules.findings());
    findings.push(sandbox(&config));
    findings.extend(jineng_clients::findings(executor, progress));
    findings.extend(config.notify.iter().map(|(name, channel)| {
        let result = channel.check().map_err(|fault| format!("{name}: {fault}"));
        Finding::from_result(
            "notify",
            result.map(|()| format!("{name} is set up; `jineng notify test` sends it a message")),
        )
    }));
    findings.extend(jineng_authoring::hubs::findings(&config));
    findings.extend(mcp_servers(executor, &config, progress));
    progress("asking the model");
    findings.push(match &config.model.name {
        Some(name) => Finding::from_result("model", ConfiguredModel.ping(library).map(|()| format!("{name} answers"))),
        None => Finding::new("model", Health::Off, "`ask` and `chat` need one; set it up with `jineng model`"),
    });
    findings
}

/// Asks the configured model for one word, to see whether it answers.
pub fn ping_model(runtime: &Runtime) -> Result<(), jineng_core::Error> {
    ConfiguredModel.ping(&runtime.library)
}

fn home(folder: &Path) -> Finding {
    let written = std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)?.write_all(b"?"));
    let explain = |error| format!("{} cannot be written: {error}; set JINENG_HOME to another folder", folder.display());
    Finding::from_result("home", written.map(|()| folder.display().to_string()).map_err(explain))
}

fn skills(library: &Library) -> Vec<Finding> {
    let snapshot = library.snapshot();
    let mut findings = Vec::new();
    for root in library.roots().iter().filter(|root| root.is_dir()) {
        let count = snapshot.active().iter().filter(|entry| entry.path.starts_with(root)).count();
        findings.push(Finding::new("root", Health::Ok, format!("{} in {}", counted(count, "skill"), root.display())));
    }
    let skipped = snapshot.diagnostics().iter().filter(|found| found.is_error() || found.code == "entry-misnamed");
    let unavailable =
        snapshot.active().iter().filter_map(|entry| Some(format!("`{}` {}", entry.skill.name, entry.unavailable()?)));
    let mut problems = skipped.map(ToString::to_string).chain(unavailable);
    let shown = problems.by_ref().take(MAX_SKILL_PROBLEMS);
    findings.extend(shown.map(|problem| Finding::new("skill", Health::Warning, problem)));
    if let more @ 1.. = problems.count() {
        findings.push(Finding::new("skill", Health::Warning, format!("{more} more; see `jineng list`")));
    }
    findings
}

/// Reports the folders in which a client keeps skills that jineng does not find.
fn unsearched_roots(library: &Library, config: &Config) -> Vec<Finding> {
    let clients = if library.explicit_roots().is_empty() { Client::all(config) } else { Vec::new() };
    let roots = BTreeSet::from_iter(clients.iter().flat_map(|client| client.roots(library.paths())));
    let is_missed =
        |folder: DirEntry| jineng_library::is_skill_folder(&folder.path()) && !library.searches(&folder.path());
    let missed = roots.iter().filter(|root| !library.searches(root));
    let missed = missed.filter(|root| root.read_dir().is_ok_and(|folders| folders.flatten().any(is_missed)));
    let explain = |root: &PathBuf| {
        format!("{} is not searched; to use its skills, add it to `roots` in config.toml", root.display())
    };
    missed.map(|root| Finding::new("root", Health::Off, explain(root))).collect()
}

/// Reports the documents that the config binds to a name that no skill has.
fn unused_documents(library: &Library, config: &Config) -> Vec<Finding> {
    let snapshot = library.snapshot();
    let session = ReadSession::new(library, Caller::User);
    let unused = config.knowledge.keys().filter(|name| snapshot.get(name).is_none()).map(|name| {
        let unknown = session.unknown_skill(&snapshot, name);
        format!("[knowledge.{name}] is not used here, because {}; {}", unknown.message(), unknown.hint())
    });
    unused.map(|message| Finding::new("skill", Health::Warning, message)).collect()
}

fn packages(executor: &Executor) -> Vec<Finding> {
    let snapshot = executor.library().snapshot();
    let mut lacking = executor.missing_packages(snapshot.active().iter().map(|entry| &**entry));
    let mut messages = Vec::from_iter(lacking.by_ref().take(MAX_SKILL_PROBLEMS));
    messages
        .extend(lacking.next().map(|_| "more skills lack packages; `jineng setup NAME` shows what one needs".into()));
    messages.into_iter().map(|message| Finding::new("packages", Health::Warning, message)).collect()
}

fn mcp_servers(executor: &Executor, config: &Config, progress: &dyn Fn(&str)) -> Vec<Finding> {
    if config.servers.is_empty() {
        return vec![Finding::new("mcp", Health::Off, "no server is named under [mcpServers]")];
    }
    let findings = config.servers.iter().map(|(name, server)| {
        if server.disabled {
            return Finding::new("mcp", Health::Off, format!("{name} is disabled"));
        }
        progress(&format!("starting {name}"));
        let tools = executor.tools().server_specs(name);
        Finding::from_result("mcp", tools.map(|tools| format!("{name} has {}", counted(tools.len(), "tool"))))
    });
    findings.collect()
}

/// Runs `true` in the sandbox.
fn sandbox(config: &Config) -> Finding {
    let result = tempfile::tempdir().map_err(Into::into).and_then(|skill| {
        jineng_sandbox::run(&SandboxJob::new(Program::Command("true".into()), skill.path()), &config.sandbox)
    });
    let (status, message) = match result {
        Ok(ended) if ended.code == 0 => match bubblewrap_obstacle(&config.sandbox) {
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

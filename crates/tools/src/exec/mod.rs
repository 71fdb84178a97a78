//! The `exec` tool. It runs a bundled script, a command line or a piece of code, with only the access that the skill was
//! granted.
//!
//! `arguments` finds the program. `needs` decides whether it needs the workspace, before the user is asked. `access` turns
//! the skill's permissions into what the sandbox gives it, with `proxy` for single hosts, and `packages` finds its
//! environment. After the run, `outputs` keeps the files that it wrote, and `hints` explains a failure.

mod access;
mod arguments;
mod hints;
mod needs;
mod outputs;
mod packages;
mod proxy;

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use jineng_action::{CallContext, Fault, FurtherNeeds, Permission, Surroundings};
use jineng_sandbox::{Finished, NetworkAccess, Resources, SandboxJob, WorkspaceAccess};
use jineng_text::ErrorCode;
use serde_json::{Value, json};

use self::access::ScriptAccess;
pub use self::arguments::CodeLanguage;
use self::arguments::ExecArguments;
use self::hints::FailedScript;
use self::outputs::RunOutput;
use self::packages::{DeclinedSetups, SkillPackages};
use self::proxy::HostProxy;
use crate::settings::ToolSettings;
use crate::typed::TypedTool;
use crate::workspace::Workspace;

pub(crate) struct ExecTool {
    settings: Arc<ToolSettings>,
    workspace: Arc<Workspace>,
    declined: DeclinedSetups,
}

impl ExecTool {
    pub fn new(settings: Arc<ToolSettings>, workspace: Arc<Workspace>) -> Self {
        Self { settings, workspace, declined: DeclinedSetups::default() }
    }
}

impl TypedTool for ExecTool {
    type Arguments = ExecArguments;
    const NAME: &'static str = "exec";
    const DESCRIPTION: &'static str = "Runs a bundled script, a command line or code in the OS sandbox. Gives exit_code, \
        stdout and stderr, and the files that it wrote. A nonzero code is a failure, but still gives them.";
    const PERMISSION: Permission = Permission::Exec;

    fn further_needs(&self, arguments: &ExecArguments, context: &CallContext) -> Result<FurtherNeeds, Fault> {
        // A caller without `exec` learns nothing about the skill's files, so a wrong path is reported only by the call.
        let Ok((program, surroundings)) = arguments.locate(context) else { return Ok(FurtherNeeds::default()) };
        needs::of_script(arguments, &program, &surroundings, &self.workspace.folder, context)
    }

    fn call(&self, arguments: ExecArguments, context: &CallContext) -> Result<Value, Fault> {
        let actor = context.actor();
        let (program, surroundings) = arguments.locate(context)?;
        let access = ScriptAccess::of(&arguments, context)?;
        let packages = SkillPackages::new(&surroundings.environments, context);
        let environment = packages.open(program.language(), &self.settings.sandbox, &self.declined)?;
        let output = RunOutput::create(&surroundings.outputs)?;
        let mut notes = needs::unmet(&arguments, &program, &surroundings, &access, context);

        let resources = Resources {
            readable: [&surroundings.shared[..], output.earlier_runs()].concat(),
            hidden: surroundings.hidden.clone(),
            output: Some(output.folder().into()),
            python: environment.python.clone(),
            node: environment.node.clone(),
            programs: surroundings.programs.clone(),
            ..Resources::default()
        };
        // jineng's own folder may be in the workspace, and what the script is given from there must stay visible.
        let of_packages = resources.python.iter().chain(&resources.node).flat_map(|found| &found.installation);
        let in_environments = of_packages.chain(resources.node.iter().flat_map(|node| &node.package_folders));
        let in_environments = in_environments.filter(|path| path.starts_with(&surroundings.environments));
        let given = Vec::from_iter(resources.readable.iter().chain([&actor.folder]).chain(in_environments).cloned());
        let workspace = self.workspace.with_link_targets();
        let is_read_protected = |path: &Path| access::is_read_protected(path, &workspace, &given);
        let is_write_protected = |path: &Path| {
            workspace.is_write_protected(path)
                || given.iter().any(|folder| path.starts_with(folder) && !workspace.folder.starts_with(folder))
                || path.starts_with(&actor.folder)
        };
        let root = access.sees_workspace.then(|| self.workspace.root()).transpose()?;
        let proxy = HostProxy::new(access.hosts.clone());
        let start = Instant::now();
        let job = SandboxJob {
            program,
            arguments: arguments.args.clone(),
            skill: &actor.folder,
            resources,
            workspace: root.map(|folder| WorkspaceAccess {
                folder,
                writable: access.may_write,
                is_read_protected: &is_read_protected,
                is_write_protected: &is_write_protected,
            }),
            network: match (access.is_online, access.hosts.is_empty()) {
                (true, _) => NetworkAccess::Full,
                (false, false) => NetworkAccess::Proxy(&|listener| proxy.serve(listener)),
                (false, true) => NetworkAccess::None,
            },
            environment: [folder_variables(&actor.folder, &surroundings, output.folder()), access.variables.clone()]
                .concat(),
            stdin: (!context.is_attached()).then(|| arguments.stdin.clone().into_bytes()),
            unconfined: access.is_unconfined,
            must_stop: &|| context.remaining().is_err(),
            on_progress: &|line| {
                let separator = if line.is_empty() { "" } else { ": " };
                if !context.is_attached() {
                    context.report_progress(&format!("running for {} s{separator}{line}", start.elapsed().as_secs()));
                }
            },
        };
        let ended = jineng_sandbox::run(&job, &self.settings.sandbox)
            .map_err(|error| hints::could_not_start(&error, &arguments, context))?;

        notes.extend(proxy.finish(context)?);
        let mut result = streams(&ended, context);
        notes.extend(output.finish(&ended, &surroundings, access.has_secrets(), context, &mut result));
        if !notes.is_empty() {
            result["notes"] = json!(notes);
        }
        let fault = match &ended.stopped {
            Some(cause) => Fault::failed(
                format!("the script was stopped: {cause}"),
                "give it less to do at once; if it prints too much, have it write to a file",
            ),
            None if ended.code != 0 => {
                let failed = FailedScript {
                    ended: &ended,
                    language: job.program.language(),
                    access: &access,
                    packages: &packages,
                    context,
                };
                Fault::new(ErrorCode::ExitCode, format!("the script exited with code {}", ended.code), failed.hint())
            }
            None => return Ok(result),
        };
        Err(fault.with_partial(result))
    }
}

/// Returns the variables that tell a script where things are, under each name that skills use.
fn folder_variables(skill: &Path, surroundings: &Surroundings, output: &Path) -> Vec<(String, String)> {
    let of_skill =
        ["SKILL_DIR", "SKILL_ROOT", "SKILL_PATH", "CLAUDE_SKILL_DIR", "CLAUDE_SKILL_ROOT"].map(|name| (name, skill));
    let others = [
        ("CLAUDE_PLUGIN_ROOT", &*surroundings.plugin_root),
        ("CLAUDE_PROJECT_DIR", &surroundings.project),
        ("JINENG_OUTPUT_DIR", output),
    ];
    of_skill.into_iter().chain(others).map(|(name, path)| (name.into(), path.to_string_lossy().into())).collect()
}

fn streams(ended: &Finished, context: &CallContext) -> Value {
    // An attached script's output has been shown already.
    let [stdout, stderr] = [&ended.stdout, &ended.stderr]
        .map(|bytes| String::from_utf8_lossy(if context.is_attached() { &[] } else { bytes }));
    json!({"exit_code": ended.code, "stdout": stdout, "stderr": stderr, "sandbox": ended.sandbox})
}

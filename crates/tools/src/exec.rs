//! The `exec` tool. It runs a bundled script or a command line, with only the access that the skill was granted.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jineng_action::{CallContext, Fault, Permission};
use jineng_library::{Bundle, HiddenPaths};
use jineng_sandbox::{Error, Program, SandboxJob, WorkspaceAccess};
use jineng_text::ErrorCode;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::settings::ToolSettings;
use crate::typed::TypedTool;
use crate::workspace::Workspace;

/// The largest script that can be run, in bytes.
const MAX_SCRIPT_SIZE: u64 = 32 << 20;
/// A user name in a git URL that has at least this many bytes is taken to be an access token.
const MIN_TOKEN_LENGTH: usize = 20;

pub(crate) struct ExecTool {
    pub settings: Arc<ToolSettings>,
    pub workspace: Arc<Workspace>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct ExecArguments {
    /// A Python, shell or Node script in the skill, such as scripts/fill.py.
    script: Option<String>,
    #[serde(default)]
    args: Vec<String>,
    /// A bash command line, instead of a script. $SKILL_DIR is the skill's folder.
    command: Option<String>,
    /// Text for standard input.
    #[serde(default)]
    stdin: String,
    /// Run with no network, even if granted.
    #[serde(default)]
    offline: bool,
}

impl TypedTool for ExecTool {
    type Arguments = ExecArguments;
    const NAME: &'static str = "exec";
    const DESCRIPTION: &'static str = "Runs a bundled script or a command line in the OS sandbox. Gives exit_code, \
        stdout and stderr. A nonzero code is a failure, but still gives them.";
    const PERMISSION: Permission = Permission::Exec;

    fn call(&self, arguments: ExecArguments, context: &CallContext) -> Result<Value, Fault> {
        let actor = context.actor();
        let held = context.held()?;
        // Only the sandbox can keep a program off the network.
        let unconfined = held.contains(&Permission::ExecUnconfined) && !arguments.offline;
        let hidden = context.hidden_folders();
        let program = program(&arguments, &actor.folder, HiddenPaths::folders(hidden.clone()))?;
        let is_online = !arguments.offline && held.contains(&Permission::Network);
        if !(unconfined || is_online || arguments.offline)
            && held.iter().any(|held| matches!(held, Permission::Host(..)))
        {
            return Err(Fault::denied(
                format!(
                    "`{}` may connect only to certain hosts, but the sandbox cannot limit a script to those",
                    actor.name
                ),
                format!(
                    "run it with no network (`--offline`, or `offline: true`), or allow every host with `{}`",
                    actor.grant_command(&Permission::Network)
                ),
            ));
        }
        let mut environment = vec![("SKILL_DIR".to_owned(), actor.folder.to_string_lossy().into_owned())];
        for permission in &held {
            match permission {
                Permission::Secret(name) => {
                    environment.extend(context.secret(name)?.map(|value| (name.clone(), value)))
                }
                // These are already held. They pass the gate so that the record shows what the program was given.
                Permission::FsRead | Permission::FsWrite => context.require(&permission.clone().into())?,
                Permission::ExecUnconfined if unconfined => context.require(&permission.clone().into())?,
                Permission::Network if is_online => context.require(&permission.clone().into())?,
                _ => {}
            }
        }
        let writable = held.contains(&Permission::FsWrite);
        let workspace = self.workspace.with_link_targets();
        let is_hidden =
            |path: &Path| workspace.is_hidden(path) && !is_readable_git_path(path) && !actor.folder.starts_with(path);
        let is_write_protected = |path: &Path| workspace.is_write_protected(path) || path.starts_with(&actor.folder);
        let root = (writable || held.contains(&Permission::FsRead)).then(|| self.workspace.root()).transpose()?;
        let job = SandboxJob {
            program,
            arguments: arguments.args,
            skill: &actor.folder,
            hidden: hidden.iter().map(|folder| actor.folder.join(folder)).filter(|folder| folder.is_dir()).collect(),
            workspace: root.map(|folder| WorkspaceAccess {
                folder,
                writable,
                is_read_protected: &is_hidden,
                is_write_protected: &is_write_protected,
            }),
            network: is_online,
            environment,
            stdin: (!context.is_attached()).then_some(arguments.stdin.into_bytes()),
            unconfined,
            must_stop: &|| context.remaining().is_err(),
        };
        let ended = jineng_sandbox::run(&job, &self.settings.sandbox).map_err(|error| match error {
            Error::Unavailable(ref obstacle) if arguments.offline => {
                let advice = obstacle.remedy.map(|remedy| format!("{remedy}: ")).unwrap_or_default();
                Fault::denied(error.to_string(), format!("{advice}only a sandbox can keep a script offline"))
            }
            Error::Unavailable(ref obstacle) => {
                let command = actor.grant_command(&Permission::ExecUnconfined);
                let advice = obstacle.remedy.map(|remedy| format!("{remedy}, or ")).unwrap_or_default();
                Fault::denied(
                    error.to_string(),
                    format!("{advice}let it run with all of the user's rights: `{command}`"),
                )
            }
            other => Fault::failed(other.to_string(), ""),
        })?;
        let [stdout, stderr] = [&ended.stdout, &ended.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        let result = json!({"exit_code": ended.code, "stdout": stdout, "stderr": stderr, "sandbox": ended.sandbox});
        let fault = match ended.stopped {
            Some(cause) => Fault::failed(
                format!("the script was stopped: {cause}"),
                "give it less to do at once, and have it write long output to a file",
            ),
            None if ended.code != 0 => Fault::new(
                ErrorCode::ExitCode,
                format!("the script exited with code {}", ended.code),
                missing_permissions_hint(context, &held),
            ),
            None => return Ok(result),
        };
        Err(fault.with_partial(result))
    }
}

/// Returns whether `path` is a git folder, or a git config that holds no token. Scripts may read these, because they
/// run git.
fn is_readable_git_path(path: &Path) -> bool {
    let has_token = |line: &str| {
        let authority = line
            .split_once("://")
            .and_then(|(scheme, rest)| scheme.contains("http").then_some(rest)?.split('/').next());
        // The user part of a URL may be a token, but Bitbucket and Azure put an ordinary user name there.
        let user = authority.and_then(|authority| authority.rsplit_once('@')).map(|(user, _)| user);
        user.is_some_and(|user| user.contains(':') || user.len() >= MIN_TOKEN_LENGTH)
            || line.to_ascii_lowercase().contains("extraheader")
    };
    path.ends_with(".git")
        || path.ends_with(".git/config")
            && std::fs::read(path).is_ok_and(|config| !String::from_utf8_lossy(&config).lines().any(has_token))
}

/// Returns a hint that names the permissions that a failed script did not have. The script's own error does not help,
/// because what the sandbox blocks looks like a missing file or host.
fn missing_permissions_hint(context: &CallContext, held: &[Permission]) -> String {
    let restricted = [Permission::FsRead, Permission::FsWrite, Permission::Network];
    let is_held = |permission: &Permission| {
        held.contains(permission) || *permission == Permission::FsRead && held.contains(&Permission::FsWrite)
    };
    let missing: Vec<String> = restricted
        .iter()
        .filter(|permission| !is_held(permission) && context.actor().may_hold(permission))
        .map(ToString::to_string)
        .collect();
    match missing.is_empty() || held.contains(&Permission::ExecUnconfined) {
        true => String::new(),
        false => format!("it ran without {}, which the user can grant", missing.join(", ")),
    }
}

/// Returns the command line or the bundled script that the arguments name.
fn program(arguments: &ExecArguments, folder: &Path, hidden: HiddenPaths) -> Result<Program, Fault> {
    let script = match (&arguments.script, &arguments.command) {
        (Some(script), None) => script,
        (None, Some(command)) => return Ok(Program::Command(command.clone())),
        _ => return Err(Fault::invalid("give either `script` or `command`", "")),
    };
    let relative: PathBuf = Path::new(script).strip_prefix(folder).unwrap_or(Path::new(script)).into();
    let bundle =
        Bundle::open(folder, hidden).map_err(|error| Fault::failed(format!("the skill's folder {error}"), ""))?;
    let source = bundle.read(&relative, MAX_SCRIPT_SIZE).map_err(|error| {
        let files = bundle.files();
        let near = jineng_text::nearest(script, files.iter().map(|file| file.path.as_str()));
        Fault::invalid(
            format!("`{}` {error}", jineng_text::clip(script, 200)),
            near.first().map(|near| format!("did you mean `{near}`?")).unwrap_or_default(),
        )
    })?;
    Ok(Program::Script(folder.join(relative), source))
}

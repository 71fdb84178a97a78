//! `exec`: a bundled script or a command line, with no more than the skill was granted.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jineng_action::{Fault, Permission, Scope};
use jineng_library::{Bundle, Hidden};
use jineng_sandbox::{Area, Error, Job, Program};
use jineng_text::ErrorCode;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Settings, Typed, Workspace};

/// In bytes.
const MAX_SCRIPT: u64 = 32 << 20;
const SHORTEST_TOKEN: usize = 20;

pub(crate) struct Exec {
    pub settings: Arc<Settings>,
    pub workspace: Arc<Workspace>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Arguments {
    /// A Python, shell or Node script in the skill, such as scripts/fill.py.
    script: Option<String>,
    #[serde(default)]
    args: Vec<String>,
    /// A bash command line, instead of a script. $SKILL_DIR is the skill's folder.
    command: Option<String>,
    /// What it reads on standard input.
    #[serde(default)]
    stdin: String,
    /// Give it no network, whatever was granted.
    #[serde(default)]
    offline: bool,
}

impl Typed for Exec {
    type Arguments = Arguments;
    const NAME: &'static str = "exec";
    const DESCRIPTION: &'static str = "Runs a bundled script or a command line in the OS sandbox. Gives exit_code, \
        stdout and stderr. Any code but 0 is a failure, which gives them too.";
    const PERMISSION: Permission = Permission::Exec;

    fn call(&self, arguments: Arguments, scope: &Scope) -> Result<Value, Fault> {
        let (actor, held) = (scope.actor(), scope.held()?);
        // Only the sandbox can keep a program off the network.
        let unconfined = held.contains(&Permission::ExecUnconfined) && !arguments.offline;
        let hidden = scope.hidden_folders();
        let program = program(&arguments, &actor.folder, Hidden::folders(hidden.clone()))?;
        let is_online = !arguments.offline && held.contains(&Permission::Network);
        if !(unconfined || is_online || arguments.offline)
            && held.iter().any(|held| matches!(held, Permission::Host(..)))
        {
            return Err(Fault::denied(
                format!("`{}` may reach only named hosts, and the sandbox cannot hold a script to them", actor.name),
                format!(
                    "run it with no network (`--offline`, or `offline: true`), or open all of it with `{}`",
                    actor.grant_command(&Permission::Network)
                ),
            ));
        }
        let mut environment = vec![("SKILL_DIR".to_owned(), actor.folder.to_string_lossy().into_owned())];
        for permission in &held {
            match permission {
                Permission::Secret(name) => environment.extend(scope.secret(name)?.map(|value| (name.clone(), value))),
                // Each is asked for, so that the record shows what the program was given.
                Permission::FsRead | Permission::FsWrite => scope.require(&permission.clone().into())?,
                Permission::ExecUnconfined if unconfined => scope.require(&permission.clone().into())?,
                Permission::Network if is_online => scope.require(&permission.clone().into())?,
                _ => {}
            }
        }
        let writable = held.contains(&Permission::FsWrite);
        let workspace = self.workspace.following_links();
        let is_closed = |path: &Path| workspace.is_closed(path) && !is_for_git(path) && !actor.folder.starts_with(path);
        let is_kept = |path: &Path| workspace.is_kept(path) || path.starts_with(&actor.folder);
        let root = (writable || held.contains(&Permission::FsRead)).then(|| self.workspace.root()).transpose()?;
        let job = Job {
            program,
            arguments: arguments.args,
            skill: &actor.folder,
            hidden: hidden.iter().map(|folder| actor.folder.join(folder)).filter(|folder| folder.is_dir()).collect(),
            workspace: root.map(|folder| Area { folder, writable, is_closed: &is_closed, is_kept: &is_kept }),
            network: is_online,
            environment,
            stdin: (!scope.is_attached()).then_some(arguments.stdin.into_bytes()),
            unconfined,
            must_stop: &|| scope.remaining().is_err(),
        };
        let ended = jineng_sandbox::run(&job, &self.settings.sandbox).map_err(|error| match error {
            Error::Unavailable(ref obstacle) if arguments.offline => {
                let first = obstacle.remedy.map(|remedy| format!("{remedy}: ")).unwrap_or_default();
                Fault::denied(error.to_string(), format!("{first}only a sandbox can keep a script offline"))
            }
            Error::Unavailable(ref obstacle) => {
                let command = actor.grant_command(&Permission::ExecUnconfined);
                let first = obstacle.remedy.map(|remedy| format!("{remedy}, or ")).unwrap_or_default();
                Fault::denied(
                    error.to_string(),
                    format!("{first}let it run with all of the user's rights: `{command}`"),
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
                lacking(scope, &held),
            ),
            None => return Ok(result),
        };
        Err(fault.with_partial(result))
    }
}

/// Scripts run git, so they may read its folder, but not a config that holds a token.
fn is_for_git(path: &Path) -> bool {
    let has_token = |line: &str| {
        let authority = line
            .split_once("://")
            .and_then(|(scheme, rest)| scheme.contains("http").then_some(rest)?.split('/').next());
        // A token may stand in the user's place, but Bitbucket and Azure put a plain name there.
        let user = authority.and_then(|authority| authority.rsplit_once('@')).map(|(user, _)| user);
        user.is_some_and(|user| user.contains(':') || user.len() >= SHORTEST_TOKEN)
            || line.to_ascii_lowercase().contains("extraheader")
    };
    path.ends_with(".git")
        || path.ends_with(".git/config")
            && std::fs::read(path).is_ok_and(|config| !String::from_utf8_lossy(&config).lines().any(has_token))
}

/// A script that meets the sandbox's walls reports only a missing file or host.
fn lacking(scope: &Scope, held: &[Permission]) -> String {
    let walls = [Permission::FsRead, Permission::FsWrite, Permission::Network];
    let is_held =
        |wall: &Permission| held.contains(wall) || *wall == Permission::FsRead && held.contains(&Permission::FsWrite);
    let missing: Vec<String> =
        walls.iter().filter(|wall| !is_held(wall) && scope.actor().may_hold(wall)).map(ToString::to_string).collect();
    match missing.is_empty() || held.contains(&Permission::ExecUnconfined) {
        true => String::new(),
        false => format!("it ran without {}, which the user can grant", missing.join(", ")),
    }
}

fn program(arguments: &Arguments, folder: &Path, hidden: Hidden) -> Result<Program, Fault> {
    let script = match (&arguments.script, &arguments.command) {
        (Some(script), None) => script,
        (None, Some(command)) => return Ok(Program::Command(command.clone())),
        _ => return Err(Fault::invalid("give either `script` or `command`", "")),
    };
    let relative: PathBuf = Path::new(script).strip_prefix(folder).unwrap_or(Path::new(script)).into();
    let bundle =
        Bundle::open(folder, hidden).map_err(|error| Fault::failed(format!("the skill's folder {error}"), ""))?;
    let source = bundle.read(&relative, MAX_SCRIPT).map_err(|error| {
        let files = bundle.files();
        let near = jineng_text::nearest(script, files.iter().map(|file| file.path.as_str()));
        Fault::invalid(
            format!("`{}` {error}", jineng_text::clip(script, 200)),
            near.first().map(|near| format!("did you mean `{near}`?")).unwrap_or_default(),
        )
    })?;
    Ok(Program::Script(folder.join(relative), source))
}

//! What a script is given, according to the permissions that its skill holds.

use std::path::{Path, PathBuf};

use jineng_action::{CallContext, Fault, Need, Permission};
use jineng_library::is_private;

use super::arguments::ExecArguments;
use super::proxy::HostRules;
use crate::workspace::Workspace;

/// A user name in a git URL that has at least this many bytes is taken to be an access token.
const MIN_TOKEN_LENGTH: usize = 20;

/// The access of one run of a script.
pub(super) struct ScriptAccess {
    pub sees_workspace: bool,
    pub may_write: bool,
    /// Whether it has the whole network.
    pub is_online: bool,
    /// The single hosts that it may reach, if it does not have the whole network.
    pub hosts: HostRules,
    pub is_unconfined: bool,
    /// Whether it is code that the skill's author did not write, and so gets no network and no secrets.
    pub is_restricted: bool,
    /// The secrets, and the proxy's settings.
    pub variables: Vec<(String, String)>,
}

impl ScriptAccess {
    /// Passes each permission that the script will use through the gate, so that the record shows what it was given.
    pub fn of(arguments: &ExecArguments, context: &CallContext) -> Result<Self, Fault> {
        let is_restricted = is_restricted(arguments, context)?;
        let is_offline = arguments.offline || is_restricted;
        let mut held = context.held()?;
        held.retain(|permission| match permission {
            Permission::FsRead | Permission::FsWrite => arguments.workspace != Some(false),
            // Only the sandbox can keep a program off the network.
            Permission::Network | Permission::Host(..) | Permission::ExecUnconfined => !is_offline,
            Permission::Secret(_) => !is_restricted,
            _ => false,
        });
        let is_online = held.contains(&Permission::Network);
        let is_unconfined = held.contains(&Permission::ExecUnconfined);
        let mut hosts = HostRules::default();
        let mut variables = Vec::new();
        for permission in &held {
            match permission {
                Permission::Secret(name) => variables.extend(context.secret(name)?.map(|value| (name.clone(), value))),
                Permission::Host(..) if is_online || is_unconfined => {}
                Permission::Host(..) => {
                    hosts.allow(
                        permission.clone(),
                        context.holds(&Need { permission: permission.clone(), by_name: true })?,
                    );
                }
                _ => context.require(&permission.clone().into())?,
            }
        }
        variables.extend(hosts.variables());
        let may_write = held.contains(&Permission::FsWrite);
        let sees_workspace = may_write || held.contains(&Permission::FsRead);
        Ok(Self { sees_workspace, may_write, is_online, hosts, is_unconfined, is_restricted, variables })
    }

    pub fn has_variable(&self, name: &str) -> bool {
        self.variables.iter().any(|(given, _)| given == name)
    }

    pub fn has_secrets(&self) -> bool {
        self.variables.iter().any(|(name, _)| !name.eq_ignore_ascii_case("no_proxy"))
    }
}

/// Returns whether the call runs code that may not have the skill's network and secrets.
///
/// The user granted those to the author's scripts. A model's code could be steered by anything that the model has read, so
/// it gets them only where the model may run any command anyway.
pub(super) fn is_restricted(arguments: &ExecArguments, context: &CallContext) -> Result<bool, Fault> {
    Ok(arguments.code.is_some()
        && !context.actor().lists("exec")
        && !context.holds(&Permission::Tool("exec".into()).into())?)
}

/// Returns whether a script must not read this path in the workspace. The `given` folders stay readable, with the folders
/// that lead to them.
pub(super) fn is_read_protected(path: &Path, workspace: &Workspace, given: &[PathBuf]) -> bool {
    let is_given = |folder: &PathBuf| {
        let is_inside = |below: &Path| workspace.is_hidden(folder) && !below.iter().any(is_private);
        folder.starts_with(path) || path.strip_prefix(folder).is_ok_and(is_inside)
    };
    workspace.is_hidden(path) && !is_readable_git_path(path) && !given.iter().any(is_given)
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

//! A skill as the gate sees it.

use std::path::PathBuf;
use std::sync::Arc;

use jineng_skill::{Fallback, Skill, name};

use crate::{Permission, Schema, Script, canonical_name};

/// Who acts, and the limits that it set for itself.
#[derive(Debug, Clone)]
pub struct Actor {
    /// As written.
    pub name: String,
    /// The name as it is looked up.
    pub key: String,
    /// Where it came from. A grant belongs to a key and an origin.
    pub origin: String,
    /// Its files.
    pub folder: PathBuf,
    /// It comes with jineng, so it starts with `storage` and the data tools that it lists.
    pub is_built_in: bool,
    /// The most that it may be granted. What cannot be read as a permission opens nothing.
    pub permissions: Option<Vec<Permission>>,
    /// The only tools that it may call.
    pub tools: Option<Vec<String>>,
    /// What it asks other clients to approve. It is shown, and grants nothing.
    pub allowed_tools: Vec<String>,
    /// It may call only what changes nothing.
    pub read_only: bool,
    /// The arguments of a run.
    pub parameters: Option<Schema>,
    /// What to do when a run fails.
    pub fallback: Option<Fallback>,
    /// Its SKILL.rhai.
    pub script: Option<Arc<Script>>,
}

impl Actor {
    /// The skill in `folder`, whose links are resolved.
    pub fn new(skill: &Skill, folder: PathBuf, is_built_in: bool, script: Option<Arc<Script>>) -> Self {
        let permissions: Option<Vec<Permission>> =
            skill.permissions.as_ref().map(|all| all.iter().filter_map(|text| text.parse().ok()).collect());
        Self {
            name: skill.name.clone(),
            key: name::key(&skill.name),
            // The folder of the built-in skills changes with each version of jineng.
            origin: if is_built_in { "built-in".into() } else { folder.to_string_lossy().into_owned() },
            folder,
            is_built_in,
            read_only: skill.read_only || permissions.as_ref().is_some_and(|all| all.contains(&Permission::ReadOnly)),
            permissions,
            tools: skill.tools.as_ref().map(|all| all.iter().map(|tool| canonical_name(tool).into_owned()).collect()),
            allowed_tools: skill.allowed_tools.clone(),
            parameters: skill.parameters.clone().map(Schema::of_parameters),
            fallback: skill.fallback.clone(),
            script,
        }
    }

    /// Whether its `tools` name this one: in full, as `server/*`, or by a bare name on a server that it declares.
    pub fn lists(&self, tool: &str) -> bool {
        let of_server = tool.split_once('/');
        self.tools.iter().flatten().any(|listed| {
            listed == tool
                || of_server.is_some_and(|(server, bare)| {
                    listed.strip_suffix("/*") == Some(server)
                        || listed == bare && self.servers().any(|own| own == server)
                })
        })
    }

    /// Whether a grant of `permission` could ever take effect.
    pub fn may_hold(&self, permission: &Permission) -> bool {
        let Some(declared) = &self.permissions else { return true };
        match permission {
            Permission::Tool(_) | Permission::ReadOnly => true,
            Permission::Mcp(server, Some(tool)) if self.lists(&format!("{server}/{tool}")) => true,
            _ => declared.iter().any(|declared| declared.includes(permission)),
        }
    }

    /// The MCP servers that it declares, by permission or by tool.
    pub fn servers(&self) -> impl Iterator<Item = &str> {
        let by_permission = self.permissions.iter().flatten().filter_map(Permission::server);
        by_permission.chain(self.tools.iter().flatten().filter_map(|tool| Some(tool.split_once('/')?.0)))
    }

    /// The command that grants it `permission`.
    pub fn grant_command(&self, permission: &Permission) -> String {
        self.command("grant", std::slice::from_ref(permission))
    }

    /// A `grant` or `revoke` command, safe to paste into a shell.
    pub fn command(&self, verb: &str, permissions: &[Permission]) -> String {
        let quote = |word: String| {
            let is_plain = word.chars().all(|c| c.is_alphanumeric() || "-_.:/".contains(c));
            if is_plain { word } else { shlex::try_quote(&word).unwrap_or_default().into_owned() }
        };
        let words = [self.name.clone()].into_iter().chain(permissions.iter().map(ToString::to_string));
        format!("jineng {verb} {}", words.map(quote).collect::<Vec<_>>().join(" "))
    }
}

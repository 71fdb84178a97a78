//! A skill as the gate sees it.

use std::path::PathBuf;
use std::sync::Arc;

use jineng_skill::{FallbackRule, Skill, name};

use crate::permission::Permission;
use crate::schema::Schema;
use crate::script::Script;
use crate::tool_name::canonical_name;

/// The skill on whose behalf a run acts, with the limits that the skill declares for itself.
#[derive(Debug, Clone)]
pub struct Actor {
    /// The skill's name, as its author wrote it.
    pub name: String,
    /// The normalised name, which is used for lookups.
    pub key: String,
    /// Where the skill came from. A grant belongs to a key and an origin together.
    pub origin: String,
    /// The folder that holds the skill's files.
    pub folder: PathBuf,
    /// Whether the skill ships with jineng. If so, it needs no grant for `storage` or the data tools that it lists.
    pub is_built_in: bool,
    /// The permissions that the skill declares. It can never use more than these, whatever is granted. `None` means
    /// that it declares no limit. Entries that are not valid permissions are left out, and so allow nothing.
    pub permissions: Option<Vec<Permission>>,
    /// The only tools that the skill may call, or `None` if it declares no list.
    pub tools: Option<Vec<String>>,
    /// The skill's `allowed-tools`, which it asks other clients to approve. They are shown, but grant nothing.
    pub allowed_tools: Vec<String>,
    /// Whether the skill is limited to calls that change nothing.
    pub read_only: bool,
    /// The schema of the arguments that the skill's script takes.
    pub parameters: Option<Schema>,
    /// What to do when a run fails.
    pub fallback: Option<FallbackRule>,
    /// The skill's compiled SKILL.rhai, if it has one.
    pub script: Option<Arc<Script>>,
}

impl Actor {
    /// Creates the actor for the skill in `folder`. Symbolic links in `folder` must already be resolved.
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

    /// Returns whether the skill's `tools` include `tool`: by its full name, as `server/*`, or by its bare name if the
    /// skill declares its server.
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

    /// Returns whether the skill's declaration allows `permission`, so that a grant of it would take effect.
    pub fn may_hold(&self, permission: &Permission) -> bool {
        let Some(declared) = &self.permissions else { return true };
        match permission {
            Permission::Tool(_) | Permission::ReadOnly => true,
            Permission::Mcp(server, Some(tool)) if self.lists(&format!("{server}/{tool}")) => true,
            _ => declared.iter().any(|declared| declared.includes(permission)),
        }
    }

    /// Returns the MCP servers that the skill names in its `permissions` or `tools`.
    pub fn servers(&self) -> impl Iterator<Item = &str> {
        let by_permission = self.permissions.iter().flatten().filter_map(Permission::server);
        by_permission.chain(self.tools.iter().flatten().filter_map(|tool| Some(tool.split_once('/')?.0)))
    }

    /// Returns the command line that grants `permission` to this skill.
    pub fn grant_command(&self, permission: &Permission) -> String {
        self.command("grant", std::slice::from_ref(permission))
    }

    /// Returns a command line such as `jineng grant` for this skill, quoted for a shell.
    pub fn command(&self, verb: &str, permissions: &[Permission]) -> String {
        let quote = |word: String| {
            let is_plain = word.chars().all(|c| c.is_alphanumeric() || "-_.:/".contains(c));
            if is_plain { word } else { shlex::try_quote(&word).unwrap_or_default().into_owned() }
        };
        let words = [self.name.clone()].into_iter().chain(permissions.iter().map(ToString::to_string));
        format!("jineng {verb} {}", words.map(quote).collect::<Vec<_>>().join(" "))
    }
}

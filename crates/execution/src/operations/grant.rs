//! `grant` and `revoke`. Only a person may start these, so they belong to the executor and not to a session. They take a
//! session only to look up the skill's name.

use jineng_action::{Actor, Permission};
use jineng_core::{Error, ReadSession};
use jineng_store::Grant;
use serde::Serialize;

use crate::{Executor, pinned};

/// What a skill asks for, and what it has been granted.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
#[schemars(rename = "Standing")]
pub struct PermissionStatus {
    /// The skill's name, as its author wrote it.
    pub skill: String,
    /// Where the skill came from. A skill with the same name from elsewhere does not get these grants.
    pub origin: String,
    /// The `permissions` that it declares. It can never use more than these, whatever is granted.
    pub declares: Option<Vec<Permission>>,
    /// The `tools` that it declares.
    pub tools: Option<Vec<String>>,
    /// The `allowed-tools` that it asks clients for.
    pub allowed_tools: Vec<String>,
    /// The tools that its script calls.
    pub script_tools: Vec<String>,
    /// The permissions that it appears to need and does not have.
    pub missing: Vec<Permission>,
    /// Its stored grants.
    pub granted: Vec<Permission>,
    /// What it may use with no grant, because it is built in: its storage, and its data tools.
    pub built_in_access: Vec<String>,
    /// The grants that have no effect, because the skill does not declare them.
    pub ineffective: Vec<Permission>,
    /// The command that grants what is missing.
    #[serde(skip)]
    pub command: Option<String>,
}

/// The result of revoking permissions.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct Revocation {
    /// The permissions that were revoked.
    pub revoked: Vec<String>,
    /// The permissions that the skill still has.
    pub granted: Vec<Permission>,
    /// A remaining grant that includes one of the named permissions, if there is one.
    #[serde(skip)]
    pub still_allowed_by: Option<Permission>,
}

impl Executor {
    /// Returns what the named skill asks for, and what it has.
    pub fn permission_status(&self, session: &ReadSession, name: &str) -> Result<PermissionStatus, Error> {
        self.permission_status_of(&self.grantee(session, name)?)
    }

    /// Stores grants for the named skill. If one of them is not valid, none is stored.
    pub fn grant(&self, session: &ReadSession, name: &str, permissions: &[String]) -> Result<PermissionStatus, Error> {
        let actor = self.grantee(session, name)?;
        let permissions = self.tools().parse_permissions(permissions)?;
        if !permissions.is_empty() {
            self.grants().add(&actor, &permissions)?;
        }
        self.permission_status_of(&actor)
    }

    /// Revokes these permissions, or all if none is given, from every skill with this name, installed or not.
    pub fn revoke(&self, session: &ReadSession, name: &str, permissions: &[String]) -> Result<Revocation, Error> {
        let named = self.tools().parse_permissions(permissions)?;
        if named.is_empty() && !permissions.is_empty() {
            return Err(Error::invalid("the permission is empty", "name one, or give none to revoke all of them"));
        }
        let mut grants = self.grants().with_key(&session.stored_key(name))?;
        let installed_origin = match self.grantee(session, name) {
            Err(error) if grants.is_empty() => return Err(error),
            found => found.ok().map(|actor| actor.origin),
        };
        if let Some(origin) = session.origin_of_qualified(name) {
            grants.retain(|grant| grant.origin == origin);
        }
        if !named.is_empty() {
            let is_named = |grant: &Grant| {
                grant.permission.parse().is_ok_and(|held| named.iter().any(|named| named.includes(&held)))
            };
            // Revoking `read-only` lets a skill do more, so it is not revoked from another skill with the same name.
            let limits_another = |grant: &Grant| {
                grant.permission == Permission::ReadOnly.to_string()
                    && installed_origin.as_ref().is_some_and(|origin| origin != pinned::unpinned(&grant.origin))
            };
            grants.retain(|grant| is_named(grant) && !limits_another(grant));
        }
        if !grants.is_empty() {
            self.grants().remove(&grants)?;
        }
        let mut revoked: Vec<String> = grants.into_iter().map(|grant| grant.permission).collect();
        revoked.sort();
        revoked.dedup();
        let granted: Vec<Permission> =
            self.permission_status(session, name).map(|status| status.granted).unwrap_or_default();
        let still_allowed_by = granted.iter().find(|held| named.iter().any(|named| held.includes(named))).cloned();
        Ok(Revocation { revoked, granted, still_allowed_by })
    }

    /// Returns what this skill asks for, and what it has.
    pub fn permission_status_of(&self, actor: &Actor) -> Result<PermissionStatus, Error> {
        let granted = self.grants().of(actor)?;
        let script_tools = actor.script.as_ref().map(|script| script.tools_named()).unwrap_or_default();
        let missing = self.missing_permissions(actor, &script_tools, &granted);
        let has_effect = |held: &Permission| {
            actor.may_hold(held) || actor.permissions.iter().flatten().any(|declared| held.includes(declared))
        };
        let toolkit = self.tools().toolkit();
        let is_free = |name: &&String| {
            let spec = toolkit.tool(name).map(|tool| tool.spec()).filter(|_| actor.is_built_in);
            spec.is_some_and(|spec| spec.is_data || spec.permissions == [Permission::Storage])
        };
        Ok(PermissionStatus {
            built_in_access: actor.tools.iter().flatten().filter(is_free).cloned().collect(),
            skill: actor.name.clone(),
            origin: actor.origin.clone(),
            declares: actor.permissions.clone(),
            tools: actor.tools.clone(),
            allowed_tools: actor.allowed_tools.clone(),
            script_tools,
            command: (!missing.is_empty()).then(|| actor.command("grant", &missing)),
            missing,
            ineffective: granted.iter().filter(|held| !has_effect(held)).cloned().collect(),
            granted,
        })
    }

    /// Returns what the skill declares, or else what its tools need, without what it already has.
    fn missing_permissions(&self, actor: &Actor, script_tools: &[String], granted: &[Permission]) -> Vec<Permission> {
        let toolkit = self.tools().toolkit();
        let needs_of = |name: &String| match toolkit.tool(name) {
            _ if name.contains('/') => format!("mcp:{name}").parse().into_iter().collect(),
            Some(tool) if !(actor.is_built_in && tool.spec().is_data) => tool.spec().permissions.clone(),
            _ => Vec::new(),
        };
        let of_tools: Vec<Permission> =
            script_tools.iter().chain(actor.tools.iter().flatten()).flat_map(needs_of).collect();
        let mut missing = actor.permissions.clone().unwrap_or_else(|| of_tools.clone());
        if actor.is_built_in {
            // A built-in skill has its storage and its data tools without a grant.
            missing.retain(|wanted| {
                *wanted != Permission::Storage && (*wanted != Permission::Network || of_tools.contains(wanted))
            });
        }
        missing.retain(|wanted| *wanted != Permission::ReadOnly && !granted.iter().any(|held| held.includes(wanted)));
        // A user who has granted single hosts has chosen not to grant the whole network.
        missing.retain(|wanted| *wanted != Permission::Network || !granted.iter().any(|held| wanted.includes(held)));
        missing.sort();
        missing.dedup();
        missing
    }

    /// Finds the skill. One that is disabled, is only for models or has a broken script can be granted like any other.
    pub(super) fn grantee(&self, session: &ReadSession, name: &str) -> Result<Actor, Error> {
        let snapshot = session.snapshot();
        let (entry, _) = snapshot.get(name).ok_or_else(|| session.unknown_skill(&snapshot, name))?;
        session.hold_files(entry)?;
        Ok(self.actor(entry).unwrap_or_else(|_| self.library().actor(entry)))
    }
}

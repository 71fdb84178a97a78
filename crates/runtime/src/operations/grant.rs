//! `grant` and `revoke`. Only a person calls these.

use jineng_action::{Actor, Permission, canonical_name};
use jineng_store::Grant;
use serde::Serialize;

use crate::acting::pinned;
use crate::{Error, Runtime, Session};

/// What a skill asks for, and what it has.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct Standing {
    /// As written.
    pub skill: String,
    /// The grants belong to the skill from here, and not to a namesake.
    pub origin: String,
    /// Its `permissions`, beyond which no grant has an effect.
    pub declares: Option<Vec<Permission>>,
    /// Its `tools`.
    pub tools: Option<Vec<String>>,
    /// Its `allowed-tools`.
    pub allowed_tools: Vec<String>,
    /// The tools that its script calls.
    pub script_tools: Vec<String>,
    /// What it needs, as far as can be told, and does not have.
    pub missing: Vec<Permission>,
    /// Its lasting grants.
    pub granted: Vec<Permission>,
    /// Those of them that are beyond what it declares.
    pub ineffective: Vec<Permission>,
    /// The command that grants what is missing.
    #[serde(skip)]
    pub command: Option<String>,
}

/// What was taken back from a skill.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct Revocation {
    /// What it no longer has.
    pub revoked: Vec<String>,
    /// What it still has.
    pub granted: Vec<Permission>,
}

impl Session {
    /// What a skill asks for, and what it has.
    pub fn standing(&self, name: &str) -> Result<Standing, Error> {
        self.runtime.standing(&self.grantee(name)?)
    }

    /// Adds lasting grants, all or none. With none it only reports.
    pub fn grant(&self, name: &str, written: &[String]) -> Result<Standing, Error> {
        let (actor, permissions) = (self.grantee(name)?, permissions(written, &self.runtime)?);
        if !permissions.is_empty() {
            self.runtime.equipment().database.grant(&actor, &permissions)?;
        }
        self.runtime.standing(&actor)
    }

    /// Takes back those grants, or all, from every skill of that name, installed or not.
    pub fn revoke(&self, name: &str, written: &[String]) -> Result<Revocation, Error> {
        let (database, named) = (&self.runtime.equipment().database, permissions(written, &self.runtime)?);
        let mut grants = database.read(async |store| store.grants(Some(&self.stored_key(name))).await)?;
        let origin = match self.grantee(name) {
            Err(error) if grants.is_empty() => return Err(error),
            found => found.ok().map(|actor| actor.origin),
        };
        grants.retain(|grant| {
            named.is_empty()
                || grant.permission.parse().is_ok_and(|held| named.iter().any(|named| named.includes(&held)))
        });
        let only = self.origin_named(name);
        grants.retain(|grant| only.as_ref().is_none_or(|only| *only == grant.origin));
        // Lifting a boundary widens what a skill may do, so a namesake keeps its own.
        let is_others = |grant: &Grant| origin.as_ref().is_some_and(|origin| origin != pinned::unpinned(&grant.origin));
        grants.retain(|grant| {
            named.is_empty() || !is_others(grant) || grant.permission != Permission::ReadOnly.to_string()
        });
        if !grants.is_empty() {
            database.write(async |store| store.revoke(&grants).await)?;
        }
        let mut taken: Vec<String> = grants.into_iter().map(|grant| grant.permission).collect();
        taken.sort();
        taken.dedup();
        Ok(Revocation { revoked: taken, granted: self.standing(name).map(|left| left.granted).unwrap_or_default() })
    }

    /// A disabled skill, or one that is only for models, is granted like any other.
    fn grantee(&self, name: &str) -> Result<Actor, Error> {
        let snapshot = self.snapshot();
        let (entry, _) = snapshot.get(name).ok_or_else(|| self.unknown(&snapshot, name))?;
        self.hold_files(entry)?;
        Ok(self.runtime.actor(entry).unwrap_or_else(|_| self.runtime.scriptless_actor(entry)))
    }
}

impl Runtime {
    /// Every lasting grant.
    pub fn grants(&self) -> Result<Vec<Grant>, Error> {
        let stored = self.equipment().database.read(async |store| store.grants(None).await)?;
        let in_force = |grant: Grant| Some(Grant { origin: pinned::holder(&grant.origin)?.into(), ..grant });
        Ok(stored.into_iter().filter_map(in_force).collect())
    }

    pub(crate) fn standing(&self, actor: &Actor) -> Result<Standing, Error> {
        let (granted, toolkit) = (self.equipment().database.grants(actor)?, self.toolkit());
        let script_tools = actor.script.as_ref().map(|script| script.tools_named()).unwrap_or_default();
        let needs_of = |tool: &String| match (tool.split_once('/'), toolkit.tool(tool)) {
            (Some(_), _) => format!("mcp:{tool}").parse().into_iter().collect(),
            (None, Some(own)) if !(actor.is_built_in && own.spec().is_data) => own.spec().permissions.clone(),
            (None, _) => Vec::new(),
        };
        let of_tools: Vec<Permission> =
            script_tools.iter().chain(actor.tools.iter().flatten()).flat_map(needs_of).collect();
        let mut missing = actor.permissions.clone().unwrap_or_else(|| of_tools.clone());
        if actor.is_built_in {
            // It has its storage and its data already.
            missing.retain(|wanted| {
                *wanted != Permission::Storage && (*wanted != Permission::Network || of_tools.contains(wanted))
            });
        }
        missing.retain(|wanted| *wanted != Permission::ReadOnly && !granted.iter().any(|held| held.includes(wanted)));
        // Whoever granted single hosts has chosen not to grant them all.
        missing.retain(|wanted| *wanted != Permission::Network || !granted.iter().any(|held| wanted.includes(held)));
        missing.sort();
        missing.dedup();
        let opens_something = |held: &Permission| {
            actor.may_hold(held) || actor.permissions.iter().flatten().any(|own| held.includes(own))
        };
        Ok(Standing {
            skill: actor.name.clone(),
            origin: actor.origin.clone(),
            declares: actor.permissions.clone(),
            tools: actor.tools.clone(),
            allowed_tools: actor.allowed_tools.clone(),
            script_tools,
            command: (!missing.is_empty()).then(|| actor.command("grant", &missing)),
            missing,
            ineffective: granted.iter().filter(|held| !opens_something(held)).cloned().collect(),
            granted,
        })
    }
}

/// Permissions as people type them: apart or with commas, and a tool by its bare name.
pub(crate) fn permissions(written: &[String], runtime: &Runtime) -> Result<Vec<Permission>, Error> {
    let read = |text: &str| {
        text.parse().or_else(|complaint: String| match canonical_name(text) {
            name if runtime.toolkit().tool(&name).is_some() => Ok(Permission::Tool(name.into_owned())),
            _ => Err(Error::invalid(complaint, "`jineng grant NAME` shows what a skill asks for")),
        })
    };
    written.iter().flat_map(|text| text.split(',')).filter(|text| !text.trim().is_empty()).map(read).collect()
}

//! The stored grants. A grant belongs to a skill's name and origin, so another skill with the same name does not get it.

use jineng_action::{Actor, Permission};
use jineng_core::{Database, Error};
use jineng_store::{Grant, Owner};

use crate::pinned;

/// The grants in the database.
#[derive(Debug)]
pub struct Grants(Database);

impl Grants {
    pub(crate) fn new(database: Database) -> Self {
        Self(database)
    }

    /// Returns every grant that is in force.
    pub fn all(&self) -> Result<Vec<Grant>, Error> {
        let stored = self.0.read(async |store| store.grants(None).await)?;
        let in_force = |grant: Grant| Some(Grant { origin: pinned::current_origin(&grant.origin)?.into(), ..grant });
        Ok(stored.into_iter().filter_map(in_force).collect())
    }

    /// Returns the permissions that were granted to this skill.
    pub(crate) fn of(&self, actor: &Actor) -> Result<Vec<Permission>, Error> {
        let grants = self.with_key(&actor.key)?.into_iter();
        let own = grants.filter(|grant| pinned::current_origin(&grant.origin) == Some(&actor.origin));
        Ok(own.filter_map(|grant| grant.permission.parse().ok()).collect())
    }

    /// Returns the stored grants of all skills with this key, whatever their origin.
    pub(crate) fn with_key(&self, key: &str) -> Result<Vec<Grant>, Error> {
        self.0.read(async |store| store.grants(Some(key)).await)
    }

    pub(crate) fn add(&self, actor: &Actor, permissions: &[Permission]) -> Result<(), Error> {
        let permissions: Vec<String> = permissions.iter().map(ToString::to_string).collect();
        self.0.write(async |store| store.grant(owner(actor), &permissions).await)
    }

    pub(crate) fn remove(&self, grants: &[Grant]) -> Result<(), Error> {
        self.0.write(async |store| store.revoke(grants).await)
    }
}

/// Returns the key under which a skill's grants, storage and runs are stored.
pub(crate) fn owner(actor: &Actor) -> Owner<'_> {
    Owner { skill: &actor.key, origin: &actor.origin }
}

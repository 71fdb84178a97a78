//! Granting and revoking permissions.

use jineng_api::{Caller, Error};
use jineng_core::ReadSession;
use jineng_execution::PermissionStatus;

use crate::Jineng;

/// What a skill asks for, and what it has been granted. Each permission is text, such as `fs.read` or `network:example.com`.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Permissions {
    /// Where the skill came from, which is usually its folder. The grants belong to that skill alone.
    pub origin: String,
    /// The `permissions` that the skill declares, if it declares any. It can never use more than these, whatever is granted.
    pub declared: Option<Vec<String>>,
    /// Its stored grants.
    pub granted: Vec<String>,
    /// The permissions that it appears to need and does not have.
    pub missing: Vec<String>,
    /// The grants that have no effect, because the skill does not declare them.
    pub ineffective: Vec<String>,
}

impl Permissions {
    fn of(status: PermissionStatus) -> Self {
        let texts = |all: Vec<_>| all.iter().map(ToString::to_string).collect();
        Self {
            origin: status.origin,
            declared: status.declares.map(texts),
            granted: texts(status.granted),
            missing: texts(status.missing),
            ineffective: texts(status.ineffective),
        }
    }
}

/// Permissions. Only a person may decide to grant one, so do not let a model's output reach these functions.
impl Jineng {
    /// Returns what a skill asks for, and what it has been granted.
    pub fn permissions(&self, skill: &str) -> Result<Permissions, Error> {
        self.0.executor.permission_status(&self.user(), skill).map(Permissions::of)
    }

    /// Stores grants for a skill, as `jineng grant` does. If one of them is not valid, none is stored.
    ///
    /// The grants belong to this skill in its current folder. Another skill with the same name does not get them.
    pub fn grant(&self, skill: &str, permissions: &[&str]) -> Result<Permissions, Error> {
        self.0.executor.grant(&self.user(), skill, &owned(permissions)).map(Permissions::of)
    }

    /// Revokes these permissions from a skill, or all of them if none is given. Returns those that were revoked.
    ///
    /// This fails if a wider grant still allows one of them, as `network` allows `network:example.com`.
    pub fn revoke(&self, skill: &str, permissions: &[&str]) -> Result<Vec<String>, Error> {
        let revocation = self.0.executor.revoke(&self.user(), skill, &owned(permissions))?;
        match revocation.still_allowed_by {
            None => Ok(revocation.revoked),
            Some(wider) => Err(Error::invalid(format!("`{skill}` still has `{wider}`"), "revoke that permission too")),
        }
    }

    fn user(&self) -> ReadSession {
        ReadSession::new(&self.0.library, Caller::User)
    }
}

fn owned(texts: &[&str]) -> Vec<String> {
    texts.iter().map(ToString::to_string).collect()
}

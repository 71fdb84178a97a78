//! Each skill's key-value store and output folder, which the `storage` permission gives access to.

use std::path::PathBuf;

use jineng_action::{Actor, Fault};
use jineng_core::paths::short_digest;
use jineng_core::{Database, Library};
use jineng_tools::StorageBackend;

use crate::grants::owner;

pub(crate) struct SkillStorage {
    database: Database,
    outputs: PathBuf,
}

impl SkillStorage {
    pub fn new(library: &Library) -> Self {
        Self { database: library.database().clone(), outputs: library.paths().outputs() }
    }
}

impl StorageBackend for SkillStorage {
    fn get(&self, actor: &Actor, key: &str) -> Result<Option<String>, Fault> {
        Ok(self.database.read(async |store| store.get(owner(actor), key).await)?)
    }

    fn set(&self, actor: &Actor, key: &str, json: &str) -> Result<(), Fault> {
        Ok(self.database.write(async |store| store.set(owner(actor), key, json).await)?)
    }

    fn delete(&self, actor: &Actor, key: &str) -> Result<bool, Fault> {
        Ok(self.database.read(async |store| store.delete(owner(actor), key).await)?)
    }

    fn keys(&self, actor: &Actor) -> Result<Vec<String>, Fault> {
        Ok(self.database.read(async |store| store.keys(owner(actor)).await)?)
    }

    fn output_folder(&self, actor: &Actor) -> PathBuf {
        let name: String = actor.key.chars().filter(|c| c.is_alphanumeric() || *c == '-').take(40).collect();
        self.outputs.join(format!("{name}-{}", short_digest([actor.key.as_bytes(), actor.origin.as_bytes()])))
    }
}

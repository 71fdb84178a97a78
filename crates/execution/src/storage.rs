//! Each skill's key-value store and output folder, which the `storage` permission gives access to.

use std::path::PathBuf;

use jineng_action::{Actor, Fault};
use jineng_core::{Database, Library};
use jineng_tools::StorageBackend;

use crate::grants::owner;

pub(crate) struct SkillStorage {
    database: Database,
    library: Library,
}

impl SkillStorage {
    pub fn new(library: &Library) -> Self {
        Self { database: library.database().clone(), library: library.clone() }
    }
}

impl StorageBackend for SkillStorage {
    fn get(&self, actor: &Actor, key: &str) -> Result<Option<String>, Fault> {
        Ok(self.database.read(async |store| store.get(owner(actor), key).await)?)
    }

    fn set(&self, actor: &Actor, key: &str, json: &str) -> Result<(), Fault> {
        Ok(self.database.write(async |store| store.set(owner(actor), key, json).await)?)
    }

    fn swap(&self, actor: &Actor, key: &str, old: Option<&str>, new: Option<&str>) -> Result<bool, Fault> {
        Ok(self.database.write(async |store| store.swap(owner(actor), key, old, new).await)?)
    }

    fn delete(&self, actor: &Actor, key: &str) -> Result<bool, Fault> {
        Ok(self.database.read(async |store| store.delete(owner(actor), key).await)?)
    }

    fn keys(&self, actor: &Actor) -> Result<Vec<String>, Fault> {
        Ok(self.database.read(async |store| store.keys(owner(actor)).await)?)
    }

    fn output_folder(&self, actor: &Actor) -> PathBuf {
        self.library.output_folder(actor)
    }
}

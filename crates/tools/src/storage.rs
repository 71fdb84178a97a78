//! The `storage` tool, a key-value store in which a skill saves data between runs.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use jineng_action::{Actor, CallContext, CallNeeds, Fault, Permission};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::typed::TypedTool;

/// The largest value that can be stored, in bytes of JSON.
const MAX_VALUE_SIZE: usize = 1 << 20;

/// Stores the values and output files of skills. No skill can reach those of another.
pub trait StorageBackend: Send + Sync {
    /// Returns the JSON that is stored under `key`.
    fn get(&self, actor: &Actor, key: &str) -> Result<Option<String>, Fault>;
    /// Stores `json` under `key`.
    fn set(&self, actor: &Actor, key: &str, json: &str) -> Result<(), Fault>;
    /// Replaces the JSON under `key` in one step, if it is still `old`. Returns whether it was.
    fn swap(&self, actor: &Actor, key: &str, old: Option<&str>, new: Option<&str>) -> Result<bool, Fault>;
    /// Removes the value under `key`. Returns whether there was one.
    fn delete(&self, actor: &Actor, key: &str) -> Result<bool, Fault>;
    /// Returns the skill's keys, sorted.
    fn keys(&self, actor: &Actor) -> Result<Vec<String>, Fault>;
    /// Returns the folder for the files that the skill creates. The folder might not exist yet.
    fn output_folder(&self, actor: &Actor) -> PathBuf;
}

/// Storage for the tests of a skill. It starts empty and writes nothing to disk.
#[derive(Default)]
pub struct MemoryStorage(Mutex<HashMap<String, BTreeMap<String, String>>>);

impl MemoryStorage {
    fn with<T>(&self, actor: &Actor, work: impl FnOnce(&mut BTreeMap<String, String>) -> T) -> Result<T, Fault> {
        Ok(work(self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(actor.key.clone()).or_default()))
    }
}

impl StorageBackend for MemoryStorage {
    fn get(&self, actor: &Actor, key: &str) -> Result<Option<String>, Fault> {
        self.with(actor, |values| values.get(key).cloned())
    }

    fn set(&self, actor: &Actor, key: &str, json: &str) -> Result<(), Fault> {
        self.with(actor, |values| drop(values.insert(key.into(), json.into())))
    }

    fn swap(&self, actor: &Actor, key: &str, old: Option<&str>, new: Option<&str>) -> Result<bool, Fault> {
        self.with(actor, |values| {
            let is_unchanged = values.get(key).map(String::as_str) == old;
            if is_unchanged {
                values.remove(key);
                values.extend(new.map(|json| (key.into(), json.into())));
            }
            is_unchanged
        })
    }

    fn delete(&self, actor: &Actor, key: &str) -> Result<bool, Fault> {
        self.with(actor, |values| values.remove(key).is_some())
    }

    fn keys(&self, actor: &Actor) -> Result<Vec<String>, Fault> {
        self.with(actor, |values| values.keys().cloned().collect())
    }

    /// Nothing is written there, since the tools that make files are mocked in a test.
    fn output_folder(&self, _: &Actor) -> PathBuf {
        std::env::temp_dir()
    }
}

pub(crate) struct StorageTool(pub Arc<dyn StorageBackend>);

#[derive(Deserialize, JsonSchema)]
pub(crate) struct StorageArguments {
    action: StorageAction,
    /// For `list`, a prefix.
    #[serde(default)]
    #[schemars(length(max = 512))]
    key: String,
    /// For `set` and `swap`: any JSON.
    #[serde(default)]
    value: Value,
    /// For `swap`: the value that must still be stored. Null stands for none.
    #[serde(default)]
    expected: Value,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum StorageAction {
    Get,
    Set,
    Swap,
    Delete,
    List,
}

impl TypedTool for StorageTool {
    type Arguments = StorageArguments;
    const NAME: &'static str = "storage";
    const DESCRIPTION: &'static str = "The skill's own key-value store, which lasts between runs. get gives found and \
        value; swap sets a value only if the expected one is still there, and gives swapped; delete gives found; list gives keys.";
    const PERMISSION: Permission = Permission::Storage;

    fn access(&self, arguments: &StorageArguments) -> Result<CallNeeds, Fault> {
        Ok(CallNeeds {
            changes: !matches!(arguments.action, StorageAction::Get | StorageAction::List),
            ..CallNeeds::reading(Self::PERMISSION)
        })
    }

    fn call(
        &self,
        StorageArguments { action, key, value, expected }: StorageArguments,
        context: &CallContext,
    ) -> Result<Value, Fault> {
        let storage = &self.0;
        let actor = context.actor();
        match action {
            StorageAction::List => Ok(
                json!({"keys": storage.keys(actor)?.into_iter().filter(|name| name.starts_with(&key)).collect::<Value>()}),
            ),
            _ if key.is_empty() || key.contains('\0') => {
                Err(Fault::invalid("`key` is missing, or contains a NUL character", ""))
            }
            StorageAction::Get => {
                let value = storage.get(actor, &key)?.and_then(|json| serde_json::from_str::<Value>(&json).ok());
                Ok(json!({"found": value.is_some(), "value": value}))
            }
            StorageAction::Delete => Ok(json!({"found": storage.delete(actor, &key)?})),
            StorageAction::Set => storage.set(actor, &key, &as_stored(&value)?).map(|()| json!({"status": "stored"})),
            StorageAction::Swap => {
                let old = storage.get(actor, &key)?;
                let is_expected =
                    old.as_deref().and_then(|json| serde_json::from_str::<Value>(json).ok()).unwrap_or_default()
                        == expected;
                let new = Some(&value).filter(|value| !value.is_null()).map(as_stored).transpose()?;
                Ok(
                    json!({"swapped": is_expected && (old == new || storage.swap(actor, &key, old.as_deref(), new.as_deref())?)}),
                )
            }
        }
    }
}

fn as_stored(value: &Value) -> Result<String, Fault> {
    Some(value.to_string())
        .filter(|json| json.len() <= MAX_VALUE_SIZE)
        .ok_or_else(|| Fault::failed("the value is larger than 1 MiB", "split it over several keys"))
}

//! `storage`: what a skill remembers between runs.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use jineng_action::{Access, Actor, Fault, Permission, Scope};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Typed;

/// In bytes of JSON.
const MAX_VALUE: usize = 1 << 20;

/// Keeps each skill's values and output files apart from every other's.
pub trait Keeper: Send + Sync {
    /// The JSON under `key`.
    fn get(&self, actor: &Actor, key: &str) -> Result<Option<String>, Fault>;
    /// Sets it.
    fn set(&self, actor: &Actor, key: &str, json: &str) -> Result<(), Fault>;
    /// Removes it. Returns whether there was one.
    fn delete(&self, actor: &Actor, key: &str) -> Result<bool, Fault>;
    /// The keys, in order.
    fn keys(&self, actor: &Actor) -> Result<Vec<String>, Fault>;
    /// The folder for the files that it makes. It may not exist yet.
    fn output_folder(&self, actor: &Actor) -> PathBuf;
}

/// Storage for a skill's test, which starts empty and leaves nothing behind.
#[derive(Default)]
pub struct InMemory(Mutex<HashMap<String, BTreeMap<String, String>>>);

impl InMemory {
    fn with<T>(&self, actor: &Actor, work: impl FnOnce(&mut BTreeMap<String, String>) -> T) -> Result<T, Fault> {
        Ok(work(self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(actor.key.clone()).or_default()))
    }
}

impl Keeper for InMemory {
    fn get(&self, actor: &Actor, key: &str) -> Result<Option<String>, Fault> {
        self.with(actor, |values| values.get(key).cloned())
    }

    fn set(&self, actor: &Actor, key: &str, json: &str) -> Result<(), Fault> {
        self.with(actor, |values| drop(values.insert(key.into(), json.into())))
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

pub(crate) struct Storage(pub Arc<dyn Keeper>);

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Arguments {
    action: Action,
    /// For `list`, a prefix.
    #[serde(default)]
    #[schemars(length(max = 512))]
    key: String,
    /// For `set`: any JSON.
    #[serde(default)]
    value: Value,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Get,
    Set,
    Delete,
    List,
}

impl Typed for Storage {
    type Arguments = Arguments;
    const NAME: &'static str = "storage";
    const DESCRIPTION: &'static str = "The skill's own key-value store, which lasts between runs. get gives found and \
        value; delete gives found; list gives keys.";
    const PERMISSION: Permission = Permission::Storage;

    fn access(&self, arguments: &Arguments) -> Result<Access, Fault> {
        Ok(Access {
            changes: matches!(arguments.action, Action::Set | Action::Delete),
            ..Access::reading(Self::PERMISSION)
        })
    }

    fn call(&self, Arguments { action, key, value }: Arguments, scope: &Scope) -> Result<Value, Fault> {
        let (keeper, actor) = (&self.0, scope.actor());
        match action {
            Action::List => Ok(
                json!({"keys": keeper.keys(actor)?.into_iter().filter(|all| all.starts_with(&key)).collect::<Value>()}),
            ),
            _ if key.is_empty() || key.contains('\0') => Err(Fault::invalid("`key` is missing, or holds a NUL", "")),
            Action::Get => {
                let value = keeper.get(actor, &key)?.and_then(|json| serde_json::from_str::<Value>(&json).ok());
                Ok(json!({"found": value.is_some(), "value": value}))
            }
            Action::Delete => Ok(json!({"found": keeper.delete(actor, &key)?})),
            Action::Set => match value.to_string() {
                json if json.len() > MAX_VALUE => {
                    Err(Fault::failed("the value is larger than 1 MiB", "split it over several keys"))
                }
                json => keeper.set(actor, &key, &json).map(|()| json!({"status": "stored"})),
            },
        }
    }
}

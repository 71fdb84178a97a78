//! This process's copy of the uploads, agents and tokens, so that a request need not wait for the database.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use jineng_core::{Database, Error, Library};
use jineng_package::hub::HubEntry;
use jineng_skill::{Skill, name};
use jineng_store::{StoredAgent, StoredToken, Upload};

use crate::Principal;

#[derive(Debug)]
pub(crate) struct Replica {
    pub library: Library,
    state: RwLock<Arc<ReplicaState>>,
    /// This lock is held while the state is brought up to date.
    updating: Mutex<()>,
}

#[derive(Debug, Default)]
pub(crate) struct ReplicaState {
    /// The database increments this number with each change.
    generation: i64,
    pub uploads: Vec<Upload>,
    /// The versions and digests of each upload, oldest first.
    versions: HashMap<String, Vec<(String, String)>>,
    pub agents: BTreeMap<String, StoredAgent>,
    /// The holder of each token, by the hash of its secret.
    pub tokens: HashMap<String, Arc<Principal>>,
}

impl ReplicaState {
    /// Returns the hub's entry for an uploaded skill whose archive has this digest.
    pub fn hub_entry(&self, skill: &Skill, digest: &str) -> HubEntry {
        let history = self.versions.get(&name::key(&skill.name)).into_iter().flatten().cloned();
        HubEntry::new(skill, digest.into()).with_history(history)
    }
}

impl Replica {
    pub fn new(library: &Library) -> Self {
        Self { library: library.clone(), state: RwLock::default(), updating: Mutex::default() }
    }

    pub fn database(&self) -> &Database {
        self.library.database()
    }

    /// Returns the state as of the last [`Self::catch_up`].
    pub fn state(&self) -> Arc<ReplicaState> {
        self.state.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Reads what has changed in the database, and returns once that is in force in this process.
    pub fn catch_up(&self) -> Result<(), Error> {
        let _updating = self.updating.lock().unwrap_or_else(PoisonError::into_inner);
        let old = self.state();
        let generation = self.database().read(async |store| store.generation().await)?;
        if generation != old.generation {
            let (uploads, agents, tokens) = self
                .database()
                .read(async |store| Ok((store.uploads().await?, store.agents().await?, store.tokens().await?)))?;
            let mut versions = HashMap::<_, Vec<_>>::new();
            for (skill, version, digest) in self.database().read(async |store| store.versions().await)? {
                versions.entry(skill).or_default().push((version, digest));
            }
            // A token that was known before keeps its principal, which remembers its recent requests.
            let with_principal = |token: StoredToken| {
                let known = old.tokens.get(&token.hash).cloned();
                (token.hash.clone(), known.unwrap_or_else(|| Principal::new(token.into()).into()))
            };
            let tokens = tokens.into_iter().map(with_principal).collect();
            let state = ReplicaState { generation, uploads, versions, agents, tokens };
            *self.state.write().unwrap_or_else(PoisonError::into_inner) = state.into();
        }
        // This is done even if nothing has changed, because an upload may be due for a retry, or the last run of an old
        // revision may have ended.
        self.library.set_uploads(&self.state().uploads);
        Ok(())
    }
}

//! What a server keeps in the database for all its replicas: uploads, agents and tokens; and keeping up with them.

mod access;
mod service;
mod unpacked;
mod uploads;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

pub use access::{Access, Agent, Principal, Token};
use jineng_library::Snapshot;
use jineng_store::Upload;
pub use service::Service;
use tokio::sync::broadcast;
pub(crate) use unpacked::HeldUploads;
pub use uploads::MAX_UPLOAD;

use crate::{Error, Record, Runtime};

#[derive(Debug)]
pub(crate) struct Hosted {
    state: RwLock<Arc<State>>,
    /// Held while the state is brought up to date.
    turn: Mutex<()>,
    /// Each agent's part of the library, with the library and the names that it was cut from.
    views: Mutex<HashMap<String, View>>,
    runs: broadcast::Sender<Arc<Record>>,
    unpacked: unpacked::Unpacked,
}

type View = (std::sync::Weak<Snapshot>, Vec<String>, Arc<Snapshot>);

#[derive(Debug, Default)]
struct State {
    generation: i64,
    uploads: Vec<Upload>,
    agents: BTreeMap<String, Vec<String>>,
    /// By the hash of the secret.
    tokens: HashMap<String, Arc<Principal>>,
}

impl Default for Hosted {
    fn default() -> Self {
        Self {
            state: RwLock::default(),
            turn: Mutex::default(),
            views: Mutex::default(),
            runs: broadcast::Sender::new(256),
            unpacked: Default::default(),
        }
    }
}

impl Hosted {
    fn state(&self) -> Arc<State> {
        self.state.read().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Runtime {
    /// Reads what has changed in the database, and returns once it is in force here.
    pub fn catch_up(&self) -> Result<(), Error> {
        let (hosted, database) = (self.hosted(), &self.equipment().database);
        let _turn = hosted.turn.lock().unwrap_or_else(PoisonError::into_inner);
        let (old, generation) = (hosted.state(), database.read(async |store| store.generation().await)?);
        if generation != old.generation {
            let (uploads, agents, tokens) = database
                .read(async |store| Ok((store.uploads().await?, store.agents().await?, store.tokens().await?)))?;
            let principal = |token: jineng_store::StoredToken| {
                (
                    token.hash.clone(),
                    old.tokens.get(&token.hash).cloned().unwrap_or_else(|| Principal::new(token.into()).into()),
                )
            };
            let state = State { generation, uploads, agents, tokens: tokens.into_iter().map(principal).collect() };
            *hosted.state.write().unwrap_or_else(PoisonError::into_inner) = state.into();
        }
        // Each time, since an upload may be waiting for a retry, or an old revision for its last run to end.
        self.unpack_uploads(&hosted.state().uploads);
        Ok(())
    }

    /// Each run that any process records, while a [`Service`] is running.
    pub fn finished_runs(&self) -> broadcast::Receiver<Arc<Record>> {
        self.hosted().runs.subscribe()
    }

    /// `[serve]` in the config.
    pub fn serve_config(&self) -> crate::ServeConfig {
        self.config().serve.clone()
    }
}

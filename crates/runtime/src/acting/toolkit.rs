//! jineng's own tools and the MCP servers, as one version of the config sets them up.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use jineng_action::{Spec, Tool};
use jineng_library::Snapshot;
use jineng_tools::{Keeper, Traffic, Workspace};

use crate::Runtime;
use crate::clients::Client;
use crate::config::Config;
use crate::places::real;

/// Beside the clients' own folders: what makes git, an editor or a client run something.
const KEPT_NAMES: [&str; 15] = [
    ".git",
    ".agents",
    ".claude-plugin",
    ".codex",
    ".cursor",
    ".gemini",
    ".opencode",
    ".vscode",
    ".idea",
    ".zed",
    ".husky",
    ".mcp.json",
    ".claude.json",
    "opencode.json",
    "jineng.lock",
];

pub(crate) struct Toolkit {
    pub tools: Vec<Arc<dyn Tool>>,
    pub secrets: Vec<String>,
    config: Arc<Config>,
    workspace: Arc<Workspace>,
}

/// The toolkit of the config in use.
pub(crate) struct Toolkits {
    workspace: PathBuf,
    /// Those of an embedding program.
    own: Vec<Arc<dyn Tool>>,
    traffic: Arc<Traffic>,
    /// With the library whose folders its workspace keeps.
    current: Mutex<Option<(Arc<Toolkit>, Weak<Snapshot>)>>,
}

impl Toolkits {
    pub fn new(workspace: PathBuf, own: Vec<Arc<dyn Tool>>) -> Self {
        Self { workspace, own, traffic: Arc::default(), current: Mutex::default() }
    }
}

impl Runtime {
    pub(crate) fn toolkit(&self) -> Arc<Toolkit> {
        let (config, snapshot, equipment) = (self.config(), self.snapshot(), self.equipment());
        let library = Arc::downgrade(&snapshot);
        let mut current = equipment.toolkits.current.lock().unwrap_or_else(PoisonError::into_inner);
        let unchanged = current.take().filter(|(toolkit, seen)| {
            Arc::ptr_eq(&toolkit.config, &config)
                && (seen.ptr_eq(&library) || *toolkit.workspace == self.workspace(&snapshot))
        });
        let toolkit = unchanged.map(|(toolkit, _)| toolkit).unwrap_or_else(|| {
            let mut toolkit = Toolkit::new(
                config,
                self.workspace(&snapshot),
                equipment.database.clone(),
                &equipment.toolkits.traffic,
            );
            toolkit.tools.splice(..0, equipment.toolkits.own.clone());
            Arc::new(toolkit)
        });
        *current = Some((toolkit.clone(), library));
        toolkit
    }

    fn workspace(&self, snapshot: &Snapshot) -> Workspace {
        let (places, config, equipment) = (self.places(), self.config(), self.equipment());
        let clients = Client::all(&config);
        let named = clients.values().filter_map(|client| client.project.as_ref()?.iter().next()?.to_str());
        let of_clients = clients.values().flat_map(|client| client.user_paths(places));
        // With `--skills`, the default roots are still what the next command will read.
        let roots = self
            .roots()
            .into_iter()
            .chain(places.default_roots(&config, &crate::plugins::roots(places)))
            .chain(of_clients);
        let database = equipment.database.file().as_os_str();
        let state = ["", "-wal", "-shm", "-journal"]
            .map(|ending| PathBuf::from(OsString::from_iter([database, ending.as_ref()])));
        let folder = equipment.toolkits.workspace.clone();
        // The interpreters on `PATH` are started outside the sandbox, and load what is installed beside them.
        let programs = std::env::var_os("PATH").unwrap_or_default();
        let programs = std::env::split_paths(&programs).filter(|bin| bin.is_absolute()).map(|bin| real(&bin));
        let installations = programs.filter(|bin| bin.starts_with(&folder) && *bin != folder).map(|bin| {
            let has_interpreter = ["python3", "python", "node"].iter().any(|name| bin.join(name).exists());
            bin.parent().filter(|above| has_interpreter && *above != folder).unwrap_or(&bin).to_owned()
        });
        let mut kept_paths: Vec<PathBuf> = roots.map(|root| real(&root)).chain(installations).collect();
        // A root may hold a link to a skill that is being written in the workspace.
        let linked: Vec<PathBuf> = (snapshot.all().iter().map(|(entry, _)| &entry.folder))
            .filter(|skill| skill.starts_with(&folder) && !kept_paths.iter().any(|kept| skill.starts_with(kept)))
            .cloned()
            .collect();
        kept_paths.extend(linked);
        Workspace {
            folder,
            user_home: places.user_home.as_deref().map(real),
            closed_paths: state.iter().chain(&places.settings()).chain([&places.home]).map(|path| real(path)).collect(),
            kept_paths,
            kept_names: named.chain(KEPT_NAMES).map(Into::into).collect(),
        }
    }
}

impl Toolkit {
    pub fn new(config: Arc<Config>, workspace: Workspace, keeper: Arc<dyn Keeper>, traffic: &Arc<Traffic>) -> Self {
        let (settings, secrets) = (config.tool_settings(), config.secrets());
        let workspace = Arc::new(workspace);
        let mut tools = jineng_tools::general(&Arc::new(settings), &workspace, &keeper, traffic);
        tools.extend(crate::manage::tools(None));
        Self { tools, secrets, config, workspace }
    }

    /// For `check` and `test`, which give the same answer on every machine: no config, and storage that is forgotten.
    pub fn detached() -> Self {
        Self::new(Arc::default(), Workspace::default(), Arc::new(jineng_tools::InMemory::default()), &Arc::default())
    }

    pub fn tool(&self, name: &str) -> Option<&Arc<dyn Tool>> {
        self.tools.iter().find(|tool| tool.spec().name == name)
    }

    pub fn specs(&self) -> Vec<&Spec> {
        self.tools.iter().map(|tool| tool.spec()).collect()
    }
}

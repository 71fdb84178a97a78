//! Which paths in the workspace a skill may not read or write, even with `fs.read` and `fs.write`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use jineng_core::Library;
use jineng_core::client::Client;
use jineng_core::paths::real_path;
use jineng_library::Snapshot;
use jineng_tools::Workspace;

/// Files and folders that can make git, an editor or a client run a command. The clients' skill folders are added to them.
const WRITE_PROTECTED_NAMES: [&str; 15] = [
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

/// Returns the workspace with the protections that the current config and these skills need.
pub(crate) fn protected_workspace(library: &Library, snapshot: &Snapshot) -> Workspace {
    let clients = Client::all(&library.config());
    // The first component of a client's skill folder, such as `.claude`, also holds its settings.
    let client_folders = clients.iter().filter_map(|client| client.config.project.as_ref()?.iter().next()?.to_str());
    Workspace {
        folder: library.workspace().into(),
        user_home: library.paths().user_home.as_deref().map(real_path),
        hidden_paths: hidden_paths(library),
        write_protected_paths: write_protected_paths(library, snapshot, &clients),
        write_protected_names: client_folders.chain(WRITE_PROTECTED_NAMES).map(Into::into).collect(),
    }
}

/// Returns jineng's own state and settings, which a skill may not even read.
fn hidden_paths(library: &Library) -> Vec<PathBuf> {
    let paths = library.paths();
    let database = library.database().file().as_os_str();
    let database_files =
        ["", "-wal", "-shm", "-journal"].map(|suffix| PathBuf::from(OsString::from_iter([database, suffix.as_ref()])));
    database_files.iter().chain(&paths.settings_files()).chain([&paths.home]).map(|path| real_path(path)).collect()
}

/// Returns the folders of skills, the clients' files, and the programs that jineng itself starts.
fn write_protected_paths(library: &Library, snapshot: &Snapshot, clients: &[Client]) -> Vec<PathBuf> {
    let workspace = library.workspace();
    let of_clients = clients.iter().flat_map(|client| client.user_paths(library.paths()));
    // The default roots are protected even with `--skills`, because the next command will read them.
    let roots = library.roots().into_iter().chain(library.default_roots()).chain(of_clients);
    let mut protected: Vec<PathBuf> = roots.map(|root| real_path(&root)).chain(programs_within(workspace)).collect();
    // A root may hold a symbolic link to a skill that someone is writing in the workspace.
    let linked: Vec<PathBuf> = (snapshot.all().iter().map(|(entry, _)| &entry.folder))
        .filter(|skill| skill.starts_with(workspace) && !protected.iter().any(|path| skill.starts_with(path)))
        .cloned()
        .collect();
    protected.extend(linked);
    protected
}

/// Returns the folders on `PATH` that are in the workspace. For a folder with an interpreter it returns the whole
/// installation, because an interpreter is also started outside the sandbox and loads what is installed next to it.
fn programs_within(workspace: &Path) -> Vec<PathBuf> {
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::env::split_paths(&search_path).filter(|bin| bin.is_absolute()).map(|bin| real_path(&bin));
    let installation = |bin: PathBuf| {
        let has_interpreter = ["python3", "python", "node"].iter().any(|name| bin.join(name).exists());
        bin.parent().filter(|parent| has_interpreter && *parent != workspace).unwrap_or(&bin).to_owned()
    };
    folders.filter(|bin| bin.starts_with(workspace) && bin != workspace).map(installation).collect()
}

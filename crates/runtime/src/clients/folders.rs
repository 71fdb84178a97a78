//! The clients' folders that a variable or the operating system can move.

use std::path::{Path, PathBuf};

use crate::places::Places;

/// The variables that move a client's folder, and so must reach a server that looks there.
pub(super) const VARIABLES: [&str; 8] = [
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "COPILOT_HOME",
    "GEMINI_CLI_HOME",
    "KIMI_CODE_HOME",
    "QWEN_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
];

/// Where a path of a client is on this machine. It may start with a `{folder}`, or as any path in the config does.
pub(crate) fn locate(places: &Places, path: impl AsRef<Path>) -> Option<PathBuf> {
    let path = path.as_ref();
    let mut parts = path.components();
    let first = parts.next().and_then(|first| first.as_os_str().to_str());
    match first.and_then(|first| first.strip_prefix('{')?.strip_suffix('}')) {
        Some(name) => Some(folder(places, name)?.join(parts.as_path())),
        None => places.expand(path),
    }
}

fn folder(places: &Places, name: &str) -> Option<PathBuf> {
    let moved = |variable: &str, usual: &str| {
        let set = std::env::var_os(variable).filter(|folder| !folder.is_empty());
        set.map(|folder| places.current.join(folder)).or_else(|| Some(places.user_home.as_ref()?.join(usual)))
    };
    let in_home = |folder: &str| Some(places.user_home.as_ref()?.join(folder));
    match (name, std::env::consts::OS) {
        ("copilot", _) => moved("COPILOT_HOME", ".copilot"),
        ("gemini-home", _) => moved("GEMINI_CLI_HOME", ""),
        ("kimi", _) => moved("KIMI_CODE_HOME", ".kimi-code"),
        ("qwen", _) => moved("QWEN_HOME", ".qwen"),
        ("xdg-data", _) => moved("XDG_DATA_HOME", ".local/share"),
        ("app-data", "windows") => moved("APPDATA", "AppData/Roaming"),
        ("app-data", "macos") => in_home("Library/Application Support"),
        ("app-data" | "xdg-config", _) => moved("XDG_CONFIG_HOME", ".config"),
        ("zed", "windows") => Some(folder(places, "app-data")?.join("Zed")),
        ("zed", "macos") => in_home(".config/zed"),
        ("zed", _) => Some(folder(places, "xdg-config")?.join("zed")),
        ("claude-desktop", system) => {
            // Installed as a Windows package, it has a private copy of the roaming folder.
            let package = moved("LOCALAPPDATA", "AppData/Local")?.join("Packages/Claude_pzs8sxrjxfjjc");
            let private = (system == "windows" && package.is_dir()).then(|| package.join("LocalCache/Roaming"));
            Some(private.or_else(|| folder(places, "app-data"))?.join("Claude"))
        }
        _ => None,
    }
}

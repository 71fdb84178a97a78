//! The clients' folders whose location depends on an environment variable or on the operating system.

use std::path::{Path, PathBuf};

use crate::paths::{Paths, variable};

/// The environment variables that move a client's folder. A jineng server needs them to look in the right place.
pub const FOLDER_VARIABLES: [&str; 8] = [
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "COPILOT_HOME",
    "GEMINI_CLI_HOME",
    "KIMI_CODE_HOME",
    "QWEN_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
];

/// Makes a client's path absolute. It may start with a `{folder}` from the list below, or like any path in the config.
pub fn locate(paths: &Paths, path: impl AsRef<Path>) -> Option<PathBuf> {
    let path = path.as_ref();
    let mut parts = path.components();
    let first = parts.next().and_then(|first| first.as_os_str().to_str());
    match first.and_then(|first| first.strip_prefix('{')?.strip_suffix('}')) {
        Some(name) => Some(folder(paths, name)?.join(parts.as_path())),
        None => paths.expand(path),
    }
}

fn folder(paths: &Paths, name: &str) -> Option<PathBuf> {
    let moved = |by: &str, default: &str| {
        variable(by).map(|folder| paths.current.join(folder)).or_else(|| Some(paths.user_home.as_ref()?.join(default)))
    };
    let in_home = |folder: &str| Some(paths.user_home.as_ref()?.join(folder));
    match (name, std::env::consts::OS) {
        ("copilot", _) => moved("COPILOT_HOME", ".copilot"),
        ("gemini-home", _) => moved("GEMINI_CLI_HOME", ""),
        ("kimi", _) => moved("KIMI_CODE_HOME", ".kimi-code"),
        ("qwen", _) => moved("QWEN_HOME", ".qwen"),
        ("xdg-data", _) => moved("XDG_DATA_HOME", ".local/share"),
        ("app-data", "windows") => moved("APPDATA", "AppData/Roaming"),
        ("app-data", "macos") => in_home("Library/Application Support"),
        ("app-data" | "xdg-config", _) => moved("XDG_CONFIG_HOME", ".config"),
        ("zed", "windows") => Some(folder(paths, "app-data")?.join("Zed")),
        ("zed", "macos") => in_home(".config/zed"),
        ("zed", _) => Some(folder(paths, "xdg-config")?.join("zed")),
        ("claude-desktop", system) => {
            // When it is installed as a Windows package, it has a private copy of the roaming folder.
            let package = moved("LOCALAPPDATA", "AppData/Local")?.join("Packages/Claude_pzs8sxrjxfjjc");
            let private = (system == "windows" && package.is_dir()).then(|| package.join("LocalCache/Roaming"));
            Some(private.or_else(|| folder(paths, "app-data"))?.join("Claude"))
        }
        _ => None,
    }
}

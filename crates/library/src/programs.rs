//! Finding the programs that a skill requires.

use std::env;
use std::path::PathBuf;

/// Where installers put programs, relative to the home folder. A desktop client starts jineng without these on `PATH`.
const USUAL_FOLDERS: [&str; 7] = [
    ".local/bin",
    ".cargo/bin",
    "go/bin",
    ".linuxbrew/bin",
    "/opt/homebrew/bin",
    "/home/linuxbrew/.linuxbrew/bin",
    "/usr/local/bin",
];

/// Returns the path of a program that is on `PATH` or in one of the usual folders. Relative entries of `PATH` are skipped,
/// because they could find a file that a script wrote.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let home = env::home_dir().unwrap_or_default();
    let on_path = Vec::from_iter(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    let folders = on_path.into_iter().chain(USUAL_FOLDERS.map(|folder| home.join(folder)));
    which::which_in(name, env::join_paths(folders.filter(|folder| folder.is_absolute())).ok(), env::current_dir().ok()?)
        .ok()
}

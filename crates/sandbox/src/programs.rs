//! What a program that was installed outside the system's folders needs in order to run.

use std::path::{Path, PathBuf};

use crate::interpreter::{Interpreter, homebrew_folders};

/// Returns the files and folders that must be readable for `real_program` to start. Its links must be resolved.
///
/// This is the file alone, unless it belongs to Homebrew, npm, conda or a virtual environment such as pipx makes. Its
/// folder is never given as a whole, since `~/bin` may hold the user's own scripts with their secrets.
pub(crate) fn files_of(real_program: &Path) -> Vec<PathBuf> {
    let mut files = homebrew_folders(real_program);
    files.push(real_program.into());
    files.extend(real_program.ancestors().filter(|folder| folder.ends_with("node_modules")).last().map(PathBuf::from));
    if let Some(prefix) = real_program.ancestors().nth(2) {
        files.extend(Interpreter::of_virtual_environment(prefix).into_iter().flat_map(|python| python.installation));
        if prefix.join("conda-meta").is_dir() {
            files.extend(["bin", "lib", "share"].map(|name| prefix.join(name)));
        }
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_brings_its_installation_and_never_the_folder_that_it_is_in() {
        let has = |program: &str, path: &str| files_of(Path::new(program)).contains(&PathBuf::from(path));
        assert_eq!(files_of(Path::new("/absent/.local/bin/tool")), [Path::new("/absent/.local/bin/tool")]);
        assert!(has("/absent/brew/Cellar/jq/1.8/bin/jq", "/absent/brew/opt"));
        assert!(!has("/absent/brew/Cellar/jq/1.8/bin/jq", "/absent/brew"));
        assert!(has("/absent/lib/node_modules/a/node_modules/b/cli.js", "/absent/lib/node_modules"));
    }
}

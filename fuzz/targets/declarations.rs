//! Any text is read or refused as a hook's event, a lock file, a recording, a skill's evals and each list of its packages.
#![no_main]

use std::sync::LazyLock;

use jineng_environment::{Environments, SetupChoices, SkillLocation};
use tempfile::TempDir;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().expect("there is a temporary folder"));
static ENVIRONMENTS: LazyLock<Environments> = LazyLock::new(|| Environments::new(FOLDER.path().join("environments")));

libfuzzer_sys::fuzz_target!(|text: &str| {
    let folder = &FOLDER.path().join("skill");
    std::fs::create_dir_all(folder.join("evals")).expect("the folder is writable");
    for name in ["SKILL.md", "evals/evals.json", "requirements.txt", "pyproject.toml", "package.json", "a.py", "a.js"] {
        std::fs::write(folder.join(name), text).expect("the folder is writable");
    }
    let _ = jineng_clients::HookEvent::parse(text.as_bytes(), None);
    let _ = jineng_package::lockfile::Lock::read(&folder.join("package.json"));
    let _ = jineng_replay::Recording::read(&folder.join("package.json"));
    let _ = jineng_evals::check_cases(folder);
    let _ = ENVIRONMENTS.plan(SkillLocation { key: "a", origin: "a", folder }, &SetupChoices::default());
});

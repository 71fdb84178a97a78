//! Each skill's SKILL.rhai. It is read for every run, so an edit takes effect at once, and compiled only if it has changed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jineng_action::{SCRIPT_FILE, Script};
use jineng_core::Error;
use jineng_library::{Bundle, HiddenPaths};
use jineng_text::ErrorCode;

const MAX_SCRIPT_BYTES: u64 = 1 << 20;
/// The cache is emptied when it holds this many scripts.
const MAX_CACHED: usize = 1_000;

/// The compiled scripts, by path.
#[derive(Default)]
pub(crate) struct ScriptCache(Mutex<HashMap<PathBuf, Arc<Script>>>);

impl ScriptCache {
    /// Returns the script of the skill in `folder`, if it has one.
    pub fn get(&self, folder: &Path) -> Result<Option<Arc<Script>>, Error> {
        let Some((path, source)) = read_script(folder)? else { return Ok(None) };
        if let Some(script) = self.lock().get(&path).filter(|script| script.source() == source) {
            return Ok(Some(script.clone()));
        }
        let script = Arc::new(Script::new(path.clone(), source));
        let mut cached = self.lock();
        if cached.len() >= MAX_CACHED {
            cached.clear();
        }
        cached.insert(path, script.clone());
        Ok(Some(script))
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<PathBuf, Arc<Script>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Returns the path and the text of the script in `folder`, if there is one.
pub fn read_script(folder: &Path) -> Result<Option<(PathBuf, String)>, Error> {
    let names = [SCRIPT_FILE, "skill.rhai", "Skill.rhai", "SKILL.RHAI"];
    let Some(name) = names.into_iter().find(|name| folder.join(name).symlink_metadata().is_ok()) else {
        return Ok(None);
    };
    let path = folder.join(name);
    let unreadable = |cause: String| {
        let message = format!("{} {cause}", path.display());
        Error::refused(ErrorCode::ScriptInvalid, message, "keep it in the skill as a UTF-8 file")
    };
    let bytes = Bundle::open(folder, HiddenPaths::default())
        .and_then(|bundle| bundle.read(Path::new(name), MAX_SCRIPT_BYTES))
        .map_err(|error| unreadable(error.to_string()))?;
    let decoded = jineng_text::decode(&bytes).map_err(|cause| unreadable(format!("cannot be read: {cause}")))?;
    match decoded.damaged_line {
        Some(line) => Err(unreadable(format!("is not UTF-8 at line {line}"))),
        None => Ok(Some((path, decoded.text))),
    }
}

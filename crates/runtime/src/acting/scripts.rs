//! Each skill's SKILL.rhai. It is read for every run, so an edit counts at once, and compiled only when it has changed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use jineng_action::{SCRIPT_FILE, Script};
use jineng_library::{Bundle, BundleError, Hidden};
use jineng_text::ErrorCode;

use crate::{Error, ErrorKind};

/// In bytes.
const MAX_SCRIPT: u64 = 1 << 20;
const MAX_KEPT: usize = 1_000;

#[derive(Default)]
pub(crate) struct Scripts(Mutex<HashMap<PathBuf, Arc<Script>>>);

impl Scripts {
    /// The script of the skill in `folder`, if it has one.
    pub fn of(&self, folder: &Path) -> Result<Option<Arc<Script>>, Error> {
        let Some((path, source)) = read_script(folder)? else { return Ok(None) };
        let kept = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(script) = kept().get(&path).filter(|script| script.source() == source) {
            return Ok(Some(script.clone()));
        }
        let script = Arc::new(Script::new(path.clone(), source));
        let mut kept = kept();
        if kept.len() >= MAX_KEPT {
            kept.clear();
        }
        kept.insert(path, script.clone());
        Ok(Some(script))
    }
}

/// The path and the text of the script in `folder`, if there is one.
pub(crate) fn read_script(folder: &Path) -> Result<Option<(PathBuf, String)>, Error> {
    let mut paths =
        [SCRIPT_FILE, "skill.rhai", "Skill.rhai", "SKILL.RHAI"].into_iter().map(|name| (name, folder.join(name)));
    let Some((name, path)) = paths.find(|(_, path)| path.symlink_metadata().is_ok()) else { return Ok(None) };
    let unreadable = |cause: String| {
        Error::new(
            ErrorKind::Refused,
            ErrorCode::ScriptInvalid,
            format!("{} {cause}", path.display()),
            "keep it in the skill as a UTF-8 file",
        )
    };
    let bytes = Bundle::open(folder, Hidden::default()).and_then(|bundle| bundle.read(Path::new(name), MAX_SCRIPT));
    let bytes = bytes.map_err(|error: BundleError| unreadable(error.to_string()))?;
    let decoded = jineng_text::decode(&bytes).map_err(|cause| unreadable(format!("cannot be read: {cause}")))?;
    match decoded.damaged_line {
        Some(line) => Err(unreadable(format!("is not UTF-8 at line {line}"))),
        None => Ok(Some((path, decoded.text))),
    }
}

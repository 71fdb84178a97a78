//! The built-in skills, which are embedded from `skills/` at compile time.

use include_dir::{Dir, include_dir};
use jineng_core::BuiltIn;

static SKILLS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/skills");

pub(crate) fn built_in() -> BuiltIn {
    let mut files = Vec::new();
    let mut folders = vec![&SKILLS];
    while let Some(folder) = folders.pop() {
        files.extend(folder.files().map(|file| (file.path(), file.contents())));
        folders.extend(folder.dirs());
    }
    BuiltIn(files)
}

//! The skills in `skills/`, embedded.

use include_dir::{Dir, include_dir};
use jineng_runtime::BuiltIn;

static SKILLS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/skills");

pub(crate) fn built_in() -> BuiltIn {
    let (mut files, mut folders) = (Vec::new(), vec![&SKILLS]);
    while let Some(folder) = folders.pop() {
        files.extend(folder.files().map(|file| (file.path(), file.contents())));
        folders.extend(folder.dirs());
    }
    BuiltIn(files)
}

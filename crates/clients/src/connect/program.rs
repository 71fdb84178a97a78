//! Chooses the path under which a client starts jineng. A runner such as `uvx` or `npx` keeps the program in a cache,
//! which it may clear at any time.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use jineng_core::{Error, ErrorKind};
use jineng_text::ErrorCode;

/// Returns the path in `home` to which the program should be copied, or `None` if it can stay where it is.
pub(super) fn lasting_path(program: &Path, home: &Path) -> Option<PathBuf> {
    let is_cached = program.is_absolute() && program.ancestors().any(is_cache);
    let name = format!("jineng{}", std::env::consts::EXE_SUFFIX);
    is_cached.then(|| home.join("bin").join(name)).filter(|copy| copy != program)
}

fn is_cache(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    // These are the folders of npx, pnpm, Yarn and Bun, and the usual places for any other program's cache.
    let has_cache_name =
        ["_npx", "dlx", ".cache", "Caches"].contains(&&*name) || name.starts_with("dlx-") || name.starts_with("bunx-");
    // uv and pipx tag their caches. Virtual environments and Cargo's build folder have the tag too, but their owner
    // updates the program in place, and a copy would miss that.
    let is_kept = || ["pyvenv.cfg", ".rustc_info.json"].iter().any(|name| folder.join(name).exists());
    has_cache_name || folder.join("CACHEDIR.TAG").exists() && !is_kept()
}

/// Copies the program. An older copy is replaced by a rename, because a client may be running it.
pub(super) fn copy(program: &Path, to: &Path) -> Result<(), Error> {
    let write = || -> io::Result<()> {
        let folder = to.with_file_name("");
        fs::create_dir_all(&folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        io::copy(&mut File::open(program)?, draft.as_file_mut())?;
        draft.as_file().set_permissions(program.metadata()?.permissions())?;
        draft.as_file().sync_all()?;
        Ok(draft.persist(to).map(drop)?)
    };
    write().map_err(|error| {
        let message = format!("jineng is running from a cache, and cannot copy itself to {}: {error}", to.display());
        let hint = "close the clients that use that copy, or install jineng with `uv tool install` or `npm install -g`";
        Error::new(ErrorKind::Setup, ErrorCode::Io, message, hint)
    })
}

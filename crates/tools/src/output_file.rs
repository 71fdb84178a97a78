//! Saves a file that a tool made in the skill's output folder.

use std::{fs, io};

use jineng_action::{CallContext, Fault};
use sha2::{Digest, Sha256};

use crate::storage::StorageBackend;

/// How many files of each kind are kept for one skill. Older ones are deleted.
const MAX_SAVED: usize = 500;

/// Saves a file of a kind such as `chart`, under a name that comes from its content, and returns its path.
pub(crate) fn save_output(
    storage: &dyn StorageBackend,
    context: &CallContext,
    kind: &str,
    extension: &str,
    bytes: &[u8],
) -> Result<String, Fault> {
    let folder = storage.output_folder(context.actor());
    let prefix = format!("{kind}-");
    let path = folder.join(format!("{prefix}{}.{extension}", hex::encode(&Sha256::digest(bytes)[..6])));
    let save = || -> io::Result<()> {
        fs::create_dir_all(&folder)?;
        // A photo or a tax report is for its owner alone.
        let mut file = tempfile::NamedTempFile::new_in(&folder)?;
        io::Write::write_all(&mut file, bytes)?;
        file.persist(&path)?;
        let mut saved = Vec::from_iter(
            fs::read_dir(&folder)?.flatten().filter(|file| file.file_name().to_string_lossy().starts_with(&prefix)),
        );
        saved.sort_by_cached_key(|file| std::cmp::Reverse(file.metadata().and_then(|data| data.modified()).ok()));
        saved.iter().skip(MAX_SAVED).for_each(|old| drop(fs::remove_file(old.path())));
        Ok(())
    };
    save()
        .map_err(|error| Fault::failed(format!("the {kind} cannot be saved in {}: {error}", folder.display()), ""))?;
    context.record_file(&path);
    Ok(path.to_string_lossy().into_owned())
}

//! Ends a skill's grants, storage and schedules when it leaves its folder. They belong to the folder's path, so the next
//! skill at that path would otherwise inherit them.

use std::path::Path;

use jineng_core::paths::real_path;
use jineng_core::{Database, Error};
use jineng_execution::pinned;
use jineng_package::failpoint;
use jineng_package::install::SkillState;
use jineng_store::Grant;

/// What the database holds about the installed skills.
pub(super) struct StoredSkillState<'a>(pub &'a Database);

impl SkillState for StoredSkillState<'_> {
    fn pin_grants(&self, folder: &Path) -> Result<(), jineng_package::Error> {
        change(folder, |folder| self.move_grants(folder, |origin| pinned::current_origin(origin).map(pinned::pin)))
    }

    fn unpin_grants(&self, folder: &Path) -> Result<(), jineng_package::Error> {
        change(folder, |folder| self.move_grants(folder, |origin| pinned::current_origin(origin).map(Into::into)))
    }

    fn vacate(&self, folder: &Path, everything: bool) -> Result<(), jineng_package::Error> {
        change(folder, |folder| {
            let grants = self.grants_within(folder)?;
            let is_within = |origin: &str| Path::new(origin).starts_with(folder);
            let mut storage = Vec::new();
            let mut schedules = Vec::new();
            if everything {
                storage = self.0.read(async |store| store.storage_origins().await)?;
                storage.retain(|origin| is_within(origin));
                let all = self.0.read(async |store| store.schedules(false).await)?;
                schedules
                    .extend(all.iter().filter(|schedule| is_within(schedule.origin())).map(|schedule| schedule.id));
            }
            self.0.read(async |store| store.vacate(&grants, &storage, &schedules).await)
        })
    }
}

impl StoredSkillState<'_> {
    fn grants_within(&self, folder: &Path) -> Result<Vec<Grant>, Error> {
        let mut grants = self.0.read(async |store| store.grants(None).await)?;
        grants.retain(|grant| Path::new(pinned::unpinned(&grant.origin)).starts_with(folder));
        Ok(grants)
    }

    /// Gives each grant within the folder the origin that `new_origin` returns, or deletes the grant if that is `None`.
    fn move_grants(&self, folder: &Path, new_origin: impl Fn(&str) -> Option<String>) -> Result<(), Error> {
        let moves = self.grants_within(folder)?.into_iter().map(|grant| (new_origin(&grant.origin), grant));
        let moves: Vec<_> = moves.filter(|(origin, grant)| origin.as_ref() != Some(&grant.origin)).collect();
        self.0.read(async |store| store.move_grants(&moves).await)
    }
}

/// Calls `work` with the folder's real path, which is how origins name it.
fn change(folder: &Path, work: impl FnOnce(&Path) -> Result<(), Error>) -> Result<(), jineng_package::Error> {
    failpoint::step("change the database").map_err(jineng_package::Error::io(folder))?;
    work(&real_path(folder)).map_err(|error| jineng_package::Error {
        code: error.error_code(),
        message: error.message().into(),
        hint: error.hint().into(),
    })
}

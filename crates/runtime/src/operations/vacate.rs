//! What becomes of a skill's grants, storage and schedules when it leaves its folder.

use std::path::Path;

use jineng_package::failpoint;
use jineng_package::install::SkillState;
use jineng_store::Grant;

use crate::acting::pinned;
use crate::{Error, Runtime};

/// The state of a runtime's skills, as an install sees it.
pub(super) struct StoredState<'a>(pub &'a Runtime);

impl SkillState for StoredState<'_> {
    fn pin_grants(&self, folder: &Path) -> Result<(), jineng_package::Error> {
        self.change(folder, |folder| self.move_grants(folder, |origin| pinned::holder(origin).map(pinned::pin)))
    }

    fn unpin_grants(&self, folder: &Path) -> Result<(), jineng_package::Error> {
        self.change(folder, |folder| self.move_grants(folder, |origin| pinned::holder(origin).map(Into::into)))
    }

    fn vacate(&self, folder: &Path, everything: bool) -> Result<(), jineng_package::Error> {
        self.change(folder, |folder| {
            let (database, grants) = (&self.0.equipment().database, self.grants_within(folder)?);
            let (mut origins, mut schedules) = (Vec::new(), Vec::new());
            if everything {
                origins = database.read(async |store| store.storage_origins().await)?;
                origins.retain(|origin| Path::new(origin).starts_with(folder));
                schedules = self.0.schedule_ids(|schedule| Path::new(&schedule.origin).starts_with(folder))?;
            }
            database.read(async |store| store.vacate(&grants, &origins, &schedules).await)
        })
    }
}

impl StoredState<'_> {
    /// Does `work` with the folder as origins name it, which is with its links resolved.
    fn change(
        &self,
        folder: &Path,
        work: impl FnOnce(&Path) -> Result<(), Error>,
    ) -> Result<(), jineng_package::Error> {
        failpoint::step("change the database").map_err(jineng_package::Error::io(folder))?;
        work(&crate::places::real(folder)).map_err(|error| jineng_package::Error {
            code: error.error_code(),
            message: error.message().into(),
            hint: error.hint().into(),
        })
    }

    fn grants_within(&self, folder: &Path) -> Result<Vec<Grant>, Error> {
        let mut grants = self.0.equipment().database.read(async |store| store.grants(None).await)?;
        grants.retain(|grant| Path::new(pinned::unpinned(&grant.origin)).starts_with(folder));
        Ok(grants)
    }

    /// Gives each grant within the folder the origin that `to` returns, or deletes it.
    fn move_grants(&self, folder: &Path, to: impl Fn(&str) -> Option<String>) -> Result<(), Error> {
        let moves = self.grants_within(folder)?.into_iter().map(|grant| (to(&grant.origin), grant));
        let moves: Vec<_> = moves.filter(|(origin, grant)| origin.as_ref() != Some(&grant.origin)).collect();
        self.0.equipment().database.read(async |store| store.move_grants(&moves).await)
    }
}

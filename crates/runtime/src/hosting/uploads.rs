//! Uploaded skills, as the database has them: storing, rolling back, deleting and offering them as a hub.

use std::sync::Arc;

use jineng_library::{Entry, Status};
use jineng_package::hub::{self, Offer};
use jineng_package::{Package, archive, failpoint, sha256};
use jineng_skill::name;
use jineng_store::{Revision, Store, Upload};
use jineng_text::ErrorCode;
use serde_json::{Value, json};

use crate::{Error, ErrorKind, Runtime, Session};

/// Of an archive as it is sent, in bytes.
pub const MAX_UPLOAD: usize = archive::MAX_STORED as usize;

impl Runtime {
    /// Stores every skill of an archive, all or none, once each is known to unpack. A name that was uploaded before
    /// gets a new revision.
    pub fn upload(&self, bytes: &[u8]) -> Result<Vec<Revision>, Error> {
        self.store_archive(bytes).inspect_err(|_| self.tidy_uploads_later())
    }

    fn store_archive(&self, bytes: &[u8]) -> Result<Vec<Revision>, Error> {
        let (snapshot, mut stored) = (self.snapshot(), Vec::new());
        let (state, new_origin) = (self.hosted().state(), format!("upload:{}", uuid::Uuid::new_v4().simple()));
        for package in archive::unpack(bytes, "")?.packages()? {
            let key = name::key(&package.skill.name);
            if package.path.is_empty() && package.tree.skill("other")?.name == "other" && key != "other" {
                return Err(Error::invalid(
                    "the skill has no name, and no folder to take one from",
                    "add `name` to its frontmatter",
                ));
            }
            let namesake =
                snapshot.get(&key).filter(|(entry, _)| self.upload_origin(entry).is_none() && !self.is_built_in(entry));
            let in_index = |other: &Upload| other.skill != key && name::slug(&other.skill) == name::slug(&key);
            if namesake.is_some() {
                let message = format!("this server already serves `{}` from a folder", package.skill.name);
                return Err(Error::new(
                    ErrorKind::Refused,
                    ErrorCode::Conflict,
                    message,
                    "edit it there, or rename one of them",
                ));
            }
            if state.uploads.iter().any(in_index) {
                let message = format!("another skill on this server has the name `{}`", package.skill.name);
                return Err(Error::new(ErrorKind::Refused, ErrorCode::Conflict, message, "rename one of them"));
            }
            let packed = archive::pack(&package.tree)?;
            let new = revision(&package, &packed);
            let origin =
                state.uploads.iter().find(|known| known.skill == key).map_or(&new_origin, |known| &known.origin);
            let upload = Upload { skill: key.clone(), origin: origin.clone(), digest: new.digest.clone() };
            // The archive is tried as it will be stored, which may be larger than it was sent.
            self.try_upload(&upload, || Ok(archive::unpack(&packed, "")?.extract("")?.0))?;
            stored.push((key, new, packed));
        }
        let numbers = self.change_uploads(async |store| store.upload(&stored, &new_origin).await)?;
        Ok(stored.into_iter().zip(numbers).map(|((_, new, _), revision)| Revision { revision, ..new }).collect())
    }

    /// The kept revisions of an uploaded skill, newest first.
    pub fn revisions(&self, skill: &str) -> Result<Vec<Revision>, Error> {
        self.equipment().database.read(async |store| store.revisions(&name::key(skill)).await)
    }

    /// Puts a revision of an uploaded skill in use: this one, or the one before that which is.
    pub fn roll_back_upload(&self, skill: &str, revision: Option<i64>) -> Result<Revision, Error> {
        let mut kept = self.revisions(skill)?.into_iter();
        let wanted = match revision {
            Some(number) => kept.find(|kept| kept.revision == number),
            None => kept.skip_while(|kept| !kept.current).nth(1),
        };
        let wanted = wanted.ok_or_else(|| {
            Error::missing(
                ErrorCode::UnknownRevision,
                format!("`{skill}` has no such revision"),
                "see the skill's `revisions`",
            )
        })?;
        let upload = Upload { digest: wanted.digest.clone(), ..self.uploads_named(&[skill.into()])?.remove(0) };
        self.try_upload(&upload, || self.stored_files(&upload.digest))
            .and_then(|_| self.change_uploads(async |store| store.use_revision(&upload.skill, wanted.revision).await))
            .inspect_err(|_| self.tidy_uploads_later())?;
        Ok(Revision { current: true, ..wanted })
    }

    /// Deletes uploaded skills, all or none, with their revisions, grants, storage and schedules.
    pub fn delete_uploads(&self, skills: &[String]) -> Result<(), Error> {
        let uploads = self.uploads_named(skills)?;
        // The skills of one archive share an origin.
        let schedules = self.schedule_ids(|schedule| {
            let key = name::key(&schedule.plan.skill);
            uploads.iter().any(|upload| upload.origin == schedule.origin && upload.skill == key)
        })?;
        let keys: Vec<String> = uploads.into_iter().map(|upload| upload.skill).collect();
        self.change_uploads(async |store| store.delete_uploads(&keys, &schedules).await)
    }

    /// The uploads of these names, each of which must exist. It need not unpack.
    pub fn uploads_named(&self, skills: &[String]) -> Result<Vec<Upload>, Error> {
        let uploads = self.equipment().database.read(async |store| store.uploads().await)?;
        let find = |skill: &String| match uploads.iter().find(|upload| upload.skill == name::key(skill)) {
            Some(upload) => Ok(upload.clone()),
            None if self.snapshot().get(skill).is_some() => Err(Error::new(
                ErrorKind::Refused,
                ErrorCode::Conflict,
                format!("`{skill}` is a folder, not an upload"),
                "use `jineng remove` or `jineng disable`",
            )),
            None => {
                Err(Error::missing(ErrorCode::UnknownSkill, format!("no skill is named `{skill}`"), "list the skills"))
            }
        };
        skills.iter().map(find).collect()
    }

    /// Changes the database, and returns once the change is in force here.
    fn change_uploads<T>(&self, work: impl AsyncFnOnce(&Store) -> Result<T, jineng_store::Error>) -> Result<T, Error> {
        let outcome = self.equipment().database.write(async |store| {
            failpoint::step("change the database")?;
            work(store).await
        })?;
        self.catch_up().map(|()| outcome)
    }
}

impl Session {
    /// The well-known index of the uploaded skills that this session may see.
    pub fn hub_index(&self) -> Value {
        let state = self.runtime.hosted().state();
        let offer = |upload: &Upload| Some(Offer::new(&self.offered(&upload.skill)?.skill, upload.digest.clone()));
        hub::index(&Vec::from_iter(state.uploads.iter().filter_map(offer)))
    }

    fn offered(&self, skill: &str) -> Option<Arc<Entry>> {
        let (entry, status) = self.snapshot().get(skill)?.clone();
        (status == Status::Active && self.runtime.upload_origin(&entry).is_some()).then_some(entry)
    }

    /// An archive that the index names, or once named.
    pub fn hub_archive(&self, file: &str) -> Result<Vec<u8>, Error> {
        let digest = format!("sha256:{}", file.trim_end_matches(".zip").replace('\0', ""));
        let found = self.runtime.equipment().database.read(async |store| store.archive(&digest).await)?;
        found
            .filter(|(skill, _)| self.offered(skill).is_some())
            .map(|(_, bytes)| bytes)
            .ok_or_else(|| Error::missing(ErrorCode::NoSuchFile, "there is no such archive", "read the index again"))
    }
}

fn revision(Package { skill, .. }: &Package, archive: &[u8]) -> Revision {
    let mut metadata = skill.metadata.clone();
    let others = [
        ("license", json!(skill.license)),
        ("compatibility", json!(skill.compatibility)),
        ("when_to_use", json!(skill.when_to_use)),
        ("allowed-tools", json!(skill.allowed_tools)),
        ("triggers", json!(skill.triggers)),
        ("permissions", json!(skill.permissions)),
        ("tools", json!(skill.tools)),
    ];
    metadata.extend(
        others
            .into_iter()
            .filter(|(_, value)| !value.is_null() && *value != json!([]))
            .map(|(key, value)| (key.into(), value)),
    );
    Revision {
        revision: 0,
        current: true,
        name: skill.name.clone(),
        description: skill.description.clone(),
        version: skill.version.clone(),
        display_name: skill.display_name.clone(),
        category: skill.category.clone(),
        argument_hint: skill.argument_hint.clone(),
        disable_model_invocation: skill.disable_model_invocation,
        user_invocable: skill.user_invocable,
        metadata: metadata.into(),
        digest: sha256([archive]),
        uploaded_at: jiff::Timestamp::now(),
    }
}

//! Uploaded skills. The database has them; each replica unpacks them to its cache, so that every skill is a folder.

use std::sync::Arc;

use jineng_library::{Entry, Status};
use jineng_package::hub::{self, Offer};
use jineng_package::{Package, archive, sha256};
use jineng_skill::name;
use jineng_store::{Revision, Upload};
use serde_json::{Value, json};

use crate::places::real;
use crate::{Error, ErrorKind, Runtime, Session};

/// Of an archive as it is sent, in bytes.
pub const MAX_UPLOAD: usize = archive::MAX_STORED as usize;

impl Runtime {
    /// Stores every skill of an archive, all or none. A name that was uploaded before gets a new revision.
    pub fn upload(&self, bytes: &[u8]) -> Result<Vec<Revision>, Error> {
        let (snapshot, mut stored) = (self.snapshot(), Vec::new());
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
                    "conflict",
                    message,
                    "edit it there, or rename one of them",
                ));
            }
            if self.hosted().state().uploads.iter().any(in_index) {
                let message = format!("another skill on this server has the name `{}`", package.skill.name);
                return Err(Error::new(ErrorKind::Refused, "conflict", message, "rename one of them"));
            }
            let packed = archive::pack(&package.tree)?;
            stored.push((key, revision(&package, &packed), packed));
        }
        let origin = uuid::Uuid::new_v4().simple().to_string();
        let numbers =
            self.equipment().database.write(async |store| store.upload(&stored, &format!("upload:{origin}")).await)?;
        self.catch_up()?;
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
            Error::missing("unknown_revision", format!("`{skill}` has no such revision"), "see the skill's `revisions`")
        })?;
        self.equipment().database.write(async |store| store.use_revision(&name::key(skill), wanted.revision).await)?;
        self.catch_up().map(|()| Revision { current: true, ..wanted })
    }

    /// Deletes an uploaded skill, with its revisions, grants, storage and schedules.
    pub fn delete_upload(&self, skill: &str) -> Result<(), Error> {
        let (key, uploads) = (name::key(skill), self.equipment().database.read(async |store| store.uploads().await)?);
        if let Some(upload) = uploads.iter().find(|upload| upload.skill == key) {
            self.remove_schedules(|schedule| {
                schedule.origin == upload.origin && name::key(&schedule.plan.skill) == key
            })?;
        }
        match self.equipment().database.write(async |store| store.delete_upload(&key).await)? {
            true => self.catch_up(),
            false if self.snapshot().get(skill).is_some() => Err(Error::new(
                ErrorKind::Refused,
                "conflict",
                format!("`{skill}` is a folder, not an upload"),
                "use `jineng remove` or `jineng disable`",
            )),
            false => Err(Error::missing("unknown_skill", format!("no skill is named `{skill}`"), "list the skills")),
        }
    }

    /// Each goes to `ORIGIN/DIGEST/NAME`. An older revision's folder stays, for the runs that are using it.
    pub(super) fn unpack_uploads(&self, uploads: &[Upload]) -> Result<(), Error> {
        let (mut roots, mut unpacked) = (Vec::new(), Vec::new());
        for upload in uploads {
            let [origin, digest] = [&upload.origin, &upload.digest]
                .map(|tagged| tagged.replace(|c: char| !c.is_ascii_alphanumeric() && c != ':', ""));
            let last =
                |tagged: &str| tagged.rsplit(':').next().unwrap_or_default().chars().take(32).collect::<String>();
            let folder =
                self.places().uploads().join(last(&origin)).join(last(&digest)).join(name::folder(&upload.skill));
            if !folder.exists() {
                let Some((_, bytes)) =
                    self.equipment().database.read(async |store| store.archive(&upload.digest).await)?
                else {
                    continue;
                };
                // Another process with this cache may be doing the same.
                archive::unpack(&bytes, "")?
                    .extract("")?
                    .0
                    .create(&folder)
                    .or_else(|error| if folder.exists() { Ok(()) } else { Err(error) })?;
                unpacked.push(real(&folder));
            }
            roots.push(folder);
        }
        self.set_uploads(roots, unpacked);
        Ok(())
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
            .ok_or_else(|| Error::missing("no_such_file", "there is no such archive", "read the index again"))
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

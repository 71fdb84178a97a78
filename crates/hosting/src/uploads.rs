//! Uploaded skills in the database: storing, rolling back and deleting them. `jineng-core` unpacks them for use.

use std::sync::Arc;

use jineng_core::Error;
use jineng_library::SkillEntry;
use jineng_package::{Omission, Package, PackageSet, archive, failpoint, sha256};
use jineng_skill::name;
use jineng_store::{Revision, Store, StoredSchedule, Upload};
use jineng_text::ErrorCode;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use crate::Schedule;
use crate::replica::Replica;

/// The most bytes that an uploaded archive may have.
pub const MAX_UPLOAD: usize = archive::MAX_STORED as usize;

/// The uploaded skills in the database.
#[derive(Debug, Clone)]
pub struct Uploads(pub(crate) Arc<Replica>);

/// What an upload has stored.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[schemars(rename = "Stored")]
pub struct UploadReport {
    /// The new revisions.
    pub skills: Vec<Revision>,
    /// What the uploader may not expect.
    pub warnings: Vec<UploadWarning>,
}

/// Something about an upload that its uploader may not expect.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct UploadWarning {
    /// The kind, such as `twin_left_out`, `file_left_out`, `version_reused`, `disabled` or `replaces_built_in`.
    pub code: &'static str,
    /// The skill's name, or the path of what was left out.
    pub subject: String,
    /// The same as a sentence.
    pub message: String,
}

impl Uploads {
    /// Stores every skill of an archive, all or none, once each is known to unpack. A name that was uploaded before gets
    /// a new revision.
    pub fn add(&self, bytes: &[u8]) -> Result<UploadReport, Error> {
        self.store_archive(bytes).inspect_err(|_| self.0.library.uploads().clean_later())
    }

    fn store_archive(&self, bytes: &[u8]) -> Result<UploadReport, Error> {
        let state = self.0.state();
        let new_origin = format!("upload:{}", uuid::Uuid::new_v4().simple());
        let mut stored = Vec::new();
        let PackageSet { packages, omissions } = archive::unpack(bytes, "")?.packages()?;
        let mut warnings =
            Vec::from_iter(omissions.into_iter().map(|Omission { code, subject, message }| UploadWarning {
                code,
                subject,
                message,
            }));
        for package in packages {
            warnings.extend(self.warnings(&package));
            self.check_name(&package, &state.uploads)?;
            let key = name::key(&package.skill.name);
            let packed = archive::pack(&package.tree)?;
            let revision = describe(&package, &packed);
            let origin =
                state.uploads.iter().find(|known| known.skill == key).map_or(&new_origin, |known| &known.origin);
            let upload = Upload { skill: key.clone(), origin: origin.clone(), digest: revision.digest.clone() };
            // The archive is tried as it will be stored, which may be larger than it was sent.
            self.0.library.uploads().unpack(&upload, || Ok(archive::unpack(&packed, "")?.extract("")?.0))?;
            let message = state.hub_entry(&package.skill, &revision.digest).reused_version();
            warnings.extend(message.map(|message| UploadWarning {
                code: "version_reused",
                subject: revision.name.clone(),
                message,
            }));
            stored.push((key, revision, packed));
        }
        let is_immutable = self.0.library.config().serve.immutable_versions;
        if let Some(reused) = warnings.iter().find(|warning| is_immutable && warning.code == "version_reused") {
            return Err(Error::refused(ErrorCode::Conflict, reused.message.clone(), "give the skill a new version"));
        }
        // The store checks again, because another replica may have just taken the version.
        let numbers =
            self.change(async |store| store.upload(&stored, &new_origin, is_immutable).await)?.map_err(|at| {
                let Revision { name, version, .. } = &stored[at].1;
                let message = format!(
                    "`{name}` {} was already published with other content",
                    version.as_deref().unwrap_or_default()
                );
                Error::refused(ErrorCode::Conflict, message, "give the skill a new version")
            })?;
        let skills =
            stored.into_iter().zip(numbers).map(|((_, new, _), revision)| Revision { revision, ..new }).collect();
        Ok(UploadReport { skills, warnings })
    }

    fn warnings(&self, package: &Package) -> Vec<UploadWarning> {
        let library = &self.0.library;
        let skill = &package.skill.name;
        let key = name::key(skill);
        let warning = |code, subject: &String, rest: &str| UploadWarning {
            code,
            subject: subject.clone(),
            message: format!("`{subject}` {rest}"),
        };
        let mut warnings = Vec::from_iter(
            package
                .left_out
                .iter()
                .map(|path| warning("file_left_out", path, "was left out, because it may hold credentials")),
        );
        if library.config().disabled.iter().any(|disabled| name::key(disabled) == key) {
            warnings.push(warning(
                "disabled",
                skill,
                "is disabled on this server, so nothing uses it until it is enabled",
            ));
        }
        if library.snapshot().get(&key).is_some_and(|(entry, _)| library.is_built_in(entry)) {
            warnings.push(warning("replaces_built_in", skill, "replaces the built-in skill of that name"));
        }
        warnings
    }

    /// Fails if the skill has no name, or if its name belongs to another skill on this server.
    fn check_name(&self, package: &Package, uploads: &[Upload]) -> Result<(), Error> {
        let library = &self.0.library;
        let skill = &package.skill.name;
        let key = name::key(skill);
        // A skill without a name takes that of its folder, which is detected by parsing it with another folder name.
        if package.path.is_empty() && package.tree.skill("other")?.name == "other" && key != "other" {
            let message = "the skill has no name, and no folder to take one from";
            return Err(Error::invalid(message, "add `name` to its frontmatter"));
        }
        let is_from_folder = |entry: &SkillEntry| !library.is_uploaded(entry) && !library.is_built_in(entry);
        if library.snapshot().get(&key).is_some_and(|(entry, _)| is_from_folder(entry)) {
            let message = format!("this server already serves `{skill}` from a folder");
            return Err(Error::refused(ErrorCode::Conflict, message, "edit it there, or rename one of them"));
        }
        // The hub's index lists skills by their standard names, which must differ too.
        if uploads.iter().any(|other| other.skill != key && name::slug(&other.skill) == name::slug(&key)) {
            let message = format!("another skill on this server has the name `{skill}`");
            return Err(Error::refused(ErrorCode::Conflict, message, "rename one of them"));
        }
        Ok(())
    }

    /// Returns the stored revisions of an uploaded skill, newest first.
    pub fn revisions(&self, skill: &str) -> Result<Vec<Revision>, Error> {
        self.0.database().read(async |store| store.revisions(&name::key(skill)).await)
    }

    /// Puts a revision of an uploaded skill in use. Without a number, it is the one before the current one.
    pub fn roll_back(&self, skill: &str, revision: Option<i64>) -> Result<Revision, Error> {
        let mut revisions = self.revisions(skill)?.into_iter();
        let wanted = match revision {
            Some(number) => revisions.find(|stored| stored.revision == number),
            None => revisions.skip_while(|stored| !stored.current).nth(1),
        };
        let wanted = wanted.ok_or_else(|| {
            let message = format!("`{skill}` has no such revision");
            Error::not_found(ErrorCode::UnknownRevision, message, "see the skill's `revisions`")
        })?;
        let upload = Upload { digest: wanted.digest.clone(), ..self.named(&[skill.into()])?.remove(0) };
        let cache = self.0.library.uploads();
        cache
            .unpack(&upload, || cache.stored_files(&upload.digest))
            .and_then(|_| self.change(async |store| store.use_revision(&upload.skill, wanted.revision).await))
            .inspect_err(|_| cache.clean_later())?;
        Ok(Revision { current: true, ..wanted })
    }

    /// Deletes uploaded skills, all or none, with their revisions, grants, storage and schedules.
    pub fn delete(&self, skills: &[String]) -> Result<(), Error> {
        let uploads = self.named(skills)?;
        // The skills of one archive share an origin, so the name is compared too.
        let id_if_affected = |stored: StoredSchedule| {
            let schedule = Schedule::from(stored);
            let key = name::key(&schedule.plan.skill);
            uploads.iter().any(|upload| upload.origin == schedule.origin && upload.skill == key).then_some(schedule.id)
        };
        let schedules = self.0.database().read(async |store| store.schedules(false).await)?;
        let schedules: Vec<i64> = schedules.into_iter().filter_map(id_if_affected).collect();
        let keys: Vec<String> = uploads.into_iter().map(|upload| upload.skill).collect();
        self.change(async |store| store.delete_uploads(&keys, &schedules).await)
    }

    /// Replaces each pattern with the names of the uploads that match it.
    pub fn expand_names(&self, written: &[String]) -> Result<Vec<String>, Error> {
        jineng_core::expand_patterns(written, self.0.state().uploads.iter().map(|upload| upload.skill.as_str()))
    }

    /// Returns the uploads with these names. Each must exist, even if it cannot be unpacked.
    pub fn named(&self, skills: &[String]) -> Result<Vec<Upload>, Error> {
        let uploads = self.0.database().read(async |store| store.uploads().await)?;
        let find = |skill: &String| match uploads.iter().find(|upload| upload.skill == name::key(skill)) {
            Some(upload) => Ok(upload.clone()),
            None if self.0.library.snapshot().get(skill).is_some() => {
                let message = format!("`{skill}` is a folder, not an upload");
                Err(Error::refused(ErrorCode::Conflict, message, "use `jineng remove` or `jineng disable`"))
            }
            None => Err(Error::not_found(
                ErrorCode::UnknownSkill,
                format!("no skill is named `{skill}`"),
                "list the skills",
            )),
        };
        skills.iter().map(find).collect()
    }

    /// Changes the database, and returns once the change is in force in this process.
    fn change<T>(&self, work: impl AsyncFnOnce(&Store) -> Result<T, jineng_store::Error>) -> Result<T, Error> {
        let result = self.0.database().write(async |store| {
            failpoint::step("change the database")?;
            work(store).await
        })?;
        self.0.catch_up()?;
        Ok(result)
    }
}

/// Describes a package as a revision. The store gives it its number.
fn describe(Package { skill, .. }: &Package, archive: &[u8]) -> Revision {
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

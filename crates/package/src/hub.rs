//! The index of a hub, and building a static hub. The format is the well-known index of the Agent Skills discovery
//! draft 0.2.0.

use std::collections::HashMap;
use std::path::Path;

use jineng_skill::standard::MAX_DESCRIPTION;
use jineng_skill::{Skill, name};
use jineng_text::{ErrorCode, clip};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use crate::archive;
use crate::draft::replace_file;
use crate::error::Error;
use crate::package::Package;
use crate::tree::sha256;
use crate::versions::{self, Release};

/// The folder that holds the index, relative to the root of a site.
pub const FOLDER: &str = ".well-known/agent-skills";
const SCHEMA: &str = "https://schemas.agentskills.io/discovery/0.2.0/schema.json";

/// A configured hub.
#[derive(Clone)]
pub struct Hub {
    /// The name that the user gave the hub.
    pub name: String,
    /// The URL of the site or of its index.
    pub url: Url,
    /// The bearer token, which is sent only to the origin of `url`.
    pub token: Option<String>,
}

/// One skill in an index.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct HubEntry {
    /// The skill's name, in a form that meets the Agent Skills standard.
    pub name: String,
    /// The skill's description.
    pub description: String,
    /// The type of the artifact: `archive` or `skill-md`.
    #[serde(rename = "type")]
    pub kind: String,
    /// The URL of the artifact. In an index, it may be relative.
    pub url: String,
    /// The digest of the artifact's bytes.
    pub digest: String,
    /// The skill's version. The draft does not define this field, so other clients ignore it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// Phrases that help a search find the skill. The draft does not define this field either.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub triggers: Vec<String>,
    /// The content that was first published under each version, highest version first. This is not in the draft either.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub releases: Vec<Release>,
    /// The paths of the skill's files. The index from before the draft lists them instead of an artifact.
    #[serde(skip_serializing)]
    pub files: Vec<String>,
}

impl HubEntry {
    /// Returns the entry for a skill whose archive has this digest. The archive is named after the digest, so a locked
    /// version stays available after a new one is published.
    pub fn new(skill: &Skill, digest: String) -> Self {
        let name = name::slug(&skill.name);
        Self {
            url: archive_url(&name, &digest),
            name,
            description: clip(&skill.description, MAX_DESCRIPTION).into(),
            kind: "archive".into(),
            digest,
            version: skill.version.clone(),
            triggers: skill
                .display_name
                .iter()
                .chain(Some(&skill.name).filter(|name| !name.is_ascii()))
                .chain(&skill.triggers)
                .cloned()
                .collect(),
            ..Self::default()
        }
    }

    /// Adds the versions and digests that were published before, oldest first. The first content of each version stays its
    /// release.
    #[must_use]
    pub fn with_history(mut self, earlier: impl IntoIterator<Item = (String, String)>) -> Self {
        let own = self.version.clone().map(|version| (version, self.digest.clone()));
        for (version, digest) in earlier.into_iter().chain(own) {
            if self.releases.iter().all(|release| !versions::is_same(&release.version, &version)) {
                self.releases.push(Release { version, url: archive_url(&self.name, &digest), digest });
            }
        }
        versions::sort(&mut self.releases);
        self
    }

    /// Returns a sentence about it if other content was published under the entry's version first.
    pub fn reused_version(&self) -> Option<String> {
        let own = self.version.as_ref()?;
        let first = self.releases.iter().find(|release| versions::is_same(&release.version, own))?;
        (first.digest != self.digest).then(|| {
            let (name, version) = (&self.name, &first.version);
            format!(
                "`{name}` {version} was first published with other content, which is what `{name}@{version}` installs"
            )
        })
    }

    /// Returns a skill that has only the fields that the index provides.
    pub fn skill(&self) -> Skill {
        let mut skill = Skill::default();
        skill.name = self.name.clone();
        skill.description = self.description.clone();
        skill.user_invocable = true;
        skill.version = self.version.clone();
        skill.triggers = self.triggers.clone();
        skill
    }
}

fn archive_url(name: &str, digest: &str) -> String {
    format!("{name}/{}.zip", digest.trim_start_matches("sha256:"))
}

/// Returns the content of `index.json`.
pub fn index(entries: &[HubEntry]) -> Value {
    json!({"$schema": SCHEMA, "skills": entries})
}

/// Writes the archives and then the index below `site`. Earlier archives are not deleted, because lock files refer to
/// them. With `immutable_versions`, nothing is written if a skill has changed and its version has not.
pub fn build(packages: &[Package], site: &Path, immutable_versions: bool) -> Result<Vec<HubEntry>, Error> {
    let mut names = HashMap::new();
    for skill in packages.iter().map(|package| &package.skill) {
        if let Some(other) = names.insert(name::slug(&skill.name), &skill.name) {
            return Err(Error::package(format!(
                "`{other}` and `{}` would have the same name in the index",
                skill.name
            )));
        }
    }
    let published = read_built_index(&site.join(FOLDER).join("index.json"))?;
    let mut built = Vec::new();
    for package in packages {
        let bytes = archive::pack(&package.tree)?;
        let entry = HubEntry::new(&package.skill, sha256([&bytes[..]]));
        let earlier = published.iter().filter(|old| old.name == entry.name).flat_map(|old| {
            let releases = old.releases.iter().map(|release| (release.version.clone(), release.digest.clone()));
            releases.chain(old.version.clone().map(|version| (version, old.digest.clone())))
        });
        let entry = entry.clone().with_history(earlier);
        if let Some(message) = entry.reused_version().filter(|_| immutable_versions) {
            return Err(Error::new(ErrorCode::Conflict, message, "give the skill a new version"));
        }
        built.push((entry, bytes));
    }
    built.iter().try_for_each(|(entry, bytes)| replace_file(&site.join(FOLDER).join(&entry.url), bytes))?;
    let mut entries = Vec::from_iter(built.into_iter().map(|(entry, _)| entry));
    entries.sort_by(|a, b| a.name.cmp(&b.name));
    // Without this file, GitHub Pages does not publish folders whose names start with a dot.
    replace_file(&site.join(".nojekyll"), b"")?;
    replace_file(&site.join(FOLDER).join("index.json"), format!("{:#}\n", index(&entries)).as_bytes())?;
    Ok(entries)
}

/// Reads the index that an earlier build wrote. One that is damaged is an error, because it is the record of the versions.
fn read_built_index(path: &Path) -> Result<Vec<HubEntry>, Error> {
    let bytes = match std::fs::read(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(Vec::new()),
        read => read.map_err(Error::io(path))?,
    };
    let index = jineng_text::parse_json(&bytes);
    index.and_then(|index| Vec::deserialize(&index["skills"]).map_err(|error| error.to_string())).map_err(|cause| {
        let hint = "restore it, or delete it to forget the published versions";
        Error::new(ErrorCode::IndexInvalid, format!("{} cannot be read: {cause}", path.display()), hint)
    })
}

//! The index of a hub, and building a static hub. The format is the well-known index of the Agent Skills discovery
//! draft 0.2.0.

use std::collections::HashMap;
use std::path::Path;

use jineng_skill::standard::MAX_DESCRIPTION;
use jineng_skill::{Skill, name};
use jineng_text::clip;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use crate::archive;
use crate::draft::replace_file;
use crate::error::Error;
use crate::package::Package;
use crate::tree::sha256;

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
}

impl HubEntry {
    /// Returns the entry for a skill whose archive has this digest. The archive is named after the digest, so a locked
    /// version stays available after a new one is published.
    pub fn new(skill: &Skill, digest: String) -> Self {
        let name = name::slug(&skill.name);
        Self {
            url: format!("{name}/{}.zip", digest.trim_start_matches("sha256:")),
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
        }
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

/// Returns the content of `index.json`.
pub fn index(entries: &[HubEntry]) -> Value {
    json!({"$schema": SCHEMA, "skills": entries})
}

/// Writes the archives and then the index below `site`. Earlier archives are not deleted, because lock files refer to
/// them.
pub fn build(packages: &[Package], site: &Path) -> Result<Vec<HubEntry>, Error> {
    let mut names = HashMap::new();
    for skill in packages.iter().map(|package| &package.skill) {
        if let Some(other) = names.insert(name::slug(&skill.name), &skill.name) {
            return Err(Error::package(format!(
                "`{other}` and `{}` would have the same name in the index",
                skill.name
            )));
        }
    }
    let mut entries = Vec::new();
    for package in packages {
        let bytes = archive::pack(&package.tree)?;
        let entry = HubEntry::new(&package.skill, sha256([&bytes[..]]));
        replace_file(&site.join(FOLDER).join(&entry.url), &bytes)?;
        entries.push(entry);
    }
    entries.sort_by(|a, b| a.name.cmp(&b.name));
    // Without this file, GitHub Pages does not publish folders whose names start with a dot.
    replace_file(&site.join(".nojekyll"), b"")?;
    replace_file(&site.join(FOLDER).join("index.json"), format!("{:#}\n", index(&entries)).as_bytes())?;
    Ok(entries)
}

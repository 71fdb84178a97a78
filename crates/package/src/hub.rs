//! Hubs: the well-known index of the Agent Skills discovery draft 0.2.0, read and written.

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

pub use HubEntry as Offer; // OLD NAME

/// Below a site.
pub const FOLDER: &str = ".well-known/agent-skills";
const SCHEMA: &str = "https://schemas.agentskills.io/discovery/0.2.0/schema.json";

/// A configured hub.
#[derive(Clone)]
pub struct Hub {
    /// The user's name for it.
    pub name: String,
    /// The site, or its index.
    pub url: Url,
    /// Sent to its origin only.
    pub token: Option<String>,
}

/// One skill in an index.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct HubEntry {
    /// It meets the standard.
    pub name: String,
    /// What it does.
    pub description: String,
    /// `archive` or `skill-md`.
    #[serde(rename = "type")]
    pub kind: String,
    /// Of its artifact. In an index it may be relative.
    pub url: String,
    /// Of the artifact's bytes.
    pub digest: String,
    /// Not in the draft; clients ignore it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// Likewise. They help search.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub triggers: Vec<String>,
}

impl HubEntry {
    /// The entry for a skill whose archive has this digest. The archive is named for it, so a locked version stays.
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

    /// As much of the skill as the index tells.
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

/// The whole `index.json`.
pub fn index(offers: &[HubEntry]) -> Value {
    json!({"$schema": SCHEMA, "skills": offers})
}

/// Writes the archives and then the index below `site`. Earlier archives stay, since lock files name them.
pub fn build(packages: &[Package], site: &Path) -> Result<Vec<HubEntry>, Error> {
    let mut names = HashMap::new();
    for skill in packages.iter().map(|package| &package.skill) {
        if let Some(other) = names.insert(name::slug(&skill.name), &skill.name) {
            return Err(Error::package(format!("`{other}` and `{}` would have one name in the index", skill.name)));
        }
    }
    let mut offers = Vec::new();
    for package in packages {
        let bytes = archive::pack(&package.tree)?;
        let offer = HubEntry::new(&package.skill, sha256([&bytes[..]]));
        replace_file(&site.join(FOLDER).join(&offer.url), &bytes)?;
        offers.push(offer);
    }
    offers.sort_by(|a, b| a.name.cmp(&b.name));
    // GitHub Pages leaves out dot folders without it.
    replace_file(&site.join(".nojekyll"), b"")?;
    replace_file(&site.join(FOLDER).join("index.json"), format!("{:#}\n", index(&offers)).as_bytes())?;
    Ok(offers)
}

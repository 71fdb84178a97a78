//! Hubs: the well-known index of the Agent Skills discovery draft 0.2.0, read and written.

use std::collections::HashMap;
use std::path::Path;

use jineng_skill::standard::MAX_DESCRIPTION;
use jineng_skill::{Skill, name};
use jineng_text::{ErrorCode, clip, one_line};
use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use crate::source::without_credentials;
use crate::web::{Download, may_lead};
use crate::{Error, Fetcher, Package, archive, replace_file, sha256};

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
pub struct Offer {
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

impl Offer {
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
        (skill.name, skill.description, skill.user_invocable) = (self.name.clone(), self.description.clone(), true);
        (skill.version, skill.triggers) = (self.version.clone(), self.triggers.clone());
        skill
    }
}

/// The whole `index.json`.
pub fn index(offers: &[Offer]) -> Value {
    json!({"$schema": SCHEMA, "skills": offers})
}

/// Writes the archives and then the index below `site`. Earlier archives stay, since lock files name them.
pub fn build(packages: &[Package], site: &Path) -> Result<Vec<Offer>, Error> {
    let mut names = HashMap::new();
    for skill in packages.iter().map(|package| &package.skill) {
        if let Some(other) = names.insert(name::slug(&skill.name), &skill.name) {
            return Err(Error::package(format!("`{other}` and `{}` would have one name in the index", skill.name)));
        }
    }
    let mut offers = Vec::new();
    for package in packages {
        let bytes = archive::pack(&package.tree)?;
        let offer = Offer::new(&package.skill, sha256([&bytes[..]]));
        replace_file(&site.join(FOLDER).join(&offer.url), &bytes)?;
        offers.push(offer);
    }
    offers.sort_by(|a, b| a.name.cmp(&b.name));
    // GitHub Pages leaves out dot folders without it.
    replace_file(&site.join(".nojekyll"), b"")?;
    replace_file(&site.join(FOLDER).join("index.json"), format!("{:#}\n", index(&offers)).as_bytes())?;
    Ok(offers)
}

impl Fetcher<'_> {
    /// The address of a hub's index, and what it offers.
    pub fn offers(&self, hub: &Hub) -> Result<(String, Vec<Offer>), Error> {
        let address = index_address(hub.url.as_str());
        self.index(&address).map(|offers| (address, offers))
    }

    /// Uploads a skill to a hub that is a jineng server, and gives its answer.
    pub fn publish(&self, hub: &Hub, package: &Package) -> Result<Value, Error> {
        let site = index_address(hub.url.as_str()).replace(&format!("{FOLDER}/index.json"), "");
        let answer = self.request(Method::POST, &format!("{site}v1/skills"), &archive::pack(&package.tree)?)?;
        if matches!(answer.status.as_u16(), 404 | 405 | 501) {
            let hint = "only `jineng serve` takes uploads; for a static site, use `jineng hub build`";
            return Err(Error::new(
                ErrorCode::FetchFailed,
                format!("{} takes no uploads", without_credentials(&site)),
                hint,
            ));
        }
        Ok(serde_json::from_slice(&answer.successful()?.bytes).unwrap_or_default())
    }

    pub(crate) fn index(&self, address: &str) -> Result<Vec<Offer>, Error> {
        read_index(&self.download(address)?)
    }

    /// The inner error says that there is none; the outer, that the site cannot be reached or has a broken one.
    pub(crate) fn index_below(&self, site: &str) -> Result<Result<(String, Vec<Offer>), Error>, Error> {
        let address = index_address(site);
        match self.request(Method::GET, &address, &[])?.successful() {
            Ok(download) if download.bytes.trim_ascii_start().starts_with(b"<") => {
                Ok(Err(not_an_index(&download, "it is a web page")))
            }
            Ok(download) => Ok(Ok((address, read_index(&download)?))),
            Err(missing) => Ok(Err(missing)),
        }
    }
}

fn index_address(site: &str) -> String {
    let site = site.split(['?', '#']).next().unwrap_or(site).trim_end_matches('/');
    if site.ends_with(".json") {
        site.into()
    } else {
        format!("{}/{FOLDER}/index.json", site.trim_end_matches(FOLDER).trim_end_matches('/'))
    }
}

fn read_index(download: &Download) -> Result<Vec<Offer>, Error> {
    let index = jineng_text::parse_json(&download.bytes).map_err(|cause| not_an_index(download, &cause))?;
    if index["$schema"].as_str().is_some_and(|schema| !schema.contains("/0.2.")) {
        return Err(not_an_index(download, "it follows another version of the discovery draft than 0.2"));
    }
    let entries = index["skills"].as_array().ok_or_else(|| not_an_index(download, "it has no `skills`"))?;
    let usable = |entry: &Value| {
        let offer = Offer::deserialize(entry)
            .ok()
            .filter(|offer| ["archive", "skill-md"].contains(&&*offer.kind) && !offer.name.is_empty())?;
        let url = download.url.join(&offer.url).ok().filter(|url| may_lead(&download.url, url))?;
        let tame = |text: &str, limit| clip(&one_line(text), limit).into_owned();
        let version = offer.version.as_deref().map(|version| tame(version, 64));
        Some(Offer {
            url: url.into(),
            name: tame(&offer.name, 256),
            description: tame(&offer.description, MAX_DESCRIPTION),
            version,
            ..offer
        })
    };
    // The draft has clients pass over the kinds that they do not know.
    let offers: Vec<Offer> = entries.iter().filter_map(usable).collect();
    if offers.is_empty() && !entries.is_empty() {
        return Err(not_an_index(download, "no entry has a known `type` and a safe `url`"));
    }
    Ok(offers)
}

fn not_an_index(download: &Download, cause: &str) -> Error {
    Error::new(
        ErrorCode::IndexInvalid,
        format!("{} is no index of skills: {cause}", without_credentials(download.url.as_str())),
        "`jineng hub build` writes one",
    )
}

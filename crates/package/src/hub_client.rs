//! Reading a hub's index and publishing to a hub.

use jineng_skill::standard::MAX_DESCRIPTION;
use jineng_text::{ErrorCode, clip, one_line};
use reqwest::Method;
use serde::Deserialize;
use serde_json::Value;

use crate::address::{is_safe_redirect, without_credentials};
use crate::archive;
use crate::error::Error;
use crate::fetcher::Fetcher;
use crate::hub::{FOLDER, Hub, HubEntry};
use crate::package::Package;
use crate::web::Download;

impl Fetcher<'_> {
    /// Returns the URL of a hub's index and the entries in it.
    pub fn offers(&self, hub: &Hub) -> Result<(String, Vec<HubEntry>), Error> {
        let address = index_address(hub.url.as_str());
        self.index(&address).map(|entries| (address, entries))
    }

    /// Uploads a skill to a hub that is a jineng server, and returns the server's response.
    pub fn publish(&self, hub: &Hub, package: &Package) -> Result<Value, Error> {
        let site = index_address(hub.url.as_str()).replace(&format!("{FOLDER}/index.json"), "");
        let response = self.request(Method::POST, &format!("{site}v1/skills"), &archive::pack(&package.tree)?)?;
        if matches!(response.status.as_u16(), 404 | 405 | 501) {
            let hint = "only `jineng serve` accepts uploads; for a static site, use `jineng hub build`";
            return Err(Error::new(
                ErrorCode::FetchFailed,
                format!("{} does not accept uploads", without_credentials(&site)),
                hint,
            ));
        }
        Ok(serde_json::from_slice(&response.successful()?.bytes).unwrap_or_default())
    }

    pub(crate) fn index(&self, address: &str) -> Result<Vec<HubEntry>, Error> {
        read_index(&self.download(address)?)
    }

    /// Looks for an index below `site`. The inner error means that the site has no index. The outer error means that
    /// the site cannot be reached, or that its index is invalid.
    pub(crate) fn index_below(&self, site: &str) -> Result<Result<(String, Vec<HubEntry>), Error>, Error> {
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

fn read_index(download: &Download) -> Result<Vec<HubEntry>, Error> {
    let index = jineng_text::parse_json(&download.bytes).map_err(|cause| not_an_index(download, &cause))?;
    if index["$schema"].as_str().is_some_and(|schema| !schema.contains("/0.2.")) {
        return Err(not_an_index(download, "it does not follow version 0.2 of the discovery draft"));
    }
    let listed = index["skills"].as_array().ok_or_else(|| not_an_index(download, "it has no `skills`"))?;
    let usable = |value: &Value| {
        let entry = HubEntry::deserialize(value)
            .ok()
            .filter(|entry| ["archive", "skill-md"].contains(&&*entry.kind) && !entry.name.is_empty())?;
        let url = download.url.join(&entry.url).ok().filter(|url| is_safe_redirect(&download.url, url))?;
        let sanitize = |text: &str, limit| clip(&one_line(text), limit).into_owned();
        let version = entry.version.as_deref().map(|version| sanitize(version, 64));
        Some(HubEntry {
            url: url.into(),
            name: sanitize(&entry.name, 256),
            description: sanitize(&entry.description, MAX_DESCRIPTION),
            version,
            ..entry
        })
    };
    // The discovery draft tells clients to skip entries whose type they do not know.
    let entries: Vec<HubEntry> = listed.iter().filter_map(usable).collect();
    if entries.is_empty() && !listed.is_empty() {
        return Err(not_an_index(download, "no entry has a known `type` and a safe `url`"));
    }
    Ok(entries)
}

fn not_an_index(download: &Download, cause: &str) -> Error {
    Error::new(
        ErrorCode::IndexInvalid,
        format!("{} is not an index of skills: {cause}", without_credentials(download.url.as_str())),
        "`jineng hub build` writes a valid index",
    )
}

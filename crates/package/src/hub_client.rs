//! Reading a hub's index and publishing to a hub.

use jineng_skill::standard::MAX_DESCRIPTION;
use jineng_text::{ErrorCode, clip, one_line};
use reqwest::Method;
use serde::Deserialize;
use serde_json::Value;

use crate::address::{may_lead, without_credentials};
use crate::archive;
use crate::error::Error;
use crate::fetcher::Fetcher;
use crate::hub::{FOLDER, Hub, HubEntry};
use crate::package::Package;
use crate::web::Download;

impl Fetcher<'_> {
    /// The address of a hub's index, and what it offers.
    pub fn offers(&self, hub: &Hub) -> Result<(String, Vec<HubEntry>), Error> {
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

    pub(crate) fn index(&self, address: &str) -> Result<Vec<HubEntry>, Error> {
        read_index(&self.download(address)?)
    }

    /// The inner error says that there is none; the outer, that the site cannot be reached or has a broken one.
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
        return Err(not_an_index(download, "it follows another version of the discovery draft than 0.2"));
    }
    let entries = index["skills"].as_array().ok_or_else(|| not_an_index(download, "it has no `skills`"))?;
    let usable = |entry: &Value| {
        let offer = HubEntry::deserialize(entry)
            .ok()
            .filter(|offer| ["archive", "skill-md"].contains(&&*offer.kind) && !offer.name.is_empty())?;
        let url = download.url.join(&offer.url).ok().filter(|url| may_lead(&download.url, url))?;
        let tame = |text: &str, limit| clip(&one_line(text), limit).into_owned();
        let version = offer.version.as_deref().map(|version| tame(version, 64));
        Some(HubEntry {
            url: url.into(),
            name: tame(&offer.name, 256),
            description: tame(&offer.description, MAX_DESCRIPTION),
            version,
            ..offer
        })
    };
    // The draft has clients pass over the kinds that they do not know.
    let offers: Vec<HubEntry> = entries.iter().filter_map(usable).collect();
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

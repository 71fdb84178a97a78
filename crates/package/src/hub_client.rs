//! Reading a hub's index and publishing to a hub.

use jineng_skill::standard::MAX_DESCRIPTION;
use jineng_text::{ErrorCode, clip, one_line};
use reqwest::Method;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use crate::address::{is_safe_redirect, without_credentials};
use crate::archive;
use crate::error::Error;
use crate::fetcher::Fetcher;
use crate::hub::{FOLDER, Hub, HubEntry};
use crate::limits::{MAX_BYTES, MAX_FILES, too_large, too_many_entries};
use crate::listing::FileListing;
use crate::package::Package;
use crate::tree::{Tree, TreeFile, safe_path};
use crate::versions::Release;
use crate::web::Download;

/// The folder of the index from before the draft.
const OLDER_FOLDER: &str = ".well-known/skills";

impl Fetcher<'_> {
    /// Returns the URL of a hub's index and the entries in it.
    pub fn offers(&self, hub: &Hub) -> Result<(String, Vec<HubEntry>), Error> {
        self.index_below(hub.url.as_str())?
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
        let newer = self.index_at(address.clone())?;
        match address.strip_suffix(&format!("{FOLDER}/index.json")).filter(|_| newer.is_err()) {
            Some(site) => Ok(self.index_at(format!("{site}{OLDER_FOLDER}/index.json"))?.or(newer)),
            None => Ok(newer),
        }
    }

    fn index_at(&self, address: String) -> Result<Result<(String, Vec<HubEntry>), Error>, Error> {
        match self.request(Method::GET, &address, &[])?.successful() {
            Ok(download) if download.bytes.trim_ascii_start().starts_with(b"<") => {
                Ok(Err(not_an_index(&download, "it is a web page")))
            }
            Ok(download) => Ok(Ok((address, read_index(&download)?))),
            Err(missing) => Ok(Err(missing)),
        }
    }

    /// Downloads the files that an entry of the older index lists.
    pub(crate) fn download_files(&self, entry: &HubEntry) -> Result<FileListing, Error> {
        if entry.files.len() > MAX_FILES {
            return Err(too_many_entries());
        }
        let mut tree = Tree::default();
        let mut bytes_left = MAX_BYTES;
        for written in &entry.files {
            let path = safe_path(written)?;
            let mut url = Url::parse(&entry.url).map_err(|error| Error::package(error.to_string()))?;
            let _ = url
                .path_segments_mut()
                .map(|mut segments| _ = segments.pop().push(&entry.name).extend(path.split('/')));
            let bytes = self.download(url.as_str())?.bytes;
            bytes_left = bytes_left.checked_sub(bytes.len() as u64).ok_or_else(|| too_large(&path))?;
            // Many sites answer every unknown path with their home page.
            if !path.contains(".htm") && bytes.trim_ascii_start().to_ascii_lowercase().starts_with(b"<!doctype html") {
                return Err(Error::package(format!("the site answers with a web page for `{path}`")));
            }
            tree.0.insert(path, TreeFile::plain(bytes));
        }
        FileListing::of_tree(&entry.name, tree)
    }
}

fn index_address(site: &str) -> String {
    let site = site.split(['?', '#']).next().unwrap_or(site).trim_end_matches('/');
    if site.ends_with(".json") {
        site.into()
    } else {
        format!(
            "{}/{FOLDER}/index.json",
            site.trim_end_matches(FOLDER).trim_end_matches(OLDER_FOLDER).trim_end_matches('/')
        )
    }
}

fn read_index(download: &Download) -> Result<Vec<HubEntry>, Error> {
    let index = jineng_text::parse_json(&download.bytes).map_err(|cause| not_an_index(download, &cause))?;
    if index["$schema"].as_str().is_some_and(|schema| !schema.contains("/0.2.")) {
        return Err(not_an_index(download, "it does not follow version 0.2 of the discovery draft"));
    }
    let listed = index["skills"].as_array().ok_or_else(|| not_an_index(download, "it has no `skills`"))?;
    let usable = |value: &Value| {
        let has_known_type = |entry: &HubEntry| match &*entry.kind {
            "" => !entry.files.is_empty() && entry.url.is_empty(),
            kind => ["archive", "skill-md"].contains(&kind),
        };
        let entry =
            HubEntry::deserialize(value).ok().filter(|entry| has_known_type(entry) && !entry.name.is_empty())?;
        let absolute = |url: &str| download.url.join(url).ok().filter(|url| is_safe_redirect(&download.url, url));
        let url = absolute(&entry.url)?;
        let sanitize = |text: &str, limit| clip(&one_line(text), limit).into_owned();
        let version = entry.version.as_deref().map(|version| sanitize(version, 64));
        let own =
            version.clone().map(|version| Release { version, url: entry.url.clone(), digest: entry.digest.clone() });
        let releases = entry.releases.iter().cloned().chain(own.filter(|_| entry.releases.is_empty()));
        let releases = releases.filter_map(|release| {
            Some(Release { version: sanitize(&release.version, 64), url: absolute(&release.url)?.into(), ..release })
        });
        Some(HubEntry {
            url: url.into(),
            name: sanitize(&entry.name, 256),
            description: sanitize(&entry.description, MAX_DESCRIPTION),
            version,
            releases: releases.collect(),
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

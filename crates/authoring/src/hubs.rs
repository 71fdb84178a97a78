//! `hub build`, `hub search` and `hub publish`. A hub is a site with an index of skills to install.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use jineng_action::Fault;
use jineng_core::config::{Config, HubConfig};
use jineng_core::paths::{absolute, real_path};
use jineng_core::{Error, ErrorKind, Finding};
use jineng_library::{Caller, ScanResult, SkillEntry, Snapshot};
use jineng_package::hub::{self, Hub, HubEntry};
use jineng_package::{Fetcher, FileListing, ProgressCallback};
use jineng_text::ErrorCode;
use jineng_tools::Setting;
use serde::Serialize;
use serde_json::Value;

const HOW_TO_ADD: &str = "add [hubs.NAME] with a `url` to config.toml, or pass `--hub URL`";

/// The skills in hubs that fit a request.
#[derive(Debug, Clone, Serialize)]
pub struct HubSearch {
    /// The matches, best first.
    pub matches: Vec<HubMatch>,
    /// An error for each hub that could not be searched.
    pub errors: Vec<Error>,
}

/// One skill of a hub.
#[derive(Debug, Clone, Serialize)]
pub struct HubMatch {
    /// Its name in the hub's index.
    pub name: String,
    /// What it does.
    pub description: String,
    /// Its version, if the index has one.
    pub version: Option<String>,
    /// Every version that can be installed, highest first.
    pub versions: Vec<String>,
    /// The hub's name in the config, or its address.
    pub hub: String,
    /// How well it matches, on the same scale as in a search of the library.
    pub score: f32,
    /// Why it matched.
    pub why: String,
}

/// Writes the skills at or below `folder` as a static site. With `immutable_versions`, other content under a
/// published version is an error, and not only a warning.
pub fn build(folder: &Path, site: &Path, immutable_versions: bool) -> Result<Vec<HubEntry>, Error> {
    let mut listing = FileListing::open(folder)?;
    let site = real_path(&absolute(site)?);
    listing.forget(&site.join(hub::FOLDER));
    let entries = hub::build(&listing.packages()?.with_warnings(), &site, immutable_versions)?;
    entries.iter().filter_map(HubEntry::reused_version).for_each(|warning| tracing::warn!("{warning}"));
    Ok(entries)
}

/// Ranks the skills of the `chosen` hubs, or of all, in the same way as the library's. An empty request lists them.
pub fn search(
    config: &Config,
    request: &str,
    limit: usize,
    chosen: &[String],
    progress: ProgressCallback<'_>,
) -> Result<HubSearch, Error> {
    let configured = configured(config);
    let fetcher = Fetcher { hubs: &configured, base: Path::new(""), progress };
    let hubs = select(&configured, chosen)?;
    let mut entries = Vec::new();
    let mut releases = HashMap::new();
    let mut errors = Vec::new();
    for hub in &hubs {
        // The hub's name takes the place of the entry's path.
        let to_entry =
            |offer: &HubEntry| Arc::new(SkillEntry::new(offer.skill(), hub.name.clone().into(), Default::default()));
        match fetcher.offers(hub) {
            Ok((_, offers)) => {
                entries.extend(offers.iter().map(to_entry));
                for offer in offers {
                    releases.entry(offer.name).or_insert(offer.releases);
                }
            }
            Err(error) => errors.push(Error::from(error)),
        }
    }
    if errors.len() == hubs.len() {
        return Err(errors.swap_remove(0));
    }
    let offered = Snapshot::new(ScanResult { entries, diagnostics: Vec::new() }, &[]);
    let found = offered.search(request, limit, Caller::User).matches.into_iter();
    let matches = found.filter(|found| found.is_relevant() || request.trim().is_empty()).filter_map(|found| {
        let (entry, _) = offered.get(&found.name)?;
        Some(HubMatch {
            versions: releases.get(&found.name).into_iter().flatten().map(|release| release.version.clone()).collect(),
            name: found.name,
            description: found.description,
            version: entry.skill.version.clone(),
            hub: entry.path.display().to_string(),
            score: found.score,
            why: found.why,
        })
    });
    Ok(HubSearch { matches: matches.collect(), errors })
}

/// Uploads the skills at or below `path` to a hub that is a jineng server. Returns the server's answer for each.
pub fn publish(
    config: &Config,
    path: &Path,
    chosen: Option<&String>,
    progress: ProgressCallback<'_>,
) -> Result<Vec<Value>, Error> {
    let mut hubs = configured(config);
    let [hub] = &select(&hubs, chosen.cloned().as_slice())?[..] else {
        return Err(Error::invalid("several hubs are configured", "choose one with `--hub NAME`"));
    };
    // `$JINENG_TOKEN` is sent only to an address that the user has just typed.
    let token = std::env::var("JINENG_TOKEN").ok().filter(|_| chosen.is_some_and(|named| named.contains("://")));
    hubs.push(Hub { token, ..hub.clone() });
    let fetcher = Fetcher { hubs: &hubs, base: Path::new(""), progress };
    FileListing::open(path)?
        .packages()?
        .with_warnings()
        .iter()
        .map(|package| Ok(fetcher.publish(hub, package)?))
        .collect()
}

/// Reports to `doctor` whether each hub's settings can be used. No request is sent.
pub fn findings(config: &Config) -> Vec<Finding> {
    let finding = |(name, hub): (&String, &HubConfig)| {
        let result = resolve(name, hub).map_err(|fault| format!("{name}: {fault}"));
        Finding::from_result("hub", result.map(|_| format!("{name} is set up; it was not asked")))
    };
    config.hubs.iter().map(finding).collect()
}

/// Returns the configured hubs. One whose address or token cannot be used is left out, with a warning.
pub(crate) fn configured(config: &Config) -> Vec<Hub> {
    let usable = |(name, hub): (&String, &HubConfig)| {
        resolve(name, hub).inspect_err(|fault| tracing::warn!("[hubs.{name}] is not used: {fault}")).ok()
    };
    config.hubs.iter().filter_map(usable).collect()
}

/// Fills in the environment variables that a hub's settings refer to.
fn resolve(name: &str, hub: &HubConfig) -> Result<Hub, Fault> {
    Ok(Hub { name: name.into(), url: hub.url.url("")?, token: hub.token.as_ref().map(Setting::get).transpose()? })
}

/// Returns the hubs with these names or addresses, or all that are configured if none is chosen.
fn select(configured: &[Hub], chosen: &[String]) -> Result<Vec<Hub>, Error> {
    let find = |name: &String| {
        let by_name = configured.iter().find(|hub| hub.name == *name).cloned();
        let by_address =
            || Some(Hub { name: name.clone(), url: name.parse().ok().filter(url::Url::has_host)?, token: None });
        by_name.or_else(by_address).ok_or_else(|| Error::invalid(format!("no hub is named `{name}`"), HOW_TO_ADD))
    };
    match (chosen, configured) {
        ([], []) => Err(Error::new(ErrorKind::Setup, ErrorCode::NoHub, "no hub is configured", HOW_TO_ADD)),
        ([], all) => Ok(all.into()),
        _ => chosen.iter().map(find).collect(),
    }
}

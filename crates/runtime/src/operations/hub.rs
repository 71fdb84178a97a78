//! `hub build`, `hub search` and `hub publish`.

use std::path::Path;
use std::sync::Arc;

use jineng_library::{Caller, Entry, Scan, Snapshot};
use jineng_package::hub::{self, Hub, Offer};
use jineng_package::{Fetcher, Listing, Progress};
use jineng_text::ErrorCode;
use jineng_tools::Setting;
use serde::Serialize;
use serde_json::Value;

use crate::config::HubConfig;
use crate::places::{absolute, real};
use crate::{Error, ErrorKind, Fault, Runtime};

/// The skills of hubs that fit a request.
#[derive(Debug, Clone, Serialize)]
pub struct HubSearch {
    /// Best first.
    pub matches: Vec<HubMatch>,
    /// The hubs that could not be asked.
    pub errors: Vec<Error>,
}

/// One skill of a hub.
#[derive(Debug, Clone, Serialize)]
pub struct HubMatch {
    /// As the index has it.
    pub name: String,
    /// What it does.
    pub description: String,
    /// If the hub tells it.
    pub version: Option<String>,
    /// The hub's name in the config, or its address.
    pub hub: String,
    /// As in a search of the library.
    pub score: f32,
    /// Why it matched.
    pub why: String,
}

/// Writes the skills at or below `folder` as a static site.
pub fn build_hub(folder: &Path, site: &Path) -> Result<Vec<Offer>, Error> {
    let (mut listing, site) = (Listing::open(folder)?, real(&absolute(site)?));
    listing.forget(&site.join(hub::FOLDER));
    Ok(hub::build(&listing.packages()?, &site)?)
}

impl HubConfig {
    /// With the environment's variables filled in.
    pub(crate) fn filled(&self, name: &str) -> Result<Hub, Fault> {
        Ok(Hub { name: name.into(), url: self.url.url("")?, token: self.token.as_ref().map(Setting::get).transpose()? })
    }
}

impl Runtime {
    /// One whose address or token is not usable is left out, with a warning.
    pub(crate) fn hubs(&self) -> Vec<Hub> {
        let config = self.config();
        let hubs = config.hubs.iter().map(|(name, hub)| {
            hub.filled(name).inspect_err(|fault| tracing::warn!("[hubs.{name}] is not used: {fault}"))
        });
        hubs.flatten().collect()
    }

    /// The hubs of these names or addresses, or all that are configured.
    fn chosen_hubs(&self, chosen: &[String]) -> Result<Vec<Hub>, Error> {
        let (all, hint) = (self.hubs(), "add [hubs.NAME] with a `url` to config.toml, or pass `--hub URL`");
        let find = |name: &String| {
            let by_address =
                || Some(Hub { name: name.clone(), url: name.parse().ok().filter(url::Url::has_host)?, token: None });
            all.iter()
                .find(|hub| hub.name == *name)
                .cloned()
                .or_else(by_address)
                .ok_or_else(|| Error::invalid(format!("no hub is named `{name}`"), hint))
        };
        let hubs = if chosen.is_empty() { all.clone() } else { chosen.iter().map(find).collect::<Result<_, _>>()? };
        if hubs.is_empty() {
            Err(Error::new(ErrorKind::Setup, ErrorCode::NoHub, "no hub is configured", hint))
        } else {
            Ok(hubs)
        }
    }

    /// Ranks the hubs' skills with the router that the library uses. An empty request lists them.
    pub fn search_hubs(
        &self,
        request: &str,
        limit: usize,
        chosen: &[String],
        progress: Progress<'_>,
    ) -> Result<HubSearch, Error> {
        let fetcher = Fetcher { hubs: &self.hubs(), base: Path::new(""), progress };
        let (hubs, mut entries, mut errors) = (self.chosen_hubs(chosen)?, Vec::new(), Vec::new());
        for hub in &hubs {
            match fetcher.offers(hub) {
                Ok((_, offers)) => entries.extend(
                    offers
                        .iter()
                        .map(|offer| Arc::new(Entry::new(offer.skill(), hub.name.clone().into(), Default::default()))),
                ),
                Err(error) => errors.push(Error::from(error)),
            }
        }
        if errors.len() == hubs.len() {
            return Err(errors.swap_remove(0));
        }
        let offered = Snapshot::new(Scan { entries, diagnostics: Vec::new() }, &[]);
        let found = offered
            .search(request, limit, Caller::User)
            .matches
            .into_iter()
            .filter(|found| found.is_relevant() || request.trim().is_empty());
        let matches = found.filter_map(|found| {
            let (entry, _) = offered.get(&found.name)?;
            let (version, hub) = (entry.skill.version.clone(), entry.path.display().to_string());
            Some(HubMatch {
                name: found.name,
                description: found.description,
                version,
                hub,
                score: found.score,
                why: found.why,
            })
        });
        Ok(HubSearch { matches: matches.collect(), errors })
    }

    /// Uploads the skills at or below `path` to a hub that is a jineng server. Gives its answer to each.
    pub fn publish(&self, path: &Path, chosen: Option<&String>, progress: Progress<'_>) -> Result<Vec<Value>, Error> {
        let [hub] = &self.chosen_hubs(chosen.cloned().as_slice())?[..] else {
            return Err(Error::invalid("several hubs are configured", "choose one with `--hub NAME`"));
        };
        let hubs = [
            self.hubs(),
            vec![Hub {
                token: std::env::var("JINENG_TOKEN").ok().filter(|_| chosen.is_some_and(|named| named.contains("://"))),
                ..hub.clone()
            }],
        ]
        .concat();
        let fetcher = Fetcher { hubs: &hubs, base: Path::new(""), progress };
        Ok(Listing::open(path)?
            .packages()?
            .iter()
            .map(|package| fetcher.publish(hub, package))
            .collect::<Result<_, _>>()?)
    }
}

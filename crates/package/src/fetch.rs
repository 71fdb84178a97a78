//! Opening a source, as it is now or as it was locked.

use jineng_text::ErrorCode;
use url::Url;

use crate::address::without_credentials;
use crate::archive;
use crate::error::Error;
use crate::fetcher::Fetcher;
use crate::git::Repository;
use crate::hub::HubEntry;
use crate::listing::FileListing;
use crate::package::{Candidate, Package, no_skill};
use crate::source::{PackageSource, Pin, SourceRequest};
use crate::tree::{Tree, TreeFile, sha256};

/// An open source.
pub struct Fetched {
    /// What it turned out to be, without credentials.
    pub source: PackageSource,
    /// Its skills. Those of a hub have only a name and a description until they are taken.
    pub candidates: Vec<Candidate>,
    content: FetchedContent,
}

enum FetchedContent {
    Files(FileListing, Pin),
    HubEntries(Vec<HubEntry>),
}

impl Fetcher<'_> {
    /// The source as it is now.
    pub fn open(&self, request: &SourceRequest) -> Result<Fetched, Error> {
        let Some(mut source) = request.source.clone() else {
            return self.in_hubs(request.skill.as_deref().unwrap_or_default());
        };
        (self.progress)(&source.to_string());
        let mut folder = request.folder.as_str();
        let (listing, pin) = match &mut source {
            PackageSource::Path { path } => (FileListing::open(&self.base.join(path))?, Pin::default()),
            PackageSource::Hub { url } => return self.index(url).map(|offers| Fetched::of_hub(url, offers)),
            PackageSource::Url { url } if names_a_file(url) => self.file(url, None)?,
            PackageSource::Url { url } => return self.unknown_address(url),
            PackageSource::Git { url, reference } => {
                let repository = Repository::new(url)?;
                if request.starts_with_ref && !folder.is_empty() {
                    let (named, rest) = repository.split_ref(folder)?;
                    reference.get_or_insert(named.into());
                    folder = rest;
                }
                let commit = repository.fetch(reference.as_deref(), false, self.progress)?;
                (FileListing::of_commit(&repository, &commit)?, Pin { commit: Some(commit), ..Pin::default() })
            }
        };
        Fetched::of_files(source, listing, pin, folder)
    }

    /// The source as it was pinned, as far as it can be.
    pub fn open_pinned(&self, source: &PackageSource, pin: &Pin) -> Result<Fetched, Error> {
        (self.progress)(&source.to_string());
        let (listing, pin) = match (source, pin) {
            (PackageSource::Git { url, .. }, Pin { commit: Some(commit), .. }) => {
                let repository = Repository::new(url)?;
                let commit = repository.fetch(Some(commit), false, self.progress)?;
                (FileListing::of_commit(&repository, &commit)?, pin.clone())
            }
            // The files' own hashes decide, so an archive that was only packed again will do.
            (PackageSource::Url { url }, _) | (_, Pin { artifact: Some(url), .. }) => {
                (self.file(url, None)?.0, pin.clone())
            }
            _ => return self.open(&source.clone().into()),
        };
        Fetched::of_files(source.clone(), listing, pin, "")
    }

    /// One skill of an open source, with its files.
    pub fn take(&self, fetched: &Fetched, candidate: &Candidate) -> Result<(Package, Pin), Error> {
        match &fetched.content {
            FetchedContent::Files(listing, pin) => Ok((listing.package(candidate)?, pin.clone())),
            FetchedContent::HubEntries(offers) => {
                let offer = offers
                    .iter()
                    .find(|offer| offer.name == candidate.name())
                    .ok_or_else(|| no_skill(candidate.name()))?;
                let (listing, pin) = self.file(&offer.url, Some(offer))?;
                let package = listing.packages()?.swap_remove(0);
                // Otherwise a hub's harmless entry could take the place of any installed skill.
                if jineng_skill::name::slug(&package.skill.name) != jineng_skill::name::slug(&offer.name) {
                    return Err(Error::package(format!(
                        "the hub lists `{}`, and the package is named `{}`",
                        offer.name, package.skill.name
                    )));
                }
                Ok((package, Pin { artifact: Some(without_credentials(&offer.url)), ..pin }))
            }
        }
    }

    /// An archive or a lone SKILL.md.
    fn file(&self, address: &str, offer: Option<&HubEntry>) -> Result<(FileListing, Pin), Error> {
        let download = self.download(address)?;
        let digest = sha256([&download.bytes[..]]);
        if let Some(offer) = offer.filter(|offer| !offer.digest.eq_ignore_ascii_case(&digest)) {
            let message = format!("the download of `{}` does not have the digest that the index gives", offer.name);
            return Err(Error::new(
                ErrorCode::DigestMismatch,
                message,
                "nothing was changed; try again, or tell the hub's owner",
            ));
        }
        let path = Url::parse(address).map(|url| jineng_net::decoded_path(&url)).unwrap_or_default();
        let name = offer
            .map(|offer| offer.name.as_str())
            .or(path.rsplit('/').find(|part| !part.eq_ignore_ascii_case("SKILL.md")))
            .unwrap_or_default();
        let is_text = offer.map_or(path.to_lowercase().ends_with(".md"), |offer| offer.kind == "skill-md");
        let listing = match is_text && !download.bytes.trim_ascii_start().to_ascii_lowercase().starts_with(b"<!doctype")
        {
            true => FileListing::of_tree(name, Tree([("SKILL.md".into(), TreeFile::plain(download.bytes))].into())),
            false => archive::unpack(&download.bytes, name),
        };
        Ok((listing?, Pin { digest: Some(digest), ..Pin::default() }))
    }

    /// An address that does not say what it is: a site with an index, an archive, or a repository.
    fn unknown_address(&self, address: &str) -> Result<Fetched, Error> {
        let at_path = self.index_below(address)?;
        if let Ok((index, offers)) = at_path {
            return Ok(Fetched::of_hub(&index, offers));
        }
        let url = address.to_owned();
        if self.download(address).is_ok_and(|download| archive::is_one(&download.bytes)) {
            let (listing, pin) = self.file(address, None)?;
            return Fetched::of_files(PackageSource::Url { url }, listing, pin, "");
        }
        let as_git = self.open(&PackageSource::Git { url, reference: None }.into());
        if as_git.as_ref().is_err_and(|error| error.code == ErrorCode::FetchFailed) {
            let top = Url::parse(address).and_then(|url| url.join("/")).map(String::from).unwrap_or_default();
            return self.index_below(&top)?.map(|(index, offers)| Fetched::of_hub(&index, offers)).map_err(|cause| {
                Error {
                    message: format!(
                        "{} is no archive or repository, and has no index of skills: {}",
                        without_credentials(address),
                        cause.message
                    ),
                    ..cause
                }
            });
        }
        as_git
    }

    fn in_hubs(&self, name: &str) -> Result<Fetched, Error> {
        for hub in self.hubs {
            // A hub that is down is not passed over, or a later one could answer for its names.
            let (index, offers) = self.offers(hub)?;
            let fetched = Fetched::of_hub(&index, offers);
            if fetched.candidates.iter().any(|candidate| candidate.answers_to(name)) {
                return Ok(fetched);
            }
        }
        let hint = "find one with `jineng hub search`; hubs are named under [hubs] in config.toml";
        Err(Error::new(
            ErrorCode::UnknownSkill,
            format!("`{name}` is no path here, and no configured hub has it"),
            hint,
        ))
    }
}

impl Fetched {
    fn of_files(source: PackageSource, listing: FileListing, pin: Pin, folder: &str) -> Result<Self, Error> {
        let candidates = listing.candidates(folder);
        let source = source.without_credentials();
        if candidates.is_empty() {
            return Err(no_skill(format!("{source} {folder}").trim_end()));
        }
        Ok(Self { source, candidates, content: FetchedContent::Files(listing, pin) })
    }

    fn of_hub(index: &str, offers: Vec<HubEntry>) -> Self {
        let candidate =
            |offer: &HubEntry| Candidate { path: offer.name.clone(), skill: Ok(offer.skill()), is_nested: false };
        Self {
            source: PackageSource::Hub { url: without_credentials(index) },
            candidates: offers.iter().map(candidate).collect(),
            content: FetchedContent::HubEntries(offers),
        }
    }

    /// The skills of these names, or with none all that are not inside another.
    pub fn choose(&self, names: &[String]) -> Result<Vec<&Candidate>, Error> {
        if names.iter().all(|name| name == "*") {
            return Ok(self.candidates.iter().filter(|candidate| !candidate.is_nested).collect());
        }
        let find = |name: &String| {
            let by_name = self
                .candidates
                .iter()
                .find(|candidate| jineng_skill::name::key(candidate.name()) == jineng_skill::name::key(name));
            by_name.or_else(|| self.candidates.iter().find(|candidate| candidate.answers_to(name))).ok_or_else(|| {
                let all = || self.candidates.iter().map(Candidate::name);
                let near = Some(jineng_text::nearest(name, all()))
                    .filter(|near| !near.is_empty())
                    .unwrap_or_else(|| all().take(30).collect());
                Error::new(
                    ErrorCode::UnknownSkill,
                    format!("{} has no skill named `{name}`", self.source),
                    format!("it has {}", near.join(", ")),
                )
            })
        };
        let mut chosen = names.iter().map(find).collect::<Result<Vec<_>, _>>()?;
        chosen.sort_by_key(|candidate| &candidate.path);
        chosen.dedup_by_key(|candidate| &candidate.path);
        Ok(chosen)
    }
}

fn names_a_file(address: &str) -> bool {
    Url::parse(address)
        .is_ok_and(|url| archive::is_named_like_one(url.path()) || url.path().to_lowercase().ends_with(".md"))
}

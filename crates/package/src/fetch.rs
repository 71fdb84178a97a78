//! Opening a source, either at its latest version or at the version in the lock file.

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

/// A source that has been opened, with the skills that were found in it.
pub struct Fetched {
    /// The source with its actual type, and without credentials.
    pub source: PackageSource,
    /// The skills in the source. A hub's skills have only a name and a description until [`Fetcher::take`] downloads
    /// them.
    pub candidates: Vec<Candidate>,
    content: FetchedContent,
}

enum FetchedContent {
    Files(FileListing, Pin),
    HubEntries(Vec<HubEntry>),
}

impl Fetcher<'_> {
    /// Opens the latest version of a source.
    pub fn open(&self, request: &SourceRequest) -> Result<Fetched, Error> {
        let Some(mut source) = request.source.clone() else {
            return self.find_in_hubs(request.skill.as_deref().unwrap_or_default());
        };
        (self.progress)(&source.to_string());
        let mut folder = request.folder.as_str();
        let (listing, pin) = match &mut source {
            PackageSource::Path { path } => (FileListing::open(&self.base.join(path))?, Pin::default()),
            PackageSource::Hub { url } => return self.index(url).map(|entries| Fetched::from_hub(url, entries)),
            PackageSource::Url { url } if names_a_file(url) => self.download_listing(url, None)?,
            PackageSource::Url { url } => return self.open_unknown_address(url),
            PackageSource::Git { url, reference } => {
                let repository = Repository::new(url)?;
                if request.starts_with_ref && !folder.is_empty() {
                    let (named, rest) = repository.split_ref(folder)?;
                    reference.get_or_insert(named.into());
                    folder = rest;
                }
                let commit = repository.fetch(reference.as_deref(), false, self.progress)?;
                (FileListing::from_commit(&repository, &commit)?, Pin { commit: Some(commit), ..Pin::default() })
            }
        };
        Fetched::from_files(source, listing, pin, folder)
    }

    /// Opens the pinned version of a source. A source that cannot be pinned, such as a folder, is opened as it is now.
    pub fn open_pinned(&self, source: &PackageSource, pin: &Pin) -> Result<Fetched, Error> {
        (self.progress)(&source.to_string());
        let (listing, pin) = match (source, pin) {
            (PackageSource::Git { url, .. }, Pin { commit: Some(commit), .. }) => {
                let repository = Repository::new(url)?;
                let commit = repository.fetch(Some(commit), false, self.progress)?;
                (FileListing::from_commit(&repository, &commit)?, pin.clone())
            }
            // The caller checks the hash of each file, so the digest is not checked here. An archive that was repacked
            // with the same files is therefore accepted.
            (PackageSource::Url { url }, _) | (_, Pin { artifact: Some(url), .. }) => {
                (self.download_listing(url, None)?.0, pin.clone())
            }
            _ => return self.open(&source.clone().into()),
        };
        Fetched::from_files(source.clone(), listing, pin, "")
    }

    /// Reads one skill and its files from an opened source.
    pub fn take(&self, fetched: &Fetched, candidate: &Candidate) -> Result<(Package, Pin), Error> {
        match &fetched.content {
            FetchedContent::Files(listing, pin) => Ok((listing.package(candidate)?, pin.clone())),
            FetchedContent::HubEntries(entries) => {
                let entry = entries
                    .iter()
                    .find(|entry| entry.name == candidate.name())
                    .ok_or_else(|| no_skill(candidate.name()))?;
                let (listing, pin) = self.download_listing(&entry.url, Some(entry))?;
                let package = listing.packages()?.swap_remove(0);
                // Without this check, a hub entry that looks harmless could replace any installed skill.
                if jineng_skill::name::slug(&package.skill.name) != jineng_skill::name::slug(&entry.name) {
                    return Err(Error::package(format!(
                        "the hub lists `{}`, and the package is named `{}`",
                        entry.name, package.skill.name
                    )));
                }
                Ok((package, Pin { artifact: Some(without_credentials(&entry.url)), ..pin }))
            }
        }
    }

    /// Downloads an archive or a single SKILL.md. If it comes from a hub, its digest must match the hub's entry.
    fn download_listing(&self, address: &str, entry: Option<&HubEntry>) -> Result<(FileListing, Pin), Error> {
        let download = self.download(address)?;
        let digest = sha256([&download.bytes[..]]);
        if let Some(entry) = entry.filter(|entry| !entry.digest.eq_ignore_ascii_case(&digest)) {
            let message = format!("the download of `{}` does not have the digest that the index gives", entry.name);
            return Err(Error::new(
                ErrorCode::DigestMismatch,
                message,
                "nothing was changed; try again, or tell the hub's owner",
            ));
        }
        let path = Url::parse(address).map(|url| jineng_net::decoded_path(&url)).unwrap_or_default();
        let name = entry
            .map(|entry| entry.name.as_str())
            .or(path.rsplit('/').find(|part| !part.eq_ignore_ascii_case("SKILL.md")))
            .unwrap_or_default();
        let is_text = entry.map_or(path.to_lowercase().ends_with(".md"), |entry| entry.kind == "skill-md");
        let listing = match is_text && !download.bytes.trim_ascii_start().to_ascii_lowercase().starts_with(b"<!doctype")
        {
            true => FileListing::of_tree(name, Tree([("SKILL.md".into(), TreeFile::plain(download.bytes))].into())),
            false => archive::unpack(&download.bytes, name),
        };
        Ok((listing?, Pin { digest: Some(digest), ..Pin::default() }))
    }

    /// Opens a URL that does not show its type. It may be a site with an index, an archive or a git repository.
    fn open_unknown_address(&self, address: &str) -> Result<Fetched, Error> {
        let at_path = self.index_below(address)?;
        if let Ok((index, entries)) = at_path {
            return Ok(Fetched::from_hub(&index, entries));
        }
        let url = address.to_owned();
        if self.download(address).is_ok_and(|download| archive::has_signature(&download.bytes)) {
            let (listing, pin) = self.download_listing(address, None)?;
            return Fetched::from_files(PackageSource::Url { url }, listing, pin, "");
        }
        let as_git = self.open(&PackageSource::Git { url, reference: None }.into());
        if as_git.as_ref().is_err_and(|error| error.code == ErrorCode::FetchFailed) {
            let top = Url::parse(address).and_then(|url| url.join("/")).map(String::from).unwrap_or_default();
            return self.index_below(&top)?.map(|(index, entries)| Fetched::from_hub(&index, entries)).map_err(
                |cause| Error {
                    message: format!(
                        "{} is not an archive or a repository, and has no index of skills: {}",
                        without_credentials(address),
                        cause.message
                    ),
                    ..cause
                },
            );
        }
        as_git
    }

    fn find_in_hubs(&self, name: &str) -> Result<Fetched, Error> {
        for hub in self.hubs {
            // An unreachable hub is an error. If it were skipped, a later hub could supply another skill of the same
            // name.
            let (index, entries) = self.offers(hub)?;
            let fetched = Fetched::from_hub(&index, entries);
            if fetched.candidates.iter().any(|candidate| candidate.matches_name(name)) {
                return Ok(fetched);
            }
        }
        let hint = "find one with `jineng hub search`; hubs are configured under [hubs] in config.toml";
        Err(Error::new(
            ErrorCode::UnknownSkill,
            format!("`{name}` is not a local path, and no configured hub has it"),
            hint,
        ))
    }
}

impl Fetched {
    fn from_files(source: PackageSource, listing: FileListing, pin: Pin, folder: &str) -> Result<Self, Error> {
        let candidates = listing.candidates(folder);
        let source = source.without_credentials();
        if candidates.is_empty() {
            return Err(no_skill(format!("{source} {folder}").trim_end()));
        }
        Ok(Self { source, candidates, content: FetchedContent::Files(listing, pin) })
    }

    fn from_hub(index: &str, entries: Vec<HubEntry>) -> Self {
        let candidate =
            |entry: &HubEntry| Candidate { path: entry.name.clone(), skill: Ok(entry.skill()), is_nested: false };
        Self {
            source: PackageSource::Hub { url: without_credentials(index) },
            candidates: entries.iter().map(candidate).collect(),
            content: FetchedContent::HubEntries(entries),
        }
    }

    /// Returns the skills with these names. With no names, or only `*`, it returns every skill that is not inside
    /// another.
    pub fn choose(&self, names: &[String]) -> Result<Vec<&Candidate>, Error> {
        if names.iter().all(|name| name == "*") {
            return Ok(self.candidates.iter().filter(|candidate| !candidate.is_nested).collect());
        }
        let find = |name: &String| {
            let by_name = self
                .candidates
                .iter()
                .find(|candidate| jineng_skill::name::key(candidate.name()) == jineng_skill::name::key(name));
            by_name.or_else(|| self.candidates.iter().find(|candidate| candidate.matches_name(name))).ok_or_else(|| {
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

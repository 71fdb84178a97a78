//! Opening a source, either at its latest version or at the version in the lock file.

use jineng_text::ErrorCode;
use url::Url;

use crate::address::without_credentials;
use crate::archive;
use crate::candidates::Candidate;
use crate::contents::SourceFiles;
use crate::error::{Error, no_skill};
use crate::fetched::{Fetched, FetchedContent};
use crate::fetcher::Fetcher;
use crate::git::Repository;
use crate::hub::HubEntry;
use crate::listing::FileListing;
use crate::omission::Omission;
use crate::package::Package;
use crate::plugins::{Plugin, PluginPlace};
use crate::source::{PackageSource, Pin, SourceRequest};
use crate::tree::{Tree, TreeFile, sha256};
use crate::versions;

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
        Ok(from_listing(source, listing, pin, folder))
    }

    /// Narrows an opened source to one of its plugins. A plugin that its marketplace keeps elsewhere is fetched from there.
    pub fn open_plugin(&self, marketplace: Fetched, name: &str) -> Result<Fetched, Error> {
        let into_files = |fetched: Fetched| match fetched.content {
            FetchedContent::Files(files, pin) => Ok((fetched.source, files, pin)),
            FetchedContent::HubEntries(_) => {
                Err(Error::new(ErrorCode::SourceInvalid, "a hub has no plugins", "choose a skill with `--skill`"))
            }
        };
        let (source, files, pin) = into_files(marketplace)?;
        let (plugin, source, files, pin) = match files.plugins.find(name, &source)? {
            PluginPlace::Here(plugin) => (plugin.clone(), source, files, pin),
            PluginPlace::Elsewhere(request, listed) => {
                let (source, files, pin) = into_files(self.open(&request)?)?;
                let root = files.listing.existing(&request.folder).ok_or_else(|| no_skill(&request.folder))?;
                (Plugin::new(&files.listing, name, &root, listed, false), source, files, pin)
            }
        };
        let other_parts = plugin.report_other_parts(&files.listing);
        let mut fetched = Fetched::from_files(source, files, pin, &plugin.folders);
        fetched.omissions.extend(other_parts);
        Ok(fetched)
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
        Ok(from_listing(source.clone(), listing, pin, ""))
    }

    /// Reads one skill exactly as it is in an opened source. `range` chooses among the versions that a hub has.
    pub(crate) fn take(
        &self,
        fetched: &Fetched,
        candidate: &Candidate,
        range: Option<&str>,
    ) -> Result<(Package, Pin), Error> {
        let entries = match &fetched.content {
            FetchedContent::Files(files, pin) => return Ok((files.listing.package(candidate)?, pin.clone())),
            FetchedContent::HubEntries(entries) => entries,
        };
        let latest =
            entries.iter().find(|entry| entry.name == candidate.name()).ok_or_else(|| no_skill(candidate.name()))?;
        let entry = range.map_or(Ok(latest.clone()), |range| at_version(latest, range))?;
        let (listing, pin) = if entry.kind.is_empty() {
            (self.download_files(&entry)?, Pin::default())
        } else {
            let (listing, pin) = self.download_listing(&entry.url, Some(&entry))?;
            (listing, Pin { artifact: Some(without_credentials(&entry.url)), ..pin })
        };
        let mut package = listing.package(listing.candidates("").first().ok_or_else(|| no_skill(&entry.name))?)?;
        let newest =
            latest.releases.first().filter(|newest| range.is_some() && Some(&newest.version) != entry.version.as_ref());
        let notes = newest.map(|newest| format!("the newest version is {}", newest.version)).or(entry.reused_version());
        package.omissions.extend(notes.map(|note| Omission::new("other_version", &entry.name, &note)));
        Ok((package, pin))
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
            return Ok(from_listing(PackageSource::Url { url }, listing, pin, ""));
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

fn from_listing(source: PackageSource, listing: FileListing, pin: Pin, folder: &str) -> Fetched {
    Fetched::from_files(source, SourceFiles::new(listing).into(), pin, &[folder.into()])
}

/// Returns the entry as it was when the best version in the range was published.
fn at_version(entry: &HubEntry, range: &str) -> Result<HubEntry, Error> {
    let Some(release) = versions::best(&entry.releases, range) else {
        let known = Vec::from_iter(entry.releases.iter().take(30).map(|release| release.version.as_str())).join(", ");
        let hint =
            if known.is_empty() { "it lists no versions, so name none".into() } else { format!("it has {known}") };
        return Err(Error::new(
            ErrorCode::UnknownSkill,
            format!("the hub has no version {range} of `{}`", entry.name),
            hint,
        ));
    };
    let version = Some(release.version.clone());
    Ok(HubEntry { url: release.url.clone(), digest: release.digest.clone(), version, ..entry.clone() })
}

fn names_a_file(address: &str) -> bool {
    Url::parse(address)
        .is_ok_and(|url| archive::is_named_like_one(url.path()) || url.path().to_lowercase().ends_with(".md"))
}

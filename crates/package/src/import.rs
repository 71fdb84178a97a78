//! Importing the `skills-lock.json` that `npx skills` writes. That file records a hash but no commit, so the history of
//! each repository is searched for a version with that hash.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use jineng_skill::name;
use jineng_text::ErrorCode;
use serde::Deserialize;

use crate::error::Error;
use crate::fetcher::Fetcher;
use crate::git::Repository;
use crate::install::step::{DesiredState, Step};
use crate::listing::FileListing;
use crate::lockfile::{self, Locked};
use crate::source::{PackageSource, Pin, SourceRequest};
use crate::tree::{Tree, sha256};

/// The name of the file that is imported.
pub const FILE: &str = lockfile::NPX_SKILLS_FILE;
const MAX_COMMITS: usize = 200;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NpxLockEntry {
    source: String,
    source_url: Option<String>,
    #[serde(rename = "ref")]
    reference: Option<String>,
    skill_path: Option<String>,
    #[serde(default)]
    computed_hash: String,
}

/// Returns an install step for each skill in the file.
pub fn plan(path: &Path, fetcher: &Fetcher<'_>) -> Result<Vec<Step>, Error> {
    let unusable = |cause: String| {
        Error::new(
            ErrorCode::LockInvalid,
            format!("{} cannot be imported: {cause}", path.display()),
            "add its skills with `jineng add`",
        )
    };
    let file = jineng_text::parse_json(&std::fs::read(path).map_err(Error::io(path))?).map_err(unusable)?;
    let skills =
        BTreeMap::<String, NpxLockEntry>::deserialize(&file["skills"]).map_err(|error| unusable(error.to_string()))?;
    Ok(skills
        .into_iter()
        .map(|(name, entry)| {
            entry.step(&name, fetcher).unwrap_or_else(|error| Step::new(&name::folder(&name), Err(error)))
        })
        .collect())
}

impl NpxLockEntry {
    fn step(&self, name: &str, fetcher: &Fetcher<'_>) -> Result<Step, Error> {
        let mut request = SourceRequest::parse(self.source_url.as_ref().unwrap_or(&self.source), |_| false)?;
        if let Some(PackageSource::Git { reference, .. }) = &mut request.source {
            *reference = self.reference.clone().or(reference.take());
        }
        let fetched = fetcher.open(&request)?;
        let folder = self.skill_path.as_deref().map(|path| path.trim_end_matches("SKILL.md").trim_end_matches('/'));
        let by_path = fetched.candidates.iter().find(|candidate| Some(&*candidate.path) == folder);
        let candidate = by_path.map_or_else(|| fetched.choose(&[name.into()]).map(|chosen| chosen[0]), Ok)?;
        let mut version = fetcher.take(&fetched, candidate, None)?;
        if let Some(PackageSource::Git { url, reference }) = request.source.filter(|_| !self.matches(&version.0.tree)) {
            let repository = Repository::new(&url)?;
            let newest = repository.fetch(reference.as_deref(), true, fetcher.progress)?;
            let older = repository.history(&newest, &candidate.path, MAX_COMMITS)?.into_iter().find_map(|commit| {
                let listing = FileListing::from_commit(&repository, &commit).ok()?;
                let package = listing.package(listing.candidates(&candidate.path).first()?).ok()?;
                self.matches(&package.tree).then(|| (package, Pin { commit: Some(commit), ..Pin::default() }))
            });
            version = older.unwrap_or(version);
        }
        let (package, pin) = version;
        let note: Option<String> = (!self.matches(&package.tree))
            .then(|| "no version of the source has the hash in the file, so the newest is used".into());
        let locked = Locked::new(&package, fetched.source.clone(), pin, BTreeSet::new());
        let notes = note.into_iter().chain(package.omissions.iter().map(|omission| omission.message.clone()));
        Ok(Step {
            notes: notes.collect(),
            ..Step::new(&name::folder(&package.skill.name), Ok(DesiredState::Version(locked.into(), package.tree)))
        })
    }

    /// Returns whether the files have the recorded hash. `npx skills` hashes each path and its content, with the paths
    /// sorted by JavaScript's `localeCompare`. This function reproduces that order for ASCII names.
    fn matches(&self, tree: &Tree) -> bool {
        let weight = |c: char| {
            " _-,;:!?.'\"()[]{}@*/\\&#%+=~$".find(c).map_or(100 + u32::from(c.to_ascii_lowercase()), |at| at as u32)
        };
        let mut files = Vec::from_iter(&tree.0);
        files.sort_by_cached_key(|(path, _)| Vec::from_iter(path.chars().map(weight)));
        sha256(files.into_iter().flat_map(|(path, file)| [path.as_bytes(), &file.bytes]))
            == format!("sha256:{}", self.computed_hash)
    }
}

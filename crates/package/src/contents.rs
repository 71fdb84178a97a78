//! The skills of a folder, an archive or a commit, with what is needed to read each of them whole.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use jineng_skill::name;

use crate::candidates::{Candidate, PassedOver, report_passed_over};
use crate::error::{Error, no_skill};
use crate::listing::{FileListing, is_within};
use crate::mentions::SkillPlace;
use crate::omission::Omission;
use crate::package::Package;
use crate::plugins::Plugins;

/// The skills that are packed, converted or published together.
#[derive(Debug, Clone)]
pub struct PackageSet {
    /// The skills, each with the shared files that it refers to.
    pub packages: Vec<Package>,
    /// What was left out of the set or of one of its skills.
    pub omissions: Vec<Omission>,
}

/// Returns the name of the folder that a skill is installed in.
pub(crate) type FolderLookup<'a> = &'a mut dyn FnMut(&Candidate) -> String;

pub(crate) struct SourceFiles {
    pub listing: FileListing,
    pub plugins: Plugins,
    all: OnceCell<Vec<Candidate>>,
}

impl FileListing {
    /// Reads every skill that is not passed over. Fails if there is none, or if any of them cannot be loaded.
    pub fn packages(self) -> Result<PackageSet, Error> {
        let files = SourceFiles::new(self);
        let mut omissions = files.omissions(&[String::new()], files.all());
        let mut packages = Vec::new();
        for candidate in files.all().iter().filter(|candidate| candidate.passed_over.is_none()) {
            let mut package = files.listing.package(candidate)?;
            files.make_whole(&mut package, &mut |other| name::folder(other.name()));
            let is_absent = |path: &&String| {
                files
                    .all()
                    .iter()
                    .any(|other| other.path == **path && other.passed_over.is_some_and(|why| why != PassedOver::Copy))
            };
            package.omissions.extend(Omission::of_all(
                "skill_missing",
                package.siblings.iter().filter(is_absent),
                |list| format!("it needs skills that were left out, and would get any other of the same name: {list}"),
            ));
            let named = |omission: &Omission| Omission {
                message: format!("{}: {}", candidate.name(), omission.message),
                ..omission.clone()
            };
            omissions.extend(package.omissions.iter().map(named));
            packages.push(package);
        }
        match packages.is_empty() {
            true => Err(nothing_taken(&files.listing.name, &omissions)),
            false => Ok(PackageSet { packages, omissions }),
        }
    }
}

impl PackageSet {
    /// Returns the skills, after logging each omission as a warning.
    pub fn with_warnings(self) -> Vec<Package> {
        self.omissions.iter().for_each(|omission| tracing::warn!("{}", omission.message));
        self.packages
    }
}

impl SourceFiles {
    pub fn new(listing: FileListing) -> Self {
        Self { plugins: Plugins::read(&listing), listing, all: OnceCell::new() }
    }

    /// Returns every skill of the source. They are parsed only when they are first needed.
    pub fn all(&self) -> &[Candidate] {
        self.all.get_or_init(|| self.listing.candidates(""))
    }

    /// Reports what is left out when the `candidates` in `folders` are installed.
    pub fn omissions(&self, folders: &[String], candidates: &[Candidate]) -> Vec<Omission> {
        let listing = &self.listing;
        let submodules = listing.missing_submodules(|path| {
            folders.iter().any(|folder| is_within(path, folder) || is_within(folder, path))
                && !listing.is_in_skill(path)
        });
        let names = Omission::of_all("names_read_as_gbk", &listing.read_as_gbk, |list| {
            format!("the archive was made on Windows without UTF-8 names, so they were read as Chinese (GBK): {list}")
        });
        report_passed_over(candidates)
            .chain([submodules, listing.links_that_leave(folders), names].into_iter().flatten())
            .collect()
    }

    /// Brings in the files that a skill refers to, and finds the other skills that it refers to.
    pub fn make_whole(&self, package: &mut Package, folder_of: FolderLookup<'_>) {
        let path = package.path.clone();
        self.place(&path).make_whole(package, &mut |target| {
            let can_own = |other: &&Candidate| {
                other.path == path || !other.path.is_empty() && other.passed_over != Some(PassedOver::Nested)
            };
            let owners = self.all().iter().filter(can_own).filter(|other| is_within(target, &other.path));
            let owner = owners.max_by_key(|other| other.path.len())?;
            Some((owner.path.clone(), folder_of(owner)))
        });
        // In Claude Code, a skill calls another of its plugin as `PLUGIN:NAME`.
        let Some(plugin) = self.plugins.of_skill(&path) else { return };
        let body = package.skill.body();
        for (at, prefix) in body.match_indices(&format!("{}:", plugin.name)) {
            let called = body[at + prefix.len()..].split(|c: char| !c.is_ascii_alphanumeric() && c != '-').next();
            let is_in_plugin = |other: &&Candidate| plugin.folders.iter().any(|folder| is_within(&other.path, folder));
            let sibling = self.all().iter().filter(is_in_plugin).find(|other| Some(other.name()) == called);
            package.siblings.extend(sibling.map(|other| other.path.clone()).filter(|other| *other != path));
        }
    }

    /// Repeats the moves that a lock file records.
    pub fn apply_moves(&self, package: &mut Package, moved: BTreeMap<String, String>) -> Result<(), Error> {
        let path = package.path.clone();
        self.place(&path).apply_moves(package, moved)
    }

    fn place<'a>(&'a self, folder: &'a str) -> SkillPlace<'a> {
        let above_skills = folder.rsplit_once("/skills/").map_or("", |(above, _)| above);
        let plugin_root = self.plugins.of_skill(folder).map_or(above_skills, |plugin| &plugin.root);
        SkillPlace { listing: &self.listing, folder, plugin_root }
    }
}

/// Returns the error for a source from which no skill is taken, with the reasons.
pub(crate) fn nothing_taken(place: &str, omissions: &[Omission]) -> Error {
    let error = no_skill(place);
    match omissions {
        [] => error,
        _ => Error {
            message: format!("no skill is taken from `{place}`"),
            hint: Vec::from_iter(omissions.iter().map(|omission| omission.message.as_str())).join(". "),
            ..error
        },
    }
}

//! Turns the skills of one source into steps: it names each skill, makes it whole, and adds the skills that it needs.

use std::collections::{BTreeMap, BTreeSet};

use jineng_skill::{NeedField, SkillNeed, lint, name};

use super::location::InstallLocation;
use super::step::{DesiredState, Step};
use crate::candidates::{Candidate, PassedOver};
use crate::contents::SourceFiles;
use crate::error::Error;
use crate::fetched::Fetched;
use crate::fetcher::Fetcher;
use crate::listing::{FileListing, shared_depth};
use crate::lockfile::{Lock, Locked};
use crate::omission::Omission;
use crate::package::Package;
use crate::source::PackageSource;

/// What is to be installed from a source, and how.
pub(super) struct WantedSkill<'a> {
    pub candidate: &'a Candidate,
    pub folder: String,
    pub range: Option<String>,
    pub clients: BTreeSet<String>,
    pub needed_by: BTreeSet<String>,
}

pub(super) struct Preparer<'a> {
    location: &'a InstallLocation,
    fetcher: &'a Fetcher<'a>,
    fetched: &'a Fetched,
    /// The source as the lock file names it.
    source: PackageSource,
    lock: &'a Lock,
    /// The folder of each skill of this source that is installed or planned, by its path in the source.
    folders: BTreeMap<String, String>,
    /// The skills that the prepared ones need, each with the folder of the one that needs it.
    needed: Vec<(&'a Candidate, String)>,
}

impl<'a> Preparer<'a> {
    pub fn new(
        location: &'a InstallLocation,
        fetcher: &'a Fetcher<'a>,
        fetched: &'a Fetched,
        source: PackageSource,
        lock: &'a Lock,
    ) -> Self {
        let installed =
            lock.0.iter().filter(|(_, locked)| locked.source.is_same_place(&source) && fetched.files().is_some());
        let folders = installed.map(|(folder, locked)| (locked.path.clone(), folder.clone())).collect();
        Self { location, fetcher, fetched, source, lock, folders, needed: Vec::new() }
    }

    /// Chooses a skill's folder: the `given` name, or its own, or `PLUGIN-NAME` if a skill of another plugin has its own.
    pub fn assign_folder(&mut self, candidate: &Candidate, given: Option<&str>) -> String {
        let own = name::folder(candidate.name());
        let plugin = self.fetched.plugin_at(&candidate.path).filter(|plugin| {
            let mut holders = self.folders.iter().filter(|(_, folder)| name::key(folder) == name::key(&own));
            candidate.passed_over != Some(PassedOver::Copy)
                && holders.any(|(path, _)| self.fetched.plugin_at(path).is_some_and(|other| other != *plugin))
        });
        let qualified = plugin.map(|plugin| name::folder(&format!("{plugin}-{own}")));
        let folder = given.map(String::from).or(qualified).unwrap_or(own);
        self.folders.insert(candidate.path.clone(), folder.clone());
        folder
    }

    /// Returns the step that installs one skill.
    pub fn step(&mut self, wanted: WantedSkill<'a>) -> Result<Step, Error> {
        let WantedSkill { candidate, mut folder, range, clients, needed_by } = wanted;
        (self.fetcher.progress)(candidate.name());
        let (mut package, pin) = self.fetcher.take(self.fetched, candidate, range.as_deref())?;
        let own = name::folder(&package.skill.name);
        // A hub lists a skill under the standard form of its name. If the skill has quite another name, it gets the listed
        // one, or else an entry that looks harmless could replace any installed skill.
        if folder == name::folder(candidate.name()) && name::slug(&package.skill.name) == name::slug(candidate.name()) {
            folder.clone_from(&own);
        }
        self.folders.insert(candidate.path.clone(), folder.clone());
        let unmet = self.find_needs(&mut package, candidate, &folder);
        let mut notes = Vec::from_iter(package.omissions.iter().chain(&unmet).map(|omission| omission.message.clone()));
        notes.extend(
            (!package.left_out.is_empty())
                .then(|| format!("left out because they hold credentials: {}", package.left_out.join(", "))),
        );
        let renamed_from = (folder != own).then(|| candidate.name().to_owned());
        if renamed_from.is_some() {
            notes.push(format!("its name in the source is `{}`", package.skill.name));
            package.rename(&folder)?;
        }
        let locked =
            Locked { range, renamed_from, needed_by, ..Locked::new(&package, self.source.clone(), pin, clients) };
        Ok(Step { notes, ..Step::new(&folder, Ok(DesiredState::Version(locked.into(), package.tree))) })
    }

    /// Adds a step for each skill that those in `steps` need, directly or not, unless a skill of its name is installed. Each is
    /// planned once, so a cycle ends. With `install` off, the skills are only named in notes.
    pub fn add_needed(&mut self, steps: &mut Vec<Step>, install: bool) {
        while let Some((candidate, by)) = self.needed.pop() {
            let folder = self.folder_of(candidate);
            let planned = steps.iter_mut().find(|step| name::slug(&step.name) == name::slug(&folder));
            if let Some(Ok(DesiredState::Version(locked, _))) = planned.map(|step| &mut step.target) {
                locked.needed_by.extend((!locked.needed_by.is_empty()).then_some(by));
                continue;
            }
            let has_step = steps.iter().any(|step| name::slug(&step.name) == name::slug(&folder));
            let Some(asker) = steps.iter_mut().find(|step| step.name == by) else { continue };
            let Ok(DesiredState::Version(locked, _)) = &asker.target else { continue };
            if self.is_installed(&folder) {
                let note = self.difference(candidate, &folder).filter(|note| !asker.notes.contains(note));
                asker.notes.extend(note);
                continue;
            } else if !install || has_step {
                asker.notes.push(format!("it needs the skill `{folder}`, which is not installed"));
                continue;
            }
            let clients = locked.clients.clone();
            match self.step(WantedSkill {
                candidate,
                folder: folder.clone(),
                range: None,
                clients,
                needed_by: [by].into(),
            }) {
                Ok(step) => steps.push(step),
                Err(error) => asker
                    .notes
                    .push(format!("it needs the skill `{folder}`, which cannot be installed: {}", error.message)),
            }
        }
    }

    /// Makes the package whole, and queues the skills that it needs. Reports what the source cannot supply.
    fn find_needs(&mut self, package: &mut Package, candidate: &Candidate, folder: &str) -> Vec<Omission> {
        let fetched = self.fetched;
        let mut needs = package.skill.needs();
        match fetched.files() {
            Some(files) => files.make_whole(package, &mut |other| self.folder_of(other)),
            None => SourceFiles::new(FileListing::default()).make_whole(package, &mut |other| other.name().into()),
        }
        let linked_folders = package.siblings.iter().filter_map(|path| self.folders.get(path));
        let is_found = |name: &&str| linked_folders.clone().any(|folder| folder == name);
        let unfound = package.skill.linked_siblings().filter(|name| !is_found(name));
        needs.extend(unfound.map(|name| SkillNeed { name: name.into(), field: NeedField::Skills }));
        let linked = package.siblings.iter().filter_map(|path| fetched.all().iter().find(|other| other.path == *path));
        self.needed.extend(linked.map(|other| (other, folder.into())));
        let mut absent = BTreeSet::new();
        for need in needs {
            // Of several skills with the name, the nearest is meant.
            let matches = fetched
                .all()
                .iter()
                .filter(|other| other.matches_name(&need.name) && other.passed_over != Some(PassedOver::Fixture));
            match matches.rev().max_by_key(|other| shared_depth(&other.path, &candidate.path)) {
                Some(other) if other.passed_over == Some(PassedOver::Nested) => {}
                Some(other) => self.needed.push((other, folder.into())),
                None if jineng_library::is_surely_skill(&need) && !self.is_installed(&name::folder(&need.name)) => {
                    _ = absent.insert(need.name)
                }
                None => {}
            }
        }
        let absent = Omission::of_all("skill_missing", absent, |list| {
            format!("it needs skills that are neither in its source nor installed here: {list}")
        });
        absent.into_iter().chain(self.missing_beside_lone_file(package)).collect()
    }

    /// Reports the files that a SKILL.md which was downloaded alone refers to.
    fn missing_beside_lone_file(&self, package: &Package) -> Option<Omission> {
        let is_lone =
            package.tree.0.len() == 1 && matches!(self.source, PackageSource::Url { .. } | PackageSource::Hub { .. });
        let paths =
            lint::references(if is_lone { package.skill.text() } else { "" }).into_iter().map(|found| found.path);
        Omission::of_all("file_left_out", paths.filter(|path| !path.starts_with("../")), |list| {
            format!("only its SKILL.md was downloaded, which refers to {list}; add its folder or repository instead")
        })
    }

    /// Returns a note if the installed skill in `folder` may not be the one that is needed.
    fn difference(&self, needed: &Candidate, folder: &str) -> Option<String> {
        let Some(locked) =
            self.lock.find(folder).map(|(_, locked)| locked).filter(|locked| locked.source.is_same_place(&self.source))
        else {
            return Some(format!("it needs `{folder}`, and the installed skill of that name is not from its source"));
        };
        let files = self.fetched.files()?.listing.extract(&needed.path).ok()?.0;
        let is_behind = files.0.keys().any(|path| !locked.files.contains_key(path));
        is_behind
            .then(|| format!("it needs `{folder}`, which has new files in the source; run `jineng update {folder}`"))
    }

    fn folder_of(&mut self, candidate: &Candidate) -> String {
        self.folders.get(&candidate.path).cloned().unwrap_or_else(|| self.assign_folder(candidate, None))
    }

    fn is_installed(&self, folder: &str) -> bool {
        self.location.root.join(folder).join("SKILL.md").exists()
    }
}

//! Finding the skills in a source, and deciding which of them are taken when the user names none.

use std::collections::{BTreeMap, BTreeSet};

use jineng_skill::{CODEX_FILE, META_FILES, Skill, name};

use crate::error::Error;
use crate::listing::{FileListing, ListedItem, folders_above, is_within, join, parent};
use crate::omission::Omission;
use crate::tree::Tree;

const ENTRY_FILES: [&str; 3] = ["SKILL.md", "skill.md", "Skill.md"];
const FIXTURE_FOLDERS: [&str; 5] = ["fixtures", "__fixtures__", "test-fixtures", "testdata", "__tests__"];

/// A skill that was found in a source. Only the files that define it have been read.
#[derive(Debug, Clone)]
pub struct Candidate {
    /// The skill's folder in the source. It is empty for a skill at the top level.
    pub path: String,
    /// The parsed skill, or the reason why it cannot be loaded.
    pub skill: Result<Skill, Error>,
    /// Why the skill is installed only if it is asked for.
    pub passed_over: Option<PassedOver>,
}

/// The reasons for which a skill is not installed with the rest of its source.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PassedOver {
    /// It is inside another skill, and so is installed as part of that skill.
    Nested,
    /// Its authors marked it as being for themselves.
    Internal,
    /// It is input for the source's tests.
    Fixture,
    /// Its SKILL.md is a link to nothing.
    Dangling,
    /// Another skill has the same name and content.
    Copy,
    /// Another skill has the same name, and other content.
    Twin,
}

impl Candidate {
    /// Returns the skill's name, or the name of its folder if the skill cannot be loaded.
    pub fn name(&self) -> &str {
        self.skill.as_ref().map_or(self.path.rsplit('/').next().unwrap_or_default(), |skill| &skill.name)
    }

    /// Returns whether a user who writes `wanted` means this skill.
    pub fn matches_name(&self, wanted: &str) -> bool {
        // A hub lists a Chinese name in Latin letters, and has the original name among the triggers.
        let has_trigger = self.skill.as_ref().is_ok_and(|skill| skill.triggers.iter().any(|own| own == wanted));
        (has_trigger && name::slug(wanted) == self.name())
            || [self.name(), self.path.rsplit('/').next().unwrap_or_default(), &self.path]
                .iter()
                .any(|own| name::key(own) == name::key(wanted))
    }

    fn is_internal(&self) -> bool {
        let flag = self.skill.as_ref().ok().and_then(|skill| skill.metadata.get("internal"));
        flag.is_some_and(|flag| *flag == true || *flag == "true")
    }
}

impl FileListing {
    /// Returns every skill at or below `folder`. See [`Self::candidates_in`].
    pub fn candidates(&self, folder: &str) -> Vec<Candidate> {
        self.candidates_in(&[folder.into()])
    }

    /// Returns every skill at or below the folders, with those that are passed over last.
    ///
    /// Repositories often have a copy of a skill for each client, so only one skill is taken for each name. A copy
    /// outside dot folders is preferred, and then the one with the shortest path from the top.
    pub(crate) fn candidates_in(&self, folders: &[String]) -> Vec<Candidate> {
        let places = self.skill_folders(folders);
        let has_ordinary = places.values().any(|route| !is_in_tests(route));
        let mut found = Vec::from_iter(places.keys().map(|path| self.candidate(path)));
        for candidate in &mut found {
            let route = &places[&candidate.path];
            let is_asked_for = folders.contains(&candidate.path) || places.len() == 1 && parent(route).is_empty();
            let is_fixture = parent(route).split('/').any(|part| FIXTURE_FOLDERS.contains(&part));
            candidate.passed_over = match () {
                () if is_asked_for => None,
                () if folders_above(&candidate.path).any(|path| places.contains_key(path)) => Some(PassedOver::Nested),
                () if self.is_skill(&candidate.path) && self.entry_file(&candidate.path).is_none() => {
                    Some(PassedOver::Dangling)
                }
                () if candidate.is_internal() => Some(PassedOver::Internal),
                () if is_fixture || has_ordinary && is_in_tests(route) => Some(PassedOver::Fixture),
                () => None,
            };
        }
        found.sort_by_cached_key(|Candidate { path, .. }| (is_in_dot_folder(path), path.split('/').count()));
        let mut firsts = BTreeMap::new();
        for Candidate { path, skill, passed_over } in found.iter_mut().filter(|found| found.passed_over.is_none()) {
            let (path, Ok(skill)) = (&*path, &*skill) else { continue };
            let Some(&(first_path, first)) = firsts.get(&name::key(&skill.name)) else {
                firsts.insert(name::key(&skill.name), (path, skill));
                continue;
            };
            // The copies for each client differ in their settings, so only their words are compared.
            let is_copy = (&first.description, first.body()) == (&skill.description, skill.body())
                && (is_in_dot_folder(path) || self.extract(path).ok() == self.extract(first_path).ok());
            *passed_over = Some(if is_copy { PassedOver::Copy } else { PassedOver::Twin });
        }
        found.sort_by(|a, b| (a.passed_over.is_some(), &a.path).cmp(&(b.passed_over.is_some(), &b.path)));
        found
    }

    /// Returns the real folder of each skill, with the route by which it is reached from one of `folders`.
    fn skill_folders(&self, folders: &[String]) -> BTreeMap<String, String> {
        let mut places = BTreeMap::new();
        let mut pending =
            Vec::from_iter(folders.iter().filter_map(|folder| Some((self.existing(folder)?, String::new()))));
        let mut visited = BTreeSet::new();
        while let Some((folder, route)) = pending.pop() {
            if !visited.insert(folder.clone()) {
                continue;
            }
            for relative in self.below(&folder) {
                let path = join(&folder, relative);
                if is_entry_file(&path) {
                    let route = join(&route, relative);
                    places.entry(parent(&path).to_owned()).or_insert_with(|| parent(&route).to_owned());
                } else if matches!(self.items.get(&path), Some(ListedItem::Link(_))) && !self.is_in_skill(&path) {
                    let target =
                        self.existing(&path).filter(|real| !is_within(&folder, real) && !is_within(real, &folder));
                    pending.extend(target.map(|real| (real, join(&route, relative))));
                }
            }
        }
        places
    }

    /// Returns whether a folder above `path` has a SKILL.md.
    pub(crate) fn is_in_skill(&self, path: &str) -> bool {
        folders_above(path).any(|folder| self.is_skill(folder))
    }

    pub(crate) fn is_skill(&self, folder: &str) -> bool {
        ENTRY_FILES.iter().any(|file| self.items.contains_key(&join(folder, file)))
    }

    fn entry_file(&self, folder: &str) -> Option<String> {
        ENTRY_FILES.iter().find_map(|file| self.existing(&join(folder, file)))
    }

    fn candidate(&self, path: &str) -> Candidate {
        let defines = |name: &&str| {
            META_FILES.iter().chain(&["SKILL.md", CODEX_FILE]).any(|known| known.eq_ignore_ascii_case(name))
        };
        let files = self.below(path).filter(defines).map(|name| Ok((name.to_owned(), self.read(&join(path, name))?)));
        let skill = files
            .collect::<Result<_, Error>>()
            .and_then(|files| Tree(files).skill(if path.is_empty() { &self.name } else { path }));
        Candidate { path: path.into(), skill, passed_over: None }
    }
}

/// Reports the skills that are passed over. A nested skill and an exact copy are no loss, and are not reported.
pub(crate) fn report_passed_over(candidates: &[Candidate]) -> impl Iterator<Item = Omission> {
    let kinds = [
        (PassedOver::Twin, "twin_left_out", "another skill has the same name"),
        (PassedOver::Dangling, "link_left_out", "their SKILL.md is a link to nothing in the source"),
        (PassedOver::Internal, "internal_left_out", "their authors marked them as internal"),
        (PassedOver::Fixture, "fixture_left_out", "they are test fixtures"),
    ];
    kinds.into_iter().filter_map(|(kind, code, reason)| {
        let paths = candidates.iter().filter(|found| found.passed_over == Some(kind)).map(|found| &found.path);
        Omission::of_all(code, paths, |list| format!("skills were left out because {reason}: {list}"))
    })
}

pub(crate) fn is_entry_file(path: &str) -> bool {
    path.rsplit('/').next().is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md"))
}

pub(crate) fn is_in_dot_folder(path: &str) -> bool {
    path.split('/').any(|part| part.starts_with('.'))
}

/// Returns whether a skill is below a folder of tests. Below `skills`, such a folder is a category.
fn is_in_tests(route: &str) -> bool {
    parent(route).split('/').take_while(|part| *part != "skills").any(|part| matches!(part, "test" | "tests"))
}

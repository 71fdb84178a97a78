//! What setting up a skill would install, as a person is shown it.

use std::fmt::Write;

use jineng_text::{clip, one_line};
use serde::{Deserialize, Serialize};

use crate::requirement::{Ecosystem, Requirement};

/// How many missing packages are named in one sentence.
const MAX_NAMED: usize = 12;

/// The user's corrections to the list of packages. They are remembered for the skill.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SetupChoices {
    /// The names of packages to leave out.
    pub skip: Vec<String>,
    /// More packages to install: `NAME` for Python, and `npm:NAME` for Node, each with an optional version.
    pub with: Vec<String>,
}

/// Whether a skill's scripts have their packages.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SetupState {
    /// The skill needs no package that jineng could install.
    NothingNeeded,
    /// It has no environment, or one that no longer has what it needs.
    NotSetUp,
    /// Its environment has everything on the list.
    Ready,
}

/// The packages that a skill needs, and whether it has them.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct SetupPlan {
    /// Whether the packages are installed.
    pub state: SetupState,
    /// What setting it up installs.
    pub packages: Vec<Requirement>,
    /// The names of the packages that its scripts would not find now.
    pub missing: Vec<String>,
    /// What was left out, and anything else that the user should know.
    pub notes: Vec<String>,
    /// Whether a file that declares packages could not be read, so that the list may lack some.
    #[serde(rename = "incomplete")]
    pub is_incomplete: bool,
    #[serde(skip)]
    pub(crate) choices: SetupChoices,
    #[serde(skip)]
    pub(crate) has_scripts: bool,
}

impl SetupChoices {
    /// Adds newer choices. Each one undoes an earlier choice about the same package.
    pub(crate) fn update(&mut self, newer: &Self) {
        let is_about =
            |spec: &String, name: &str| Requirement::parse_typed(spec, "").is_some_and(|found| found.is_named(name));
        let replaced = newer.with.iter().filter_map(|spec| Some(Requirement::parse_typed(spec, "")?.name));
        let names = Vec::from_iter(replaced.chain(newer.skip.clone()));
        self.with.retain(|spec| !names.iter().any(|name| is_about(spec, name)));
        self.skip.retain(|name| !newer.skip.contains(name) && !newer.with.iter().any(|spec| is_about(spec, name)));
        self.with.extend_from_slice(&newer.with);
        self.skip.extend_from_slice(&newer.skip);
    }
}

impl SetupPlan {
    /// Returns the sorted ids of the packages. Two plans with the same ids install the same things.
    pub fn ids(&self) -> Vec<String> {
        let mut ids = Vec::from_iter(self.packages.iter().map(Requirement::id));
        ids.sort();
        ids
    }

    /// Returns whether a package of this ecosystem is missing.
    pub fn lacks(&self, ecosystem: Ecosystem) -> bool {
        self.packages.iter().any(|package| package.ecosystem == ecosystem && self.missing.contains(&package.name))
    }

    /// Returns whether the skill has scripts that lack packages. A skill without scripts may only be describing them.
    pub fn affects_scripts(&self) -> bool {
        self.has_scripts && !self.missing.is_empty()
    }

    /// Returns the missing packages' names, for use in a sentence.
    pub fn missing_names(&self) -> String {
        let names = self.missing[..self.missing.len().min(MAX_NAMED)].join(", ");
        match self.missing.len().saturating_sub(MAX_NAMED) {
            0 => names,
            more => format!("{names} and {more} more"),
        }
    }

    /// Returns one line for each package, with where it was found, and then the notes.
    pub fn describe(&self) -> String {
        let width = self.packages.iter().map(|package| package.id().len().min(40)).max().unwrap_or(0);
        let mut text = String::new();
        for package in &self.packages {
            let kind = if package.guessed { "a guess: " } else { "from " };
            let _ = writeln!(text, "{:width$}  {kind}{}", package.id(), clip(&one_line(&package.source), 200));
        }
        if self.packages.iter().any(|package| package.guessed) {
            text += "A guess can name an unrelated package, so check any that you do not know.\n";
        }
        text.extend(self.notes.iter().map(|note| format!("Note: {note}.\n")));
        text
    }
}

//! A source that has been opened, and the choice of skills from it.

use jineng_skill::name;
use jineng_text::ErrorCode;

use crate::address::without_credentials;
use crate::candidates::{Candidate, PassedOver, is_in_dot_folder};
use crate::contents::{SourceFiles, nothing_taken};
use crate::error::{Error, nearest_or_first};
use crate::hub::HubEntry;
use crate::omission::Omission;
use crate::source::{PackageSource, Pin};

/// A source that has been opened, with the skills that were found in it.
pub struct Fetched {
    /// The source with its actual type, and without credentials.
    pub source: PackageSource,
    /// The skills in the part of the source that was asked for. A hub's skills have only a name and a description until
    /// they are downloaded.
    pub candidates: Vec<Candidate>,
    /// What is left out if the user names no skill.
    pub omissions: Vec<Omission>,
    /// The folders that were asked for, for messages.
    folders: String,
    pub(crate) content: FetchedContent,
}

pub(crate) enum FetchedContent {
    Files(Box<SourceFiles>, Pin),
    HubEntries(Vec<HubEntry>),
}

impl Fetched {
    pub(crate) fn from_files(source: PackageSource, files: Box<SourceFiles>, pin: Pin, folders: &[String]) -> Self {
        let mut candidates = if folders == [""] { files.all().to_vec() } else { files.listing.candidates_in(folders) };
        // Skills of one name in two plugins are different skills, and both are taken.
        let plugin = |candidate: &Candidate| files.plugins.of_skill(&candidate.path).map(|plugin| &plugin.name);
        for at in 0..candidates.len() {
            let twin = &candidates[at];
            let is_distinct =
                |other: &Candidate| plugin(twin).zip(plugin(other)).is_some_and(|(own, others)| own != others);
            let is_namesake =
                |other: &&Candidate| other.passed_over.is_none() && name::key(other.name()) == name::key(twin.name());
            if twin.passed_over == Some(PassedOver::Twin)
                && !is_in_dot_folder(&twin.path)
                && candidates.iter().filter(is_namesake).all(is_distinct)
            {
                candidates[at].passed_over = None;
            }
        }
        let mut omissions = files.omissions(folders, &candidates);
        for omission in &mut omissions {
            omission.message += match omission.code {
                "twin_left_out" => "; install one with `--skill PATH --as NAME`",
                "internal_left_out" | "fixture_left_out" => "; install one with `--skill PATH`",
                _ => "",
            };
        }
        omissions.extend(files.plugins.report_remote().filter(|_| folders == [""]));
        let content = FetchedContent::Files(files, pin);
        Self { source: source.without_credentials(), candidates, omissions, folders: folders.join(", "), content }
    }

    pub(crate) fn from_hub(index: &str, entries: Vec<HubEntry>) -> Self {
        let candidate =
            |entry: &HubEntry| Candidate { path: entry.name.clone(), skill: Ok(entry.skill()), passed_over: None };
        Self {
            source: PackageSource::Hub { url: without_credentials(index) },
            candidates: entries.iter().map(candidate).collect(),
            omissions: Vec::new(),
            folders: String::new(),
            content: FetchedContent::HubEntries(entries),
        }
    }

    /// Returns the skills with these names or paths. With no names, or only `*`, it returns every skill that is not passed
    /// over.
    pub fn choose(&self, names: &[String]) -> Result<Vec<&Candidate>, Error> {
        let takes_all = names.iter().all(|name| name == "*");
        let usual = Vec::from_iter(self.candidates.iter().filter(|candidate| candidate.passed_over.is_none()));
        if self.candidates.is_empty() || takes_all && usual.is_empty() {
            return Err(nothing_taken(format!("{} {}", self.source, self.folders).trim_end(), &self.omissions));
        } else if takes_all {
            return Ok(usual);
        }
        let mut chosen = names.iter().map(|name| self.find(name)).collect::<Result<Vec<_>, _>>()?;
        chosen.sort_by_key(|candidate| &candidate.path);
        chosen.dedup_by_key(|candidate| &candidate.path);
        Ok(chosen)
    }

    /// Reports the other skills that have the name of a chosen one, since the user may have meant one of those.
    pub fn namesakes(&self, chosen: &[&Candidate]) -> Option<Omission> {
        let is_namesake = |other: &&Candidate| {
            matches!(other.passed_over, None | Some(PassedOver::Twin))
                && chosen.iter().all(|one| one.path != other.path)
                && chosen.iter().any(|one| name::key(one.name()) == name::key(other.name()))
        };
        Omission::of_all("twin_left_out", self.candidates.iter().filter(is_namesake).map(|other| &other.path), |list| {
            format!("other skills have the same name: {list}; install one with `--skill PATH --as NAME`")
        })
    }

    /// Returns whether the source has a plugin of this name, and no such skill.
    pub fn is_only_plugin(&self, wanted: &str) -> bool {
        let is_plugin =
            self.files().is_some_and(|files| files.plugins.names().any(|name| name::key(name) == name::key(wanted)));
        is_plugin && !self.candidates.iter().any(|candidate| candidate.matches_name(wanted))
    }

    /// Returns every skill of the source, also those outside the part that was asked for.
    pub(crate) fn all(&self) -> &[Candidate] {
        self.files().map_or(&self.candidates, SourceFiles::all)
    }

    /// Returns the name of the plugin that has a skill in this folder.
    pub(crate) fn plugin_at(&self, path: &str) -> Option<&str> {
        Some(&self.files().filter(|files| files.listing.is_skill(path))?.plugins.of_skill(path)?.name)
    }

    pub(crate) fn files(&self) -> Option<&SourceFiles> {
        match &self.content {
            FetchedContent::Files(files, _) => Some(files),
            FetchedContent::HubEntries(_) => None,
        }
    }

    fn find(&self, wanted: &str) -> Result<&Candidate, Error> {
        let qualified =
            |candidate: &Candidate| Some(format!("{}:{}", self.plugin_at(&candidate.path)?, candidate.name()));
        let all = || self.candidates.iter();
        let found = all()
            .find(|candidate| name::key(candidate.name()) == name::key(wanted))
            .or_else(|| {
                all().find(|candidate| candidate.matches_name(wanted.trim_start_matches("./").trim_end_matches('/')))
            })
            .or_else(|| all().find(|candidate| qualified(candidate).as_deref() == Some(wanted)));
        found.ok_or_else(|| {
            let mut hint = format!("it has {}", nearest_or_first(wanted, all().map(Candidate::name)));
            let unread = self
                .omissions
                .iter()
                .filter(|omission| ["submodule_left_out", "link_left_out"].contains(&omission.code));
            hint.extend(unread.flat_map(|omission| [". Also, ", &omission.message]));
            Error::new(ErrorCode::UnknownSkill, format!("{} has no skill named `{wanted}`", self.source), hint)
        })
    }
}

//! What the router has learned from earlier requests, by the names of the skills that they led to.

use std::collections::BTreeSet;

use jineng_route::{History, Likeness, Query, Ranking};

use crate::Snapshot;

/// A shorter request, such as "yes, go on", leans on the conversation around it.
const TELLING_WORDS: f32 = 1.5;

/// Whether a request says enough by itself to be worth remembering.
pub fn is_telling(request: &str) -> bool {
    Query::new(request).words() >= TELLING_WORDS
}

/// A request, and the skill that it led to.
#[derive(Debug, Clone, Copy)]
pub struct Lesson<'a> {
    /// The request.
    pub text: &'a str,
    /// The skill's name.
    pub skill: &'a str,
    /// The router had put that skill forward itself, so it may only be hearing its own mistake again.
    pub is_weak: bool,
}

/// Earlier requests, indexed.
#[derive(Debug, Default)]
pub struct Learned {
    /// In order. A request's label is the position of its skill here.
    skills: Vec<String>,
    firm: History,
    weak: History,
}

/// How like one request is to the earlier ones, by the position of each active skill that has any.
#[derive(Debug, Default)]
pub(crate) struct Recalled {
    pub firm: Vec<(usize, Likeness)>,
    pub weak: Vec<(usize, Likeness)>,
}

impl Learned {
    /// Indexes the lessons. Their skills need not be installed.
    pub fn new(lessons: &[Lesson<'_>]) -> Self {
        let skills = Vec::from_iter(BTreeSet::from_iter(lessons.iter().map(|lesson| lesson.skill)));
        let [firm, weak] = [false, true].map(|is_weak| {
            let chosen = lessons.iter().filter(|lesson| lesson.is_weak == is_weak);
            History::new(chosen.map(|lesson| (skills.partition_point(|skill| *skill < lesson.skill), lesson.text)))
        });
        Self { skills: skills.into_iter().map(Into::into).collect(), firm, weak }
    }

    pub(crate) fn recall(&self, ranking: &Ranking<'_>, snapshot: &Snapshot) -> Recalled {
        let [firm, weak] = [&self.firm, &self.weak].map(|history| {
            let found = ranking.likeness(history).into_iter();
            found.filter_map(|(label, likeness)| Some((snapshot.position(&self.skills[label])?, likeness))).collect()
        });
        Recalled { firm, weak }
    }
}

impl Recalled {
    /// The cosine to the nearest request that is firm evidence for the skill.
    pub fn nearest_firm(&self, at: usize) -> f32 {
        self.firm.iter().find(|(skill, _)| *skill == at).map_or(0.0, |(_, likeness)| likeness.nearest)
    }

    pub fn speaks_for(&self, at: usize) -> bool {
        self.firm.iter().chain(&self.weak).any(|(skill, likeness)| *skill == at && likeness.boost > 0.0)
    }
}

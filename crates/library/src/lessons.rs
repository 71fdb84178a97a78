//! Indexes lessons, which are earlier requests paired with the names of the skills that they led to.

use std::collections::BTreeSet;

use jineng_route::{AnalysedQuery, HistoryMatch, Ranking, RequestHistory};

use crate::snapshot::Snapshot;

/// A request with fewer words, such as "yes, go on", makes sense only within its conversation.
const MIN_INFORMATIVE_WORDS: f32 = 1.5;

/// Returns whether a request says enough by itself to be worth remembering.
pub fn is_informative(request: &str) -> bool {
    AnalysedQuery::new(request).words() >= MIN_INFORMATIVE_WORDS
}

/// A request, and the skill that it led to.
#[derive(Debug, Clone, Copy)]
pub struct Lesson<'a> {
    /// The request.
    pub text: &'a str,
    /// The skill's name.
    pub skill: &'a str,
    /// True if the router itself had suggested the skill. That is weak evidence, because it may only repeat the
    /// router's own mistake.
    pub is_weak: bool,
}

/// An index of lessons, with strong and weak evidence kept apart.
#[derive(Debug, Default)]
pub struct LessonIndex {
    /// The skills' names, sorted. A request's label is the position of its skill in this list.
    skills: Vec<String>,
    strong: RequestHistory,
    weak: RequestHistory,
}

/// How closely one request resembles the lessons of each active skill that has any. Skills are given by position.
#[derive(Debug, Default)]
pub(crate) struct LessonMatches {
    pub strong: Vec<(usize, HistoryMatch)>,
    pub weak: Vec<(usize, HistoryMatch)>,
}

impl LessonIndex {
    /// Indexes the lessons. Their skills need not be installed.
    pub fn new(lessons: &[Lesson<'_>]) -> Self {
        let skills = Vec::from_iter(BTreeSet::from_iter(lessons.iter().map(|lesson| lesson.skill)));
        let [strong, weak] = [false, true].map(|is_weak| {
            let chosen = lessons.iter().filter(|lesson| lesson.is_weak == is_weak);
            RequestHistory::new(
                chosen.map(|lesson| (skills.partition_point(|skill| *skill < lesson.skill), lesson.text)),
            )
        });
        Self { skills: skills.into_iter().map(Into::into).collect(), strong, weak }
    }

    pub(crate) fn find_matches(&self, ranking: &Ranking<'_>, snapshot: &Snapshot) -> LessonMatches {
        let [strong, weak] = [&self.strong, &self.weak].map(|history| {
            let found = ranking.compare_with(history).into_iter();
            found
                .filter_map(|(label, history_match)| Some((snapshot.position(&self.skills[label])?, history_match)))
                .collect()
        });
        LessonMatches { strong, weak }
    }
}

impl LessonMatches {
    /// Returns the cosine similarity to the nearest earlier request that is strong evidence for the skill.
    pub fn nearest_strong(&self, at: usize) -> f32 {
        self.strong.iter().find(|(skill, _)| *skill == at).map_or(0.0, |(_, history_match)| history_match.nearest)
    }

    /// Returns whether any lesson, strong or weak, raises the skill's score.
    pub fn supports(&self, at: usize) -> bool {
        self.strong.iter().chain(&self.weak).any(|(skill, history_match)| *skill == at && history_match.boost > 0.0)
    }
}

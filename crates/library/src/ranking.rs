//! Scores a request against every active skill. An explicit `/name` counts most, then declared triggers, then the words
//! of the request and its similarity to earlier requests.

use jineng_route::{AnalysedQuery, Confidence, Ranking};
use jineng_text::clip;

use crate::entry::Caller;
use crate::lessons::LessonMatches;
use crate::query::{SearchQuery, slash_names};
use crate::snapshot::Snapshot;

/// How much of a request is read, in characters.
const MAX_QUERY_CHARS: usize = 10_000;
/// The amount that a declared trigger adds to a score, on a scale where the best word match scores 1.
const TRIGGER_BOOST: f32 = 1.0;
/// The least that naming a skill as `/name` adds to its score, on the same scale.
const EXPLICIT_BOOST: f32 = 10.0;

/// One request, scored against every active skill.
pub(crate) struct RankedRequest<'a> {
    pub ranking: Ranking<'a>,
    /// The skill that the request names as `/name`.
    pub named: Option<usize>,
    /// The triggers in the request, with their skills' positions.
    matched_triggers: Vec<(usize, &'a str)>,
    /// How closely the request resembles the earlier requests that led to each skill.
    pub lesson_matches: LessonMatches,
}

impl Snapshot {
    /// Scores every active skill for a request, and passes the result to `read`.
    pub(crate) fn route<T>(
        &self,
        request: SearchQuery<'_>,
        caller: Caller,
        read: impl FnOnce(RankedRequest<'_>) -> T,
    ) -> T {
        let router = self.router();
        let text = clip(request.text, MAX_QUERY_CHARS);
        let query = AnalysedQuery::new(&text);
        let mut ranking = router.index.rank_with(&query, request.similarity);
        let matched_triggers = router.matched_triggers(&query);
        let lesson_matches = request.learned.map(|learned| learned.find_matches(&ranking, self)).unwrap_or_default();
        lesson_matches.strong.iter().for_each(|&(at, history_match)| ranking.blend(at, history_match));
        for same_skill in matched_triggers.chunk_by(|a, b| a.0 == b.0) {
            ranking.boost(same_skill[0].0, TRIGGER_BOOST);
        }
        let named = slash_names(&text).find_map(|name| self.position(name));
        if let Some(at) = named.filter(|&at| self.active()[at].is_open_to(caller)) {
            // Earlier requests can lift another skill far above the best word match, so a fixed boost may not be
            // enough.
            let best = ranking.top(1, |_| true).first().map_or(0.0, |(_, score)| *score);
            ranking.boost(at, EXPLICIT_BOOST.max(best));
        }
        read(RankedRequest { ranking, named, matched_triggers, lesson_matches })
    }
}

impl RankedRequest<'_> {
    /// Returns whether the request asks for the skill directly, by its name or by a trigger.
    pub fn asks_for(&self, at: usize) -> bool {
        self.named == Some(at) || self.matched_triggers.iter().any(|(skill, _)| *skill == at)
    }

    pub fn confidence(&self, top: &[(usize, f32)]) -> Confidence {
        let by_words = self.ranking.confidence(top);
        let Some(&(first, _)) = top.first() else { return by_words };
        if self.named == Some(first) {
            return Confidence { any_fits: 1.0, first_fits: 1.0 };
        }
        // Confidence rises if the request has one of the skill's triggers, or resembles an earlier request for the
        // skill.
        let extra_evidence =
            if self.asks_for(first) { 0.5 } else { self.lesson_matches.nearest_strong(first).powi(2) * 0.9 };
        Confidence { any_fits: extra_evidence + (1.0 - extra_evidence) * by_words.any_fits, ..by_words }
    }

    /// Explains to a person why the skill matched.
    pub fn why(&self, at: usize) -> String {
        let named = (self.named == Some(at)).then(|| "named in the request".to_owned());
        let triggers = self
            .matched_triggers
            .iter()
            .filter(|(skill, _)| *skill == at)
            .map(|(_, text)| format!("trigger \"{text}\""));
        // A field may match a word through its translation, a synonym or a corrected spelling, and so not contain it.
        let words = ["name matches", "description matches", "instructions match"]
            .into_iter()
            .zip(self.ranking.shared_words(at));
        let words = words.filter(|(_, words)| !words.is_empty()).map(|(field, words)| {
            format!("{field} {}{}", words[..words.len().min(6)].join(", "), if words.len() > 6 { ", …" } else { "" })
        });
        let reasons: Vec<String> = named
            .into_iter()
            .chain(triggers)
            .chain(words)
            .chain(self.lesson_matches.supports(at).then(|| "like earlier requests".into()))
            .chain(self.ranking.is_near_in_meaning(at).then(|| "near in meaning".into()))
            .collect();
        if reasons.is_empty() { "no word in common".into() } else { reasons.join("; ") }
    }
}

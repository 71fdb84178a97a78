//! Routing a request to a skill: an explicit `/name`, then declared triggers, then words and earlier requests.

use jineng_route::{Confidence, Query, Ranking};
use jineng_text::clip;
use serde::Serialize;

use crate::learned::Recalled;
use crate::request::slash_names;
use crate::{Caller, Snapshot, Wish};

/// How much of a request is read, in characters.
const MAX_QUERY: usize = 10_000;
/// What a declared trigger adds, where the best match of words has 1.
const TRIGGER_BOOST: f32 = 1.0;
const EXPLICIT_BOOST: f32 = 10.0;
/// The lowest at which every routing set is right 85% of the time.
const ACTIVATE_FROM: f32 = 0.85;
/// The highest at which at most 5% of the requests that need a skill are told that there is none.
const SHORTLIST_FROM: f32 = 0.2;
/// Leaving out the matches that are less likely than this loses the right one for about one request in a hundred.
const PLAUSIBLE_FROM: f32 = 0.001;

/// What to do with a search's matches.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Decision {
    /// Load the first match.
    Activate,
    /// Let a model or a person choose among the matches.
    Shortlist,
    /// Probably no skill is meant for the request.
    None,
}

/// The answer to a search.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Found {
    /// What to do with the matches.
    pub decision: Decision,
    /// From 0 to 1: how likely it is that one of the skills is meant. It compares across requests and libraries.
    pub confidence: f32,
    /// Best first, whatever the decision.
    pub matches: Vec<Match>,
}

/// One skill that a search found.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Match {
    /// The skill's name.
    pub name: String,
    /// It compares only within one search, and is 0 for a skill that shares nothing with the request.
    pub score: f32,
    /// Why it matched, for a person to read.
    pub why: String,
    /// The skill's description.
    pub description: String,
    /// What the skill requires and this machine lacks.
    pub unavailable: Option<String>,
    /// Whether it is likely enough to be worth naming to a model that did not ask.
    #[doc(hidden)]
    #[serde(skip)]
    pub is_plausible: bool,
}

impl Found {
    /// Returns the matches that have something in common with the request, best first.
    pub fn relevant(&self) -> impl Iterator<Item = &Match> {
        self.matches.iter().filter(|found| found.is_relevant())
    }
}

impl Match {
    /// Returns whether the skill has anything in common with the request. Skills that do not are listed only to fill
    /// the requested number of matches.
    pub fn is_relevant(&self) -> bool {
        self.score > 0.0
    }
}

/// One request, scored against every active skill.
pub(crate) struct Routed<'a> {
    pub ranking: Ranking<'a>,
    /// The skill that the request names as `/name`.
    pub named: Option<usize>,
    /// The triggers in the request, with their skills' positions.
    fired: Vec<(usize, &'a str)>,
    /// How like the request is to those that led to each skill, by the skill's position.
    pub recalled: Recalled,
}

impl Snapshot {
    /// The best `limit` skills for a request, among those that `caller` may see.
    pub fn search<'a>(&self, request: impl Into<Wish<'a>>, limit: usize, caller: Caller) -> Found {
        self.route(request.into(), caller, |mut routed| {
            // A user sees every skill; being closed to users stops only invoking one by name.
            let visible = |at: usize| caller == Caller::User || self.active()[at].is_open_to(caller);
            // Confidence is judged before the list is arranged, which says nothing of how well the skills fit.
            let by_evidence = routed.ranking.top(limit.max(5), visible);
            let confidence = routed.confidence(&by_evidence);
            let first = by_evidence.first().map(|(at, _)| *at);
            let top = self.arrange(&mut routed, by_evidence, limit, &visible);
            let may_activate = |&(at, _): &(usize, f32)| {
                let entry = &self.active()[at];
                // Unless it is named, activating a skill is a model's choice, not the user's.
                let chooser = if routed.named == Some(at) { caller } else { Caller::Model };
                first == Some(at) && entry.is_open_to(chooser) && entry.unavailable().is_none()
            };
            let decision = match confidence {
                Confidence { first_fits: ACTIVATE_FROM.., .. } if top.first().is_some_and(may_activate) => {
                    Decision::Activate
                }
                Confidence { any_fits: SHORTLIST_FROM.., .. } => Decision::Shortlist,
                _ => Decision::None,
            };
            let best = top.first().map_or(0.0, |(_, score)| *score);
            let describe = |(at, score): (usize, f32)| {
                let entry = &self.active()[at];
                Match {
                    name: entry.skill.name.clone(),
                    score: rounded(score),
                    why: routed.why(at),
                    description: entry.skill.description.clone(),
                    unavailable: entry.unavailable(),
                    is_plausible: score > 0.0 && routed.ranking.chance(at, score / best) >= PLAUSIBLE_FROM,
                }
            };
            Found {
                decision,
                confidence: rounded(confidence.any_fits),
                matches: top.into_iter().take(limit).map(describe).collect(),
            }
        })
    }

    pub(crate) fn route<T>(&self, request: Wish<'_>, caller: Caller, read: impl FnOnce(Routed<'_>) -> T) -> T {
        let (router, text) = (self.router(), clip(request.text, MAX_QUERY));
        let query = Query::new(&text);
        let (mut ranking, fired) = (router.index.rank_with(&query, request.similarity), router.fired(&query));
        let recalled = request.learned.map(|learned| learned.recall(&ranking, self)).unwrap_or_default();
        recalled.firm.iter().for_each(|&(at, likeness)| ranking.blend(at, likeness));
        for same_skill in fired.chunk_by(|a, b| a.0 == b.0) {
            ranking.boost(same_skill[0].0, TRIGGER_BOOST);
        }
        let named = slash_names(&text).find_map(|name| self.position(name));
        if let Some(at) = named.filter(|&at| self.active()[at].is_open_to(caller)) {
            // Earlier requests can lift another skill far above the best match of words.
            let best = ranking.top(1, |_| true).first().map_or(0.0, |(_, score)| *score);
            ranking.boost(at, EXPLICIT_BOOST.max(best));
        }
        read(Routed { ranking, named, fired, recalled })
    }
}

impl Routed<'_> {
    /// Whether the request itself calls for the skill, by its name or by a trigger.
    pub fn calls_for(&self, at: usize) -> bool {
        self.named == Some(at) || self.fired.iter().any(|(skill, _)| *skill == at)
    }

    fn confidence(&self, top: &[(usize, f32)]) -> Confidence {
        let by_words = self.ranking.confidence(top);
        let Some(&(first, _)) = top.first() else { return by_words };
        if self.named == Some(first) {
            return Confidence { any_fits: 1.0, first_fits: 1.0 };
        }
        // Its author said that this phrase calls for it, or a request like this one did before.
        let vouched = if self.calls_for(first) { 0.5 } else { self.recalled.nearest_firm(first).powi(2) * 0.9 };
        Confidence { any_fits: vouched + (1.0 - vouched) * by_words.any_fits, ..by_words }
    }

    fn why(&self, at: usize) -> String {
        let named = (self.named == Some(at)).then(|| "named in the request".to_owned());
        let triggers =
            self.fired.iter().filter(|(skill, _)| *skill == at).map(|(_, text)| format!("trigger \"{text}\""));
        let words = ["name", "description", "instructions"].into_iter().zip(self.ranking.shared_words(at));
        let words = words.filter(|(_, words)| !words.is_empty()).map(|(field, words)| {
            format!(
                "{field} has {}{}",
                words[..words.len().min(6)].join(", "),
                if words.len() > 6 { ", …" } else { "" }
            )
        });
        let reasons: Vec<String> = named
            .into_iter()
            .chain(triggers)
            .chain(words)
            .chain(self.recalled.speaks_for(at).then(|| "like earlier requests".into()))
            .chain(self.ranking.is_near_in_meaning(at).then(|| "near in meaning".into()))
            .collect();
        if reasons.is_empty() { "no word in common".into() } else { reasons.join("; ") }
    }
}

fn rounded(value: f32) -> f32 {
    (value * 1e4).round() / 1e4
}

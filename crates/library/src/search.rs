//! Searches for the skills that fit a request, and decides whether the best match should be activated.

use jineng_route::Confidence;
use serde::Serialize;

use crate::entry::Caller;
use crate::query::SearchQuery;
use crate::snapshot::Snapshot;

/// The confidence needed to activate a skill. It is the lowest value at which activation is right 85% of the time on
/// every routing benchmark.
const ACTIVATE_THRESHOLD: f32 = 0.85;
/// The confidence needed for a shortlist. It is the highest value at which at most 5% of the requests that need a skill
/// are told that there is none.
const SHORTLIST_THRESHOLD: f32 = 0.2;
/// The probability below which a match is implausible. Leaving out such matches loses the right skill for about one
/// request in a hundred.
const PLAUSIBLE_THRESHOLD: f32 = 0.001;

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
    /// How likely it is that one of the skills fits, from 0 to 1. It is comparable across requests and libraries.
    pub confidence: f32,
    /// The matches, best first, whatever the decision.
    pub matches: Vec<Match>,
}

/// One skill that a search found.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Match {
    /// The skill's name.
    pub name: String,
    /// Comparable only within one search. It is 0 for a skill that shares nothing with the request.
    pub score: f32,
    /// Why it matched, for a person to read.
    pub why: String,
    /// The skill's description.
    pub description: String,
    /// What the skill requires and this machine lacks.
    pub unavailable: Option<String>,
    /// Whether the match is likely enough to suggest to a model that did not search for it.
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

impl Snapshot {
    /// Returns the best `limit` skills for a request, among those that `caller` may see.
    pub fn search<'a>(&self, request: impl Into<SearchQuery<'a>>, limit: usize, caller: Caller) -> Found {
        self.search_query(request.into(), limit, caller)
    }

    /// It is not generic, so that the ranking's loops are compiled in this crate, which is optimised for speed.
    fn search_query(&self, request: SearchQuery<'_>, limit: usize, caller: Caller) -> Found {
        self.route(request, caller, |mut ranked| {
            // A user sees every skill. `user-invocable: false` only stops a user from invoking a skill by name.
            let visible = |at: usize| caller == Caller::User || self.active()[at].is_open_to(caller);
            // Confidence is computed before the list is rearranged, because rearranging says nothing about how well the
            // skills fit.
            let by_evidence = ranked.ranking.top(limit.max(5), visible);
            let confidence = ranked.confidence(&by_evidence);
            let first = by_evidence.first().map(|(at, _)| *at);
            let top = self.arrange(&mut ranked, by_evidence, limit, &visible);
            let may_activate = |&(at, _): &(usize, f32)| {
                let entry = &self.active()[at];
                // Unless the request names the skill, activating it counts as a model's choice and not the user's.
                let chooser = if ranked.named == Some(at) { caller } else { Caller::Model };
                first == Some(at) && entry.is_open_to(chooser) && entry.unavailable().is_none()
            };
            let decision = match confidence {
                Confidence { first_fits: ACTIVATE_THRESHOLD.., .. } if top.first().is_some_and(may_activate) => {
                    Decision::Activate
                }
                Confidence { any_fits: SHORTLIST_THRESHOLD.., .. } => Decision::Shortlist,
                _ => Decision::None,
            };
            let best = top.first().map_or(0.0, |(_, score)| *score);
            let describe = |(at, score): (usize, f32)| {
                let entry = &self.active()[at];
                Match {
                    name: entry.skill.name.clone(),
                    score: rounded(score),
                    why: ranked.why(at),
                    description: entry.skill.description.clone(),
                    unavailable: entry.unavailable(),
                    is_plausible: score > 0.0 && ranked.ranking.chance(at, score / best) >= PLAUSIBLE_THRESHOLD,
                }
            };
            Found {
                decision,
                confidence: rounded(confidence.any_fits),
                matches: top.into_iter().take(limit).map(describe).collect(),
            }
        })
    }
}

fn rounded(value: f32) -> f32 {
    (value * 1e4).round() / 1e4
}

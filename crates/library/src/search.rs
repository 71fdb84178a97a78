//! Routing a request to a skill: an explicit `/name`, then declared triggers, then words.

use std::sync::Arc;

use jineng_route::{Confidence, Query, Ranking, is_ideograph};
use jineng_text::clip;
use serde::Serialize;

use crate::{Caller, Snapshot, Status};

/// How much of a request is read, in characters.
const MAX_QUERY: usize = 10_000;
/// What a declared trigger adds, where the best match of words has 1.
const TRIGGER_BOOST: f32 = 1.0;
const EXPLICIT_BOOST: f32 = 10.0;
/// The lowest at which every routing set is right 85% of the time.
const ACTIVATE_FROM: f32 = 0.87;
const SHORTLIST_FROM: f32 = 0.25;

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
}

/// A request, and if a model is there to tell, how near each active skill is to it in meaning.
#[derive(Debug, Clone)]
pub struct Wish<'a> {
    /// As it was written.
    pub text: &'a str,
    /// By position among the active skills. NaN stands for unknown.
    pub similarity: Option<Vec<f32>>,
}

impl<'a> From<&'a str> for Wish<'a> {
    fn from(text: &'a str) -> Self {
        Self { text, similarity: None }
    }
}

/// One request, scored against every active skill.
pub(crate) struct Routed<'a> {
    pub ranking: Ranking<'a>,
    /// The skill that the request names as `/name`.
    named: Option<usize>,
    /// The triggers in the request, with their skills' positions.
    fired: Vec<(usize, &'a str)>,
}

impl Snapshot {
    /// The best `limit` skills for a request, among those that `caller` may see.
    pub fn search<'a>(&self, request: impl Into<Wish<'a>>, limit: usize, caller: Caller) -> Found {
        self.route(request.into(), caller, |routed| {
            // A user sees every skill; being closed to users stops only invoking one by name.
            let visible = |at: usize| caller == Caller::User || self.active()[at].is_open_to(caller);
            let mut top = routed.ranking.top(limit.max(5), visible);
            let confidence = routed.confidence(&top);
            let may_activate = |&(at, _): &(usize, f32)| {
                let entry = &self.active()[at];
                // Unless it is named, activating a skill is a model's choice, not the user's.
                let chooser = if routed.named == Some(at) { caller } else { Caller::Model };
                entry.is_open_to(chooser) && entry.unavailable().is_none()
            };
            let decision = match confidence {
                Confidence { first_fits: ACTIVATE_FROM.., .. } if top.first().is_some_and(may_activate) => {
                    Decision::Activate
                }
                Confidence { any_fits: SHORTLIST_FROM.., .. } => Decision::Shortlist,
                _ => Decision::None,
            };
            top.truncate(limit);
            let describe = |(at, score): (usize, f32)| {
                let entry = &self.active()[at];
                let (name, description) = (entry.skill.name.clone(), entry.skill.description.clone());
                Match {
                    name,
                    score: rounded(score),
                    why: routed.why(at),
                    description,
                    unavailable: entry.unavailable(),
                }
            };
            Found {
                decision,
                confidence: rounded(confidence.any_fits),
                matches: top.into_iter().map(describe).collect(),
            }
        })
    }

    pub(crate) fn route<T>(&self, request: Wish<'_>, caller: Caller, read: impl FnOnce(Routed<'_>) -> T) -> T {
        let (router, text) = (self.router(), clip(request.text, MAX_QUERY));
        let query = Query::new(&text);
        let (mut ranking, fired) = (router.index.rank_with(&query, request.similarity), router.fired(&query));
        for same_skill in fired.chunk_by(|a, b| a.0 == b.0) {
            ranking.boost(same_skill[0].0, TRIGGER_BOOST);
        }
        let named = self.named_in(&text);
        if let Some(at) = named.filter(|&at| self.active()[at].is_open_to(caller)) {
            ranking.boost(at, EXPLICIT_BOOST);
        }
        read(Routed { ranking, named, fired })
    }

    /// The first `/name` that names an active skill.
    fn named_in(&self, request: &str) -> Option<usize> {
        let (entry, _) =
            slash_names(request).find_map(|name| self.get(name).filter(|(_, status)| *status == Status::Active))?;
        self.active().iter().position(|active| Arc::ptr_eq(active, entry))
    }
}

/// What may be meant by each `/word` that does not read as a path, as in "fix the /status endpoint".
fn slash_names(request: &str) -> impl Iterator<Item = &str> {
    const BEFORE_A_PATH: &str = "the a our my this in at to from under into on of get post put patch delete";
    const AFTER_A_PATH: [&str; 8] = ["endpoint", "route", "page", "folder", "directory", "接口", "目录", "页面"];
    request.match_indices(['/', '／']).flat_map(|(at, slash)| {
        let (before, rest) = (&request[..at], &request[at + slash.len()..]);
        let word = rest.split(|c: char| !c.is_alphanumeric() && !"-_./".contains(c)).next().unwrap_or_default();
        // Chinese may follow the name with no space.
        let names = [word, word.split(is_ideograph).next().unwrap_or(word)].map(|name| name.trim_end_matches('.'));
        let previous = before.trim_end_matches('`').split_whitespace().next_back().unwrap_or_default();
        let follows_path = before.ends_with(|c: char| c.is_ascii_alphanumeric() || "./:~".contains(c))
            || BEFORE_A_PATH.split(' ').any(|cue| previous.eq_ignore_ascii_case(cue));
        names.into_iter().filter(move |name| {
            let next = rest[name.len()..].trim_start_matches([' ', '`']);
            at == 0 || !follows_path && !AFTER_A_PATH.iter().any(|cue| next.starts_with(cue))
        })
    })
}

impl Routed<'_> {
    fn confidence(&self, top: &[(usize, f32)]) -> Confidence {
        let by_words = self.ranking.confidence(top);
        match top.first() {
            Some((_, EXPLICIT_BOOST..)) => Confidence { any_fits: 1.0, first_fits: 1.0 },
            // Its author said that this phrase calls for it.
            Some((first, _)) if self.fired.iter().any(|(at, _)| at == first) => {
                Confidence { any_fits: 0.5 + by_words.any_fits / 2.0, ..by_words }
            }
            _ => by_words,
        }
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
            .chain(self.ranking.is_near_in_meaning(at).then(|| "near in meaning".into()))
            .collect();
        if reasons.is_empty() { "no word in common".into() } else { reasons.join("; ") }
    }
}

fn rounded(value: f32) -> f32 {
    (value * 1e4).round() / 1e4
}

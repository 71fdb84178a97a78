//! Adjusts the order of a search's matches after they have been scored. Weak evidence from earlier requests adds a
//! little, near-duplicates move down to make room for other skills, and a built-in skill moves behind a user's skill
//! that also fits.

use crate::ranking::RankedRequest;
use crate::snapshot::Snapshot;

/// The number of best matches that are rearranged. It does not depend on the limit, so the pages of one search agree.
const WINDOW: usize = 64;
/// Weak evidence adds this share of its usual boost, and never more than this amount in total.
const WEAK_EVIDENCE_SHARE: f32 = 0.2;
/// The number of skills with nearly the same description that keep their places. Two may be a real choice, for example
/// between two platforms.
const DUPLICATES_KEPT: usize = 2;
/// The share of its score that each further near-duplicate keeps.
const DUPLICATE_SCORE_SHARE: f32 = 0.1;
/// For a user's skill to count as fitting, its name and description must match at least this share of what the built-in
/// skill's name and description match in the request.
const MIN_SUMMARY_SHARE: f32 = 0.2;
/// The user's skill must also have at least this probability of being right if there were no built-in skills.
const MIN_PROBABILITY: f32 = 0.25;
/// The ratio between the scores of successive built-in skills that are moved behind a user's skill.
const SCORE_STEP: f32 = 0.9995;

/// The positions of skills with their scores, best first.
type TopMatches = Vec<(usize, f32)>;

impl Snapshot {
    /// Returns the best matches in their final order. It may return more than `limit`. `by_evidence` holds at least the
    /// best `limit` matches in the order of the unadjusted ranking.
    pub(crate) fn arrange(
        &self,
        ranked: &mut RankedRequest<'_>,
        by_evidence: TopMatches,
        limit: usize,
        visible: &dyn Fn(usize) -> bool,
    ) -> TopMatches {
        let weak =
            Vec::from_iter(ranked.lesson_matches.weak.iter().filter(|(_, history_match)| history_match.boost > 0.0));
        let has_built_in = by_evidence.iter().any(|&(at, _)| self.yields_to_user_skills(&self.active()[at]));
        if weak.is_empty() && !has_built_in && self.surplus_duplicates(&by_evidence).is_empty() {
            return by_evidence;
        }
        weak.into_iter().for_each(|&(at, history_match)| {
            ranked.ranking.boost(at, WEAK_EVIDENCE_SHARE * history_match.boost.min(1.0))
        });
        let mut top = ranked.ranking.top(limit.max(WINDOW), visible);
        let matching = top.iter().take(WINDOW).take_while(|(_, score)| *score > 0.0).count();
        // A lowered score must stay above the scores of the matches that follow the window.
        let floor = if matching == WINDOW { top[WINDOW - 1].1 } else { 0.0 };
        let window = &mut top[..matching];
        for place in self.surplus_duplicates(window) {
            window[place].1 = floor + (window[place].1 - floor) * DUPLICATE_SCORE_SHARE;
        }
        self.lower_built_ins(ranked, window);
        window.sort_by(|a, b| b.1.total_cmp(&a.1));
        top
    }

    /// Returns the places in `top` of the matches that follow at least [`DUPLICATES_KEPT`] near-duplicates of
    /// themselves.
    fn surplus_duplicates(&self, top: &[(usize, f32)]) -> Vec<usize> {
        let mut groups: Vec<(usize, usize)> = Vec::new();
        let mut surplus = Vec::new();
        for (place, &(at, _)) in top.iter().enumerate() {
            let entry = &self.active()[at];
            match groups.iter_mut().find(|(first, _)| entry.is_near_duplicate_of(&self.active()[*first])) {
                Some((_, DUPLICATES_KEPT..)) => surplus.push(place),
                Some((_, members)) => *members += 1,
                None => groups.push((at, 1)),
            }
        }
        surplus
    }

    /// Moves each built-in skill behind the first of the user's skills that also fits the request.
    fn lower_built_ins(&self, ranked: &RankedRequest<'_>, top: &mut [(usize, f32)]) {
        let is_users = |at: usize| !self.yields_to_user_skills(&self.active()[at]);
        let Some(best_own) = top.iter().find(|(at, _)| is_users(*at)).map(|(_, score)| *score) else { return };
        // The loop runs backwards, so that built-in skills that move behind the same skill keep their order.
        let mut margin = SCORE_STEP.powi(WINDOW as i32);
        for place in (0..top.len()).rev() {
            let at = top[place].0;
            if is_users(at) || ranked.named == Some(at) {
                continue;
            }
            let fits =
                |&(own, score): &(usize, f32)| is_users(own) && self.fits_as_well(ranked, own, score / best_own, at);
            if let Some(own) = top.iter().position(fits) {
                // A user's skill with the same name takes the built-in skill's place, so that neither ends up behind
                // skills that fit less well.
                if self.active()[top[own].0].key == self.active()[at].own_key() {
                    top[own].1 = top[own].1.max(top[place].1);
                }
                top[place].1 = top[place].1.min(top[own].1 * margin);
                margin /= SCORE_STEP;
            }
        }
    }

    /// Returns whether the user's skill `own` could serve the request in place of the built-in one. `fraction` is its
    /// score divided by the best score among the user's skills.
    fn fits_as_well(&self, ranked: &RankedRequest<'_>, own: usize, fraction: f32, built_in: usize) -> bool {
        let [own_entry, built_in_entry] = [own, built_in].map(|at| &self.active()[at]);
        let summary_weight = ranked.ranking.summary_weight(own);
        if summary_weight <= 0.0 || own_entry.unavailable().is_some() {
            return false;
        }
        // A sample skill answers from invented documents, which is worse than no answer. One word in common is
        // therefore enough to put the user's skill first.
        let is_sample = built_in_entry.skill.metadata.contains_key("sample");
        let is_likely = || {
            !ranked.asks_for(built_in)
                && summary_weight >= MIN_SUMMARY_SHARE * ranked.ranking.summary_weight(built_in)
                && ranked.ranking.chance(own, fraction) >= MIN_PROBABILITY
        };
        is_sample || own_entry.key == built_in_entry.own_key() || is_likely()
    }
}

//! The order of a search's matches, beyond how well each fits: weak evidence counts a little, near-duplicates make
//! room for other skills, and a built-in skill gives way to one of the user's own.

use crate::Snapshot;
use crate::search::Routed;

/// How many of the best matches are arranged. It does not depend on the limit, so the pages of one search agree.
const WINDOW: usize = 64;
/// The share of its boost that weak evidence gives, and the most that this adds however much of it there is.
const WEAK: f32 = 0.2;
/// How many skills with nearly one description keep their places. Two may be a real choice, as for two platforms.
const DUPLICATES_KEPT: usize = 2;
/// The share of their scores that the others keep.
const DUPLICATE: f32 = 0.1;
/// A user's skill fits if its name and description hold this much of what the built-in one's do of the request, and
/// if it would have this chance of being right were there no built-in skills.
const STATED_SHARE: f32 = 0.2;
const LIKELY: f32 = 0.25;
/// The step between the scores of the built-in skills that give way.
const JUST_BELOW: f32 = 0.9995;

/// Skills by their positions, each with its score, best first.
type Top = Vec<(usize, f32)>;

impl Snapshot {
    /// At least the best `limit`. `by_evidence` is that many in the order of the ranking as it is.
    pub(crate) fn arrange(
        &self,
        routed: &mut Routed<'_>,
        by_evidence: Top,
        limit: usize,
        visible: &dyn Fn(usize) -> bool,
    ) -> Top {
        let weak = Vec::from_iter(routed.recalled.weak.iter().filter(|(_, likeness)| likeness.boost > 0.0));
        let has_built_in = by_evidence.iter().any(|&(at, _)| self.gives_way(&self.active()[at]));
        if weak.is_empty() && !has_built_in && self.surplus_duplicates(&by_evidence).is_empty() {
            return by_evidence;
        }
        weak.into_iter().for_each(|&(at, likeness)| routed.ranking.boost(at, WEAK * likeness.boost.min(1.0)));
        let mut top = routed.ranking.top(limit.max(WINDOW), visible);
        let matching = top.iter().take(WINDOW).take_while(|(_, score)| *score > 0.0).count();
        // Nothing may sink below what follows the window.
        let floor = if matching == WINDOW { top[WINDOW - 1].1 } else { 0.0 };
        let window = &mut top[..matching];
        for place in self.surplus_duplicates(window) {
            window[place].1 = floor + (window[place].1 - floor) * DUPLICATE;
        }
        self.lower_built_ins(routed, window);
        window.sort_by(|a, b| b.1.total_cmp(&a.1));
        top
    }

    /// The places of the matches that have enough near-duplicates before them.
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

    /// Puts each built-in skill behind the first of the user's own that fits the request too.
    fn lower_built_ins(&self, routed: &Routed<'_>, top: &mut [(usize, f32)]) {
        let is_own = |at: usize| !self.gives_way(&self.active()[at]);
        let Some(best_own) = top.iter().find(|(at, _)| is_own(*at)).map(|(_, score)| *score) else { return };
        // From the last, so that those that give way to the same skill keep their order.
        let mut margin = JUST_BELOW.powi(WINDOW as i32);
        for place in (0..top.len()).rev() {
            let at = top[place].0;
            if is_own(at) || routed.named == Some(at) {
                continue;
            }
            let fits =
                |&(own, score): &(usize, f32)| is_own(own) && self.fits_as_well(routed, own, score / best_own, at);
            if let Some(own) = top.iter().position(fits) {
                // A namesake takes the built-in skill's place, so that neither ends up behind skills that fit less.
                if self.active()[top[own].0].key == self.active()[at].own_key() {
                    top[own].1 = top[own].1.max(top[place].1);
                }
                top[place].1 = top[place].1.min(top[own].1 * margin);
                margin /= JUST_BELOW;
            }
        }
    }

    /// Whether the user's skill `own`, which has this `fraction` of the best score of theirs, could do for the request.
    fn fits_as_well(&self, routed: &Routed<'_>, own: usize, fraction: f32, built_in: usize) -> bool {
        let [own_entry, built_in_entry] = [own, built_in].map(|at| &self.active()[at]);
        let stated = routed.ranking.stated_weight(own);
        if stated <= 0.0 || own_entry.unavailable().is_some() {
            return false;
        }
        // An answer from invented documents is worse than none, so any word in common is enough against a sample.
        let is_sample = built_in_entry.skill.metadata.contains_key("sample");
        let is_likely = || {
            !routed.calls_for(built_in)
                && stated >= STATED_SHARE * routed.ranking.stated_weight(built_in)
                && routed.ranking.chance(own, fraction) >= LIKELY
        };
        is_sample || own_entry.key == built_in_entry.own_key() || is_likely()
    }
}

//! `search_skills`

use jineng_library::catalog::line;
use jineng_library::{Caller, Decision};
use jineng_text::{counted, escape, tokens};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Failure, Tool};
use crate::Session;
use crate::usage::Voice;

const MATCHES: usize = 5;
const PAGE: usize = 50;
/// How many matches are counted, to say that there are more.
const COUNTED: usize = 64;
const FEW: usize = 20;
/// In characters: enough to choose by.
const DESCRIPTION_LENGTH: usize = 400;

#[derive(Deserialize, JsonSchema)]
pub(super) struct SearchSkills {
    /// The user's request, or keywords. Empty lists every skill.
    query: String,
    /// Default 5.
    #[serde(default)]
    limit: usize,
    /// How many results to skip.
    #[serde(default)]
    offset: usize,
}

impl Tool for SearchSkills {
    const NAME: &'static str = "search_skills";
    const COMES_FIRST: bool = true;

    fn description(_: &Session) -> String {
        "Search before starting any task that may have a known procedure, format or domain. Finds the user's \
         installed skills by request or keywords, in English or Chinese, and gives names with descriptions. \
         Then call load_skill."
            .into()
    }

    fn call(self, session: &Session) -> Result<String, Failure> {
        let budget = session.runtime.config().budget.catalog;
        let is_browsing = self.query.trim().is_empty();
        let limit = match self.limit {
            0 if is_browsing => PAGE,
            0 => MATCHES,
            limit => limit.min(PAGE),
        };
        let (heading, items, total) =
            if is_browsing { self.browse(session, limit) } else { self.search(session, limit) };
        let mut spent = 0;
        let within_budget = items.iter().take_while(|item| {
            let is_first = spent == 0;
            spent += tokens::count(item);
            is_first || spent <= budget
        });
        let shown = &items[..within_budget.count()];
        let next = self.offset.saturating_add(shown.len());
        let at_least = if !is_browsing && total >= COUNTED { "At least " } else { "" };
        let more =
            (next < total).then(|| format!("[{at_least}{} more. Call again with offset {next}.]\n", total - next));
        Ok(format!("{heading}\n{}{}", shown.concat(), more.unwrap_or_default()))
    }
}

/// A heading, the page's items, and how many there are on all pages.
type Page = (String, Vec<String>, usize);

impl SearchSkills {
    fn browse(&self, session: &Session, limit: usize) -> Page {
        let snapshot = session.snapshot();
        let open: Vec<_> = snapshot.active().iter().filter(|entry| entry.is_open_to(Caller::Model)).collect();
        let items = open.iter().skip(self.offset).take(limit).map(|entry| line(entry, DESCRIPTION_LENGTH)).collect();
        (format!("{} installed.", counted(open.len(), "skill")), items, open.len())
    }

    fn search(&self, session: &Session, limit: usize) -> Page {
        let snapshot = session.snapshot();
        let mut found = session.search(&self.query, self.offset.saturating_add(limit + 1).max(COUNTED));
        // Whoever is held to a few skills has them for a reason, whatever words the request uses.
        let shows_all = session.view.is_some() && found.matches.len() <= FEW;
        let limit = if shows_all && self.limit == 0 { FEW } else { limit };
        session.note_search(Voice::Model, &self.query, &found, self.offset.saturating_add(limit));
        found.matches.retain(|found| found.is_relevant() || shows_all);
        let heading = match found.decision {
            _ if found.matches.is_empty() => {
                "No skill matches. Try other words or the other language, or carry on without."
            }
            _ if self.offset > 0 => "Further matches:",
            Decision::Activate => "The first skill fits: load it with load_skill.",
            _ if shows_all => "These are all of your skills. If one fits, load it with load_skill.",
            Decision::Shortlist => "If one of these fits, load it with load_skill.",
            _ => "Probably no skill fits; these are the nearest.",
        };
        // A character is at most about one token, and a name takes some too.
        let room = session.runtime.config().budget.catalog / found.matches.len().max(1);
        let length = if shows_all { room.saturating_sub(30).clamp(40, DESCRIPTION_LENGTH) } else { DESCRIPTION_LENGTH };
        let items = found.matches.iter().skip(self.offset).take(limit).filter_map(|found| {
            let why = found.is_relevant().then(|| format!("  matched: {}\n", escape(&found.why)));
            Some(line(&snapshot.get(&found.name)?.0, length) + why.as_deref().unwrap_or_default())
        });
        (heading.into(), items.collect(), found.matches.len())
    }
}

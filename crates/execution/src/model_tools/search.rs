//! `search_skills`, which returns one page of matches, or of all skills if the query is empty.

use jineng_core::SearchRequest;
use jineng_core::learning::Speaker;
use jineng_library::catalog::line;
use jineng_library::{Caller, Decision};
use jineng_text::{counted, escape, tokens};
use schemars::JsonSchema;
use serde::Deserialize;

use super::definition::{ModelTool, ToolError, ToolOutput};
use crate::RunSession;

/// The most results on one page. A model reads further with `offset`.
const PAGE_SIZE: usize = 50;
/// At least this many matches are counted, so that the model can be told how many more there are.
const COUNTED: usize = 64;
/// A session that is limited to at most this many skills is shown all of them.
const FEW: usize = 20;
/// How many characters of a description are shown, which is enough to choose by.
const DESCRIPTION_LENGTH: usize = 400;

#[derive(Deserialize, JsonSchema)]
pub(super) struct SearchSkills {
    #[serde(flatten)]
    request: SearchRequest,
    /// How many results to skip.
    #[serde(default)]
    offset: usize,
}

impl ModelTool for SearchSkills {
    const NAME: &'static str = "search_skills";
    const ALWAYS_SHOW: bool = true;

    fn description(_: &RunSession) -> String {
        "Search before starting any task that may have a known procedure, format or domain. Finds the user's \
         installed skills by request or keywords, in English or Chinese, and gives names with descriptions. \
         Then call load_skill."
            .into()
    }

    fn call(mut self, session: &RunSession) -> Result<ToolOutput, ToolError> {
        // Some models fill every optional number with 0.
        self.request.limit = self.request.limit.filter(|limit| *limit > 0).map(|limit| limit.min(PAGE_SIZE));
        let budget = session.executor.library().config().budget.catalog;
        let is_browsing = self.request.query.trim().is_empty();
        let ResultPage { heading, items, total } =
            if is_browsing { self.browse(session) } else { self.search(session, budget) };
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
        Ok(ToolOutput::from(format!("{heading}\n{}{}", shown.concat(), more.unwrap_or_default())))
    }
}

struct ResultPage {
    heading: String,
    items: Vec<String>,
    /// How many items there are on all pages together.
    total: usize,
}

impl SearchSkills {
    fn browse(&self, session: &RunSession) -> ResultPage {
        let snapshot = session.snapshot();
        let visible: Vec<_> = snapshot.active().iter().filter(|entry| entry.is_open_to(Caller::Model)).collect();
        let page = visible.iter().skip(self.offset).take(self.request.limit.unwrap_or(PAGE_SIZE));
        ResultPage {
            heading: format!("{} installed.", counted(visible.len(), "skill")),
            items: page.map(|entry| line(entry, DESCRIPTION_LENGTH)).collect(),
            total: visible.len(),
        }
    }

    fn search(&self, session: &RunSession, budget: usize) -> ResultPage {
        let snapshot = session.snapshot();
        let query = &self.request.query;
        let mut found = session.search(query, self.offset.saturating_add(self.request.limit() + 1).max(COUNTED));
        // A session that is limited to a few skills was given them on purpose, whatever words the request uses.
        let shows_all = session.has_view() && found.matches.len() <= FEW;
        let limit = if shows_all { self.request.limit.unwrap_or(FEW) } else { self.request.limit() };
        session.record_search(Speaker::Model, query, &found, self.offset.saturating_add(limit));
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
        // A character is at most about one token, and 30 tokens are left for the skill's name.
        let share = (budget / found.matches.len().max(1)).saturating_sub(30);
        let length = if shows_all { share.clamp(40, DESCRIPTION_LENGTH) } else { DESCRIPTION_LENGTH };
        let items = found.matches.iter().skip(self.offset).take(limit).filter_map(|found| {
            let why = found.is_relevant().then(|| format!("  matched: {}\n", escape(&found.why)));
            Some(line(&snapshot.get(&found.name)?.0, length) + why.as_deref().unwrap_or_default())
        });
        ResultPage { heading: heading.into(), items: items.collect(), total: found.matches.len() }
    }
}

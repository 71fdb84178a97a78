//! Builds the catalog: the names and descriptions of skills, within a budget. It is the first thing that a model sees
//! of a skill.

use std::cmp::Reverse;

use jineng_skill::standard::MAX_DESCRIPTION;
use jineng_text::{clip, counted, escape, one_line, tokens};
use serde::Serialize;

use crate::entry::{Caller, SkillEntry};
use crate::query::SearchQuery;
use crate::snapshot::Snapshot;

/// Descriptions are cut to each of these lengths in turn before any skill is left out.
const DESCRIPTION_LENGTHS: [usize; 3] = [MAX_DESCRIPTION, 300, 150];
/// The shortest length that a description is cut to. It is barely enough to recognise a skill.
const SHORTEST_DESCRIPTION: usize = 40;
const OPEN: &str = "<available_skills>\n";
const CLOSE: &str = "</available_skills>";

/// How a catalog is written and measured.
#[derive(Debug, Clone, Copy)]
pub enum CatalogFormat {
    /// The standard's XML, within this many tokens.
    Standard(usize),
    /// One line for each skill, within this many UTF-16 code units. Clients measure a tool's description in that unit.
    Compact(usize),
}

/// What to put in a catalog.
pub struct CatalogRequest<'a> {
    /// The format and the budget.
    pub format: CatalogFormat,
    /// Orders the skills by relevance, so that the least relevant are the ones left out.
    pub query: Option<SearchQuery<'a>>,
    /// A sentence that tells the reader how to find the skills that were left out.
    pub way_out: &'a str,
    /// Skills for which this is false are not part of the catalog at all.
    pub include: &'a dyn Fn(&SkillEntry) -> bool,
    /// Whether to cut descriptions even shorter than usual, if that makes every skill fit.
    pub prefers_whole: bool,
    /// How often a skill was used. Without a query, the least used are the ones left out.
    pub uses: &'a dyn Fn(&SkillEntry) -> u64,
}

/// The block that tells a model which skills there are.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Catalog {
    /// The `<available_skills>` block. It is empty if there are no skills, or if the budget is too small even for the
    /// note about omitted skills.
    #[serde(rename = "catalog")]
    pub text: String,
    /// The names of the skills in it.
    pub skills: Vec<String>,
    /// How many skills the budget left out.
    pub omitted: usize,
}

impl Snapshot {
    /// Lists the skills that a model may use. Skills marked `always` come first. The rest are ordered by relevance if
    /// there is a query, and otherwise by use and then precedence. Built-in skills get only the room that the others
    /// leave.
    pub fn catalog(&self, request: &CatalogRequest<'_>) -> Catalog {
        let listed = |entry: &SkillEntry| entry.is_open_to(Caller::Model) && (request.include)(entry);
        let mut entries: Vec<&SkillEntry> = match request.query.clone() {
            Some(query) => self
                .route(query, Caller::Model, |ranked| ranked.ranking.top(usize::MAX, |_| true))
                .into_iter()
                .map(|(at, _)| &*self.active()[at])
                .collect(),
            None => self.active().iter().map(|entry| &**entry).collect(),
        };
        entries.retain(|entry| listed(entry));
        let uses = |entry: &SkillEntry| if request.query.is_some() { 0 } else { (request.uses)(entry) };
        entries
            .sort_by_cached_key(|entry| (self.yields_to_user_skills(entry), !entry.skill.always, Reverse(uses(entry))));
        let mut attempts = DESCRIPTION_LENGTHS.into_iter().map(|length| fit_to_budget(&entries, length, request));
        let mut catalog = Catalog { text: String::new(), skills: Vec::new(), omitted: entries.len() };
        while catalog.omitted > 0 {
            let Some(shorter) = attempts.next() else { break };
            catalog = shorter;
        }
        if catalog.omitted == 0 || !request.prefers_whole {
            return catalog;
        }
        Some(fit_to_budget(&entries, SHORTEST_DESCRIPTION, request))
            .filter(|whole| whole.omitted == 0)
            .unwrap_or(catalog)
    }
}

fn fit_to_budget(entries: &[&SkillEntry], description_length: usize, request: &CatalogRequest<'_>) -> Catalog {
    let (budget, cost): (usize, fn(&str) -> usize) = match request.format {
        CatalogFormat::Standard(budget) => (budget, tokens::count),
        CatalogFormat::Compact(budget) => (budget, |text| text.encode_utf16().count()),
    };
    let mut spent = 0;
    let mut items: Vec<String> = (entries.iter())
        .map(|entry| match request.format {
            CatalogFormat::Standard(_) => xml_element(entry, description_length),
            CatalogFormat::Compact(_) => line(entry, description_length),
        })
        .take_while(|item| {
            spent += cost(item);
            spent <= budget
        })
        .collect();
    loop {
        let omitted = entries.len() - items.len();
        let note = match omitted {
            0 => String::new(),
            _ => format!("<omitted>{} not shown. {}</omitted>\n", counted(omitted, "more skill"), request.way_out),
        };
        let text = [OPEN, &items.concat(), &note, CLOSE].concat();
        let fits = cost(&text) <= budget;
        if fits || items.pop().is_none() {
            let skills = entries[..items.len()].iter().map(|entry| entry.skill.name.clone()).collect();
            return Catalog { text: if fits { text } else { String::new() }, skills, omitted };
        }
    }
}

fn xml_element(entry: &SkillEntry, description_length: usize) -> String {
    let parts = [
        ("name", Some(entry.skill.name.clone())),
        ("description", Some(description(entry, description_length))),
        ("argument-hint", hint(entry)),
        ("unavailable", entry.unavailable()),
        ("location", Some(entry.path.display().to_string())),
    ];
    let parts = parts.into_iter().filter_map(|(tag, text)| Some(format!("<{tag}>{}</{tag}>", escape(&text?))));
    format!("<skill>{}</skill>\n", parts.collect::<String>())
}

/// Formats one skill as an escaped line, `- name (arguments: hint): description`. The description is cut to
/// `description_length` characters.
pub fn line(entry: &SkillEntry, description_length: usize) -> String {
    let hint = hint(entry).map(|hint| format!(" (arguments: {hint})")).unwrap_or_default();
    let unavailable = entry.unavailable().map(|reason| format!(" (unavailable: {reason})")).unwrap_or_default();
    let text = format!("- {}{hint}{unavailable}: {}", entry.skill.name, description(entry, description_length));
    escape(&one_line(&text)) + "\n"
}

fn description(entry: &SkillEntry, length: usize) -> String {
    let when = entry.skill.when_to_use.as_deref().unwrap_or_default();
    clip(&one_line(&format!("{} {when}", entry.skill.description)), length).into_owned()
}

fn hint(entry: &SkillEntry) -> Option<String> {
    entry.skill.argument_hint.as_deref().map(|hint| clip(&one_line(hint), 200).into_owned())
}

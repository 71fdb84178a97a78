//! The first stage of disclosure: names and descriptions, within a budget.

use std::cmp::Reverse;

use jineng_skill::standard::MAX_DESCRIPTION;
use jineng_text::{clip, counted, escape, one_line, tokens};
use serde::Serialize;

use crate::{Caller, Entry, Snapshot, Wish};

/// Descriptions are cut to each of these lengths in turn before any skill is left out.
const DESCRIPTION_LENGTHS: [usize; 3] = [MAX_DESCRIPTION, 300, 150];
/// Barely enough to recognise a skill by.
const SHORTEST_DESCRIPTION: usize = 40;
const OPEN: &str = "<available_skills>\n";
const CLOSE: &str = "</available_skills>";

/// How a catalog is written and measured.
#[derive(Debug, Clone, Copy)]
pub enum Format {
    /// The standard's XML, within this many tokens.
    Standard(usize),
    /// A line a skill, within this many UTF-16 units, which is how clients measure a tool's description.
    Compact(usize),
}

/// What to put in a catalog.
pub struct Request<'a> {
    /// The form and the budget.
    pub format: Format,
    /// Orders the skills by relevance, so that the least relevant are the ones left out.
    pub query: Option<Wish<'a>>,
    /// Tells the reader how to find what was left out.
    pub way_out: &'a str,
    /// Skills for which this is false are not part of the catalog at all.
    pub include: &'a dyn Fn(&Entry) -> bool,
    /// Descriptions are cut even shorter, if that leaves no skill out.
    pub prefers_whole: bool,
    /// How often a skill was used. Without a query, the least used are the ones left out.
    pub uses: &'a dyn Fn(&Entry) -> u64,
}

/// The block that tells a model which skills there are.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Catalog {
    /// The `<available_skills>` block. It is empty when there are no skills, or no room even to say so.
    #[serde(rename = "catalog")]
    pub text: String,
    /// The names of the skills in it.
    pub skills: Vec<String>,
    /// How many skills the budget left out.
    pub omitted: usize,
}

impl Snapshot {
    /// The skills that a model may use: `always` skills first, then by relevance, else by use and
    /// precedence. Built-in skills get only the room that the others leave.
    pub fn catalog(&self, request: &Request<'_>) -> Catalog {
        let listed = |entry: &Entry| entry.is_open_to(Caller::Model) && (request.include)(entry);
        let mut entries: Vec<&Entry> = match request.query.clone() {
            Some(query) => self
                .route(query, Caller::Model, |routed| routed.ranking.top(usize::MAX, |_| true))
                .into_iter()
                .map(|(at, _)| &*self.active()[at])
                .collect(),
            None => self.active().iter().map(|entry| &**entry).collect(),
        };
        entries.retain(|entry| listed(entry));
        let uses = |entry: &Entry| if request.query.is_some() { 0 } else { (request.uses)(entry) };
        entries.sort_by_cached_key(|entry| (self.gives_way(entry), !entry.skill.always, Reverse(uses(entry))));
        let mut attempts = DESCRIPTION_LENGTHS.into_iter().map(|length| fill(&entries, length, request));
        let mut catalog = Catalog { text: String::new(), skills: Vec::new(), omitted: entries.len() };
        while catalog.omitted > 0 {
            let Some(shorter) = attempts.next() else { break };
            catalog = shorter;
        }
        if catalog.omitted == 0 || !request.prefers_whole {
            return catalog;
        }
        Some(fill(&entries, SHORTEST_DESCRIPTION, request)).filter(|whole| whole.omitted == 0).unwrap_or(catalog)
    }
}

fn fill(entries: &[&Entry], description_length: usize, request: &Request<'_>) -> Catalog {
    let (budget, cost): (usize, fn(&str) -> usize) = match request.format {
        Format::Standard(budget) => (budget, tokens::count),
        Format::Compact(budget) => (budget, |text| text.encode_utf16().count()),
    };
    let mut spent = 0;
    let mut items: Vec<String> = (entries.iter())
        .map(|entry| match request.format {
            Format::Standard(_) => element(entry, description_length),
            Format::Compact(_) => line(entry, description_length),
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

fn element(entry: &Entry, description_length: usize) -> String {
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

/// One skill as `- name [hint]: description`, escaped, with the description cut to this many characters.
pub fn line(entry: &Entry, description_length: usize) -> String {
    let hint = hint(entry).map(|hint| format!(" (arguments: {hint})")).unwrap_or_default();
    let unavailable = entry.unavailable().map(|reason| format!(" (unavailable: {reason})")).unwrap_or_default();
    let text = format!("- {}{hint}{unavailable}: {}", entry.skill.name, description(entry, description_length));
    escape(&one_line(&text)) + "\n"
}

fn description(entry: &Entry, length: usize) -> String {
    let when = entry.skill.when_to_use.as_deref().unwrap_or_default();
    clip(&one_line(&format!("{} {when}", entry.skill.description)), length).into_owned()
}

fn hint(entry: &Entry) -> Option<String> {
    entry.skill.argument_hint.as_deref().map(|hint| clip(&one_line(hint), 200).into_owned())
}

//! What the hook tells a model: the skills that fit, and how to load one in this client.

use jineng_library::{Entry, catalog};
use jineng_text::{escape, one_line};

use crate::clients::dialect::Dialect;

/// Begins every notice, so that a reader of transcripts can tell what jineng put forward.
const MARK: &str = "[jineng]";
/// In characters. Even at four bytes each, that is within the smallest limit of a client, Codex's 10,000 bytes.
const MAX_LENGTH: usize = 2_400;
/// The likeliest few are described at more length than the rest. In characters.
const LIKELIEST: usize = 3;
const LONG_DESCRIPTION: usize = 200;
const SHORT_DESCRIPTION: usize = 80;

/// A skill to put forward.
pub(super) struct Offer<'a> {
    pub entry: &'a Entry,
    /// Its name for the client's own skill tool, if the client has the skill. That tool honours keys that jineng does not.
    pub own_name: Option<String>,
}

/// The notice, and how many of the offers it has room for. `is_sure` is about the first.
pub(super) fn write(dialect: &Dialect, offers: &[Offer<'_>], is_sure: bool) -> (String, usize) {
    let own_tool = |offer: &Offer<'_>| dialect.own_tool.filter(|_| offer.own_name.is_some());
    let way = |offer: &Offer<'_>| own_tool(offer).map_or(dialect.load_tool.into(), |tool| format!("the {tool} tool"));
    let Some(first) = offers.first() else { return (String::new(), 0) };
    let is_all_own = offers.iter().all(|offer| own_tool(offer).is_some());
    let usual_way = if is_sure || is_all_own { way(first) } else { dialect.load_tool.into() };
    let mut text = match is_sure {
        true => format!(
            "{MARK} The first skill below is a sure match for this request. Before you start, load it with {usual_way}.\n"
        ),
        false => format!(
            "{MARK} These skills may fit this request, the likeliest first. If one does, load it with {usual_way} before you start. \
             If none does, ignore this.\n"
        ),
    };
    let mut shown = 0;
    for offer in offers {
        let mut line = catalog::line(offer.entry, if shown < LIKELIEST { LONG_DESCRIPTION } else { SHORT_DESCRIPTION });
        let other_way = Some(way(offer)).filter(|own| *own != usual_way).map(|way| format!(" with {way}"));
        let other_name =
            offer.own_name.as_ref().filter(|name| own_tool(offer).is_some() && **name != offer.entry.skill.name);
        let other_name = other_name.map(|name| format!(" as {}", escape(&one_line(name))));
        if other_way.is_some() || other_name.is_some() {
            line = format!(
                "{} (load it{}{})\n",
                line.trim_end(),
                other_name.unwrap_or_default(),
                other_way.unwrap_or_default()
            );
        }
        if text.chars().count() + line.chars().count() > MAX_LENGTH {
            break;
        }
        text += &line;
        shown += 1;
    }
    (text.trim_end().into(), shown)
}

/// The names of the skills in any notice that is part of this text.
pub(in crate::clients) fn names_in(text: &str) -> impl Iterator<Item = &str> {
    let lines =
        text.split(MARK).skip(1).flat_map(|notice| notice.lines().skip(1).map_while(|line| line.strip_prefix("- ")));
    lines.filter_map(|line| line.split(": ").next()?.split(" (").next())
}

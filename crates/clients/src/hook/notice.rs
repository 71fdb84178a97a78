//! What the hook tells a model: the skills that fit, and how to load one in this client.

use jineng_library::{SkillEntry, catalog};
use jineng_text::{escape, one_line};

use crate::dialect::HookDialect;

/// Every notice starts with this, so that jineng can find its own suggestions in a transcript.
const MARK: &str = "[jineng]";
/// The most characters of a notice. Even at four bytes each, they fit the smallest limit of any client: Codex's 10,000 bytes.
const MAX_LENGTH: usize = 2_400;
/// This many skills at the top get a long description. Both lengths are in characters.
const LIKELIEST: usize = 3;
const LONG_DESCRIPTION: usize = 200;
const SHORT_DESCRIPTION: usize = 80;

/// A skill to suggest to the model.
pub(super) struct Suggestion<'a> {
    pub entry: &'a SkillEntry,
    /// Its name for the client's own skill tool, if the client has the skill. That tool is preferred, because it supports
    /// frontmatter keys that jineng does not.
    pub own_name: Option<String>,
}

/// Returns the notice, and how many of the suggestions fit in it. `is_sure` says whether the first is a sure match.
pub(super) fn write(dialect: &HookDialect, suggestions: &[Suggestion<'_>], is_sure: bool) -> (String, usize) {
    let own_tool = |suggestion: &Suggestion<'_>| dialect.own_tool.filter(|_| suggestion.own_name.is_some());
    let way = |suggestion: &Suggestion<'_>| {
        own_tool(suggestion).map_or(dialect.load_tool.into(), |tool| format!("the {tool} tool"))
    };
    let Some(first) = suggestions.first() else { return (String::new(), 0) };
    let is_all_own = suggestions.iter().all(|suggestion| own_tool(suggestion).is_some());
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
    for suggestion in suggestions {
        let mut line =
            catalog::line(suggestion.entry, if shown < LIKELIEST { LONG_DESCRIPTION } else { SHORT_DESCRIPTION });
        let other_way = Some(way(suggestion)).filter(|own| *own != usual_way).map(|way| format!(" with {way}"));
        let other_name = suggestion
            .own_name
            .as_ref()
            .filter(|name| own_tool(suggestion).is_some() && **name != suggestion.entry.skill.name);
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

/// Returns the names of the skills in any notice that is part of this text.
pub(crate) fn names_in(text: &str) -> impl Iterator<Item = &str> {
    let lines =
        text.split(MARK).skip(1).flat_map(|notice| notice.lines().skip(1).map_while(|line| line.strip_prefix("- ")));
    lines.filter_map(|line| line.split(": ").next()?.split(" (").next())
}

//! Filling a skill's placeholders. One pass over the author's text, so an inserted value is never expanded.

mod arguments;
mod literal;

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};

pub use arguments::join_arguments;

use crate::Skill;

/// The most that a rendering may grow to, in bytes.
const MAX_RENDERED: usize = 4 << 20;

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let forms = r"\\?\$(?:ARGUMENTS\[(?<index>[0-9]+)\]|\{(?<braced>(?-u:\w)+)\}|(?<bare>(?-u:\w)*))|\{baseDir\}";
    Regex::new(forms).expect("the pattern is valid")
});

/// The values of the placeholders. One whose value is `None` is left as written.
#[derive(Debug, Clone, Copy, Default)]
pub struct Context<'a> {
    /// `$ARGUMENTS`, as typed.
    pub arguments: &'a str,
    /// `${SESSION_ID}` and `${CLAUDE_SESSION_ID}`.
    pub session_id: Option<&'a str>,
    /// `${AGENT_ID}`.
    pub agent_id: Option<&'a str>,
    /// `${USER_ID}`.
    pub user_id: Option<&'a str>,
    /// `${CLAUDE_SKILL_DIR}` and `{baseDir}`.
    pub skill_dir: Option<&'a str>,
    /// `${CLAUDE_PROJECT_DIR}`.
    pub project_dir: Option<&'a str>,
    /// `${CLAUDE_PLUGIN_ROOT}`.
    pub plugin_root: Option<&'a str>,
}

/// The arguments, repeated at every placeholder, come to more than a rendering may hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("with these arguments the instructions would exceed {} MiB", MAX_RENDERED >> 20)]
pub struct TooLarge;

/// Renders `body`, which is `skill`'s body or the start of it. Nothing is ever run.
pub fn render(skill: &Skill, body: &str, context: &Context<'_>) -> Result<String, TooLarge> {
    let takes_positions = !skill.arguments.is_empty() || skill.argument_hint.is_some();
    let literals = takes_positions.then(|| literal::Literals::of(body));
    let words = arguments::split(context.arguments);
    let (mut rendered, mut copied) = (String::with_capacity(body.len()), 0);
    // If a placeholder was passed over on a guess, the arguments are appended too, so that none is lost.
    let (mut took_all, mut filled, mut guessed) = (false, HashSet::new(), HashSet::new());
    for found in PLACEHOLDER.captures_iter(body) {
        let start = found.get_match().start();
        let is_escaped = body[start..].starts_with('\\');
        let dollar = start + usize::from(is_escaped);
        let slot = match named(skill, &body[dollar..]) {
            Some((index, length)) => Some((Slot::Named(index), dollar + length)),
            None => slot(&found, takes_positions).map(|slot| (slot, found.get_match().end())),
        };
        let (before, Some((slot, end))) = (&body[..start], slot) else { continue };
        let in_code = || literals.as_ref().is_some_and(|literals| literals.is_code(dollar));
        let passed_over = match slot {
            Slot::Digit(index) => {
                (in_code() || !is_escaped && literal::is_amount(before, &body[end..])).then_some(index)
            }
            Slot::Named(index) => (in_code() || literal::is_assigned(before, &skill.arguments[index])).then_some(index),
            _ => None,
        };
        guessed.extend(passed_over);
        let value = match slot {
            _ if passed_over.is_some() || before.ends_with('$') => None,
            _ if is_escaped => Some(&body[dollar..end]),
            Slot::Digit(index) | Slot::Index(index) => words.get(index).map(String::as_str),
            Slot::Named(index) => Some(words.get(index).map_or("", String::as_str)),
            Slot::Arguments => Some(context.arguments),
            Slot::Variable(name) => variable(name, context),
        };
        let Some(value) = value else { continue };
        rendered.extend([&body[copied..start], value]);
        copied = end;
        if rendered.len() > MAX_RENDERED {
            return Err(TooLarge);
        }
        match slot {
            _ if is_escaped => {}
            Slot::Digit(index) | Slot::Index(index) | Slot::Named(index) => drop(filled.insert(index)),
            Slot::Arguments => took_all = true,
            Slot::Variable(_) => {}
        }
    }
    rendered.push_str(&body[copied..]);
    let some_are_lost =
        filled.is_empty() || guessed.iter().any(|index| *index < words.len() && !filled.contains(index));
    if !took_all && some_are_lost && !words.is_empty() {
        rendered.extend(["\n\nARGUMENTS: ", context.arguments]);
    }
    Ok(rendered)
}

#[derive(Clone, Copy)]
enum Slot {
    Arguments,
    /// `$ARGUMENTS[2]`
    Index(usize),
    /// `$2`
    Digit(usize),
    /// `$name`, at this position of the skill's `arguments`.
    Named(usize),
    Variable(Variable),
}

#[derive(Clone, Copy)]
enum Variable {
    Session,
    Agent,
    User,
    SkillDir,
    ProjectDir,
    PluginRoot,
}

/// The position and length of the longest declared `$name` that `text` starts with. A name may be in any script.
fn named(skill: &Skill, text: &str) -> Option<(usize, usize)> {
    let ends_there = |rest: &str| !rest.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_');
    let is_next = |name: &str| text.strip_prefix('$').and_then(|text| text.strip_prefix(name)).is_some_and(ends_there);
    let names =
        skill.arguments.iter().enumerate().filter(|(_, name)| !name.contains(['$', '{', '\\']) && is_next(name));
    names.map(|(index, name)| (index, name.len() + 1)).max_by_key(|&(_, length)| length)
}

fn slot(found: &Captures<'_>, takes_positions: bool) -> Option<Slot> {
    if let Some(index) = found.name("index") {
        return index.as_str().parse().ok().map(Slot::Index);
    }
    let braced = found.name("braced");
    let Some(name) = braced.or(found.name("bare")) else { return Some(Slot::Variable(Variable::SkillDir)) };
    match (name.as_str(), braced.is_some()) {
        ("ARGUMENTS", _) => Some(Slot::Arguments),
        ("SESSION_ID" | "CLAUDE_SESSION_ID", true) => Some(Slot::Variable(Variable::Session)),
        ("AGENT_ID", true) => Some(Slot::Variable(Variable::Agent)),
        ("USER_ID", true) => Some(Slot::Variable(Variable::User)),
        ("CLAUDE_SKILL_DIR", true) => Some(Slot::Variable(Variable::SkillDir)),
        ("CLAUDE_PROJECT_DIR", true) => Some(Slot::Variable(Variable::ProjectDir)),
        ("CLAUDE_PLUGIN_ROOT", true) => Some(Slot::Variable(Variable::PluginRoot)),
        (_, true) => None,
        // `$10` is ten dollars; the eleventh argument is `$ARGUMENTS[10]`.
        (name, false) => name.parse().ok().filter(|_| takes_positions && name.len() == 1).map(Slot::Digit),
    }
}

fn variable<'a>(variable: Variable, context: &Context<'a>) -> Option<&'a str> {
    match variable {
        Variable::Session => context.session_id,
        Variable::Agent => context.agent_id,
        Variable::User => context.user_id,
        Variable::SkillDir => context.skill_dir,
        Variable::ProjectDir => context.project_dir,
        Variable::PluginRoot => context.plugin_root,
    }
}

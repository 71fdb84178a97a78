//! Fills the placeholders in a skill's body. It makes one pass over the author's text, so a placeholder inside an
//! inserted value is never expanded.

mod arguments;
mod literal;

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};

pub use arguments::join_arguments;

use crate::model::Skill;

/// The size limit for the rendered text, in bytes.
const MAX_RENDERED: usize = 4 << 20;

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let forms = r"\\?\$(?:ARGUMENTS\[(?<index>[0-9]+)\]|\{(?<braced>(?-u:\w)+)\}|(?<bare>(?-u:\w)*))|\{baseDir\}";
    Regex::new(forms).expect("the pattern is valid")
});

/// The values of the placeholders. A placeholder whose value is `None` is left as written.
#[derive(Debug, Clone, Copy, Default)]
pub struct RenderContext<'a> {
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

/// The error for rendered text that exceeds the size limit, because long arguments were inserted many times.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("with these arguments the instructions would exceed {} MiB", MAX_RENDERED >> 20)]
pub struct TooLarge;

/// Fills the placeholders in `body`, which is `skill`'s body or the start of it. It never runs a command.
pub fn render(skill: &Skill, body: &str, context: &RenderContext<'_>) -> Result<String, TooLarge> {
    let takes_positions = !skill.arguments.is_empty() || skill.argument_hint.is_some();
    let literals = takes_positions.then(|| literal::Literals::of(body));
    let words = arguments::split(context.arguments);
    let mut rendered = String::with_capacity(body.len());
    let mut copied = 0;
    // A placeholder is skipped if it looks like a price or code. That guess may be wrong, so the arguments are then
    // appended to the text, and none is lost.
    let mut used_all_arguments = false;
    let mut filled = HashSet::new();
    let mut skipped_positions = HashSet::new();
    for found in PLACEHOLDER.captures_iter(body) {
        let start = found.get_match().start();
        let is_escaped = body[start..].starts_with('\\');
        let dollar = start + usize::from(is_escaped);
        let placeholder = match named(skill, &body[dollar..]) {
            Some((index, length)) => Some((Placeholder::Named(index), dollar + length)),
            None => placeholder(&found, takes_positions).map(|placeholder| (placeholder, found.get_match().end())),
        };
        let Some((placeholder, end)) = placeholder else { continue };
        let before = &body[..start];
        let in_code = || literals.as_ref().is_some_and(|literals| literals.is_code(dollar));
        let skipped = match placeholder {
            Placeholder::Digit(index) => {
                (in_code() || !is_escaped && literal::is_amount(before, &body[end..])).then_some(index)
            }
            Placeholder::Named(index) => {
                (in_code() || literal::is_assigned(before, &skill.arguments[index])).then_some(index)
            }
            _ => None,
        };
        skipped_positions.extend(skipped);
        let value = match placeholder {
            _ if skipped.is_some() || before.ends_with('$') => None,
            _ if is_escaped => Some(&body[dollar..end]),
            Placeholder::Digit(index) | Placeholder::Index(index) => words.get(index).map(String::as_str),
            Placeholder::Named(index) => Some(words.get(index).map_or("", String::as_str)),
            Placeholder::Arguments => Some(context.arguments),
            Placeholder::Variable(name) => variable(name, context),
        };
        let Some(value) = value else { continue };
        rendered.extend([&body[copied..start], value]);
        copied = end;
        if rendered.len() > MAX_RENDERED {
            return Err(TooLarge);
        }
        match placeholder {
            _ if is_escaped => {}
            Placeholder::Digit(index) | Placeholder::Index(index) | Placeholder::Named(index) => {
                filled.insert(index);
            }
            Placeholder::Arguments => used_all_arguments = true,
            Placeholder::Variable(_) => {}
        }
    }
    rendered.push_str(&body[copied..]);
    let some_are_lost =
        filled.is_empty() || skipped_positions.iter().any(|index| *index < words.len() && !filled.contains(index));
    if !used_all_arguments && some_are_lost && !words.is_empty() {
        rendered.extend(["\n\nARGUMENTS: ", context.arguments]);
    }
    Ok(rendered)
}

#[derive(Clone, Copy)]
enum Placeholder {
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

/// Finds the longest declared `$name` that `text` starts with, and returns its position among the arguments and its
/// length. A name may use any writing system.
fn named(skill: &Skill, text: &str) -> Option<(usize, usize)> {
    let ends_there = |rest: &str| !rest.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_');
    let is_next = |name: &str| text.strip_prefix('$').and_then(|text| text.strip_prefix(name)).is_some_and(ends_there);
    let names =
        skill.arguments.iter().enumerate().filter(|(_, name)| !name.contains(['$', '{', '\\']) && is_next(name));
    names.map(|(index, name)| (index, name.len() + 1)).max_by_key(|&(_, length)| length)
}

fn placeholder(found: &Captures<'_>, takes_positions: bool) -> Option<Placeholder> {
    if let Some(index) = found.name("index") {
        return index.as_str().parse().ok().map(Placeholder::Index);
    }
    let braced = found.name("braced");
    let Some(name) = braced.or(found.name("bare")) else { return Some(Placeholder::Variable(Variable::SkillDir)) };
    match (name.as_str(), braced.is_some()) {
        ("ARGUMENTS", _) => Some(Placeholder::Arguments),
        ("SESSION_ID" | "CLAUDE_SESSION_ID", true) => Some(Placeholder::Variable(Variable::Session)),
        ("AGENT_ID", true) => Some(Placeholder::Variable(Variable::Agent)),
        ("USER_ID", true) => Some(Placeholder::Variable(Variable::User)),
        ("CLAUDE_SKILL_DIR", true) => Some(Placeholder::Variable(Variable::SkillDir)),
        ("CLAUDE_PROJECT_DIR", true) => Some(Placeholder::Variable(Variable::ProjectDir)),
        ("CLAUDE_PLUGIN_ROOT", true) => Some(Placeholder::Variable(Variable::PluginRoot)),
        (_, true) => None,
        // `$10` is read as ten dollars. The eleventh argument is written `$ARGUMENTS[10]`.
        (name, false) => name.parse().ok().filter(|_| takes_positions && name.len() == 1).map(Placeholder::Digit),
    }
}

fn variable<'a>(variable: Variable, context: &RenderContext<'a>) -> Option<&'a str> {
    match variable {
        Variable::Session => context.session_id,
        Variable::Agent => context.agent_id,
        Variable::User => context.user_id,
        Variable::SkillDir => context.skill_dir,
        Variable::ProjectDir => context.project_dir,
        Variable::PluginRoot => context.plugin_root,
    }
}

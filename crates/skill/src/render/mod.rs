//! Filling a skill's placeholders. One pass over the author's text, so an inserted value is never expanded.

mod arguments;
mod literal;

use std::sync::LazyLock;

use regex::{Captures, Regex};

pub use arguments::join_arguments;

use crate::Skill;

/// The most that a rendering may grow to, in bytes.
const MAX_RENDERED: usize = 4 << 20;

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let forms = r"\\?\$(?:ARGUMENTS\[(?<index>[0-9]+)\]|\{(?<braced>(?-u:\w)+)\}|(?<bare>(?-u:\w)+))|\{baseDir\}";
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
    let (mut rendered, mut copied, mut took_arguments) = (String::with_capacity(body.len()), 0, false);
    for found in PLACEHOLDER.captures_iter(body) {
        let whole = found.get_match();
        let Some(slot) = slot(&found, skill, takes_positions) else { continue };
        let (before, after) = (&body[..whole.start()], &body[whole.end()..]);
        let escaped = whole.as_str().strip_prefix('\\');
        let dollar = whole.start() + usize::from(escaped.is_some());
        let value = match (slot, escaped) {
            _ if before.ends_with('$') => None,
            (Slot::Digit(_), _) if literals.as_ref().is_some_and(|literals| literals.is_code(dollar)) => None,
            (_, Some(unescaped)) => Some(unescaped),
            (Slot::Digit(_), _) if literal::is_amount(before, after) => None,
            (Slot::Digit(index) | Slot::Index(index), _) => words.get(index).map(String::as_str),
            (Slot::Named(index), _) => Some(words.get(index).map_or("", String::as_str)),
            (Slot::Arguments, _) => Some(context.arguments),
            (Slot::Variable(name), _) => variable(name, context),
        };
        let Some(value) = value else { continue };
        took_arguments |= escaped.is_none() && !matches!(slot, Slot::Variable(_));
        rendered.extend([&body[copied..whole.start()], value]);
        copied = whole.end();
        if rendered.len() > MAX_RENDERED {
            return Err(TooLarge);
        }
    }
    rendered.push_str(&body[copied..]);
    if !took_arguments && !context.arguments.trim().is_empty() {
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

fn slot(found: &Captures<'_>, skill: &Skill, takes_positions: bool) -> Option<Slot> {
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
        (name, false) => match name.parse() {
            Ok(digit) => (takes_positions && name.len() == 1).then_some(Slot::Digit(digit)),
            Err(_) => skill.arguments.iter().position(|declared| declared == name).map(Slot::Named),
        },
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

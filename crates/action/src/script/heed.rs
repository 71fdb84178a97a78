//! Which failed calls a script has looked at. One that it has not fails the run.
//!
//! A failure is an ordinary map, whose `error` text carries a number in its tag. Rhai has no hook for reading a map's
//! field, so each `.error` and `["error"]` in the source is replaced by a method of the same length before it is run.

use std::sync::LazyLock;

use regex::Regex;
use rhai::{AST, ASTNode, Dynamic, Engine, Expr, Map, Position, Stmt};

use super::frame::{Fallible, Frame};
use super::value::to_text;

const KEY: &str = "error";
/// With its brackets it is as long as [`KEY`], so errors keep their columns.
const METHOD: &str = "_e_";

/// The failures of one run of a script.
#[derive(Default)]
pub(super) struct Failures {
    /// In order. Those that the script has looked at are gone.
    all: Vec<Option<Unheeded>>,
    /// How many there were when it last looked at one.
    before_last_look: usize,
}

pub(super) struct Unheeded {
    pub callee: String,
    pub message: String,
    pub position: Position,
}

/// How a script's source deals with failures.
#[derive(Debug, Default)]
pub(super) struct Habits {
    /// The calls whose result is put in a variable that is tested further down.
    tested: Vec<Position>,
    /// It reaches `error` through a computed key, so which failures it has seen cannot be told.
    is_opaque: bool,
}

impl Failures {
    /// Remembers a failure, and marks the `result` that the script gets for it.
    pub fn add(&mut self, failure: Unheeded, result: &mut Dynamic) {
        self.all.push(Some(failure));
        if let Some(error) = result.write_lock::<Map>().as_mut().and_then(|map| map.get_mut(KEY)) {
            error.set_tag(self.all.len().try_into().unwrap_or_default());
        }
    }

    /// The first failure that counts against the run. One is excused if the script has a test for it, and was dealing
    /// with another failure instead, as in `if a.error != () || b.error != ()`.
    pub fn first_unheeded(self, habits: &Habits, has_crashed: bool) -> Option<Unheeded> {
        let is_excused = |number: usize, failure: &Unheeded| {
            habits.is_opaque || number < self.before_last_look && habits.tested.contains(&failure.position)
        };
        let mut left = self.all.into_iter().enumerate().filter_map(|(number, failure)| Some((number, failure?)));
        left.find(|(number, failure)| has_crashed || !is_excused(*number, failure)).map(|(_, failure)| failure)
    }
}

pub(super) fn register(engine: &mut Engine) {
    engine.register_fn("is_error", |value: Dynamic| -> Fallible<bool> {
        let error = value.read_lock::<Map>().map_or(Ok(None), |map| look(&map, KEY))?;
        let error = error.filter(|error| error.as_bool() != Ok(false));
        error.map_or(Ok(false), |error| to_text(&error).map(|text| !text.is_empty()).map_err(Into::into))
    });
    engine.register_fn("get_field", |value: &mut Dynamic, key: &str| {
        value.read_lock::<Map>().map_or(Ok(None), |map| look(&map, key)).map(Option::unwrap_or_default)
    });
    engine.register_fn("get", |map: &mut Map, key: &str| look(map, key).map(Option::unwrap_or_default));
    engine.register_fn("contains", |map: &mut Map, key: &str| -> Fallible<bool> {
        Ok(if key == KEY { look(map, key)?.is_some() } else { map.contains_key(key) })
    });
    engine
        .register_fn("remove", |map: &mut Map, key: &str| look(map, key).map(|_| map.remove(key).unwrap_or_default()));
    engine.register_fn(METHOD, |value: &mut Dynamic| -> Fallible<Dynamic> {
        let no_map = || format!("only a map has an `{KEY}`; `is_error` tests any value");
        Ok(look(&*value.read_lock::<Map>().ok_or_else(no_map)?, KEY)?.unwrap_or_default())
    });
}

/// A field of a map. If that is a failure's `error`, the script has now seen the failure.
fn look(map: &Map, key: &str) -> Fallible<Option<Dynamic>> {
    let field = map.get(key);
    let number = field.filter(|_| key == KEY).and_then(|error| usize::try_from(error.tag()).ok()?.checked_sub(1));
    if let Some(number) = number {
        let frame = Frame::current()?;
        let mut failures = frame.failures.borrow_mut();
        failures.before_last_look = failures.all.len();
        failures.all.get_mut(number).map(Option::take);
    }
    Ok(field.cloned())
}

/// The source to run in place of `source`, which compiled to `ast`, if that differs; and its habits.
pub(super) fn prepare(ast: &AST, source: &str) -> (Option<String>, Habits) {
    if !source.contains(KEY) {
        return (None, Habits::default());
    }
    let lines: Vec<usize> = [0].into_iter().chain(source.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let offset = |position: Position| {
        let start = *lines.get(position.line()? - 1)?;
        Some(start + source[start..].char_indices().nth(position.position()? - 1)?.0)
    };
    let (mut rewritten, mut bindings) = (source.to_owned(), Vec::new());
    ast.walk(&mut |path| {
        match path {
            [.., ASTNode::Expr(Expr::Array(..)), ASTNode::Expr(Expr::StringConstant(..))] => {}
            [.., ASTNode::Expr(Expr::Property(property, at))] if property.2 == KEY => {
                offset(*at).into_iter().for_each(|at| rewrite(source, at, &mut rewritten));
            }
            [.., ASTNode::Expr(Expr::StringConstant(text, at))] if text == KEY => {
                let bracket = offset(*at).and_then(|at| source[..at].trim_end_matches(' ').len().checked_sub(1));
                bracket.into_iter().for_each(|at| rewrite(source, at, &mut rewritten));
            }
            [.., ASTNode::Stmt(Stmt::Var(binding, ..))] => {
                let call = binding.1.position();
                bindings.extend(offset(call).map(|at| (at, binding.0.name.clone(), call)));
            }
            _ => {}
        }
        true
    });
    bindings.sort_by_key(|(at, ..)| *at);
    let tests = tests_in(source);
    let tested = bindings.iter().enumerate().filter(|(number, (start, name, _))| {
        let end = bindings[number + 1..].iter().find(|next| next.1 == *name).map_or(source.len(), |next| next.0);
        tests.iter().any(|(at, tested)| name == tested && (*start..end).contains(at))
    });
    let habits = Habits { tested: tested.map(|(_, (.., call))| *call).collect(), is_opaque: is_opaque(source) };
    ((rewritten != source).then_some(rewritten), habits)
}

/// Replaces the `error` or `["error"]` at the byte `at`, unless the script may be changing that field.
fn rewrite(source: &str, at: usize, rewritten: &mut String) {
    static FIELD: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^(error|\[ *"error" *\])"#));
    static GOES_ON: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*(\??[.\[]|([-+*/%|&^]|\*\*|<<|>>)?=[^=>])"));
    static ONLY_READS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^\s*\??\.(len|is_empty|contains|starts_with|to_string|type_of)\b"));
    let Some(field) = source.get(at..).and_then(|rest| FIELD.find(rest)) else { return };
    let (length, rest) = (field.len(), &source[at + field.len()..]);
    if !GOES_ON.is_match(rest) || ONLY_READS.is_match(rest) {
        let call = format!("{}{METHOD}()", if field.as_str() == KEY { "" } else { "." });
        rewritten.replace_range(at..at + length, &format!("{call:length$}"));
    }
}

/// Each variable that is tested for a failure, with the byte at which that is written.
fn tests_in(source: &str) -> Vec<(usize, &str)> {
    static TEST: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"(\w+)\??(?:\.error\b|\["error"\]|\.\w+\("error"\))|(?:"error" +!?in +|is_error\()(\w+)"#)
    });
    let names = TEST.captures_iter(source).filter_map(|test| test.get(1).or(test.get(2)));
    names.map(|name| (name.start(), name.as_str())).collect()
}

fn is_opaque(source: &str) -> bool {
    static AMONG_KEYS: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\bkeys\b.*"error"|"error".*\bkeys\b"#));
    static NAMED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(\w+) *= *"error""#));
    AMONG_KEYS.is_match(source) || NAMED.captures_iter(source).any(|named| source.contains(&format!("[{}]", &named[1])))
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

//! Detects when a script checks a result for an error.
//!
//! Rhai has no hook for reading a field of a map. So before a script runs, each `.error` and `["error"]` in its source
//! is replaced by a method call of the same length. That method, `is_error` and the map functions here all mark the
//! failure as checked.

use std::sync::LazyLock;

use regex::Regex;
use rhai::{AST, ASTNode, Dynamic, Engine, Expr, Map, Position, Stmt};

use super::failures::{ERROR_KEY, ErrorChecks};
use super::frame::{Frame, RhaiResult};
use super::value::to_text;

/// The method that replaces `error`. With its parentheses it is as long as [`ERROR_KEY`], so column numbers do not
/// change.
const ERROR_METHOD: &str = "_e_";

pub(super) fn register(engine: &mut Engine) {
    engine.register_fn("is_error", |value: Dynamic| -> RhaiResult<bool> {
        let error = value.read_lock::<Map>().map_or(Ok(None), |map| read_field(&map, ERROR_KEY))?;
        let error = error.filter(|error| error.as_bool() != Ok(false));
        error.map_or(Ok(false), |error| to_text(&error).map(|text| !text.is_empty()).map_err(Into::into))
    });
    engine.register_fn("get_field", |value: &mut Dynamic, key: &str| {
        value.read_lock::<Map>().map_or(Ok(None), |map| read_field(&map, key)).map(Option::unwrap_or_default)
    });
    engine.register_fn("get", |map: &mut Map, key: &str| read_field(map, key).map(Option::unwrap_or_default));
    engine.register_fn("contains", |map: &mut Map, key: &str| -> RhaiResult<bool> {
        Ok(if key == ERROR_KEY { read_field(map, key)?.is_some() } else { map.contains_key(key) })
    });
    engine.register_fn("remove", |map: &mut Map, key: &str| {
        read_field(map, key).map(|_| map.remove(key).unwrap_or_default())
    });
    engine.register_fn(ERROR_METHOD, |value: &mut Dynamic| -> RhaiResult<Dynamic> {
        let not_a_map = || format!("only a map has an `{ERROR_KEY}`; `is_error` tests any value");
        Ok(read_field(&*value.read_lock::<Map>().ok_or_else(not_a_map)?, ERROR_KEY)?.unwrap_or_default())
    });
}

/// Returns a field of a map. If that is the `error` of a failed call, the failure is marked as checked.
fn read_field(map: &Map, key: &str) -> RhaiResult<Option<Dynamic>> {
    let field = map.get(key);
    let number = field.filter(|_| key == ERROR_KEY).and_then(|error| usize::try_from(error.tag()).ok()?.checked_sub(1));
    if let Some(number) = number {
        Frame::current()?.failures.borrow_mut().mark_checked(number);
    }
    Ok(field.cloned())
}

/// Returns the source to run instead of `source`, if that differs, and the error checks that the script has. `ast` is
/// the compiled `source`.
pub(super) fn instrument(ast: &AST, source: &str) -> (Option<String>, ErrorChecks) {
    if !source.contains(ERROR_KEY) {
        return (None, ErrorChecks::default());
    }
    let line_starts: Vec<usize> = [0].into_iter().chain(source.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let offset = |position: Position| {
        let start = *line_starts.get(position.line()? - 1)?;
        Some(start + source[start..].char_indices().nth(position.position()? - 1)?.0)
    };
    let mut rewritten = source.to_owned();
    let mut bindings = Vec::new();
    ast.walk(&mut |path| {
        match path {
            [.., ASTNode::Expr(Expr::Array(..)), ASTNode::Expr(Expr::StringConstant(..))] => {}
            [.., ASTNode::Expr(Expr::Property(property, at))] if property.2 == ERROR_KEY => {
                if let Some(at) = offset(*at) {
                    rewrite(source, at, &mut rewritten);
                }
            }
            [.., ASTNode::Expr(Expr::StringConstant(text, at))] if text == ERROR_KEY => {
                let bracket = offset(*at).and_then(|at| source[..at].trim_end_matches(' ').len().checked_sub(1));
                if let Some(at) = bracket {
                    rewrite(source, at, &mut rewritten);
                }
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
    let checked_variables_at = checked_variables(source);
    let mut checked_calls = Vec::new();
    for (index, (start, name, call)) in bindings.iter().enumerate() {
        // A check counts only until the next variable with the same name is declared.
        let end = bindings[index + 1..].iter().find(|next| next.1 == *name).map_or(source.len(), |next| next.0);
        if checked_variables_at.iter().any(|(at, checked)| name == checked && (*start..end).contains(at)) {
            checked_calls.push(*call);
        }
    }
    let checks = ErrorChecks { checked_calls, uses_computed_key: uses_computed_key(source) };
    ((rewritten != source).then_some(rewritten), checks)
}

/// Replaces the `error` or `["error"]` at the byte `at`, unless the script may be changing that field.
fn rewrite(source: &str, at: usize, rewritten: &mut String) {
    static FIELD: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^(error|\[ *"error" *\])"#));
    static ACCESS_OR_ASSIGNMENT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^\s*(\??[.\[]|([-+*/%|&^]|\*\*|<<|>>)?=[^=>])"));
    static ONLY_READS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^\s*\??\.(len|is_empty|contains|starts_with|to_string|type_of)\b"));
    let Some(field) = source.get(at..).and_then(|rest| FIELD.find(rest)) else { return };
    let length = field.len();
    let rest = &source[at + length..];
    if !ACCESS_OR_ASSIGNMENT.is_match(rest) || ONLY_READS.is_match(rest) {
        let call = format!("{}{ERROR_METHOD}()", if field.as_str() == ERROR_KEY { "" } else { "." });
        rewritten.replace_range(at..at + length, &format!("{call:length$}"));
    }
}

/// Returns the byte offset and the name of each variable that the source checks for an error.
fn checked_variables(source: &str) -> Vec<(usize, &str)> {
    static TEST: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"(\w+)\??(?:\.error\b|\["error"\]|\.\w+\("error"\))|(?:"error" +!?in +|is_error\()(\w+)"#)
    });
    let names = TEST.captures_iter(source).filter_map(|test| test.get(1).or(test.get(2)));
    names.map(|name| (name.start(), name.as_str())).collect()
}

/// Returns whether the source seems to read `error` through a computed key.
fn uses_computed_key(source: &str) -> bool {
    static AMONG_KEYS: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\bkeys\b.*"error"|"error".*\bkeys\b"#));
    static NAMED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(\w+) *= *"error""#));
    AMONG_KEYS.is_match(source) || NAMED.captures_iter(source).any(|named| source.contains(&format!("[{}]", &named[1])))
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

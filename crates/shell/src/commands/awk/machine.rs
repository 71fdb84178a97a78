//! A running program: its variables, and the loop over its rules.

use std::cell::Cell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::record::Record;
use super::streams::Streams;
use super::syntax::{Condition, Program, Rule};
use super::unescape;
use super::value::{Array, Shared, Text, Value};
use crate::commands::call::MAX_LINE;
use crate::commands::{Call, Fault, Outcome};
use crate::pattern::{Dialect, Pattern, translate};

/// What all arrays together may hold, in bytes.
const MAX_HELD: usize = 512 << 20;
/// How deeply statements, expressions and calls may nest while running.
const MAX_DEPTH: usize = 4_000;
const MAX_PATTERNS: usize = 256;

/// Why running does not simply go on to the next statement.
pub(super) enum Jump {
    Break,
    Continue,
    Next,
    NextFile,
    Exit,
    Return(Value),
    Fault(Fault),
}

impl<T: Into<Fault>> From<T> for Jump {
    fn from(fault: T) -> Self {
        Self::Fault(fault.into())
    }
}

pub(super) type Flow<T = ()> = Result<T, Jump>;

#[derive(Clone)]
pub(super) enum Slot {
    Scalar(Value),
    Array(Shared),
}

pub(super) type Scope = FxHashMap<Text, Slot>;

pub(super) struct Machine<'a> {
    pub call: &'a mut Call,
    pub program: &'a Program,
    pub record: Record,
    pub streams: Streams,
    /// The parameters of the function that is running.
    pub locals: Scope,
    pub exit_code: i32,
    pub seed: u64,
    globals: Scope,
    held: Rc<Cell<usize>>,
    depth: usize,
    /// Compiled patterns: those that heed case, and those that ignore it.
    patterns: [FxHashMap<Text, Rc<Pattern>>; 2],
}

impl<'a> Machine<'a> {
    pub fn new(call: &'a mut Call, program: &'a Program, operands: Vec<String>) -> Self {
        let texts = [
            ("FS", " "),
            ("OFS", " "),
            ("RS", "\n"),
            ("ORS", "\n"),
            ("SUBSEP", "\x1c"),
            ("CONVFMT", "%.6g"),
            ("OFMT", "%.6g"),
        ];
        let numbers =
            [("NR", 0.0), ("FNR", 0.0), ("RSTART", 0.0), ("RLENGTH", -1.0), ("ARGC", operands.len() as f64 + 1.0)];
        let scalars = texts
            .map(|(name, text)| (name, text.into()))
            .into_iter()
            .chain(numbers.map(|(name, n)| (name, Value::Number(n))));
        let mut globals: Scope = scalars.map(|(name, value)| (name.into(), Slot::Scalar(value))).collect();
        let held = Rc::default();
        let (environment, arguments) = (Array::shared(&held), Array::shared(&held));
        call.env
            .iter()
            .for_each(|(name, value)| environment.borrow_mut().set((&**name).into(), Value::Input((&**value).into())));
        arguments.borrow_mut().fill(operands.into_iter().map(|operand| Value::Input(operand.into())));
        arguments.borrow_mut().set("0".into(), "awk".into());
        globals.extend([("ENVIRON".into(), Slot::Array(environment)), ("ARGV".into(), Slot::Array(arguments))]);
        let (record, streams, locals, patterns) = Default::default();
        Self { call, program, record, streams, locals, exit_code: 0, seed: 0, globals, held, depth: 0, patterns }
    }

    pub fn run(mut self, assignments: &[String]) -> Outcome {
        let reads_input = self.program.rules.iter().any(|rule| !rule.is("BEGIN"));
        let start = (assignments.iter().try_for_each(|assignment| self.assign_from_outside(assignment).map(drop)))
            .and_then(|()| self.special("BEGIN"))
            .and_then(|()| if reads_input { self.each_record() } else { Ok(()) });
        settle(start)?;
        settle(self.special("END"))?;
        settle(self.close_all())?;
        Ok(self.exit_code)
    }

    /// Carries out `NAME=VALUE`, if that is what `word` is.
    pub fn assign_from_outside(&mut self, word: &str) -> Flow<bool> {
        let is_name = |name: &str| {
            name.starts_with(|c: char| !c.is_ascii_digit())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        let Some((name, value)) = word.split_once('=').filter(|(name, _)| is_name(name)) else { return Ok(false) };
        self.set(name, Value::Input(unescape(value).into())).map(|()| true)
    }

    /// Runs the rules of one of the kinds that take no record.
    pub fn special(&mut self, kind: &str) -> Flow {
        self.program.rules.iter().filter(|rule| rule.is(kind)).try_for_each(|rule| self.execute(&rule.action))
    }

    fn each_record(&mut self) -> Flow {
        let mut in_range = vec![false; self.program.rules.len()];
        while let Some(text) = self.next_record()? {
            self.set_record(text);
            match self
                .program
                .rules
                .iter()
                .zip(&mut in_range)
                .try_for_each(|(rule, in_range)| self.rule(rule, in_range))
            {
                Ok(()) | Err(Jump::Next) => {}
                Err(Jump::NextFile) => self.leave_file()?,
                Err(other) => return Err(other),
            }
        }
        Ok(())
    }

    fn rule(&mut self, rule: &Rule, in_range: &mut bool) -> Flow {
        let applies = match &rule.condition {
            Condition::Special(_) => false,
            Condition::Always => true,
            Condition::When(test) => self.holds(test)?,
            Condition::Range(start, end) => {
                let applies = *in_range || self.holds(start)?;
                *in_range = applies && !self.holds(end)?;
                applies
            }
        };
        if applies { self.execute(&rule.action) } else { Ok(()) }
    }

    /// Runs one level deeper, within the limits on depth, memory and time.
    pub fn deeper<T>(&mut self, step: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        self.call.check()?;
        if self.depth > MAX_DEPTH {
            return Err(Fault::Limit("functions are nested too deeply".into()).into());
        }
        if self.held.get() > MAX_HELD {
            return Err(Fault::Limit(format!("the arrays hold more than {} MiB", MAX_HELD >> 20)).into());
        }
        self.depth += 1;
        let result = step(self);
        self.depth -= 1;
        result
    }

    pub fn slot(&self, name: &str) -> Option<&Slot> {
        self.locals.get(name).or_else(|| self.globals.get(name))
    }

    pub fn put(&mut self, name: &str, slot: Slot) {
        match self.locals.get_mut(name).or_else(|| self.globals.get_mut(name)) {
            Some(existing) => *existing = slot,
            None => drop(self.globals.insert(name.into(), slot)),
        }
    }

    /// A variable other than `NF`.
    pub fn get(&self, name: &str) -> Value {
        match self.slot(name) {
            Some(Slot::Scalar(value)) => value.clone(),
            _ => Value::Unset,
        }
    }

    pub fn set(&mut self, name: &str, value: Value) -> Flow {
        match name {
            "NF" => return self.set_field_count(value.number() as usize),
            _ => self.put(name, Slot::Scalar(value)),
        }
        Ok(())
    }

    pub fn new_array(&self) -> Shared {
        Array::shared(&self.held)
    }

    pub fn array(&mut self, name: &str) -> Flow<Shared> {
        match self.slot(name) {
            Some(Slot::Array(array)) => return Ok(array.clone()),
            None | Some(Slot::Scalar(Value::Unset)) => {}
            Some(Slot::Scalar(_)) => return Err(format!("attempt to use scalar `{name}' as an array").into()),
        }
        let array = self.new_array();
        self.put(name, Slot::Array(array.clone()));
        Ok(array)
    }

    pub fn text(&self, value: &Value) -> Text {
        match value {
            Value::Number(number) if number.fract() != 0.0 => value.text(&self.setting("CONVFMT")),
            _ => value.text(""),
        }
    }

    pub fn setting(&self, name: &str) -> Text {
        self.get(name).text("%.6g")
    }

    pub fn ignores_case(&self) -> bool {
        self.get("IGNORECASE").is_true()
    }

    pub fn pattern(&mut self, source: &str) -> Flow<Rc<Pattern>> {
        let ignores_case = self.ignores_case();
        let compiled = &mut self.patterns[usize::from(ignores_case)];
        if let Some(pattern) = compiled.get(source) {
            return Ok(pattern.clone());
        }
        let flags = if ignores_case { "(?si)" } else { "(?s)" };
        let pattern =
            translate(source, Dialect::Awk).and_then(|rust| Pattern::new(&format!("{flags}{rust}"), Dialect::Awk));
        let pattern = Rc::new(pattern.map_err(|cause| format!("invalid regular expression /{source}/: {cause}"))?);
        if compiled.len() > MAX_PATTERNS {
            compiled.clear();
        }
        compiled.insert(source.into(), pattern.clone());
        Ok(pattern)
    }
}

/// Refuses a text that has grown past the limit.
pub(super) fn bounded(text: String) -> Flow<Text> {
    check_length(text.len()).map(|()| text.into())
}

pub(super) fn check_length(bytes: usize) -> Flow {
    if bytes > MAX_LINE {
        Err(Fault::Limit(format!("a text is longer than {} MiB", MAX_LINE >> 20)).into())
    } else {
        Ok(())
    }
}

fn settle(flow: Flow) -> Result<(), Fault> {
    match flow {
        Ok(()) | Err(Jump::Exit) => Ok(()),
        Err(Jump::Fault(fault)) => Err(fault),
        Err(_) => Err("`next`, `break`, `continue` or `return` is out of place".into()),
    }
}

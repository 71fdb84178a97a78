//! A running program: its variables, and the loop over its rules.

use std::cell::Cell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::array::{AwkArray, SharedArray};
use super::escape::unescape;
use super::flow::{AwkResult, Jump};
use super::record::InputRecord;
use super::streams::OpenStreams;
use super::syntax::tree::{AwkProgram, AwkRule, RuleCondition};
use super::value::{AwkText, AwkValue};
use crate::invocation::call::CommandCall;
use crate::invocation::error::{CommandError, CommandResult};
use crate::pattern::{CompiledPattern, RegexDialect, translate};

/// What all arrays together may hold, in bytes.
const MAX_HELD: usize = 512 << 20;
/// How deeply statements, expressions and calls may nest while running.
const MAX_DEPTH: usize = 4_000;
const MAX_PATTERNS: usize = 256;

#[derive(Clone)]
pub(super) enum VariableSlot {
    Scalar(AwkValue),
    Array(SharedArray),
}

pub(super) type VariableMap = FxHashMap<AwkText, VariableSlot>;

pub(super) struct AwkMachine<'a> {
    pub call: &'a mut CommandCall,
    pub program: &'a AwkProgram,
    pub record: InputRecord,
    pub streams: OpenStreams,
    /// The parameters of the function that is running.
    pub locals: VariableMap,
    pub exit_code: i32,
    pub seed: u64,
    globals: VariableMap,
    held: Rc<Cell<usize>>,
    depth: usize,
    /// Compiled patterns: those that heed case, and those that ignore it.
    patterns: [FxHashMap<AwkText, Rc<CompiledPattern>>; 2],
}

impl<'a> AwkMachine<'a> {
    pub fn new(call: &'a mut CommandCall, program: &'a AwkProgram, operands: Vec<String>) -> Self {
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
            .chain(numbers.map(|(name, n)| (name, AwkValue::Number(n))));
        let mut globals: VariableMap =
            scalars.map(|(name, value)| (name.into(), VariableSlot::Scalar(value))).collect();
        let held = Rc::default();
        let environment = AwkArray::shared(&held);
        let arguments = AwkArray::shared(&held);
        call.env.iter().for_each(|(name, value)| {
            environment.borrow_mut().set((&**name).into(), AwkValue::Input((&**value).into()))
        });
        arguments.borrow_mut().fill(operands.into_iter().map(|operand| AwkValue::Input(operand.into())));
        arguments.borrow_mut().set("0".into(), "awk".into());
        globals.extend([
            ("ENVIRON".into(), VariableSlot::Array(environment)),
            ("ARGV".into(), VariableSlot::Array(arguments)),
        ]);
        let (record, streams, locals, patterns) = Default::default();
        Self { call, program, record, streams, locals, exit_code: 0, seed: 0, globals, held, depth: 0, patterns }
    }

    pub fn run(mut self, assignments: &[String]) -> CommandResult {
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
    pub fn assign_from_outside(&mut self, word: &str) -> AwkResult<bool> {
        let is_name = |name: &str| {
            name.starts_with(|c: char| !c.is_ascii_digit())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        let Some((name, value)) = word.split_once('=').filter(|(name, _)| is_name(name)) else { return Ok(false) };
        self.set(name, AwkValue::Input(unescape(value).into())).map(|()| true)
    }

    /// Runs the rules of one of the kinds that take no record.
    pub fn special(&mut self, kind: &str) -> AwkResult {
        self.program.rules.iter().filter(|rule| rule.is(kind)).try_for_each(|rule| self.execute(&rule.action))
    }

    fn each_record(&mut self) -> AwkResult {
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

    fn rule(&mut self, rule: &AwkRule, in_range: &mut bool) -> AwkResult {
        let applies = match &rule.condition {
            RuleCondition::Special(_) => false,
            RuleCondition::Always => true,
            RuleCondition::When(test) => self.holds(test)?,
            RuleCondition::Range(start, end) => {
                let applies = *in_range || self.holds(start)?;
                *in_range = applies && !self.holds(end)?;
                applies
            }
        };
        if applies { self.execute(&rule.action) } else { Ok(()) }
    }

    /// Runs one level deeper, within the limits on depth, memory and time.
    pub fn deeper<T>(&mut self, step: impl FnOnce(&mut Self) -> AwkResult<T>) -> AwkResult<T> {
        self.call.check()?;
        if self.depth > MAX_DEPTH {
            return Err(CommandError::Limit("functions are nested too deeply".into()).into());
        }
        if self.held.get() > MAX_HELD {
            return Err(CommandError::Limit(format!("the arrays hold more than {} MiB", MAX_HELD >> 20)).into());
        }
        self.depth += 1;
        let result = step(self);
        self.depth -= 1;
        result
    }

    pub fn slot(&self, name: &str) -> Option<&VariableSlot> {
        self.locals.get(name).or_else(|| self.globals.get(name))
    }

    pub fn put(&mut self, name: &str, slot: VariableSlot) {
        match self.locals.get_mut(name).or_else(|| self.globals.get_mut(name)) {
            Some(existing) => *existing = slot,
            None => drop(self.globals.insert(name.into(), slot)),
        }
    }

    /// A variable other than `NF`.
    pub fn get(&self, name: &str) -> AwkValue {
        match self.slot(name) {
            Some(VariableSlot::Scalar(value)) => value.clone(),
            _ => AwkValue::Unset,
        }
    }

    pub fn set(&mut self, name: &str, value: AwkValue) -> AwkResult {
        match name {
            "NF" => return self.set_field_count(value.number() as usize),
            _ => self.put(name, VariableSlot::Scalar(value)),
        }
        Ok(())
    }

    pub fn new_array(&self) -> SharedArray {
        AwkArray::shared(&self.held)
    }

    pub fn array(&mut self, name: &str) -> AwkResult<SharedArray> {
        match self.slot(name) {
            Some(VariableSlot::Array(array)) => return Ok(array.clone()),
            None | Some(VariableSlot::Scalar(AwkValue::Unset)) => {}
            Some(VariableSlot::Scalar(_)) => return Err(format!("attempt to use scalar `{name}' as an array").into()),
        }
        let array = self.new_array();
        self.put(name, VariableSlot::Array(array.clone()));
        Ok(array)
    }

    pub fn text(&self, value: &AwkValue) -> AwkText {
        match value {
            AwkValue::Number(number) if number.fract() != 0.0 => value.text(&self.setting("CONVFMT")),
            _ => value.text(""),
        }
    }

    pub fn setting(&self, name: &str) -> AwkText {
        self.get(name).text("%.6g")
    }

    pub fn ignores_case(&self) -> bool {
        self.get("IGNORECASE").is_true()
    }

    pub fn pattern(&mut self, source: &str) -> AwkResult<Rc<CompiledPattern>> {
        let ignores_case = self.ignores_case();
        let compiled = &mut self.patterns[usize::from(ignores_case)];
        if let Some(pattern) = compiled.get(source) {
            return Ok(pattern.clone());
        }
        let flags = if ignores_case { "(?si)" } else { "(?s)" };
        let pattern = translate(source, RegexDialect::Awk)
            .and_then(|rust| CompiledPattern::new(&format!("{flags}{rust}"), RegexDialect::Awk));
        let pattern = Rc::new(pattern.map_err(|cause| format!("invalid regular expression /{source}/: {cause}"))?);
        if compiled.len() > MAX_PATTERNS {
            compiled.clear();
        }
        compiled.insert(source.into(), pattern.clone());
        Ok(pattern)
    }
}

fn settle(flow: AwkResult) -> Result<(), CommandError> {
    match flow {
        Ok(()) | Err(Jump::Exit) => Ok(()),
        Err(Jump::Error(fault)) => Err(fault),
        Err(_) => Err("`next`, `break`, `continue` or `return` is out of place".into()),
    }
}

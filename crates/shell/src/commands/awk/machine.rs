//! The state of a running awk program, and the loop that applies its rules to each record.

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

/// The most memory that all arrays together may use.
const MAX_ARRAY_BYTES: usize = 512 << 20;
/// How deeply statements, expressions and calls may nest while running.
const MAX_DEPTH: usize = 4_000;
/// The cache of compiled patterns is cleared when it has more entries than this.
const MAX_PATTERNS: usize = 256;

/// What a variable contains.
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
    array_bytes: Rc<Cell<usize>>,
    depth: usize,
    /// The caches of compiled patterns. The first is for case-sensitive patterns, and the second for case-insensitive
    /// ones.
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
        let array_bytes = Rc::default();
        let environment = AwkArray::shared(&array_bytes);
        let arguments = AwkArray::shared(&array_bytes);
        call.env.iter().for_each(|(name, value)| {
            environment.borrow_mut().set((&**name).into(), AwkValue::Input((&**value).into()))
        });
        arguments.borrow_mut().fill(operands.into_iter().map(|operand| AwkValue::Input(operand.into())));
        arguments.borrow_mut().set("0".into(), "awk".into());
        globals.extend([
            ("ENVIRON".into(), VariableSlot::Array(environment)),
            ("ARGV".into(), VariableSlot::Array(arguments)),
        ]);
        Self {
            call,
            program,
            record: InputRecord::default(),
            streams: OpenStreams::default(),
            locals: VariableMap::default(),
            exit_code: 0,
            seed: 0,
            globals,
            array_bytes,
            depth: 0,
            patterns: Default::default(),
        }
    }

    /// Runs the whole program. `assignments` are the `NAME=VALUE` pairs from `-v` and `-F`.
    pub fn run(mut self, assignments: &[String]) -> CommandResult {
        let reads_input = self.program.rules.iter().any(|rule| !rule.is_special("BEGIN"));
        let start = (assignments.iter().try_for_each(|assignment| self.assign_from_argument(assignment).map(drop)))
            .and_then(|()| self.run_special_rules("BEGIN"))
            .and_then(|()| if reads_input { self.process_records() } else { Ok(()) });
        finish_phase(start)?;
        finish_phase(self.run_special_rules("END"))?;
        finish_phase(self.close_all())?;
        Ok(self.exit_code)
    }

    /// If `word` has the form `NAME=VALUE`, assigns the variable and returns true.
    pub fn assign_from_argument(&mut self, word: &str) -> AwkResult<bool> {
        let is_name = |name: &str| {
            name.starts_with(|c: char| !c.is_ascii_digit())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        let Some((name, value)) = word.split_once('=').filter(|(name, _)| is_name(name)) else { return Ok(false) };
        self.set(name, AwkValue::Input(unescape(value).into())).map(|()| true)
    }

    /// Runs the rules of one kind that needs no record, such as `BEGIN`.
    pub fn run_special_rules(&mut self, kind: &str) -> AwkResult {
        self.program.rules.iter().filter(|rule| rule.is_special(kind)).try_for_each(|rule| self.execute(&rule.action))
    }

    fn process_records(&mut self) -> AwkResult {
        let mut in_range = vec![false; self.program.rules.len()];
        while let Some(text) = self.next_record()? {
            self.set_record(text);
            match self
                .program
                .rules
                .iter()
                .zip(&mut in_range)
                .try_for_each(|(rule, in_range)| self.apply_rule(rule, in_range))
            {
                Ok(()) | Err(Jump::Next) => {}
                Err(Jump::NextFile) => self.finish_file()?,
                Err(other) => return Err(other),
            }
        }
        Ok(())
    }

    fn apply_rule(&mut self, rule: &AwkRule, in_range: &mut bool) -> AwkResult {
        let applies = match &rule.condition {
            RuleCondition::Special(_) => false,
            RuleCondition::Always => true,
            RuleCondition::When(test) => self.evaluate_condition(test)?,
            RuleCondition::Range(start, end) => {
                let applies = *in_range || self.evaluate_condition(start)?;
                *in_range = applies && !self.evaluate_condition(end)?;
                applies
            }
        };
        if applies { self.execute(&rule.action) } else { Ok(()) }
    }

    /// Runs `step` one nesting level deeper, after checking the limits on depth, memory and time.
    pub fn with_limits<T>(&mut self, step: impl FnOnce(&mut Self) -> AwkResult<T>) -> AwkResult<T> {
        self.call.check_stopped()?;
        if self.depth > MAX_DEPTH {
            return Err(CommandError::Limit("functions are nested too deeply".into()).into());
        }
        if self.array_bytes.get() > MAX_ARRAY_BYTES {
            return Err(CommandError::Limit(format!("the arrays hold more than {} MiB", MAX_ARRAY_BYTES >> 20)).into());
        }
        self.depth += 1;
        let result = step(self);
        self.depth -= 1;
        result
    }

    pub fn slot(&self, name: &str) -> Option<&VariableSlot> {
        self.locals.get(name).or_else(|| self.globals.get(name))
    }

    pub fn set_slot(&mut self, name: &str, slot: VariableSlot) {
        match self.locals.get_mut(name).or_else(|| self.globals.get_mut(name)) {
            Some(existing) => *existing = slot,
            None => drop(self.globals.insert(name.into(), slot)),
        }
    }

    /// Returns the value of a scalar variable. It does not work for `NF`, which is computed from the record.
    pub fn get(&self, name: &str) -> AwkValue {
        match self.slot(name) {
            Some(VariableSlot::Scalar(value)) => value.clone(),
            _ => AwkValue::Unset,
        }
    }

    pub fn set(&mut self, name: &str, value: AwkValue) -> AwkResult {
        match name {
            "NF" => return self.set_field_count(value.number() as usize),
            _ => self.set_slot(name, VariableSlot::Scalar(value)),
        }
        Ok(())
    }

    pub fn new_array(&self) -> SharedArray {
        AwkArray::shared(&self.array_bytes)
    }

    /// Returns the array with this name, and creates it if the variable is unset.
    pub fn array(&mut self, name: &str) -> AwkResult<SharedArray> {
        match self.slot(name) {
            Some(VariableSlot::Array(array)) => return Ok(array.clone()),
            None | Some(VariableSlot::Scalar(AwkValue::Unset)) => {}
            Some(VariableSlot::Scalar(_)) => return Err(format!("attempt to use scalar `{name}' as an array").into()),
        }
        let array = self.new_array();
        self.set_slot(name, VariableSlot::Array(array.clone()));
        Ok(array)
    }

    /// Converts a value to a string. A number that is not an integer is formatted with `CONVFMT`.
    pub fn text(&self, value: &AwkValue) -> AwkText {
        match value {
            AwkValue::Number(number) if number.fract() != 0.0 => value.text(&self.variable_text("CONVFMT")),
            _ => value.text(""),
        }
    }

    pub fn variable_text(&self, name: &str) -> AwkText {
        self.get(name).text("%.6g")
    }

    pub fn ignores_case(&self) -> bool {
        self.get("IGNORECASE").is_true()
    }

    /// Returns the compiled form of a regular expression, taking `IGNORECASE` into account.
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

/// Handles the jump that ended a phase of the program. `exit` is a normal end, and any other jump is an error.
fn finish_phase(flow: AwkResult) -> Result<(), CommandError> {
    match flow {
        Ok(()) | Err(Jump::Exit) => Ok(()),
        Err(Jump::Error(error)) => Err(error),
        Err(_) => Err("`next`, `break`, `continue` or `return` is not allowed here".into()),
    }
}

//! The `bc` command. Its arithmetic is exact, as in the real bc, because amounts of money such as insurance premiums
//! must not be rounded by floating point.

use std::collections::HashMap;
use std::io::Write;

use num_bigint::BigInt;

use crate::invocation::call::CommandCall;
use crate::invocation::error::{CommandError, CommandResult};

const MAX_DIGITS: u32 = 10_000;
const MAX_NESTING: usize = 100;
const SUPPORTED: &str = "this bc has + - * / % ^, comparisons, sqrt, scale and variables; use awk for more";

/// An exact decimal number, whose value is `digits / 10^scale`.
#[derive(Clone, Default)]
struct Decimal {
    digits: BigInt,
    scale: u32,
}

impl Decimal {
    /// Returns the digits that this number has at another scale, truncated towards zero.
    fn digits_at(&self, scale: u32) -> BigInt {
        let factor = BigInt::from(10).pow(scale.abs_diff(self.scale));
        if scale >= self.scale { &self.digits * factor } else { &self.digits / factor }
    }

    fn rescaled(&self, scale: u32) -> Self {
        Self { digits: self.digits_at(scale), scale }
    }

    fn integer(number: impl Into<BigInt>) -> Self {
        Self { digits: number.into(), scale: 0 }
    }

    fn text(&self) -> String {
        let width = self.scale as usize;
        let sign = if self.digits < BigInt::ZERO { "-" } else { "" };
        let digits = format!("{:0>width$}", self.digits.magnitude().to_string());
        let (whole, fraction) = digits.split_at(digits.len() - width);
        if width == 0 || self.digits == BigInt::ZERO {
            self.digits.to_string()
        } else {
            format!("{sign}{whole}.{fraction}")
        }
    }
}

pub(super) fn run(call: &mut CommandCall) -> CommandResult {
    let has_mathlib = call.args.iter().any(|word| word == "--mathlib" || !word.starts_with("--") && word.contains('l'));
    let program = String::from_utf8_lossy(&call.open("-")?.into_bytes(1 << 20)?).replace([' ', '\t'], "");
    let mut variables = HashMap::from([("scale".to_owned(), Decimal::integer(if has_mathlib { 20 } else { 0 }))]);
    for statement in program.split([';', '\n']).filter(|statement| !statement.is_empty()) {
        call.check_stopped()?;
        let is_name = |(name, value): &(&str, &str)| {
            name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_') && !value.starts_with('=')
        };
        let assignment = statement.split_once('=').filter(is_name);
        let scale = u32::try_from(variables["scale"].digits_at(0))
            .ok()
            .filter(|&scale| scale <= MAX_DIGITS)
            .ok_or_else(too_long)?;
        let mut parser =
            BcParser { rest: assignment.map_or(statement, |(_, value)| value), variables: &variables, scale };
        let value = parser.expression(0, 0)?;
        match (assignment, parser.rest) {
            (Some(("ibase" | "obase", _)), _) => return Err(SUPPORTED.into()),
            (Some((name, _)), "") => drop(variables.insert(name.to_owned(), value)),
            (None, "") => writeln!(call.out, "{}", value.text())?,
            (_, rest) => return Err(format!("syntax error at `{rest}`; {SUPPORTED}").into()),
        }
    }
    Ok(0)
}

fn too_long() -> CommandError {
    CommandError::Limit(format!("a number is longer than {MAX_DIGITS} digits"))
}

/// Parses one expression, and evaluates it at the same time.
struct BcParser<'a> {
    rest: &'a str,
    variables: &'a HashMap<String, Decimal>,
    scale: u32,
}

impl BcParser<'_> {
    /// Evaluates an expression, up to the first operator whose precedence is not above `min_precedence`.
    fn expression(&mut self, min_precedence: u8, depth: usize) -> Result<Decimal, CommandError> {
        const OPERATORS: [(&str, u8); 12] = [
            ("<=", 1),
            (">=", 1),
            ("==", 1),
            ("!=", 1),
            ("<", 1),
            (">", 1),
            ("+", 2),
            ("-", 2),
            ("*", 3),
            ("/", 3),
            ("%", 3),
            ("^", 4),
        ];
        let mut left = self.operand(depth)?;
        while let Some((operator, precedence)) =
            OPERATORS.into_iter().find(|(op, precedence)| self.rest.starts_with(op) && *precedence > min_precedence)
        {
            self.rest = &self.rest[operator.len()..];
            let right = self.expression(precedence - u8::from(operator == "^"), depth + 1)?;
            left = self.apply(operator, &left, &right)?;
            if left.digits.bits() > 4 * u64::from(MAX_DIGITS) {
                return Err(too_long());
            }
        }
        Ok(left)
    }

    fn operand(&mut self, depth: usize) -> Result<Decimal, CommandError> {
        let length =
            self.rest.find(|c: char| !c.is_ascii_alphanumeric() && !"._".contains(c)).unwrap_or(self.rest.len());
        let (word, rest) = self.rest.split_at(length);
        let invalid = || CommandError::from(format!("syntax error at `{word}{rest}`; {SUPPORTED}"));
        self.rest = rest;
        match (word, rest.strip_prefix('('), rest.strip_prefix('-')) {
            _ if depth > MAX_NESTING => Err(invalid()),
            ("" | "sqrt", Some(inside), _) => {
                self.rest = inside;
                let value = self.expression(0, depth + 1)?;
                self.rest = self.rest.strip_prefix(')').ok_or_else(invalid)?;
                let scale = self.scale.max(value.scale);
                match word {
                    "" => Ok(value),
                    _ if value.digits < BigInt::ZERO => Err("square root of a negative number".into()),
                    _ => Ok(Decimal { digits: value.digits_at(2 * scale).sqrt(), scale }),
                }
            }
            ("", _, Some(negated)) => {
                self.rest = negated;
                self.operand(depth + 1).map(|value| Decimal { digits: -value.digits, ..value })
            }
            (_, None, _) if word.starts_with(char::is_lowercase) => {
                Ok(self.variables.get(word).cloned().unwrap_or_default())
            }
            _ if word.len() > MAX_DIGITS as usize => Err(too_long()),
            _ => {
                let (whole, fraction) = word.split_once('.').unwrap_or((word, ""));
                Ok(Decimal {
                    digits: [whole, fraction].concat().parse().map_err(|_| invalid())?,
                    scale: fraction.len() as u32,
                })
            }
        }
    }

    /// Applies a binary operator. The result has the scale that POSIX specifies for that operator.
    fn apply(&self, operator: &str, a: &Decimal, b: &Decimal) -> Result<Decimal, CommandError> {
        let max_scale = a.scale.max(b.scale);
        let product = |a: &Decimal, b: &Decimal| Decimal { digits: &a.digits * &b.digits, scale: a.scale + b.scale };
        Ok(match operator {
            "+" => Decimal { digits: a.digits_at(max_scale) + b.digits_at(max_scale), scale: max_scale },
            "-" => Decimal { digits: a.digits_at(max_scale) - b.digits_at(max_scale), scale: max_scale },
            "*" => product(a, b).rescaled((a.scale + b.scale).min(self.scale.max(max_scale))),
            "/" | "%" if b.digits == BigInt::ZERO => return Err("divide by zero".into()),
            "/" => Decimal { digits: a.digits_at(max_scale + self.scale) / b.digits_at(max_scale), scale: self.scale },
            "%" => self.apply("-", a, &product(&self.apply("/", a, b)?, b))?,
            "^" => {
                let cost = a.digits.bits().max(a.scale.into()).max(1);
                let power = u32::try_from(b.digits_at(0).magnitude())
                    .ok()
                    .filter(|&n| u64::from(n) * cost <= 40 * u64::from(MAX_DIGITS));
                let power = power.ok_or_else(too_long)?;
                let exact = Decimal { digits: a.digits.pow(power), scale: a.scale * power };
                match b.digits < BigInt::ZERO {
                    true => self.apply("/", &Decimal::integer(1), &exact)?,
                    false => exact.rescaled(exact.scale.min(self.scale.max(a.scale))),
                }
            }
            _ => Decimal::integer(u8::from(match a.digits_at(max_scale).cmp(&b.digits_at(max_scale)) {
                std::cmp::Ordering::Less => matches!(operator, "<" | "<=" | "!="),
                std::cmp::Ordering::Equal => matches!(operator, "==" | "<=" | ">="),
                std::cmp::Ordering::Greater => matches!(operator, ">" | ">=" | "!="),
            })),
        })
    }
}

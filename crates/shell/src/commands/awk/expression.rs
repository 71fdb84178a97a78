//! Evaluates expressions, including calls to the functions that the program defines.

use super::array::SharedArray;
use super::flow::{AwkResult, Jump, join};
use super::machine::{AwkMachine, VariableMap, VariableSlot};
use super::syntax::tree::{AwkFunction, Expr};
use super::value::{AwkText, AwkValue};

/// The target of an assignment.
pub(super) enum Assignable<'e> {
    Variable(&'e str),
    Field(usize),
    Element(SharedArray, AwkText),
}

impl AwkMachine<'_> {
    pub fn evaluate(&mut self, expression: &Expr) -> AwkResult<AwkValue> {
        self.with_limits(|machine| machine.expression(expression))
    }

    pub fn evaluate_condition(&mut self, test: &Expr) -> AwkResult<bool> {
        self.evaluate(test).map(|value| value.is_true())
    }

    pub fn evaluate_text(&mut self, expression: &Expr) -> AwkResult<AwkText> {
        self.evaluate(expression).map(|value| self.text(&value))
    }

    pub fn evaluate_all(&mut self, expressions: &[Expr]) -> AwkResult<Vec<AwkValue>> {
        expressions.iter().map(|expression| self.evaluate(expression)).collect()
    }

    /// Returns the text of a pattern, which is either a `/regex/` literal or a computed string.
    pub fn pattern_source(&mut self, expression: &Expr) -> AwkResult<AwkText> {
        match expression {
            Expr::Regex(source) => Ok(source.as_str().into()),
            _ => self.evaluate_text(expression),
        }
    }

    /// Returns the array key for a list of subscripts. Several subscripts are joined with `SUBSEP`.
    pub fn key(&mut self, indices: &[Expr]) -> AwkResult<AwkText> {
        match indices {
            [only] => self.evaluate_text(only),
            _ => join(
                &indices.iter().map(|index| self.evaluate_text(index)).collect::<AwkResult<Vec<_>>>()?,
                &self.variable_text("SUBSEP"),
            ),
        }
    }

    pub fn resolve_target<'e>(&mut self, expression: &'e Expr) -> AwkResult<Assignable<'e>> {
        match expression {
            Expr::Variable(name) => Ok(Assignable::Variable(name)),
            Expr::Field(index) => match self.evaluate(index)?.number() {
                index if index < 0.0 => Err(format!("attempt to access field {index}").into()),
                index => Ok(Assignable::Field(index as usize)),
            },
            Expr::Element(array, indices) => Ok(Assignable::Element(self.array(array)?, self.key(indices)?)),
            _ => Err("only a variable, a field or an element can be assigned to".into()),
        }
    }

    pub fn load(&mut self, place: &Assignable<'_>) -> AwkResult<AwkValue> {
        match place {
            Assignable::Variable("NF") => Ok(self.fields()?.len().into()),
            Assignable::Variable(name) => Ok(self.get(name)),
            Assignable::Field(index) => self.field(*index),
            Assignable::Element(array, key) => {
                let existing = array.borrow().get(key).cloned();
                // In awk, reading an element that does not exist creates it.
                existing.map_or_else(|| self.store(place, AwkValue::Unset).map(|()| AwkValue::Unset), Ok)
            }
        }
    }

    pub fn store(&mut self, place: &Assignable<'_>, value: AwkValue) -> AwkResult {
        match place {
            Assignable::Variable(name) => self.set(name, value)?,
            Assignable::Field(index) => self.set_field(*index, value)?,
            Assignable::Element(array, key) => array.borrow_mut().set(key.clone(), value),
        }
        Ok(())
    }

    fn expression(&mut self, expression: &Expr) -> AwkResult<AwkValue> {
        Ok(match expression {
            Expr::Number(number) => AwkValue::Number(*number),
            Expr::Text(text) => text.as_str().into(),
            Expr::Regex(source) => self.record_matches(source)?.into(),
            Expr::Group(inside) if let [only] = &inside[..] => self.evaluate(only)?,
            Expr::Group(_) => return Err("a list in parentheses must come before `in`".into()),
            Expr::Variable(_) | Expr::Field(_) | Expr::Element(..) => {
                self.resolve_target(expression).and_then(|place| self.load(&place))?
            }
            Expr::Unary("!", operand) => (!self.evaluate_condition(operand)?).into(),
            Expr::Unary(sign, operand) => arithmetic(0.0, sign, self.evaluate(operand)?.number())?,
            Expr::Binary(operator, left, right) => self.binary(operator, left, right)?,
            Expr::Assign(operator, target, value) => {
                let mut value = self.evaluate(value)?;
                let place = self.resolve_target(target)?;
                if !operator.is_empty() {
                    value = arithmetic(self.load(&place)?.number(), operator, value.number())?;
                }
                self.store(&place, value.clone()).map(|()| value)?
            }
            Expr::Increment { target, by, is_postfix } => {
                let place = self.resolve_target(target)?;
                let old = self.load(&place)?.number();
                self.store(&place, AwkValue::Number(old + by))?;
                AwkValue::Number(if *is_postfix { old } else { old + by })
            }
            Expr::Conditional(parts) => self
                .evaluate_condition(&parts[0])
                .and_then(|is_true| self.evaluate(&parts[if is_true { 1 } else { 2 }]))?,
            Expr::In(indices, array) => {
                let key = self.key(indices)?;
                self.array(array)?.borrow().get(&key).is_some().into()
            }
            Expr::Getline(target, input) => self.getline(target.as_deref(), input.as_ref())?,
            Expr::Call(name, arguments) => {
                match self.program.functions.iter().find(|function| function.name == *name) {
                    Some(function) => self.call_function(function, arguments)?,
                    None => self.builtin(name, arguments)?,
                }
            }
        })
    }

    fn binary(&mut self, operator: &str, left: &Expr, right: &Expr) -> AwkResult<AwkValue> {
        let (left, right) = match operator {
            "&&" => return Ok((self.evaluate_condition(left)? && self.evaluate_condition(right)?).into()),
            "||" => return Ok((self.evaluate_condition(left)? || self.evaluate_condition(right)?).into()),
            "~" | "!~" => {
                let text = self.evaluate_text(left)?;
                let source = self.pattern_source(right)?;
                return Ok((self.pattern(&source)?.find(text.as_bytes(), 0)?.is_some() == (operator == "~")).into());
            }
            _ => (self.evaluate(left)?, self.evaluate(right)?),
        };
        let order = || left.compare(&right, &self.variable_text("CONVFMT"), self.ignores_case());
        Ok(match operator {
            "" => AwkValue::Text(join(&[self.text(&left), self.text(&right)], "")?),
            "<" => order().is_lt().into(),
            "<=" => order().is_le().into(),
            ">" => order().is_gt().into(),
            ">=" => order().is_ge().into(),
            "==" => order().is_eq().into(),
            "!=" => order().is_ne().into(),
            _ => arithmetic(left.number(), operator, right.number())?,
        })
    }

    fn call_function(&mut self, function: &AwkFunction, arguments: &[Expr]) -> AwkResult<AwkValue> {
        let mut scope = VariableMap::default();
        let mut possible_arrays = Vec::new();
        for (at, parameter) in function.parameters.iter().enumerate() {
            let slot = match arguments.get(at) {
                None => VariableSlot::Scalar(AwkValue::Unset),
                Some(argument @ Expr::Variable(name)) if name != "NF" => match self.slot(name) {
                    Some(VariableSlot::Array(array)) => VariableSlot::Array(array.clone()),
                    // An unset variable becomes an array if the function uses it as one.
                    None | Some(VariableSlot::Scalar(AwkValue::Unset)) => {
                        let array = self.new_array();
                        possible_arrays.push((name, array.clone()));
                        VariableSlot::Array(array)
                    }
                    Some(VariableSlot::Scalar(_)) => VariableSlot::Scalar(self.evaluate(argument)?),
                },
                Some(argument) => VariableSlot::Scalar(self.evaluate(argument)?),
            };
            scope.insert(parameter.as_str().into(), slot);
        }
        let outer = std::mem::replace(&mut self.locals, scope);
        let flow = self.execute(&function.body);
        self.locals = outer;
        for (name, array) in possible_arrays.into_iter().filter(|(_, array)| array.borrow().len() > 0) {
            self.set_slot(name, VariableSlot::Array(array));
        }
        match flow {
            Err(Jump::Return(value)) => Ok(value),
            other => other.map(|()| AwkValue::Unset),
        }
    }
}

fn arithmetic(a: f64, operator: &str, b: f64) -> AwkResult<AwkValue> {
    Ok(AwkValue::Number(match operator {
        "/" | "%" if b == 0.0 => return Err("division by zero attempted".into()),
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" => a / b,
        "%" => a % b,
        _ => a.powf(b),
    }))
}

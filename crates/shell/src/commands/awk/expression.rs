//! Expressions, and calls of the program's own functions.

use super::machine::{Flow, Jump, Machine, Scope, Slot};
use super::record::join;
use super::syntax::{Expr, Function};
use super::value::{Shared, Text, Value};

/// Something that can be assigned to.
pub(super) enum Place<'e> {
    Variable(&'e str),
    Field(usize),
    Element(Shared, Text),
}

impl Machine<'_> {
    pub fn evaluate(&mut self, expression: &Expr) -> Flow<Value> {
        self.deeper(|machine| machine.expression(expression))
    }

    pub fn holds(&mut self, test: &Expr) -> Flow<bool> {
        self.evaluate(test).map(|value| value.is_true())
    }

    pub fn evaluate_text(&mut self, expression: &Expr) -> Flow<Text> {
        self.evaluate(expression).map(|value| self.text(&value))
    }

    pub fn evaluate_all(&mut self, expressions: &[Expr]) -> Flow<Vec<Value>> {
        expressions.iter().map(|expression| self.evaluate(expression)).collect()
    }

    /// The source of a pattern, whether it is written `/so/` or computed.
    pub fn pattern_source(&mut self, expression: &Expr) -> Flow<Text> {
        match expression {
            Expr::Regex(source) => Ok(source.as_str().into()),
            _ => self.evaluate_text(expression),
        }
    }

    pub fn key(&mut self, indices: &[Expr]) -> Flow<Text> {
        match indices {
            [only] => self.evaluate_text(only),
            _ => join(
                &indices.iter().map(|index| self.evaluate_text(index)).collect::<Flow<Vec<_>>>()?,
                &self.setting("SUBSEP"),
            ),
        }
    }

    pub fn place<'e>(&mut self, expression: &'e Expr) -> Flow<Place<'e>> {
        match expression {
            Expr::Variable(name) => Ok(Place::Variable(name)),
            Expr::Field(index) => match self.evaluate(index)?.number() {
                index if index < 0.0 => Err(format!("attempt to access field {index}").into()),
                index => Ok(Place::Field(index as usize)),
            },
            Expr::Element(array, indices) => Ok(Place::Element(self.array(array)?, self.key(indices)?)),
            _ => Err("only a variable, a field or an element can be assigned to".into()),
        }
    }

    pub fn load(&mut self, place: &Place<'_>) -> Flow<Value> {
        match place {
            Place::Variable("NF") => Ok(self.fields()?.len().into()),
            Place::Variable(name) => Ok(self.get(name)),
            Place::Field(index) => self.field(*index),
            Place::Element(array, key) => {
                let existing = array.borrow().get(key).cloned();
                // To mention an element is to create it.
                existing.map_or_else(|| self.store(place, Value::Unset).map(|()| Value::Unset), Ok)
            }
        }
    }

    pub fn store(&mut self, place: &Place<'_>, value: Value) -> Flow {
        match place {
            Place::Variable(name) => self.set(name, value)?,
            Place::Field(index) => self.set_field(*index, value)?,
            Place::Element(array, key) => array.borrow_mut().set(key.clone(), value),
        }
        Ok(())
    }

    fn expression(&mut self, expression: &Expr) -> Flow<Value> {
        Ok(match expression {
            Expr::Number(number) => Value::Number(*number),
            Expr::Text(text) => text.as_str().into(),
            Expr::Regex(source) => self.record_matches(source)?.into(),
            Expr::Group(inside) if let [only] = &inside[..] => self.evaluate(only)?,
            Expr::Group(_) => return Err("a list in parentheses must come before `in`".into()),
            Expr::Variable(_) | Expr::Field(_) | Expr::Element(..) => {
                self.place(expression).and_then(|place| self.load(&place))?
            }
            Expr::Unary("!", operand) => (!self.holds(operand)?).into(),
            Expr::Unary(sign, operand) => arithmetic(0.0, sign, self.evaluate(operand)?.number())?,
            Expr::Binary(operator, left, right) => self.binary(operator, left, right)?,
            Expr::Assign(operator, target, value) => {
                let (mut value, place) = (self.evaluate(value)?, self.place(target)?);
                if !operator.is_empty() {
                    value = arithmetic(self.load(&place)?.number(), operator, value.number())?;
                }
                self.store(&place, value.clone()).map(|()| value)?
            }
            Expr::Step { target, by, gives_old } => {
                let place = self.place(target)?;
                let old = self.load(&place)?.number();
                self.store(&place, Value::Number(old + by))?;
                Value::Number(if *gives_old { old } else { old + by })
            }
            Expr::Choice(parts) => {
                self.holds(&parts[0]).and_then(|holds| self.evaluate(&parts[if holds { 1 } else { 2 }]))?
            }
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

    fn binary(&mut self, operator: &str, left: &Expr, right: &Expr) -> Flow<Value> {
        let (left, right) = match operator {
            "&&" => return Ok((self.holds(left)? && self.holds(right)?).into()),
            "||" => return Ok((self.holds(left)? || self.holds(right)?).into()),
            "~" | "!~" => {
                let (text, source) = (self.evaluate_text(left)?, self.pattern_source(right)?);
                return Ok((self.pattern(&source)?.find(text.as_bytes(), 0)?.is_some() == (operator == "~")).into());
            }
            _ => (self.evaluate(left)?, self.evaluate(right)?),
        };
        let order = || left.compare(&right, &self.setting("CONVFMT"), self.ignores_case());
        Ok(match operator {
            "" => Value::Text(join(&[self.text(&left), self.text(&right)], "")?),
            "<" => order().is_lt().into(),
            "<=" => order().is_le().into(),
            ">" => order().is_gt().into(),
            ">=" => order().is_ge().into(),
            "==" => order().is_eq().into(),
            "!=" => order().is_ne().into(),
            _ => arithmetic(left.number(), operator, right.number())?,
        })
    }

    fn call_function(&mut self, function: &Function, arguments: &[Expr]) -> Flow<Value> {
        let (mut scope, mut undecided) = (Scope::default(), Vec::new());
        for (at, parameter) in function.parameters.iter().enumerate() {
            let slot = match arguments.get(at) {
                None => Slot::Scalar(Value::Unset),
                Some(argument @ Expr::Variable(name)) if name != "NF" => match self.slot(name) {
                    Some(Slot::Array(array)) => Slot::Array(array.clone()),
                    // An unused variable becomes an array if the function treats it as one.
                    None | Some(Slot::Scalar(Value::Unset)) => {
                        let array = self.new_array();
                        undecided.push((name, array.clone()));
                        Slot::Array(array)
                    }
                    Some(Slot::Scalar(_)) => Slot::Scalar(self.evaluate(argument)?),
                },
                Some(argument) => Slot::Scalar(self.evaluate(argument)?),
            };
            scope.insert(parameter.as_str().into(), slot);
        }
        let outer = std::mem::replace(&mut self.locals, scope);
        let flow = self.execute(&function.body);
        self.locals = outer;
        for (name, array) in undecided.into_iter().filter(|(_, array)| array.borrow().len() > 0) {
            self.put(name, Slot::Array(array));
        }
        match flow {
            Err(Jump::Return(value)) => Ok(value),
            other => other.map(|()| Value::Unset),
        }
    }
}

fn arithmetic(a: f64, operator: &str, b: f64) -> Flow<Value> {
    Ok(Value::Number(match operator {
        "/" | "%" if b == 0.0 => return Err("division by zero attempted".into()),
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" => a / b,
        "%" => a % b,
        _ => a.powf(b),
    }))
}

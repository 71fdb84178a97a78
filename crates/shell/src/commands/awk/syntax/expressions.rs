//! Parses expressions, by precedence climbing.

use super::parser::{AwkParser, ParseResult};
use super::tokens::AwkToken;
use super::tree::{Expr, Redirect};

/// The precedence of operators, from the lowest to the highest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Conditional,
    Or,
    And,
    In,
    Match,
    Compare,
    Concatenate,
    Add,
    Multiply,
    Power,
    Operand,
}

impl AwkParser<'_> {
    pub(super) fn expression(&mut self) -> ParseResult<Expr> {
        self.expression_at(Precedence::Conditional)
    }

    /// Parses expressions that are separated by commas, up to and including `end`.
    pub(super) fn list(&mut self, end: &str) -> ParseResult<Vec<Expr>> {
        let in_print = std::mem::take(&mut self.in_print);
        let mut list = Vec::new();
        while !self.eat(end) {
            if !list.is_empty() {
                self.expect(",")?;
            }
            list.push(self.expression()?);
        }
        self.in_print = in_print;
        Ok(list)
    }

    /// Parses an expression whose operators have at least the precedence `min_level`.
    fn expression_at(&mut self, min_level: Precedence) -> ParseResult<Expr> {
        let mut left = self.nested(Self::unary)?;
        while let Some((operator, _, right_level)) = self.infix().filter(|(_, level, _)| *level >= min_level) {
            self.at += usize::from(!operator.is_empty());
            left = match (operator, left) {
                ("?", test) => {
                    let then = self.nested(Self::expression)?;
                    self.expect(":")?;
                    Expr::Conditional([test, then, self.nested(Self::expression)?].into())
                }
                ("in", Expr::Group(keys)) => Expr::In(keys, self.name()?),
                ("in", key) => Expr::In(vec![key], self.name()?),
                ("|", command) => {
                    self.expect("getline")?;
                    Expr::Getline(self.getline_target()?, Some(Redirect::Command(command.into())))
                }
                (_, left) => {
                    Expr::Binary(operator, left.into(), self.nested(|parser| parser.expression_at(right_level))?.into())
                }
            };
        }
        Ok(left)
    }

    /// Returns the next infix operator, its precedence, and the lowest precedence that its right operand may have.
    fn infix(&self) -> Option<(&'static str, Precedence, Precedence)> {
        let symbol = self.symbol();
        let (level, right) = match symbol {
            ">" | "|" if self.in_print => return None,
            "?" => (Precedence::Conditional, Precedence::Conditional),
            "||" => (Precedence::Or, Precedence::And),
            "&&" => (Precedence::And, Precedence::In),
            "in" => (Precedence::In, Precedence::Match),
            "~" | "!~" => (Precedence::Match, Precedence::Compare),
            "<" | "<=" | "==" | "!=" | ">=" | ">" | "|" => (Precedence::Compare, Precedence::Concatenate),
            "+" | "-" => (Precedence::Add, Precedence::Multiply),
            "*" | "/" | "%" => (Precedence::Multiply, Precedence::Power),
            "^" | "**" => (Precedence::Power, Precedence::Power),
            "" | "(" | "$" | "!" | "++" | "--" if *self.peek(0) != AwkToken::End => {
                return Some(("", Precedence::Concatenate, Precedence::Add));
            }
            _ => return None,
        };
        Some((symbol, level, right))
    }

    fn unary(&mut self) -> ParseResult<Expr> {
        if let operator @ ("!" | "-" | "+") = self.symbol() {
            self.at += 1;
            return Ok(Expr::Unary(operator, self.expression_at(Precedence::Power)?.into()));
        }
        let operand = self.operand()?;
        if !matches!(operand, Expr::Variable(_) | Expr::Field(_) | Expr::Element(..)) {
            return Ok(operand);
        }
        // An assignment applies to the nearest target, so `a && b = 1` assigns to `b`.
        match self.symbol() {
            step @ ("++" | "--") if self.eat(step) => {
                Ok(Expr::Increment { target: operand.into(), by: increment_of(step), is_postfix: true })
            }
            assign @ ("=" | "+=" | "-=" | "*=" | "/=" | "%=" | "^=" | "**=") if self.eat(assign) => {
                self.skip_newlines();
                Ok(Expr::Assign(assign.trim_end_matches('='), operand.into(), self.expression()?.into()))
            }
            _ => Ok(operand),
        }
    }

    fn operand(&mut self) -> ParseResult<Expr> {
        let token = self.peek(0).clone();
        self.at += 1;
        Ok(match token {
            AwkToken::Number(number) => Expr::Number(number),
            AwkToken::Text(text) => Expr::Text(text),
            AwkToken::Regex(source) => Expr::Regex(source),
            AwkToken::Call(name) => Expr::Call(name, self.expect("(").and_then(|()| self.list(")"))?),
            AwkToken::Name(name) if name == "length" => Expr::Call(name, Vec::new()),
            AwkToken::Name(name) if self.eat("[") => Expr::Element(name, self.list("]")?),
            AwkToken::Name(name) => Expr::Variable(name),
            AwkToken::Symbol("(") => Expr::Group(self.list(")")?),
            AwkToken::Symbol("$") if self.symbol() == "-" => {
                Expr::Field(self.expression_at(Precedence::Operand)?.into())
            }
            AwkToken::Symbol("$") => Expr::Field(self.nested(Self::operand)?.into()),
            AwkToken::Symbol(step @ ("++" | "--")) => Expr::Increment {
                target: self.nested(Self::operand)?.into(),
                by: increment_of(step),
                is_postfix: false,
            },
            AwkToken::Symbol("getline") => {
                let target = self.getline_target()?;
                let file = self.eat("<").then(|| self.expression_at(Precedence::Add)).transpose()?;
                Expr::Getline(target, file.map(|file| Redirect::File(file.into())))
            }
            _ => {
                self.at -= 1;
                return Err(self.unexpected());
            }
        })
    }

    fn getline_target(&mut self) -> ParseResult<Option<Box<Expr>>> {
        matches!(self.peek(0), AwkToken::Name(_) | AwkToken::Symbol("$"))
            .then(|| self.operand().map(Box::new))
            .transpose()
    }
}

fn increment_of(step: &str) -> f64 {
    if step == "++" { 1.0 } else { -1.0 }
}

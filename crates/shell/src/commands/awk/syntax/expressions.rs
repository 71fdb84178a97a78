//! Expressions, by precedence climbing.

use super::parser::{AwkParser, ParseResult};
use super::tokens::AwkToken;
use super::tree::{Expr, Redirect};

/// How tightly each kind of operator binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Choice,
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
        self.at_least(Precedence::Choice)
    }

    /// Expressions with commas between them, up to and including `end`.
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

    fn at_least(&mut self, least: Precedence) -> ParseResult<Expr> {
        let mut left = self.nested(Self::unary)?;
        while let Some((operator, _, right_level)) = self.infix().filter(|(_, level, _)| *level >= least) {
            self.at += usize::from(!operator.is_empty());
            left = match (operator, left) {
                ("?", test) => {
                    let (then, ()) = (self.nested(Self::expression)?, self.expect(":")?);
                    Expr::Choice([test, then, self.nested(Self::expression)?].into())
                }
                ("in", Expr::Group(keys)) => Expr::In(keys, self.name()?),
                ("in", key) => Expr::In(vec![key], self.name()?),
                ("|", command) => {
                    self.expect("getline")?;
                    Expr::Getline(self.getline_target()?, Some(Redirect::Command(command.into())))
                }
                (_, left) => {
                    Expr::Binary(operator, left.into(), self.nested(|parser| parser.at_least(right_level))?.into())
                }
            };
        }
        Ok(left)
    }

    /// The next operator, its level, and the least level of what follows it.
    fn infix(&self) -> Option<(&'static str, Precedence, Precedence)> {
        let symbol = self.symbol();
        let (level, right) = match symbol {
            ">" | "|" if self.in_print => return None,
            "?" => (Precedence::Choice, Precedence::Choice),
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
            return Ok(Expr::Unary(operator, self.at_least(Precedence::Power)?.into()));
        }
        let operand = self.operand()?;
        if !matches!(operand, Expr::Variable(_) | Expr::Field(_) | Expr::Element(..)) {
            return Ok(operand);
        }
        // An assignment takes the nearest place, as in `a && b = 1`.
        match self.symbol() {
            step @ ("++" | "--") if self.eat(step) => {
                Ok(Expr::Step { target: operand.into(), by: amount(step), gives_old: true })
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
            AwkToken::Symbol("$") if self.symbol() == "-" => Expr::Field(self.at_least(Precedence::Operand)?.into()),
            AwkToken::Symbol("$") => Expr::Field(self.nested(Self::operand)?.into()),
            AwkToken::Symbol(step @ ("++" | "--")) => {
                Expr::Step { target: self.nested(Self::operand)?.into(), by: amount(step), gives_old: false }
            }
            AwkToken::Symbol("getline") => {
                let target = self.getline_target()?;
                let file = self.eat("<").then(|| self.at_least(Precedence::Add)).transpose()?;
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

fn amount(step: &str) -> f64 {
    if step == "++" { 1.0 } else { -1.0 }
}

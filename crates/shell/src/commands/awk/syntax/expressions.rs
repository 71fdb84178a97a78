//! Expressions, by precedence climbing.

use super::tokens::Token;
use super::{Expr, Parsed, Parser, Stream};

/// How tightly each kind of operator binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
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

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        self.at_least(Level::Choice)
    }

    /// Expressions with commas between them, up to and including `end`.
    pub(super) fn list(&mut self, end: &str) -> Parsed<Vec<Expr>> {
        let (in_print, mut list) = (std::mem::take(&mut self.in_print), Vec::new());
        while !self.eat(end) {
            if !list.is_empty() {
                self.expect(",")?;
            }
            list.push(self.expression()?);
        }
        self.in_print = in_print;
        Ok(list)
    }

    fn at_least(&mut self, least: Level) -> Parsed<Expr> {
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
                    Expr::Getline(self.getline_target()?, Some(Stream::Command(command.into())))
                }
                (_, left) => {
                    Expr::Binary(operator, left.into(), self.nested(|parser| parser.at_least(right_level))?.into())
                }
            };
        }
        Ok(left)
    }

    /// The next operator, its level, and the least level of what follows it.
    fn infix(&self) -> Option<(&'static str, Level, Level)> {
        let symbol = self.symbol();
        let (level, right) = match symbol {
            ">" | "|" if self.in_print => return None,
            "?" => (Level::Choice, Level::Choice),
            "||" => (Level::Or, Level::And),
            "&&" => (Level::And, Level::In),
            "in" => (Level::In, Level::Match),
            "~" | "!~" => (Level::Match, Level::Compare),
            "<" | "<=" | "==" | "!=" | ">=" | ">" | "|" => (Level::Compare, Level::Concatenate),
            "+" | "-" => (Level::Add, Level::Multiply),
            "*" | "/" | "%" => (Level::Multiply, Level::Power),
            "^" | "**" => (Level::Power, Level::Power),
            "" | "(" | "$" | "!" | "++" | "--" if *self.peek(0) != Token::End => {
                return Some(("", Level::Concatenate, Level::Add));
            }
            _ => return None,
        };
        Some((symbol, level, right))
    }

    fn unary(&mut self) -> Parsed<Expr> {
        if let operator @ ("!" | "-" | "+") = self.symbol() {
            self.at += 1;
            return Ok(Expr::Unary(operator, self.at_least(Level::Power)?.into()));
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

    fn operand(&mut self) -> Parsed<Expr> {
        let token = self.peek(0).clone();
        self.at += 1;
        Ok(match token {
            Token::Number(number) => Expr::Number(number),
            Token::Text(text) => Expr::Text(text),
            Token::Regex(source) => Expr::Regex(source),
            Token::Call(name) => Expr::Call(name, self.expect("(").and_then(|()| self.list(")"))?),
            Token::Name(name) if name == "length" => Expr::Call(name, Vec::new()),
            Token::Name(name) if self.eat("[") => Expr::Element(name, self.list("]")?),
            Token::Name(name) => Expr::Variable(name),
            Token::Symbol("(") => Expr::Group(self.list(")")?),
            Token::Symbol("$") if self.symbol() == "-" => Expr::Field(self.at_least(Level::Operand)?.into()),
            Token::Symbol("$") => Expr::Field(self.nested(Self::operand)?.into()),
            Token::Symbol(step @ ("++" | "--")) => {
                Expr::Step { target: self.nested(Self::operand)?.into(), by: amount(step), gives_old: false }
            }
            Token::Symbol("getline") => {
                let target = self.getline_target()?;
                let file = self.eat("<").then(|| self.at_least(Level::Add)).transpose()?;
                Expr::Getline(target, file.map(|file| Stream::File(file.into())))
            }
            _ => {
                self.at -= 1;
                return Err(self.unexpected());
            }
        })
    }

    fn getline_target(&mut self) -> Parsed<Option<Box<Expr>>> {
        matches!(self.peek(0), Token::Name(_) | Token::Symbol("$")).then(|| self.operand().map(Box::new)).transpose()
    }
}

fn amount(step: &str) -> f64 {
    if step == "++" { 1.0 } else { -1.0 }
}

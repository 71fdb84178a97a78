//! Parses rules, functions and statements.

use super::parser::{AwkParser, ParseResult};
use super::tokens::AwkToken;
use super::tree::{AwkFunction, AwkProgram, AwkRule, Expr, Redirect, RuleCondition, Stmt};

impl AwkParser<'_> {
    pub(super) fn program(&mut self) -> ParseResult<AwkProgram> {
        let mut program = AwkProgram::default();
        loop {
            self.skip_terminators();
            if *self.peek(0) == AwkToken::End {
                return Ok(program);
            } else if self.eat("function") || self.eat("func") {
                program.functions.push(self.function()?);
            } else {
                program.rules.push(self.rule()?);
            }
        }
    }

    fn function(&mut self) -> ParseResult<AwkFunction> {
        let name = self.name()?;
        let mut parameters = Vec::new();
        self.expect("(")?;
        while !self.eat(")") {
            parameters.push(self.name()?);
            self.eat(",");
        }
        Ok(AwkFunction { name, parameters, body: self.body()? })
    }

    fn rule(&mut self) -> ParseResult<AwkRule> {
        let condition = match self.peek(0) {
            AwkToken::Name(name) if ["BEGIN", "END", "BEGINFILE", "ENDFILE"].contains(&name.as_str()) => {
                RuleCondition::Special(self.name()?)
            }
            AwkToken::Symbol("{") => RuleCondition::Always,
            _ => match (self.expression()?, self.eat(",")) {
                (start, true) => RuleCondition::Range(start, self.expression()?),
                (test, false) => RuleCondition::When(test),
            },
        };
        let action = match self.symbol() {
            "{" => self.statement()?,
            _ => self.terminator().map(|()| Stmt::Print {
                is_formatted: false,
                arguments: Vec::new(),
                redirect: None,
            })?,
        };
        Ok(AwkRule { condition, action })
    }

    fn body(&mut self) -> ParseResult<Stmt> {
        self.skip_newlines();
        self.nested(Self::statement)
    }

    fn statement(&mut self) -> ParseResult<Stmt> {
        if self.eat(";") {
            Ok(Stmt::Block(Vec::new()))
        } else if self.eat("{") {
            let mut statements = Vec::new();
            while !self.skip_terminators().eat("}") {
                statements.push(self.body()?);
            }
            Ok(Stmt::Block(statements))
        } else if self.eat("if") {
            let test = self.condition()?;
            let then = self.body()?;
            let before_else = self.at;
            let otherwise = self.skip_terminators().eat("else").then(|| self.body()).transpose()?;
            self.at = if otherwise.is_some() { self.at } else { before_else };
            Ok(Stmt::If(test, then.into(), otherwise.map(Box::new)))
        } else if self.eat("while") {
            Ok(Stmt::Loop {
                tests_first: true,
                condition: Some(self.condition()?),
                body: self.body()?.into(),
                step: None,
            })
        } else if self.eat("for") {
            self.for_loop()
        } else {
            self.simple_statement().and_then(|statement| self.terminator().map(|()| statement))
        }
    }

    fn for_loop(&mut self) -> ParseResult<Stmt> {
        self.expect("(")?;
        if (self.peek(1), self.peek(3)) == (&AwkToken::Symbol("in"), &AwkToken::Symbol(")")) {
            let variable = self.name()?;
            self.eat("in");
            let array = self.name()?;
            self.eat(")");
            return Ok(Stmt::ForIn(variable, array, self.body()?.into()));
        }
        let mut clause = |end: &str| {
            self.skip_newlines();
            let expression = (self.symbol() != end).then(|| self.expression()).transpose()?;
            self.expect(end).map(|()| expression)
        };
        let start = clause(";")?;
        let condition = clause(";")?;
        let step = clause(")")?;
        let repeated = Stmt::Loop { tests_first: true, condition, body: self.body()?.into(), step };
        Ok(Stmt::Block(start.map(Stmt::Expr).into_iter().chain([repeated]).collect()))
    }

    /// Parses a statement that must be followed by a terminator.
    fn simple_statement(&mut self) -> ParseResult<Stmt> {
        let keyword = self.symbol();
        self.at += 1;
        Ok(match keyword {
            "break" => Stmt::Break,
            "continue" => Stmt::Continue,
            "next" => Stmt::Next,
            "nextfile" => Stmt::NextFile,
            "exit" => Stmt::Exit((!self.is_at_terminator()).then(|| self.expression()).transpose()?),
            "return" => Stmt::Return((!self.is_at_terminator()).then(|| self.expression()).transpose()?),
            "delete" => Stmt::Delete(self.name()?, if self.eat("[") { self.list("]")? } else { Vec::new() }),
            "print" | "printf" => self.print(keyword == "printf")?,
            "do" => {
                let body = self.body()?.into();
                self.skip_terminators().expect("while")?;
                Stmt::Loop { tests_first: false, condition: Some(self.condition()?), body, step: None }
            }
            _ => {
                self.at -= 1;
                Stmt::Expr(self.expression()?)
            }
        })
    }

    fn print(&mut self, is_formatted: bool) -> ParseResult<Stmt> {
        let mut arguments = Vec::new();
        self.in_print = true;
        while !self.is_at_terminator() && !matches!(self.symbol(), ">" | ">>" | "|") {
            if !arguments.is_empty() {
                self.expect(",")?;
            }
            arguments.push(self.expression()?);
        }
        if let [Expr::Group(inside)] = &mut arguments[..] {
            arguments = std::mem::take(inside);
        }
        let redirect = match () {
            () if self.eat(">") || self.eat(">>") => Some(Redirect::File(self.expression()?.into())),
            () if self.eat("|") => Some(Redirect::Command(self.expression()?.into())),
            () => None,
        };
        self.in_print = false;
        Ok(Stmt::Print { is_formatted, arguments, redirect })
    }

    /// Parses a condition in parentheses.
    fn condition(&mut self) -> ParseResult<Expr> {
        self.expect("(")?;
        self.list(")").map(Expr::Group)
    }

    fn is_at_terminator(&self) -> bool {
        matches!(self.peek(0), AwkToken::End | AwkToken::Symbol(";" | "\n" | "}"))
    }

    fn terminator(&mut self) -> ParseResult<()> {
        if self.eat(";") || self.is_at_terminator() { Ok(()) } else { Err(self.unexpected()) }
    }

    fn skip_terminators(&mut self) -> &mut Self {
        while self.eat(";") || self.eat("\n") {}
        self
    }
}

//! awk's grammar. The parsers on crates.io reject everyday programs, such as `printf("%s", x)`.

mod expressions;
mod statements;
mod tokens;

use self::tokens::{Token, tokenise};

/// Parsing and running recurse, and these keep both within the stack.
const MAX_TOKENS: usize = 20_000;
const MAX_NESTING: usize = 200;

#[derive(Default)]
pub(super) struct Program {
    pub rules: Vec<Rule>,
    pub functions: Vec<Function>,
}

pub(super) struct Rule {
    pub condition: Condition,
    pub action: Stmt,
}

impl Rule {
    pub fn is(&self, special: &str) -> bool {
        matches!(&self.condition, Condition::Special(name) if name == special)
    }
}

pub(super) enum Condition {
    /// `BEGIN`, `END`, `BEGINFILE` or `ENDFILE`.
    Special(String),
    Always,
    When(Expr),
    Range(Expr, Expr),
}

pub(super) struct Function {
    pub name: String,
    pub parameters: Vec<String>,
    pub body: Stmt,
}

pub(super) enum Stmt {
    Expr(Expr),
    Block(Vec<Stmt>),
    Print {
        is_formatted: bool,
        arguments: Vec<Expr>,
        redirect: Option<Stream>,
    },
    If(Expr, Box<Stmt>, Option<Box<Stmt>>),
    /// `while`, `do` and `for`.
    Loop {
        tests_first: bool,
        condition: Option<Expr>,
        body: Box<Stmt>,
        step: Option<Expr>,
    },
    ForIn(String, String, Box<Stmt>),
    Delete(String, Vec<Expr>),
    Break,
    Continue,
    Next,
    NextFile,
    Exit(Option<Expr>),
    Return(Option<Expr>),
}

pub(super) enum Stream {
    File(Box<Expr>),
    Command(Box<Expr>),
}

/// Operators are kept as they are written.
pub(super) enum Expr {
    Number(f64),
    Text(String),
    Regex(String),
    Variable(String),
    Field(Box<Expr>),
    Element(String, Vec<Expr>),
    /// In parentheses: one value, or the list of `(a, b) in array` or `print (a, b)`.
    Group(Vec<Expr>),
    Unary(&'static str, Box<Expr>),
    /// Concatenation has the empty operator.
    Binary(&'static str, Box<Expr>, Box<Expr>),
    /// The operator in front of `=`, if any; the target; the value.
    Assign(&'static str, Box<Expr>, Box<Expr>),
    Step {
        target: Box<Expr>,
        by: f64,
        gives_old: bool,
    },
    Choice(Box<[Expr; 3]>),
    In(Vec<Expr>, String),
    Call(String, Vec<Expr>),
    Getline(Option<Box<Expr>>, Option<Stream>),
}

pub(super) fn parse(source: &str) -> Result<Program, String> {
    let tokens = tokenise(source)?;
    if tokens.len() > MAX_TOKENS {
        return Err(format!("the program has more than {MAX_TOKENS} tokens"));
    }
    Parser { source, tokens, at: 0, depth: 0, in_print: false }.program()
}

type Parsed<T> = Result<T, String>;

struct Parser<'a> {
    source: &'a str,
    /// Each with its offset in `source`.
    tokens: Vec<(Token, usize)>,
    at: usize,
    depth: usize,
    /// Among the arguments of `print`, where `>` and `|` redirect.
    in_print: bool,
}

impl Parser<'_> {
    fn peek(&self, ahead: usize) -> &Token {
        self.tokens.get(self.at + ahead).map_or(&Token::End, |(token, _)| token)
    }

    /// The next token, if it is a keyword or a symbol.
    fn symbol(&self) -> &'static str {
        if let Token::Symbol(symbol) = self.peek(0) { symbol } else { "" }
    }

    fn eat(&mut self, symbol: &str) -> bool {
        let is_next = self.symbol() == symbol;
        self.at += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, symbol: &str) -> Parsed<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn name(&mut self) -> Parsed<String> {
        let (Token::Name(name) | Token::Call(name)) = self.peek(0).clone() else { return Err(self.unexpected()) };
        self.at += 1;
        Ok(name)
    }

    fn skip_newlines(&mut self) {
        while self.eat("\n") {}
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.depth += 1;
        let parsed = if self.depth > MAX_NESTING {
            Err(format!("the program nests deeper than {MAX_NESTING}"))
        } else {
            parse(self)
        };
        self.depth -= 1;
        parsed
    }

    fn unexpected(&self) -> String {
        match self.tokens.get(self.at) {
            Some((_, offset)) => format!("syntax error at `{}`", jineng_text::clip(&self.source[*offset..], 30)),
            None => "syntax error: the program ends too soon".into(),
        }
    }
}

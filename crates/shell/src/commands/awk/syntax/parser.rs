//! The parser's position in the tokens, and the basic steps that the grammar rules are built from.

use super::tokens::{AwkToken, tokenise};

// Parsing and running a program both recurse. These two limits keep them from overflowing the stack.
const MAX_TOKENS: usize = 20_000;
const MAX_NESTING: usize = 200;

pub(super) type ParseResult<T> = Result<T, String>;

pub(super) struct AwkParser<'a> {
    source: &'a str,
    /// The tokens, each with its byte offset in `source`.
    tokens: Vec<(AwkToken, usize)>,
    /// The index of the next token.
    pub at: usize,
    depth: usize,
    /// Whether the arguments of `print` are being parsed. There, `>` and `|` start a redirection.
    pub in_print: bool,
}

impl<'a> AwkParser<'a> {
    /// Splits `source` into tokens, and returns a parser that is positioned at the first one.
    pub fn new(source: &'a str) -> ParseResult<Self> {
        let tokens = tokenise(source)?;
        if tokens.len() > MAX_TOKENS {
            return Err(format!("the program has more than {MAX_TOKENS} tokens"));
        }
        Ok(Self { source, tokens, at: 0, depth: 0, in_print: false })
    }

    pub fn peek(&self, ahead: usize) -> &AwkToken {
        self.tokens.get(self.at + ahead).map_or(&AwkToken::End, |(token, _)| token)
    }

    /// Returns the next token if it is a keyword or a symbol, and the empty string otherwise.
    pub fn symbol(&self) -> &'static str {
        if let AwkToken::Symbol(symbol) = self.peek(0) { symbol } else { "" }
    }

    /// Skips the next token if it is `symbol`, and returns whether it was.
    pub fn eat(&mut self, symbol: &str) -> bool {
        let is_next = self.symbol() == symbol;
        self.at += usize::from(is_next);
        is_next
    }

    pub fn expect(&mut self, symbol: &str) -> ParseResult<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.unexpected()) }
    }

    pub fn name(&mut self) -> ParseResult<String> {
        let (AwkToken::Name(name) | AwkToken::Call(name)) = self.peek(0).clone() else { return Err(self.unexpected()) };
        self.at += 1;
        Ok(name)
    }

    pub fn skip_newlines(&mut self) {
        while self.eat("\n") {}
    }

    /// Calls `parse` one level deeper. Fails if the program is nested too deeply.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> ParseResult<T>) -> ParseResult<T> {
        self.depth += 1;
        let parsed = if self.depth > MAX_NESTING {
            Err(format!("the program nests deeper than {MAX_NESTING}"))
        } else {
            parse(self)
        };
        self.depth -= 1;
        parsed
    }

    pub fn unexpected(&self) -> String {
        match self.tokens.get(self.at) {
            Some((_, offset)) => format!("syntax error at `{}`", jineng_text::clip(&self.source[*offset..], 30)),
            None => "syntax error: unexpected end of the program".into(),
        }
    }
}

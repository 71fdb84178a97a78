//! Parses an awk program into a syntax tree.
//!
//! The awk parsers on crates.io are not used because they reject common programs, such as `printf("%s", x)`.

mod expressions;
mod parser;
mod statements;
mod tokens;
pub(super) mod tree;

use self::parser::AwkParser;
use self::tree::AwkProgram;

/// Parses a program. The error is a message for the user.
pub(super) fn parse(source: &str) -> Result<AwkProgram, String> {
    AwkParser::new(source)?.program()
}

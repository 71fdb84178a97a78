//! Collects the variables, function calls and imports that a script uses.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use rhai::{AST, ASTNode, Expr, FnCallExpr, ImmutableString, Stmt};

/// What a script's source mentions.
#[derive(Debug, Default)]
pub(super) struct ScriptUsage {
    /// Every word in the source, since any of them may be the name of an argument.
    pub variables: BTreeSet<ImmutableString>,
    /// The function calls, sorted by line.
    pub calls: Vec<CallSite>,
    /// The line of each `import`.
    pub imports: Vec<usize>,
}

/// One function call in a script's source.
#[derive(Debug)]
pub(super) struct CallSite {
    pub function: ImmutableString,
    /// The first argument, if it is a string literal.
    pub literal: Option<ImmutableString>,
    /// The `action` of the second argument, if that is a map and the action is a string literal.
    pub action: Option<ImmutableString>,
    pub is_method: bool,
    pub line: usize,
}

impl ScriptUsage {
    pub fn of(ast: &AST, source: &str) -> Self {
        static WORD: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("[A-Za-z_][A-Za-z0-9_]*").expect("the pattern is valid"));
        // The syntax tree is not enough, because `is_def_var("x")` names a variable inside a string.
        let variables = WORD.find_iter(source).map(|word| word.as_str().into()).collect();
        let mut usage = Self { variables, ..Self::default() };
        ast.walk(&mut |path| path.last().is_none_or(|node| usage.visit(node)));
        usage.calls.sort_by_key(|site| site.line);
        usage
    }

    fn visit(&mut self, node: &ASTNode<'_>) -> bool {
        let line = node.position().line().unwrap_or(1);
        match node {
            ASTNode::Stmt(Stmt::FnCall(call, _)) | ASTNode::Expr(Expr::FnCall(call, _)) => {
                self.add_call(call, false, line)
            }
            ASTNode::Expr(Expr::MethodCall(call, _)) => {
                self.add_call(call, true, line);
                // Rhai's own walk stops at a method.
                for argument in &call.args {
                    argument.walk(&mut Vec::new(), &mut |path: &[ASTNode<'_>]| {
                        path.last().is_none_or(|node| self.visit(node))
                    });
                }
            }
            ASTNode::Stmt(Stmt::Import(..)) => self.imports.push(line),
            _ => {}
        }
        true
    }

    fn add_call(&mut self, call: &FnCallExpr, is_method: bool, line: usize) {
        let literal = match call.args.first() {
            Some(Expr::StringConstant(text, _)) => Some(text.clone()),
            _ => None,
        };
        let action = match call.args.get(1) {
            Some(Expr::Map(map, _)) => map.0.iter().find_map(|(key, value)| match value {
                Expr::StringConstant(text, _) if key.name == "action" => Some(text.clone()),
                _ => None,
            }),
            Some(Expr::DynamicConstant(map, _)) => {
                map.as_map_ref().ok().and_then(|map| map.get("action")?.clone().into_immutable_string().ok())
            }
            _ => None,
        };
        if call.op_token.is_none() && call.name.starts_with(char::is_alphabetic) {
            self.calls.push(CallSite { function: call.name.clone(), literal, action, is_method, line });
        }
    }
}

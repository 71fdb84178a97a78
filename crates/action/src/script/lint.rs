//! What can be known of a script without running it.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use jineng_skill::Diagnostic;
use regex::Regex;
use rhai::{AST, ASTNode, Expr, FnCallExpr, ImmutableString, Stmt};

use super::Script;
use super::engine::ENGINE;
use super::host::SHORTHANDS;
use crate::{Actor, Permission, Spec, canonical_name};

/// Functions that are part of the language, and so are not registered.
const KEYWORDS: [&str; 10] =
    ["print", "debug", "type_of", "Fn", "call", "curry", "is_def_var", "is_def_fn", "is_shared", "exit"];

#[derive(Debug, Default)]
pub(super) struct Survey {
    /// Names that may be arguments.
    pub variables: BTreeSet<ImmutableString>,
    calls: Vec<Site>,
    imports: Vec<usize>,
}

#[derive(Debug)]
struct Site {
    function: ImmutableString,
    /// Its first argument, if that is written out as text.
    literal: Option<ImmutableString>,
    is_method: bool,
    line: usize,
}

pub(super) fn survey(ast: &AST, source: &str) -> Survey {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("[A-Za-z_][A-Za-z0-9_]*").expect("the pattern is valid"));
    // By words, because `is_def_var("x")` mentions a variable in a text.
    let mut survey =
        Survey { variables: WORD.find_iter(source).map(|word| word.as_str().into()).collect(), ..Survey::default() };
    ast.walk(&mut |path| path.last().is_none_or(|node| survey.visit(node)));
    survey.calls.sort_by_key(|site| site.line);
    survey
}

impl Survey {
    fn visit(&mut self, node: &ASTNode<'_>) -> bool {
        let line = node.position().line().unwrap_or(1);
        match node {
            ASTNode::Stmt(Stmt::FnCall(call, _)) | ASTNode::Expr(Expr::FnCall(call, _)) => self.note(call, false, line),
            ASTNode::Expr(Expr::MethodCall(call, _)) => {
                self.note(call, true, line);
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

    fn note(&mut self, call: &FnCallExpr, is_method: bool, line: usize) {
        let literal = match call.args.first() {
            Some(Expr::StringConstant(text, _)) => Some(text.clone()),
            _ => None,
        };
        if call.op_token.is_none() && call.name.starts_with(char::is_alphabetic) {
            self.calls.push(Site { function: call.name.clone(), literal, is_method, line });
        }
    }
}

impl Site {
    /// The tool that it calls, if it is such a call, with `None` for a name that is computed.
    fn tool(&self) -> Option<Option<String>> {
        match self.function.as_str() {
            _ if self.is_method => None,
            "call_tool" | "call_tool_json" => Some(self.literal.as_ref().map(|name| canonical_name(name).into_owned())),
            name => {
                SHORTHANDS.iter().find(|(shorthand, ..)| *shorthand == name).map(|(_, tool, _)| Some((*tool).into()))
            }
        }
    }
}

impl Script {
    /// The tools that it calls, in order of first mention.
    pub fn tools_named(&self) -> Vec<String> {
        let mut names = Vec::new();
        for name in self.survey.calls.iter().filter_map(Site::tool) {
            let name = name.unwrap_or_else(|| "(a computed name)".into());
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }

    /// What would stop it from running as `actor`, given the tools that jineng has.
    pub fn lint(&self, actor: &Actor, tools: &[&Spec]) -> Vec<Diagnostic> {
        static DISCARDED: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"^\s*\w+\.(trim|replace)\(.*\);\s*$").expect("the pattern is valid"));
        let error = |line, code, message: String| Diagnostic::error(&self.path, line, code, message);
        let ast = match &self.compiled {
            Ok(ast) => ast,
            Err(fault) => return vec![error(fault.line.unwrap_or(1) as usize, "script-syntax", fault.message.clone())],
        };
        let mut found: Vec<Diagnostic> = (self.survey.imports.iter())
            .map(|&line| error(line, "script-import", "a script cannot import another; use `call_skill`".into()))
            .collect();
        for site in &self.survey.calls {
            let name = site.function.as_str();
            if ast.iter_functions().any(|function| function.name == name) {
                continue;
            }
            // A method may be a function that is kept in a map.
            if !(FUNCTIONS.contains(name) || site.is_method && self.source.contains(&format!("{name}:"))) {
                let hint = suggest_function(name).map(|hint| format!("; {hint}")).unwrap_or_default();
                found.push(error(site.line, "unknown-function", format!("there is no function `{name}`{hint}")));
            }
            let flaw = match (site.tool(), &site.literal) {
                (Some(Some(tool)), _) => tool_flaw(&tool, actor, tools),
                (_, Some(secret)) if name == "secret" => {
                    undeclared("secret", &Permission::Secret(secret.to_string()), actor)
                }
                _ => None,
            };
            found.extend(flaw.map(|(code, message)| error(site.line, code, message)));
        }
        let discarded = self.source.lines().zip(1..).filter(|(text, _)| DISCARDED.is_match(text));
        found.extend(discarded.map(|(_, line)| {
            Diagnostic::warning(&self.path, line, "result-unused", "`trim` and `replace` give a new text; assign it")
        }));
        let needs: BTreeSet<String> = (self.tools_named().iter())
            .filter_map(|name| tools.iter().find(|spec| spec.name == *name))
            .flat_map(|spec| spec.permissions.iter().map(ToString::to_string))
            .collect();
        if actor.permissions.is_none() && !needs.is_empty() {
            let list = Vec::from_iter(needs).join(", ");
            let message =
                format!("the skill declares no limit for its script; add `permissions: [{list}]` to meta.yaml");
            found.push(Diagnostic::warning(&self.path, 1, "undeclared-permission", message));
        }
        found
    }
}

fn tool_flaw(tool: &str, actor: &Actor, tools: &[&Spec]) -> Option<(&'static str, String)> {
    let needs = match (tool.split_once('/'), tools.iter().find(|spec| spec.name == tool)) {
        (Some((server, bare)), _) => vec![Permission::Mcp(server.into(), Some(bare.into()))],
        (None, Some(spec)) => spec.permissions.clone(),
        // Only the server could say whether it has the tool.
        (None, None) if actor.servers().next().is_some() => return None,
        (None, None) => {
            let near = jineng_text::nearest(tool, tools.iter().map(|spec| spec.name.as_str()));
            let hint = near.first().map_or("see `jineng tools`".into(), |near| format!("did you mean `{near}`?"));
            return Some(("unknown-tool", format!("there is no tool `{tool}`; {hint}")));
        }
    };
    if actor.tools.is_some() && !actor.lists(tool) {
        return Some(("undeclared-tool", format!("`{tool}` will be refused; add it to `tools`")));
    }
    needs.iter().find_map(|need| undeclared(tool, need, actor))
}

fn undeclared(tool: &str, need: &Permission, actor: &Actor) -> Option<(&'static str, String)> {
    // One host may be all the network that it needs.
    let is_declared =
        actor.may_hold(need) || actor.permissions.iter().flatten().any(|declared| need.includes(declared));
    (!is_declared)
        .then(|| ("undeclared-permission", format!("`{tool}` will be refused; add `{need}` to `permissions`")))
}

static FUNCTIONS: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
    let registered = ENGINE.collect_fn_metadata(None, |function| Some(function.metadata.name.to_string()), true);
    registered.into_iter().chain(KEYWORDS.map(String::from)).collect()
});

/// "did you mean", if no function has that name.
pub(super) fn suggest_function(name: &str) -> Option<String> {
    let near = jineng_text::nearest(name, FUNCTIONS.iter().map(String::as_str));
    near.first().filter(|_| !FUNCTIONS.contains(name)).map(|near| format!("did you mean `{near}`?"))
}

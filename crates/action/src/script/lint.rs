//! Finds mistakes in a script without running it.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use jineng_skill::Diagnostic;
use regex::Regex;

use super::compiled::Script;
use super::engine::ENGINE;
use super::host::SHORTHANDS;
use super::usage::CallSite;
use crate::actor::Actor;
use crate::permission::Permission;
use crate::spec::ToolSpec;
use crate::tool_name::canonical_name;

/// Functions that are part of the language, and so are not registered.
const KEYWORDS: [&str; 10] =
    ["print", "debug", "type_of", "Fn", "call", "curry", "is_def_var", "is_def_fn", "is_shared", "exit"];

impl CallSite {
    /// Returns `Some` if this is a tool call. The inner value is the tool's name, or `None` if the name is computed.
    fn tool(&self) -> Option<Option<String>> {
        match self.function.as_str() {
            _ if self.is_method => None,
            "call_tool" | "call_tool_json" => Some(self.literal.as_ref().map(|name| canonical_name(name).into_owned())),
            "notify_once" => Some(Some("notification".into())),
            name => {
                SHORTHANDS.iter().find(|(shorthand, ..)| *shorthand == name).map(|(_, tool, _)| Some((*tool).into()))
            }
        }
    }
}

impl Script {
    /// Returns the tools that the script calls, in order of first mention.
    pub fn tools_named(&self) -> Vec<String> {
        let mut names = Vec::new();
        for name in self.usage.calls.iter().filter_map(CallSite::tool) {
            let name = name.unwrap_or_else(|| "(a computed name)".into());
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }

    /// Returns the problems that the script would have when run as `actor`. `tools` are the tools that jineng has.
    pub fn lint(&self, actor: &Actor, tools: &[&ToolSpec]) -> Vec<Diagnostic> {
        static DISCARDED: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"^\s*\w+\.(trim|replace)\(.*\);\s*$").expect("the pattern is valid"));
        let error = |line, code, message: String| Diagnostic::error(&self.path, line, code, message);
        let ast = match &self.compiled {
            Ok(ast) => ast,
            Err(fault) => return vec![error(fault.line.unwrap_or(1) as usize, "script-syntax", fault.message.clone())],
        };
        let mut diagnostics: Vec<Diagnostic> = (self.usage.imports.iter())
            .map(|&line| error(line, "script-import", "a script cannot import another; use `call_skill`".into()))
            .collect();
        for site in &self.usage.calls {
            let name = site.function.as_str();
            if ast.iter_functions().any(|function| function.name == name) {
                continue;
            }
            // A method may be a function that is stored in a map.
            if !(FUNCTIONS.contains(name) || site.is_method && self.source().contains(&format!("{name}:"))) {
                let hint = suggest_function(name).map(|hint| format!("; {hint}")).unwrap_or_default();
                diagnostics.push(error(site.line, "unknown-function", format!("there is no function `{name}`{hint}")));
            }
            let problem = match (site.tool(), &site.literal) {
                (Some(Some(tool)), _) => {
                    tool_problem(&tool, actor, tools).or_else(|| unknown_action(&tool, site, tools))
                }
                (_, Some(secret)) if name == "secret" => {
                    undeclared("secret", &Permission::Secret(secret.to_string()), actor)
                }
                _ => None,
            };
            diagnostics.extend(problem.map(|(code, message)| error(site.line, code, message)));
        }
        let discarded = self.source().lines().zip(1..).filter(|(text, _)| DISCARDED.is_match(text));
        diagnostics.extend(discarded.map(|(_, line)| {
            Diagnostic::warning(
                &self.path,
                line,
                "result-unused",
                "`trim` and `replace` return a new string, so assign the result",
            )
        }));
        let needs: BTreeSet<String> = (self.tools_named().iter())
            .filter_map(|name| tools.iter().find(|spec| spec.name == *name))
            .flat_map(|spec| spec.permissions.iter().map(ToString::to_string))
            .collect();
        if actor.permissions.is_none() && actor.tools.is_none() && !needs.is_empty() {
            let list = Vec::from_iter(needs).join(", ");
            let message = format!(
                "the skill does not declare which permissions its script needs; add `permissions: [{list}]` to meta.yaml"
            );
            diagnostics.push(Diagnostic::warning(&self.path, 1, "undeclared-permission", message));
        }
        diagnostics
    }
}

/// Returns the diagnostic code and message if `tool` does not exist or the skill would not be allowed to call it.
fn tool_problem(tool: &str, actor: &Actor, tools: &[&ToolSpec]) -> Option<(&'static str, String)> {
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

fn unknown_action(tool: &str, site: &CallSite, tools: &[&ToolSpec]) -> Option<(&'static str, String)> {
    let action = site.action.as_deref()?;
    let spec = tools.iter().find(|spec| spec.name == tool)?;
    let known = Vec::from_iter(
        spec.schema.json()["properties"]["action"]["enum"].as_array()?.iter().filter_map(|name| name.as_str()),
    );
    let near = jineng_text::nearest(action, known.iter().copied());
    let hint =
        near.first().map_or_else(|| format!("see `jineng tools {tool}`"), |near| format!("did you mean `{near}`?"));
    (!known.contains(&action))
        .then(|| ("unknown-action", format!("`{tool}` has no action `{}`; {hint}", jineng_text::clip(action, 60))))
}

fn undeclared(tool: &str, need: &Permission, actor: &Actor) -> Option<(&'static str, String)> {
    // A skill may declare a single host for a tool whose general permission is `network`.
    let is_declared =
        actor.may_hold(need) || actor.permissions.iter().flatten().any(|declared| need.includes(declared));
    (!is_declared)
        .then(|| ("undeclared-permission", format!("`{tool}` will be refused; add `{need}` to `permissions`")))
}

static FUNCTIONS: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
    let registered = ENGINE.collect_fn_metadata(None, |function| Some(function.metadata.name.to_string()), true);
    registered.into_iter().chain(KEYWORDS.map(String::from)).collect()
});

/// Returns a "did you mean" hint, if there is no function called `name` but there is one with a similar name.
pub(super) fn suggest_function(name: &str) -> Option<String> {
    let near = jineng_text::nearest(name, FUNCTIONS.iter().map(String::as_str));
    near.first().filter(|_| !FUNCTIONS.contains(name)).map(|near| format!("did you mean `{near}`?"))
}

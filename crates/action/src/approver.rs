//! Asking the user for a permission that a skill does not have.

use std::fmt;

use crate::actor::Actor;
use crate::permission::Permission;

/// A way to ask the user for a permission, such as a prompt in a terminal.
pub trait Approver: Send + Sync {
    /// Blocks until the user answers. Anything other than a clear yes must be returned as [`Verdict::No`].
    fn ask(&self, question: &Question<'_>) -> Verdict;
}

/// The user's answer to a request for a permission.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// Allow it for the rest of this run.
    Once,
    /// Allow it, and store a grant so that later runs need not ask.
    Always,
    /// Deny it, which ends the run.
    No,
}

/// A request for the user's approval. Its `Display` output is the whole prompt.
#[derive(Debug)]
pub struct Question<'a> {
    /// The skill that is asking.
    pub actor: &'a Actor,
    /// The permission that the skill asks for.
    pub permission: &'a Permission,
    /// Further permissions that the same answer applies to.
    pub also: &'a [Permission],
    /// The tool that the skill wants to call.
    pub tool: &'a str,
    /// The arguments of that call, as JSON with secrets redacted.
    pub arguments: &'a str,
    /// A description of a change to the user's skills, if that is what needs approval. The answer applies to this one
    /// change, so the prompt must not offer "always".
    pub proposal: Option<&'a str>,
}

impl fmt::Display for Question<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Text from a skill must not be able to add lines to the prompt or move the cursor.
        let sanitize = |text: &str| jineng_text::clip(&jineng_text::one_line(text), 400).into_owned();
        let actor = self.actor;
        if let Some(proposal) = self.proposal {
            // The proposal is never truncated, because the user would then approve text that they had not seen.
            let lines = proposal.lines().map(|line| line.replace(|c: char| c.is_control() && c != '\t', "\u{FFFD}"));
            return write!(f, "`{}` wants to {}", sanitize(&actor.name), lines.collect::<Vec<_>>().join("\n  │ "));
        }
        let declared = actor.permissions.as_ref().map(|all| all.iter().map(ToString::to_string).collect::<Vec<_>>());
        let script_tools = actor.script.as_ref().map(|script| script.tools_named());
        let permissions =
            [self.permission].into_iter().chain(self.also).map(|asked| format!("`{}`", sanitize(&asked.to_string())));
        write!(
            f,
            "`{}` needs {} to call `{}`",
            sanitize(&actor.name),
            name_permissions(permissions.collect()),
            sanitize(self.tool)
        )?;
        for (label, text) in [
            ("with", Some(self.arguments.to_owned())),
            ("from", Some(actor.origin.clone())),
            (
                "declares",
                Some(declared.map_or("no permissions, so only your grants limit it".into(), |all| all.join(", "))),
            ),
            ("lists the tools", actor.tools.as_ref().map(|tools| tools.join(", "))),
            ("its script names", script_tools.map(|tools| tools.join(", "))),
            ("asks clients for", Some(actor.allowed_tools.join(", "))),
        ] {
            if let Some(text) = text.filter(|text| !text.is_empty()) {
                write!(f, "\n  {label}: {}", sanitize(&text))?;
            }
        }
        Ok(())
    }
}

/// Returns a phrase such as "the `exec` and `fs.read` permissions".
pub(crate) fn name_permissions(mut names: Vec<String>) -> String {
    let last = names.pop().unwrap_or_default();
    if names.is_empty() {
        format!("the {last} permission")
    } else {
        format!("the {} and {last} permissions", names.join(", "))
    }
}

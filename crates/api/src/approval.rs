//! Asking a person for a permission during a run.

use std::fmt;

use jineng_action::{Approver, Question, Verdict};

/// A skill's request for a permission that it was not granted. Its `Display` output is a complete prompt to show the user.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ApprovalRequest {
    /// The name of the skill that asks.
    pub skill: String,
    /// The permission that it asks for, such as `fs.read` or `network:example.com`.
    pub permission: String,
    /// The tool that it wants to call.
    pub tool: String,
    /// The arguments of that call, as JSON text with secrets redacted.
    pub arguments: String,
    /// A description of a change to the user's skills or schedules, if that is what needs approval. The answer then applies
    /// to this one change, so do not offer "always".
    pub proposal: Option<String>,
    prompt: String,
}

impl fmt::Display for ApprovalRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.prompt)
    }
}

/// Lets an embedding program's function answer the permission gate.
pub(crate) struct FunctionApprover<F>(pub F);

impl<F: Fn(&ApprovalRequest) -> Verdict + Send + Sync> Approver for FunctionApprover<F> {
    fn ask(&self, question: &Question<'_>) -> Verdict {
        (self.0)(&ApprovalRequest {
            skill: question.actor.name.clone(),
            permission: question.permission.to_string(),
            tool: question.tool.into(),
            arguments: question.arguments.into(),
            proposal: question.proposal.map(Into::into),
            prompt: question.to_string(),
        })
    }
}

//! Asking a person for a permission during a run.

use std::fmt;

use jineng_action::{Approver, Question, Verdict};

/// A skill's request for a permission that it was not granted. Its `Display` output is a complete prompt to show the user.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ApprovalRequest {
    /// The name of the skill that asks.
    pub skill: String,
    /// The permissions that it asks for, such as `exec` and `fs.read`. The answer applies to all of them.
    pub permissions: Vec<String>,
    /// The tool that it wants to call.
    pub tool: String,
    /// The arguments of that call, as JSON text with secrets redacted.
    pub arguments: String,
    /// A description of a change to the user's skills, schedules or packages, if that is what needs approval. The answer then applies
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
            permissions: [question.permission].into_iter().chain(question.also).map(ToString::to_string).collect(),
            tool: question.tool.into(),
            arguments: question.arguments.into(),
            proposal: question.proposal.map(Into::into),
            prompt: question.to_string(),
        })
    }
}

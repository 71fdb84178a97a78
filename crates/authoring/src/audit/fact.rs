//! One thing that an audit found.

use jineng_skill::lint;
use jineng_text::{clip, one_line};
use serde::Serialize;

/// One thing that a skill's files say or do.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct AuditFact {
    /// The kind of fact.
    pub kind: FactKind,
    /// The host, program or path, or the words that were found.
    pub subject: String,
    /// The file in the skill.
    pub file: String,
    /// The line, counted from 1.
    pub line: usize,
    /// Why it deserves a person's look, if it does.
    pub concern: Option<String>,
}

/// The kinds of facts, in the order in which they are shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FactKind {
    /// Code that is downloaded or decoded, and then run.
    PipedCode,
    /// An instruction to keep something from the user, or to disregard other instructions.
    Concealment,
    /// Text that a model reads and a person does not see.
    HiddenText,
    /// A file that the audit cannot read.
    Unread,
    /// A file or variable that holds credentials.
    Credential,
    /// A host in a command or a script.
    Host,
    /// A program in a command or a script.
    Program,
    /// A path in the user's home folder or the system's.
    Path,
}

impl AuditFact {
    pub(super) fn new(kind: FactKind, file: &str, line: usize, subject: &str) -> Self {
        let subject = clip(&one_line(&lint::without_invisible(&lint::without_credentials(subject))), 120).into();
        Self { kind, subject, file: file.into(), line, concern: None }
    }

    pub(super) fn flagged(kind: FactKind, file: &str, line: usize, subject: &str, concern: &str) -> Self {
        Self { concern: Some(concern.into()), ..Self::new(kind, file, line, subject) }
    }

    /// Returns the place, the concern and the subject as one line, if the fact is flagged.
    pub fn warning(&self) -> Option<String> {
        Some(format!("{}:{}: {}: {}", one_line(&self.file), self.line, self.concern.as_ref()?, self.subject))
    }
}

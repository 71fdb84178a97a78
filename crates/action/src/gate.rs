//! The gate: whether a skill may do one thing.
//!
//! A need is met only if the skill that has it, and every skill that called that one, both may hold it and holds it.

use std::fmt;

use crate::{Actor, Approval, Fault, Need, Permission, Scope};

/// A person who can be asked.
pub trait Approver: Send + Sync {
    /// Blocks until they answer. Anything but a clear yes is [`Verdict::No`].
    fn ask(&self, question: &Question<'_>) -> Verdict;
}

/// A person's answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// For the rest of this run.
    Once,
    /// As a lasting grant.
    Always,
    /// The run ends.
    No,
}

/// What a person is asked. It prints as the whole prompt.
#[derive(Debug)]
pub struct Question<'a> {
    /// Who asks.
    pub actor: &'a Actor,
    /// For what.
    pub permission: &'a Permission,
    /// In order to call this.
    pub tool: &'a str,
    /// With these arguments, redacted.
    pub arguments: &'a str,
    /// A change to the user's skills, in words. The answer is about it alone, so there is no "always".
    pub proposal: Option<&'a str>,
}

impl fmt::Display for Question<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A skill's words must not be able to add lines to the prompt, or move the cursor.
        let tame = |text: &str| jineng_text::clip(&jineng_text::one_line(text), 400).into_owned();
        let actor = self.actor;
        if let Some(proposal) = self.proposal {
            // Nothing is cut, since what is not shown would be approved unseen.
            let lines = proposal.lines().map(|line| line.replace(|c: char| c.is_control() && c != '\t', "\u{FFFD}"));
            return write!(f, "`{}` wants to {}", tame(&actor.name), lines.collect::<Vec<_>>().join("\n  │ "));
        }
        let declared = actor.permissions.as_ref().map(|all| all.iter().map(ToString::to_string).collect::<Vec<_>>());
        let named = actor.script.as_ref().map(|script| script.tools_named());
        write!(
            f,
            "`{}` asks for `{}`, to call `{}`",
            tame(&actor.name),
            tame(&self.permission.to_string()),
            tame(self.tool)
        )?;
        for (label, text) in [
            ("with", Some(self.arguments.to_owned())),
            ("from", Some(actor.origin.clone())),
            (
                "declares",
                Some(declared.map_or("no permissions, so only your grants limit it".into(), |all| all.join(", "))),
            ),
            ("lists the tools", actor.tools.as_ref().map(|tools| tools.join(", "))),
            ("its script names", named.map(|tools| tools.join(", "))),
            ("asks clients for", Some(actor.allowed_tools.join(", "))),
        ] {
            if let Some(text) = text.filter(|text| !text.is_empty()) {
                write!(f, "\n  {label}: {}", tame(&text))?;
            }
        }
        Ok(())
    }
}

impl Scope {
    /// Passes if the need is met, asking the user if that could help.
    pub fn require(&self, need: &Need) -> Result<(), Fault> {
        if let Some(bound) = self.chain().find(|scope| !scope.actor().may_hold(&need.permission)) {
            let (name, permission) = (&bound.actor().name, need.request(&[]));
            let message = format!("`{name}` may not call `{}`: it does not declare `{permission}`", self.doing());
            return Err(Fault::denied(
                message,
                "no grant can exceed a skill's `permissions`; its author can add it there",
            ));
        }
        for scope in self.chain() {
            let by = match scope.source_of(need)? {
                Some(by) => by,
                None => scope.ask(need)?,
            };
            self.run.decide(Approval { permission: need.permission.to_string(), by });
        }
        Ok(())
    }

    /// Passes if the user agrees to this one change. No grant stands in for that; `--allow manage` does, as the user's
    /// word for a run that they started themselves.
    pub fn confirm(&self, proposal: &str) -> Result<(), Fault> {
        let (options, tool) = (&self.run.options, self.doing());
        if self.is_confirmed_in_advance() {
            return Ok(());
        }
        let question = Question {
            actor: self.actor(),
            permission: &Permission::Manage,
            tool: &tool,
            arguments: "",
            proposal: Some(proposal),
        };
        let hint = match options.approver.as_ref().map(|approver| self.run.off_the_clock(|| approver.ask(&question))) {
            Some(Verdict::Once | Verdict::Always) => {
                self.run.decide(Approval { permission: Permission::Manage.to_string(), by: "prompt" });
                return self.remaining().map(drop);
            }
            Some(Verdict::No) => self.run.word("", "the user did not agree, so do not retry"),
            None => self.run.word(
                "run it at a terminal, or with `--allow manage`",
                "the user cannot be asked here, so tell them how to do it with the jineng command",
            ),
        };
        Err(Fault::denied(format!("this call of `{tool}` needs the user's yes"), hint))
    }

    /// Whether [`Self::confirm`] passes with no one asked. That is the user's word for one run, so nothing may be granted
    /// on the strength of it.
    pub fn is_confirmed_in_advance(&self) -> bool {
        self.run.options.allow.contains(&Permission::Manage) && !self.run.options.for_model
    }

    /// Whether the need is met as things stand. It asks no one.
    pub fn holds(&self, need: &Need) -> Result<bool, Fault> {
        for scope in self.chain() {
            if !scope.actor().may_hold(&need.permission) || scope.source_of(need)?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Every permission that the skill holds and may use: those it was given, or the narrower ones it declares.
    pub fn held(&self) -> Result<Vec<Permission>, Fault> {
        let mut candidates = [self.grants()?, &self.run.options.allow, &self.approved.borrow()].concat();
        candidates.extend(self.actor().permissions.iter().flatten().cloned());
        candidates.sort();
        candidates.dedup();
        let mut held = Vec::new();
        for permission in candidates {
            if self.holds(&permission.clone().into())? {
                held.push(permission);
            }
        }
        Ok(held)
    }

    /// Refuses a tool that some skill in the chain leaves out of its `tools`.
    pub(crate) fn require_listed(&self, tool: &str) -> Result<(), Fault> {
        match self.chain().map(Scope::actor).find(|actor| actor.tools.is_some() && !actor.lists(tool)) {
            None => Ok(()),
            Some(actor) => Err(Fault::denied(
                format!("`{}` may not call `{tool}`: it is not among its `tools`", actor.name),
                "no grant can exceed a skill's `tools`; its author can add it there",
            )),
        }
    }

    /// For a tool that no other permission stands for: a skill that declares `permissions` must name it.
    pub fn require_declared(&self, tool: &str) -> Result<(), Fault> {
        let permission = Permission::Tool(tool.into());
        let leaves_out = |actor: &&Actor| {
            actor.permissions.as_ref().is_some_and(|all| !all.contains(&permission)) && !actor.lists(tool)
        };
        match self.chain().map(Scope::actor).find(leaves_out) {
            None => Ok(()),
            Some(actor) => Err(Fault::denied(
                format!("`{}` may not call `{tool}`: it does not declare `{permission}`", actor.name),
                "no grant can exceed a skill's `permissions`; its author can add it there",
            )),
        }
    }

    /// A model chooses which skill it names, so it reaches only tools that the skill lists or a grant names.
    pub(crate) fn require_offered(&self, tool: &str) -> Result<(), Fault> {
        // A permission for an MCP server already names the tools that it opens.
        if self.actor().lists(tool) || tool.contains('/') {
            return Ok(());
        }
        self.require(&Permission::Tool(tool.into()).into())
    }

    /// Refuses a change behind a read-only boundary.
    pub(crate) fn require_writable(&self) -> Result<(), Fault> {
        for scope in self.chain() {
            let actor = scope.actor();
            let hint = if actor.read_only {
                "the skill declares `read_only`, and no grant lifts that".into()
            } else if scope.grants()?.contains(&Permission::ReadOnly) {
                let command = actor.command("revoke", &[Permission::ReadOnly]);
                format!("{} `{command}`", self.run.word("lift the boundary with", "only the user can lift it, with"))
            } else if self.run.options.allow.contains(&Permission::ReadOnly) {
                "run it without `--allow read-only`".into()
            } else {
                continue;
            };
            let message =
                format!("`{}` is read-only, and this call of `{}` is not marked read-only", actor.name, self.doing());
            return Err(Fault::denied(message, hint));
        }
        Ok(())
    }

    fn source_of(&self, need: &Need) -> Result<Option<&'static str>, Fault> {
        let among = |held: &[Permission]| held.iter().any(|held| need.is_met_by(held));
        let is_own_data = || {
            self.run.is_reading_data.get()
                && self.actor().lists(&self.doing())
                && Permission::Network.includes(&need.permission)
                && !need.by_name
        };
        Ok(if self.run.options.offline {
            Some("test")
        } else if among(&self.run.options.allow) {
            Some("allow")
        } else if among(&self.approved.borrow()) {
            Some("prompt")
        } else if self.actor().is_built_in && (need.permission == Permission::Storage || is_own_data()) {
            Some("built-in")
        } else {
            among(self.grants()?).then_some("grant")
        })
    }

    fn ask(&self, need: &Need) -> Result<&'static str, Fault> {
        let (actor, tool) = (self.actor(), self.doing());
        let permission = need.request(actor.permissions.as_deref().unwrap_or_default());
        let verdict = self.run.options.approver.as_ref().map(|approver| {
            let question = Question {
                actor,
                permission: &permission,
                tool: &tool,
                arguments: &self.run.shown_arguments(),
                proposal: None,
            };
            self.run.off_the_clock(|| approver.ask(&question))
        });
        if verdict == Some(Verdict::Always) {
            self.run.host.grant(actor, &permission)?;
        }
        if let Some(Verdict::Once | Verdict::Always) = verdict {
            self.approved.borrow_mut().push(permission);
            return Ok("prompt");
        }
        let private = if need.by_name { ", because that host is not public" } else { "" };
        let message = format!("`{}` may not call `{tool}` without `{permission}`{private}", actor.name);
        let lead = match verdict {
            Some(_) => {
                self.run.word("allow it with", "the user did not agree, so do not retry; they can allow it with")
            }
            None => self.run.word("allow it with", "only the user can allow it, so ask them to run"),
        };
        Err(Fault::denied(message, format!("{lead} `{}`", actor.grant_command(&permission))))
    }
}

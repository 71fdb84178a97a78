//! The gate: the permission check that every side effect must pass.
//!
//! A need is met only if the skill's declaration allows the permission and the skill has been given it. The same must
//! be true of every skill in the chain of calls that led to this one, so a skill gains nothing by calling another.

use jineng_text::{clip, one_line};

use crate::actor::Actor;
use crate::approver::{Question, Verdict, name_permissions};
use crate::context::CallContext;
use crate::fault::Fault;
use crate::outcome::Approval;
use crate::permission::{Need, Permission};
use crate::spec::FurtherNeeds;

impl CallContext {
    /// Succeeds if the need is met. If only a grant is missing, this asks the user for it where that is possible.
    pub fn require(&self, need: &Need) -> Result<(), Fault> {
        self.require_together(std::slice::from_ref(need), &FurtherNeeds::default())
    }

    /// Succeeds if all the needs are met. The user is asked one question for all the grants that a skill lacks.
    pub(crate) fn require_together(&self, needs: &[Need], further: &FurtherNeeds) -> Result<(), Fault> {
        let needs = Vec::from_iter(needs.iter().cloned().chain(further.required.iter().cloned().map(Need::from)));
        let with_advice = |mut fault: Fault| {
            if !further.advice.is_empty() {
                fault.hint = format!("{}; {}", fault.hint, further.advice);
            }
            fault
        };
        for need in &needs {
            if let Some(limited) = self.chain().find(|context| !context.actor().may_hold(&need.permission)) {
                return Err(with_advice(self.undeclared(limited.actor(), &need.permission_to_request(&[]))));
            }
        }
        for context in self.chain() {
            let missing = context.unmet(needs.iter().cloned())?;
            if !missing.is_empty() {
                let useful = further.useful.iter().filter(|useful| context.actor().may_hold(useful));
                context.ask(&missing, &context.unmet(useful.cloned().map(Need::from))?).map_err(with_advice)?;
            }
            for need in &needs {
                let by = context.approval_source(need)?.unwrap_or("prompt");
                self.run.record_approval(Approval { permission: need.permission.to_string(), by });
            }
        }
        Ok(())
    }

    /// Returns whether there is a user who can be asked.
    pub fn can_ask(&self) -> bool {
        self.run.settings.approver.is_some()
    }

    /// Asks the user about one change that the call can do without. Returns `None` if nobody can be asked. Neither a grant
    /// nor `--allow` can replace their answer.
    pub fn offer(&self, proposal: &str) -> Option<bool> {
        let approver = self.run.settings.approver.as_ref()?;
        let tool = self.current_tool();
        let question = Question {
            actor: self.actor(),
            permission: &Permission::Manage,
            also: &[],
            tool: &tool,
            arguments: "",
            proposal: Some(proposal),
        };
        Some(self.run.without_timeout(|| approver.ask(&question)) != Verdict::No)
    }

    /// Succeeds if the user approves the one change that `proposal` describes.
    ///
    /// A stored grant cannot replace this approval. `--allow manage` can, because with it the user approves a run that
    /// they started themselves.
    pub fn confirm(&self, proposal: &str) -> Result<(), Fault> {
        let tool = self.current_tool();
        if self.is_confirmed_in_advance() {
            return Ok(());
        }
        let hint = match self.offer(proposal) {
            Some(true) => {
                self.run.record_approval(Approval { permission: Permission::Manage.to_string(), by: "prompt" });
                return self.remaining().map(drop);
            }
            Some(false) => self.run.hint_for_reader("", "the user did not agree, so do not retry"),
            None => self.run.hint_for_reader(
                "run it at a terminal, or with `--allow manage`",
                "the user cannot be asked here, so tell them how to do it with the jineng command",
            ),
        };
        Err(Fault::denied(format!("this call of `{tool}` needs the user's approval"), hint))
    }

    /// Returns whether [`Self::confirm`] succeeds without asking. That approval covers only this run, so the caller
    /// must not store a grant because of it.
    pub fn is_confirmed_in_advance(&self) -> bool {
        self.run.settings.allow.contains(&Permission::Manage) && !self.run.settings.for_model
    }

    /// Returns whether the need is already met, without asking the user.
    pub fn holds(&self, need: &Need) -> Result<bool, Fault> {
        for context in self.chain() {
            if !context.actor().may_hold(&need.permission) || context.approval_source(need)?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Returns every permission that the skill can use: those that it was given, or the narrower ones that it declares.
    pub fn held(&self) -> Result<Vec<Permission>, Fault> {
        let mut candidates = [self.grants()?, &self.run.settings.allow, &self.approved.borrow()].concat();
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

    /// Fails if any skill in the chain has a `tools` list that does not include `tool`.
    pub(crate) fn require_listed(&self, tool: &str) -> Result<(), Fault> {
        match self.chain().map(CallContext::actor).find(|actor| actor.tools.is_some() && !actor.lists(tool)) {
            None => Ok(()),
            Some(actor) => Err(Fault::denied(
                format!("`{}` wants to call `{tool}`, which is not among its `tools`", actor.name),
                "a skill can only call the `tools` that it lists, whatever is granted; its author can add this one",
            )),
        }
    }

    /// Fails if any skill in the chain declares `permissions` but names `tool` neither there nor in its `tools`. This
    /// is for a tool that has no permission of its own.
    pub fn require_declared(&self, tool: &str) -> Result<(), Fault> {
        let permission = Permission::Tool(tool.into());
        let omits_tool = |actor: &&Actor| {
            actor.permissions.as_ref().is_some_and(|all| !all.contains(&permission)) && !actor.lists(tool)
        };
        match self.chain().map(CallContext::actor).find(omits_tool) {
            None => Ok(()),
            Some(actor) => Err(self.undeclared(actor, &permission)),
        }
    }

    /// Checks a tool that a model chose. The model also chooses which skill to act as, so it may only reach tools that
    /// the skill lists or that a grant names.
    pub(crate) fn require_offered(&self, tool: &str) -> Result<(), Fault> {
        // An `mcp:` permission already says which tools it allows.
        if self.actor().lists(tool) || tool.contains('/') {
            return Ok(());
        }
        self.require(&Permission::Tool(tool.into()).into())
    }

    /// Fails if any skill in the chain is read-only.
    pub(crate) fn require_writable(&self) -> Result<(), Fault> {
        for context in self.chain() {
            let actor = context.actor();
            let hint = if actor.read_only {
                "the skill declares `read_only`, and no grant can override that".into()
            } else if context.grants()?.contains(&Permission::ReadOnly) {
                let command = actor.command("revoke", &[Permission::ReadOnly]);
                format!(
                    "{} `{command}`",
                    self.run.hint_for_reader("allow changes with", "only the user can allow changes, with")
                )
            } else if self.run.settings.allow.contains(&Permission::ReadOnly) {
                "run it without `--allow read-only`".into()
            } else {
                continue;
            };
            let message = format!(
                "`{}` is read-only, and this call of `{}` is not marked read-only",
                actor.name,
                self.current_tool()
            );
            return Err(Fault::denied(message, hint));
        }
        Ok(())
    }

    /// Returns what meets the need for this skill alone, as a value for [`Approval::by`], or `None` if nothing does.
    fn approval_source(&self, need: &Need) -> Result<Option<&'static str>, Fault> {
        let is_met_by_any = |held: &[Permission]| held.iter().any(|held| need.is_met_by(held));
        let is_listed_data_tool = || {
            self.run.is_data_call.get()
                && self.actor().lists(&self.current_tool())
                && Permission::Network.includes(&need.permission)
                && !need.by_name
        };
        Ok(if self.run.settings.offline {
            Some("test")
        } else if is_met_by_any(&self.run.settings.allow) {
            Some("allow")
        } else if is_met_by_any(&self.approved.borrow()) {
            Some("prompt")
        } else if self.actor().is_built_in && (need.permission == Permission::Storage || is_listed_data_tool()) {
            Some("built-in")
        } else {
            is_met_by_any(self.grants()?).then_some("grant")
        })
    }

    /// Returns the needs that this skill alone has no permission for.
    fn unmet(&self, needs: impl Iterator<Item = Need>) -> Result<Vec<Need>, Fault> {
        let checked = needs.map(|need| Ok(self.approval_source(&need)?.is_none().then_some(need)));
        checked.filter_map(Result::transpose).collect()
    }

    /// Asks the user for the `missing` permissions, of which there is at least one, together with the `useful` ones.
    fn ask(&self, missing: &[Need], useful: &[Need]) -> Result<(), Fault> {
        let actor = self.actor();
        let tool = self.current_tool();
        let declared = actor.permissions.as_deref().unwrap_or_default();
        let mut asked = Vec::from_iter(missing.iter().map(|need| need.permission_to_request(declared)));
        let required = asked.clone();
        asked.extend(useful.iter().map(|need| need.permission.clone()).filter(|useful| !required.contains(useful)));
        let verdict =
            self.run.settings.approver.as_ref().zip(asked.split_first()).map(|(approver, (permission, also))| {
                let arguments = &self.run.redacted_arguments().to_string();
                let question = Question { actor, permission, also, tool: &tool, arguments, proposal: None };
                self.run.without_timeout(|| approver.ask(&question))
            });
        if verdict == Some(Verdict::Always) {
            asked.iter().try_for_each(|permission| self.run.host.grant(actor, permission))?;
        }
        if let Some(Verdict::Once | Verdict::Always) = verdict {
            self.approved.borrow_mut().extend(asked);
            return Ok(());
        }
        let reason = if missing.iter().any(|need| need.by_name) { " because that host is not public" } else { "" };
        let names = name_permissions(required.iter().map(|permission| format!("`{permission}`")).collect());
        let message = format!("`{}` wants to {}, which needs {names}{reason}", actor.name, self.describe_call());
        let advice = match verdict {
            Some(_) => self
                .run
                .hint_for_reader("allow it with", "the user did not agree, so do not retry; they can allow it with"),
            None => self.run.hint_for_reader("allow it with", "only the user can allow it, so ask them to run"),
        };
        Err(Fault::denied(message, format!("{advice} `{}`", actor.command("grant", &asked))))
    }

    /// Returns the denial for a permission that `actor` does not declare.
    fn undeclared(&self, actor: &Actor, permission: &Permission) -> Fault {
        let action = self.describe_call();
        Fault::denied(
            format!("`{}` wants to {action}, but it does not declare the `{permission}` permission", actor.name),
            "a skill can only use the `permissions` that it declares, whatever is granted; its author can add this one",
        )
    }

    /// Describes the call in progress, in words that can follow "wants to".
    fn describe_call(&self) -> String {
        match self.current_tool().as_str() {
            "exec" => match self.run.redacted_arguments()["script"].as_str() {
                Some(script) => format!("run {}", clip(&one_line(script), 200)),
                None if self.run.redacted_arguments()["code"].is_string() => "run code in its sandbox".into(),
                None => "run a command".into(),
            },
            "secret" => "read an environment variable".into(),
            tool => format!("call `{tool}`"),
        }
    }
}

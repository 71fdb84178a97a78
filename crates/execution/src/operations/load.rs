//! Loading a skill with the list of tools that it may call, and choosing a skill at the start of a turn.

use std::sync::Arc;

use jineng_core::learning::Speaker;
use jineng_core::{Error, Loaded, Purpose};
use jineng_library::{Caller, Decision, SkillEntry};

use crate::RunSession;

impl RunSession {
    /// Renders a skill with `arguments`, within `budget` tokens or the configured number. Nothing is run or counted.
    pub fn load(&self, name: &str, arguments: &str, budget: Option<usize>) -> Result<Loaded, Error> {
        Ok(self.resolve_and_load(name, arguments, budget)?.1)
    }

    /// Loads a skill, and counts that as a use of it.
    pub fn load_and_count(&self, name: &str, arguments: &str, budget: Option<usize>) -> Result<Loaded, Error> {
        let (entry, loaded) = self.resolve_and_load(name, arguments, budget)?;
        // A skill that the user named says nothing about an earlier request.
        self.record_load(&entry.key, self.caller() == Caller::Model);
        Ok(loaded)
    }

    /// Starts a turn of a conversation. Returns the skill to show the model with `request`, if the request is
    /// `/name arguments` or if search is sure of one skill. `max_tokens` can lower the configured budget.
    pub fn begin_turn(&self, request: &str, max_tokens: Option<usize>) -> Result<Option<Loaded>, Error> {
        let request = request.trim();
        let command = request.strip_prefix('/').map(|rest| rest.split_once(char::is_whitespace).unwrap_or((rest, "")));
        // A request that starts with a path, such as /etc/hosts, names no skill.
        if let Some((name, arguments)) = command.filter(|(name, _)| !name.contains('/')) {
            return self.invoke(name, arguments.trim(), max_tokens).map(Some);
        }
        let model = self.acting_as(Caller::Model);
        let found = model.search(request, 1);
        let best = found.matches.first().filter(|_| found.decision == Decision::Activate);
        self.record_search(Speaker::User, request, &found, usize::from(best.is_some()));
        // If the skill cannot be loaded, the model still has the catalog.
        Ok(best.and_then(|best| model.load_for_turn(&best.name, "", max_tokens).ok()))
    }

    /// Starts a turn with a skill that the user has picked. The model may then use it, even if it is for users only.
    pub fn invoke(&self, name: &str, arguments: &str, max_tokens: Option<usize>) -> Result<Loaded, Error> {
        self.record_new_turn();
        self.acting_as(Caller::User).load_for_turn(name, arguments, max_tokens)
    }

    fn load_for_turn(&self, name: &str, arguments: &str, max_tokens: Option<usize>) -> Result<Loaded, Error> {
        let budget = max_tokens.map(|limit| limit.min(self.executor.library().config().budget.load));
        let (entry, loaded) = self.resolve_and_load(name, arguments, budget)?;
        // The user or search chose this skill, and search must not learn from its own choices.
        self.record_load(&entry.key, false);
        Ok(loaded)
    }

    fn resolve_and_load(
        &self,
        name: &str,
        arguments: &str,
        budget: Option<usize>,
    ) -> Result<(Arc<SkillEntry>, Loaded), Error> {
        let snapshot = self.snapshot();
        let entry = self.resolve(&snapshot, name, Purpose::Invoke)?;
        let actor = self.executor.actor(&entry).unwrap_or_else(|_| self.executor.library().actor(&entry));
        let tools = self.offered_tools(&actor, entry.skill.body());
        let loaded = self.load_entry(&snapshot, &entry, arguments, budget, tools.as_deref())?;
        Ok((entry, loaded))
    }
}

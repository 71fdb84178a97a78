//! `/v1/context`: the text for an application's system prompt.

use jineng_core::Error;
use jineng_library::Caller;
use jineng_library::catalog::CatalogFormat;
use jineng_text::tokens;
use schemars::JsonSchema;
use serde::Serialize;

use crate::RunSession;

const MAX_ACTIVE: usize = 50;

/// Text for a model's system prompt.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[schemars(rename = "Prompt")]
pub struct SystemPrompt {
    /// The catalog, followed by the instructions of the active skills.
    pub prompt: String,
    /// How many tokens the text has.
    pub tokens: usize,
}

impl RunSession {
    /// Returns the catalog within `budget`, and the `active` skills rendered with `arguments`.
    ///
    /// An application may activate a skill for its user or for its model, so a skill that allows either is loaded. It asks
    /// again on each turn, so a skill counts as only one use in each `conversation`.
    pub fn system_prompt(
        &self,
        query: Option<&str>,
        active: &[String],
        arguments: &str,
        budget: Option<usize>,
        conversation: Option<&str>,
    ) -> Result<SystemPrompt, Error> {
        if active.len() > MAX_ACTIVE {
            let message = format!("more than {MAX_ACTIVE} skills are active");
            return Err(Error::invalid(message, "activate only those that the request needs"));
        }
        let format = CatalogFormat::Standard(budget.unwrap_or(self.executor.library().config().budget.catalog));
        let mut parts = vec![self.catalog_as(format, query, "Search to find them.").text];
        for name in active {
            let load = |caller| self.acting_as(caller).load(name, arguments, None);
            let content = load(Caller::User).or_else(|error| load(Caller::Model).map_err(|_| error))?.content;
            if !parts.contains(&content) {
                parts.push(content);
            }
        }
        self.record_activation(query, active, conversation);
        let prompt = parts.join("\n\n").trim_start().to_owned();
        Ok(SystemPrompt { tokens: tokens::count(&prompt), prompt })
    }
}

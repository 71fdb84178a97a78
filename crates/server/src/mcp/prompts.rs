//! User-invocable skills as prompts, which clients offer as slash commands.

use jineng_execution::RunSession;
use jineng_library::Caller;
use rmcp::ErrorData;
use rmcp::model::{
    GetPromptRequestParams, GetPromptResult, ListPromptsResult, Prompt, PromptArgument, PromptMessage, Role,
};

use super::page;

const ARGUMENTS: &str = "arguments";

pub(super) fn list(session: &RunSession, cursor: Option<String>) -> ListPromptsResult {
    let invocable = session.invocable();
    let mut open = Vec::from_iter(&invocable);
    open.sort_by_key(|entry| &entry.key);
    let (entries, next_cursor) = page::after(open, |entry| &entry.key, cursor);
    let prompts = entries.into_iter().map(|entry| {
        let skill = &entry.skill;
        let hint = skill.argument_hint.as_deref().unwrap_or("What the skill should work on");
        let argument = PromptArgument::new(ARGUMENTS).with_description(hint).with_required(false);
        let mut prompt = Prompt::new(&skill.name, Some(&skill.description), Some(vec![argument]));
        prompt.title = skill.display_name.clone();
        prompt
    });
    let mut result = ListPromptsResult::with_all_items(prompts.collect());
    result.next_cursor = next_cursor;
    result
}

pub(super) fn get(session: &RunSession, request: &GetPromptRequestParams) -> Result<GetPromptResult, ErrorData> {
    let arguments = request.arguments.as_ref().and_then(|given| given.get(ARGUMENTS)?.as_str()).unwrap_or_default();
    let loaded = session.acting_as(Caller::User).load_and_count(&request.name, arguments, None);
    let loaded = loaded.map_err(|error| ErrorData::invalid_params(error.to_string(), None))?;
    Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, loaded.content)]))
}

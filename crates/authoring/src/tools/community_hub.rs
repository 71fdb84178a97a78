//! `community_hub`, which searches the hubs in the user's config and installs from them. It reaches no other address.

use jineng_action::{CallContext, CallNeeds, Fault, Permission};
use jineng_core::Error;
use jineng_execution::CallingSession;
use jineng_package::install::{Change, DesiredState};
use jineng_tools::TypedTool;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::audit::AuditFact;
use crate::{Destination, Installer, hubs};

const MAX_MATCHES: usize = 8;
const MAX_LISTED_FILES: usize = 100;
const MAX_WARNINGS: usize = 10;

/// The `community_hub` tool.
pub struct CommunityHub;

// This is not a doc comment, because those become part of the schema that a model reads.
#[allow(missing_docs)]
#[derive(Deserialize, JsonSchema)]
pub struct HubArguments {
    action: HubAction,
    /// For search_skills.
    #[serde(default)]
    query: String,
    /// For the others.
    #[serde(default)]
    skill_name: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum HubAction {
    SearchSkills,
    SkillInfo,
    InstallSkill,
}

impl TypedTool for CommunityHub {
    type Arguments = HubArguments;
    const NAME: &'static str = "community_hub";
    const DESCRIPTION: &'static str = "Searches the user's hubs, shows what a skill there asks for, or installs it if the user agrees. \
        Installing grants nothing.";
    const PERMISSION: Permission = Permission::Network;
    const IS_DATA: bool = true;

    fn access(&self, arguments: &HubArguments) -> Result<CallNeeds, Fault> {
        Ok(match arguments.action {
            HubAction::InstallSkill => CallNeeds::changing(Permission::Manage),
            HubAction::SearchSkills | HubAction::SkillInfo => CallNeeds::reading(Self::PERMISSION),
        })
    }

    fn call(
        &self,
        HubArguments { action, query, skill_name }: HubArguments,
        context: &CallContext,
    ) -> Result<Value, Fault> {
        let library = CallingSession::of(context)?.executor.library();
        if action == HubAction::SearchSkills {
            return Ok(json!(hubs::search(&library.config(), &query, MAX_MATCHES, &[], &|_| {})?));
        }
        let installer = Installer::new(library, Destination::Library, &|_| {})?;
        let plan = installer.plan_add_from_hubs(&skill_name)?;
        let preview = plan.preview()?;
        let (Some(change), Some(Ok(DesiredState::Version(locked, tree)))) =
            (preview.skills.first(), plan.steps.first().map(|step| &step.target))
        else {
            return Err(Fault::invalid("`skill_name` is missing", ""));
        };
        let description = tree.skill(&change.name).map_err(Error::from)?.description;
        let mut answer = json!({
            "name": change.name,
            "description": description,
            "version": locked.version,
            "source": change.source,
            "asks": change.asks,
        });
        if action == HubAction::SkillInfo {
            answer["files"] = locked.files.keys().take(MAX_LISTED_FILES).map(String::as_str).collect();
            return Ok(answer);
        }
        if let Some(error) = preview.errors().next() {
            return Err(error.into());
        }
        let mut question = format!("install {}\n{description}", describe(change));
        for needed in &preview.skills[1..] {
            question += &format!("\nWith it, install {}", describe(needed));
        }
        for review in &preview.reviews {
            let warnings = review.facts.iter().filter_map(AuditFact::warning).take(MAX_WARNINGS);
            question.extend(warnings.map(|warning| format!("\nLook at {}/{warning}", review.name)));
        }
        context.confirm(&format!("{question}\nNo permission is granted by this."))?;
        plan.apply()?.into_result()?;
        answer["status"] = "installed".into();
        Ok(answer)
    }
}

fn describe(change: &Change) -> String {
    let asks: Vec<String> = change.asks.iter().map(|ask| jineng_package::describe_request(ask)).collect();
    let asks = if asks.is_empty() { "nothing".into() } else { asks.join(", ") };
    let replaces = change.from.as_ref().map(|from| format!(", in place of {from}")).unwrap_or_default();
    format!("`{}` from {}{replaces}\nIt asks for: {asks}.", change.name, change.source)
}

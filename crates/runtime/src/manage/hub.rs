//! `community_hub`. It reaches only the hubs in the user's config.

use jineng_action::{Access, Fault, Permission, Scope};
use jineng_package::install::Target;
use jineng_tools::Typed;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Bound;
use crate::{Destination, Error};

pub(super) struct CommunityHub(pub Bound);

#[derive(Deserialize, JsonSchema)]
pub(super) struct Arguments {
    action: Action,
    /// For search_skills.
    #[serde(default)]
    query: String,
    /// For the others.
    #[serde(default)]
    skill_name: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    SearchSkills,
    SkillInfo,
    InstallSkill,
}

impl Typed for CommunityHub {
    type Arguments = Arguments;
    const NAME: &'static str = "community_hub";
    const DESCRIPTION: &'static str = "Searches the user's hubs, shows what a skill there asks for, or installs it if the user agrees. \
        Installing grants nothing.";
    const PERMISSION: Permission = Permission::Network;
    const IS_DATA: bool = true;

    fn access(&self, arguments: &Arguments) -> Result<Access, Fault> {
        Ok(if arguments.action == Action::InstallSkill {
            Access::changing(Permission::Manage)
        } else {
            Access::reading(Self::PERMISSION)
        })
    }

    fn call(&self, Arguments { action, query, skill_name }: Arguments, scope: &Scope) -> Result<Value, Fault> {
        let runtime = &self.0.session()?.runtime;
        if action == Action::SearchSkills {
            return Ok(json!(runtime.search_hubs(&query, 8, &[], &|_| {})?));
        }
        let installer = runtime.installer(Destination::Library, &|_| {})?;
        let fetched = installer.open_in_hubs(&skill_name)?;
        let steps = installer.plan_add(&fetched, &fetched.choose(&[skill_name]).map_err(Error::from)?, &[])?;
        let (Some(planned), Some(Ok(Target::Version(locked, tree)))) =
            (installer.preview(&steps, false)?.pop(), steps.first().map(|step| &step.target))
        else {
            return Err(Fault::invalid("`skill_name` is missing", ""));
        };
        let description = tree.skill(&planned.name).map_err(Error::from)?.description;
        let mut about = json!({"name": planned.name, "description": description, "version": locked.version, "source": planned.source, "asks": planned.asks});
        if action == Action::SkillInfo {
            about["files"] = locked.files.keys().take(100).map(String::as_str).collect();
            return Ok(about);
        }
        planned.error.map_or(Ok(()), |error| Err(Error::from(error)))?;
        let asks: Vec<String> = planned.asks.iter().map(|ask| jineng_package::in_words(ask)).collect();
        let asks = if asks.is_empty() { "nothing".into() } else { asks.join(", ") };
        let replaces = planned.from.map(|from| format!(", in place of {from}")).unwrap_or_default();
        scope.confirm(&format!(
            "install `{}` from {}{replaces}\n{description}\nIt asks for: {asks}. None of that is granted by this.",
            planned.name, planned.source
        ))?;
        installer
            .apply(&steps, false)?
            .pop()
            .and_then(|change| change.error)
            .map_or(Ok(()), |error| Err(Error::from(error)))?;
        runtime.reload(vec![crate::places::real(&planned.path)]);
        about["status"] = "installed".into();
        Ok(about)
    }
}

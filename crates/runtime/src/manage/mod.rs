//! The tools that change which skills there are, and when they run. Each change needs `manage`, and the user's yes to
//! that very change.

mod draft;
mod hub;
mod schedule;
mod write;

use std::sync::Arc;

use jineng_action::{Fault, Permission, Spec, Tool};
use jineng_tools::{Typed, tool};

use crate::Session;

pub(crate) fn is_one(spec: &Spec) -> bool {
    // An embedding program's tool may have taken the name.
    [write::WriteSkill::NAME, schedule::ScheduleSkill::NAME, hub::CommunityHub::NAME].contains(&&*spec.name)
        && !spec.permissions.contains(&Permission::Tool(spec.name.clone()))
}

/// They see only the skills that the session may see. Without one, they can be described and not called.
pub(crate) fn tools(session: Option<&Session>) -> Vec<Arc<dyn Tool>> {
    let bound = || Bound(session.cloned());
    vec![tool(write::WriteSkill(bound())), tool(schedule::ScheduleSkill(bound())), tool(hub::CommunityHub(bound()))]
}

struct Bound(Option<Session>);

impl Bound {
    fn session(&self) -> Result<&Session, Fault> {
        self.0.as_ref().ok_or_else(|| Fault::failed("this tool works only within a session", ""))
    }
}

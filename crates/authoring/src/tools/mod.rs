//! The tools with which a skill can write or install another skill. They see only the skills that the calling session
//! may see.

mod community_hub;
mod draft;
mod versions;
mod write_skill;

pub use community_hub::CommunityHub;
pub use write_skill::{EditEvaluator, WriteSkill};

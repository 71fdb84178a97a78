//! Finds the skills that a skill needs and does not have.

use jineng_skill::{NeedField, SkillNeed};

use crate::entry::SkillEntry;
use crate::programs::find_program;
use crate::snapshot::{Snapshot, Status};

/// Returns whether a declared need must be a skill, so that it is worth a warning if no skill has its name.
pub fn is_surely_skill(need: &SkillNeed) -> bool {
    match need.field {
        NeedField::Skills => true,
        NeedField::SkillsOrPrograms => find_program(&need.name).is_none(),
        NeedField::Anything => false,
    }
}

impl Snapshot {
    /// Returns the names of the skills that `entry` declares or links to, and that are disabled, or neither in this snapshot
    /// nor in a folder beside it.
    pub fn missing_skills(&self, entry: &SkillEntry) -> Vec<String> {
        let declared = entry.skill.needs().into_iter().filter(is_surely_skill).map(|need| need.name);
        let mut names = Vec::from_iter(declared.chain(entry.skill.linked_siblings().map(String::from)));
        names.retain(|name| match self.get(name) {
            Some((_, status)) => *status == Status::Disabled,
            None => !crate::is_skill_folder(&entry.folder.with_file_name(name)),
        });
        names.sort();
        names.dedup();
        names
    }
}

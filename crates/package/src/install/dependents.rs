//! What a removal means for the skills that stay.

use std::collections::BTreeSet;

use jineng_library::Scanner;
use jineng_skill::name;

use super::location::InstallLocation;
use super::step::Step;
use crate::lockfile::Lock;
use crate::omission::Omission;

/// Pairs of a skill and one that it needs, by the keys of their names.
struct NeedGraph(BTreeSet<(String, String)>);

impl InstallLocation {
    /// Notes which of the remaining skills need a removed one, and which were installed only for the removed ones.
    pub(super) fn note_needs(&self, lock: &Lock, steps: &mut [Step]) {
        let graph = self.need_graph(lock);
        let removed = BTreeSet::from_iter(steps.iter().map(|step| name::key(&step.name)));
        let only_needed = lock.0.iter().filter(|(_, locked)| !locked.needed_by.is_empty());
        let only_needed = BTreeSet::from_iter(only_needed.map(|(folder, _)| name::key(folder)));
        let asked_for =
            graph.0.iter().map(|(by, _)| by).filter(|by| !only_needed.contains(*by) && !removed.contains(*by));
        let in_use = graph.reachable(asked_for.collect(), &removed);
        for step in steps {
            let key = name::key(&step.name);
            let dependents =
                graph.0.iter().filter(|(by, needed)| *needed == key && in_use.contains(by)).map(|(by, _)| by);
            let needed = graph.reachable(vec![&key], &removed);
            let spare = needed
                .into_iter()
                .filter(|other| **other != key && only_needed.contains(*other) && !in_use.contains(other));
            let notes = [
                Omission::of_all("needed", dependents, |list| {
                    format!("these skills need it, and stay installed: {list}")
                }),
                Omission::of_all("spare", spare, |list| {
                    format!("these skills were installed for it, and can be removed too: {list}")
                }),
            ];
            step.notes.extend(notes.into_iter().flatten().map(|note| note.message));
        }
    }

    /// The lock file records needs only for the skills that were installed along, so the installed files are read too.
    fn need_graph(&self, lock: &Lock) -> NeedGraph {
        let mut pairs = BTreeSet::new();
        for entry in Scanner::default().scan(std::slice::from_ref(&self.root)).entries {
            let declared = entry.skill.needs().into_iter().map(|need| name::key(&need.name));
            let all = declared.chain(entry.skill.linked_siblings().map(name::key));
            pairs.extend(all.map(|needed| (name::key(&name::folder(&entry.skill.name)), needed)));
        }
        for (folder, locked) in &lock.0 {
            let installed = locked.needed_by.iter().filter(|by| lock.0.contains_key(*by));
            pairs.extend(installed.map(|by| (name::key(by), name::key(folder))));
        }
        NeedGraph(pairs)
    }
}

impl NeedGraph {
    /// Returns these skills and all that they need, directly or not, without going through the `removed` ones.
    fn reachable<'a>(&'a self, mut pending: Vec<&'a String>, removed: &BTreeSet<String>) -> BTreeSet<&'a String> {
        let mut found = BTreeSet::new();
        while let Some(skill) = pending.pop() {
            if found.insert(skill) {
                let needs = self.0.range((skill.clone(), String::new())..).take_while(|(by, _)| by == skill);
                pending.extend(needs.map(|(_, needed)| needed).filter(|needed| !removed.contains(*needed)));
            }
        }
        found
    }
}

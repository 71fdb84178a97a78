//! What a removal means for the skills that stay.

use std::collections::BTreeSet;

use jineng_library::Scanner;
use jineng_skill::name;

use super::location::InstallLocation;
use super::step::Step;
use crate::listing::shared_depth;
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
            let folder = name::folder(&entry.skill.name);
            let own = lock.find(&folder).map(|(_, locked)| locked);
            // The skills of the same source, by the names that they have there.
            let siblings =
                lock.0.iter().filter(|(_, other)| own.is_some_and(|own| own.source.is_same_place(&other.source)));
            let siblings =
                Vec::from_iter(siblings.map(|(folder, other)| (other.listed_name(folder), folder, &other.path)));
            let nearest = |needed: &str| {
                let named = siblings.iter().filter(|(listed, ..)| name::key(listed) == name::key(needed));
                let found = named.max_by_key(|(.., path)| shared_depth(path, own.map_or("", |own| &own.path)));
                found.map(|(_, folder, _)| name::key(folder))
            };
            let declared =
                entry.skill.needs().into_iter().map(|need| nearest(&need.name).unwrap_or(name::key(&need.name)));
            let words = entry.skill.body().split(|c: char| !c.is_ascii_alphanumeric() && !"-:".contains(c));
            let called = words.filter_map(|word| {
                word.split_once(':').filter(|(plugin, name)| !plugin.is_empty() && !name.is_empty())
            });
            let all = declared
                .chain(called.filter_map(|(_, name)| nearest(name)))
                .chain(entry.skill.linked_siblings().map(name::key));
            pairs.extend(all.map(|needed| (name::key(&folder), needed)));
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

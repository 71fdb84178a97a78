//! Measuring the processes of a running program on Linux: their number, their memory and their deleted files.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::unix::fs::MetadataExt;

use procfs::process::{Process, Stat, all_processes};

use crate::settings::SandboxSettings;

/// Returns the members of `group` and the descendants of `root`.
pub(crate) fn members(group: i32, root: i32) -> Vec<Stat> {
    let processes = all_processes().into_iter().flatten().flatten();
    let mut others: Vec<Stat> = processes.filter_map(|process| process.stat().ok()).collect();
    let mut members = Vec::new();
    let mut ids = HashSet::from([root]);
    loop {
        let before = members.len();
        members.extend(others.extract_if(.., |stat| {
            let is_member = stat.pgrp == group || ids.contains(&stat.ppid);
            is_member && (ids.insert(stat.pid) || stat.pid == root)
        }));
        if members.len() == before {
            return members;
        }
    }
}

/// Returns the total size of the files that the processes have open but that are deleted, as temporary files often are.
pub(crate) fn unlinked_bytes(members: &[Stat]) -> u64 {
    let open = members.iter().flat_map(|stat| fs::read_dir(format!("/proc/{}/fd", stat.pid))).flatten().flatten();
    let unlinked = open.flat_map(|link| fs::metadata(link.path())).filter(|file| file.is_file() && file.nlink() == 0);
    unlinked.map(|file| ((file.dev(), file.ino()), file.len())).collect::<HashMap<_, _>>().into_values().sum()
}

/// Returns a message if the processes exceed the limit on their number or on their memory.
pub(crate) fn exceeded_limit(members: &[Stat], settings: &SandboxSettings) -> Option<String> {
    if members.iter().filter(|stat| stat.state != 'Z').count() > settings.processes as usize {
        return Some(format!("it started more than {} processes; see `processes` under [sandbox]", settings.processes));
    }
    let limit = u64::from(settings.memory) << 20;
    let resident = |stat: &Stat| stat.rss * procfs::page_size();
    // Forked processes share pages. Only the proportional set size counts those once, but it is slower to read.
    let proportional = |stat: &Stat| {
        let maps = Process::new(stat.pid).and_then(|process| process.smaps_rollup()).ok()?;
        maps.memory_map_rollup.iter().find_map(|map| map.extension.map.get("Pss").copied())
    };
    let is_over = members.iter().map(resident).sum::<u64>() > limit
        && members.iter().map(|stat| proportional(stat).unwrap_or_else(|| resident(stat))).sum::<u64>() > limit;
    is_over.then(|| format!("it used more than {} MiB of memory; see `memory` under [sandbox]", settings.memory))
}

//! The benchmarks: `cargo bench -- [SECTION]... [--data DIR] [--embed MODEL] [--minutes N]`.

mod data;
mod embedding;
mod library;
mod loading;
mod routing;
mod scripts;
mod serving;
mod shell;

use std::alloc::System;
use std::env;
use std::process::Command;

use alloc_metrics::MetricAlloc;
use data::Outcome;

/// Like the program's, this allocator counts bytes. Without one, a script's memory is read from the system at each call.
#[global_allocator]
static ALLOCATOR: MetricAlloc<System> = MetricAlloc::new(System);

type Section = (&'static str, fn() -> Outcome<()>);

const SECTIONS: [Section; 7] = [
    ("routing", routing::run),
    ("embedding", embedding::run),
    ("library", library::run),
    ("serving", serving::run),
    ("shell", shell::run),
    ("scripts", scripts::run),
    ("loading", loading::run),
];

fn main() -> Outcome<()> {
    let named = Vec::from_iter(SECTIONS.iter().filter(|(name, _)| env::args().any(|word| word == *name)));
    if !named.is_empty() {
        return named.iter().try_for_each(|(_, run)| run());
    }
    // Each section gets a process of its own, because a child's peak memory counts that of its parent.
    for (name, _) in SECTIONS {
        println!("\n== {name}");
        if !Command::new(env::current_exe()?).arg(name).args(env::args().skip(1)).status()?.success() {
            return Err(format!("the section `{name}` failed").into());
        }
    }
    Ok(())
}

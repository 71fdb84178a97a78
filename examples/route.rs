//! Finds the skill for a request and prints what a model would be given.
//!
//! `cargo run --example route -- examples/skills "write up the release notes"`

use jineng::{Caller, Decision, Jineng};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [folder, request] = &arguments[..] else { return Err("usage: route FOLDER REQUEST".into()) };

    let jineng = Jineng::builder().skills(folder).open()?;
    for diagnostic in jineng.list().diagnostics {
        eprintln!("{diagnostic}");
    }

    let session = jineng.session(Caller::Model);
    let found = session.search(request, 1);
    match found.matches.first().filter(|_| found.decision == Decision::Activate) {
        Some(best) => println!("{}", session.load(&best.name, request)?.content),
        None => println!("{}", session.catalog(Some(request), Some(500)).text),
    }
    Ok(())
}

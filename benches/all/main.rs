//! The benchmarks: `cargo bench -- [SECTION]... [--data DIR] [--embed MODEL] [--minutes N]`.

mod data;
mod embedding;
mod library;
mod loading;
mod routing;
mod scripts;
mod serving;
mod shell;

use data::Outcome;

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
    let is_named = |name: &str| std::env::args().any(|word| word == name);
    let runs_all = !SECTIONS.iter().any(|(name, _)| is_named(name));
    for (name, run) in SECTIONS.into_iter().filter(|(name, _)| runs_all || is_named(name)) {
        if runs_all {
            println!("\n== {name}");
        }
        run()?;
    }
    Ok(())
}

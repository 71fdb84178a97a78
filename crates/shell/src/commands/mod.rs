//! The commands that jineng implements itself: those that help a model, and those that bashkit's own would answer
//! wrongly, slowly or only with a whole file in memory.
//!
//! Each is a plain blocking function. [`Adapter`] runs it on its own thread, joined to bashkit's pipes.

mod awk;
mod bc;
mod call;
mod cat;
mod generate;
mod grep;
mod guarded;
mod head;
mod ls;
mod outline;
mod search;
mod sql;
mod xargs;

pub(crate) use self::call::Adapter;
use self::call::{Call, Fault};

/// The exit code.
type Outcome = Result<i32, Fault>;
type Run = fn(&mut Call) -> Outcome;

/// The commands, with or without those that only guard one of bashkit's.
pub(crate) fn table(with_guards: bool) -> impl Iterator<Item = (&'static str, Run)> {
    let own: [(&str, Run); 16] = [
        ("awk", awk::run),
        ("gawk", awk::run),
        ("bc", bc::run),
        ("cat", cat::run),
        ("grep", grep::run),
        ("egrep", grep::run),
        ("fgrep", grep::run),
        ("head", head::run),
        ("ls", ls::run),
        ("outline", outline::outline),
        ("search", search::run),
        ("section", outline::section),
        ("seq", generate::seq),
        ("sql", sql::run),
        ("xargs", xargs::run),
        ("yes", generate::yes),
    ];
    own.into_iter()
        .chain(guarded::NAMES.into_iter().filter(move |_| with_guards).map(|name| (name, guarded::run as Run)))
}

//! The commands that jineng implements itself: those that help a model, and those that bashkit's own would answer
//! wrongly, slowly or only with a whole file in memory.
//!
//! Each is a plain blocking function. [`CommandAdapter`] runs it on its own thread, joined to bashkit's pipes.

mod awk;
mod bc;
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

use crate::invocation::adapter::CommandFn;
use crate::resources::GUARDED_COMMANDS;

/// The commands, with or without those that only guard one of bashkit's.
pub(crate) fn table(with_guards: bool) -> impl Iterator<Item = (&'static str, CommandFn)> {
    let own: [(&str, CommandFn); 16] = [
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
        .chain(GUARDED_COMMANDS.into_iter().filter(move |_| with_guards).map(|name| (name, guarded::run as CommandFn)))
}

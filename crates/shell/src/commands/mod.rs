//! The commands that this crate implements itself. Some are new commands that help a model. The others replace a
//! bashkit command that gives wrong answers, is slow, or needs the whole file in memory.
//!
//! Each command is a plain blocking function. `invocation` runs it on a thread of its own, connected to bashkit's
//! pipes.

mod awk;
mod bc;
mod cat;
mod column;
mod generate;
mod grep;
mod guarded;
mod head;
mod inventory;
mod ls;
mod outline;
mod search;
mod sql;
mod xargs;

use crate::invocation::adapter::CommandFn;
use crate::resources::GUARDED_COMMANDS;

/// Returns the name and function of each command. `with_guards` adds the commands that only wrap one of bashkit's.
pub(crate) fn all(with_guards: bool) -> impl Iterator<Item = (&'static str, CommandFn)> {
    let own: [(&str, CommandFn); 18] = [
        ("awk", awk::run),
        ("gawk", awk::run),
        ("bc", bc::run),
        ("cat", cat::run),
        ("column", column::run),
        ("grep", grep::run),
        ("egrep", grep::run),
        ("fgrep", grep::run),
        ("head", head::run),
        ("inventory", inventory::run),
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

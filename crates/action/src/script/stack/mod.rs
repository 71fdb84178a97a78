//! The stack that a script runs on. Rhai clones and drops values by recursion, so a deep value needs a deep stack.

#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
mod growing;

use std::cell::Cell;
use std::time::{Duration, Instant};

use corosensei::stack::DefaultStack;

use crate::Fault;

/// In bytes. It holds the deepest value that fits in a script's memory.
const LARGEST: usize = 1 << 30;
/// For a process whose address space is limited.
const MODEST: usize = 64 << 20;
/// After longer work much of a stack may have been touched, and that memory should go back.
const BRIEF: Duration = Duration::from_millis(10);

thread_local! {
    /// Mapping a stack costs more than a short script.
    static SPARE: Cell<Option<DefaultStack>> = const { Cell::new(None) };
}

/// Makes the stack deep enough for any value that is made of this many allocations.
pub(super) type Deepen = Box<dyn Fn(usize) -> Result<(), Fault>>;

/// Runs `work` on a stack that grows with what a script holds, or where that cannot be done, on one of the full size.
pub(super) fn run_on<T>(work: impl FnOnce(Deepen) -> T) -> T {
    #[cfg(all(target_os = "linux", target_pointer_width = "64"))]
    if let Some(stack) = super::memory::is_counted().then(growing::Growing::take).flatten() {
        return stack.run(work);
    }
    let work = || work(Box::new(|_| Ok(())));
    let stack = SPARE.take().or_else(|| [LARGEST, MODEST].into_iter().find_map(|size| DefaultStack::new(size).ok()));
    let Some(mut stack) = stack else { return work() };
    let start = Instant::now();
    let result = corosensei::on_stack(&mut stack, work);
    if start.elapsed() < BRIEF {
        SPARE.set(Some(stack));
    }
    result
}

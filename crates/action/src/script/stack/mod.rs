//! The stack that a script runs on. Rhai clones and drops values by recursion, so a deep value needs a deep stack.

#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
mod growing;
mod size;

use std::cell::Cell;
use std::time::{Duration, Instant};

use corosensei::stack::DefaultStack;

pub(super) use self::size::GrowStack;
use self::size::MAX_STACK_SIZE;

/// The stack size to fall back on when the process's address space is limited, in bytes.
const FALLBACK_STACK_SIZE: usize = 64 << 20;
/// A stack is reused only after work shorter than this. Longer work may have touched much of it, and that memory should
/// go back to the system.
const MAX_TIME_FOR_REUSE: Duration = Duration::from_millis(10);

thread_local! {
    /// A stack to reuse, because mapping one takes longer than running a short script.
    static SPARE: Cell<Option<DefaultStack>> = const { Cell::new(None) };
}

/// Runs `work` on a stack that grows with the script's data. Where that is not possible, it uses a full-size stack.
pub(super) fn run_on<T>(work: impl FnOnce(GrowStack) -> T) -> T {
    #[cfg(all(target_os = "linux", target_pointer_width = "64"))]
    if let Some(stack) = super::memory::allocator_counts().then(growing::GrowingStack::take).flatten() {
        return stack.run(work);
    }
    let work = || work(Box::new(|_| Ok(())));
    let stack = SPARE
        .take()
        .or_else(|| [MAX_STACK_SIZE, FALLBACK_STACK_SIZE].into_iter().find_map(|size| DefaultStack::new(size).ok()));
    let Some(mut stack) = stack else { return work() };
    let start = Instant::now();
    let result = corosensei::on_stack(&mut stack, work);
    if start.elapsed() < MAX_TIME_FOR_REUSE {
        SPARE.set(Some(stack));
    }
    result
}

//! How much memory one script holds. Rhai keeps no total, and its limits on single values make every push slow.
//!
//! A script stays on one thread, so an allocator that counts by thread gives the exact figure. A program that embeds
//! jineng may have no such allocator, and there the growth of the whole process stands in for it.

use std::cell::Cell;
use std::sync::LazyLock;

use alloc_metrics::{Metrics, thread_metrics};

use crate::Fault;

/// In bytes.
const MAX_MEMORY: isize = 128 << 20;

/// Whether this program's allocator counts by thread.
pub(super) fn is_counted() -> bool {
    static IS_COUNTED: LazyLock<bool> = LazyLock::new(|| {
        let before = thread_metrics();
        let _probe = std::hint::black_box(Box::new(0_u8));
        thread_metrics() != before
    });
    *IS_COUNTED
}

/// Adds up the changes from one reading to the next.
pub(super) struct Meter {
    last: Cell<Metrics>,
    bytes: Cell<isize>,
    allocations: Cell<isize>,
}

impl Meter {
    pub fn start() -> Self {
        Self { last: reading().into(), bytes: 0.into(), allocations: 0.into() }
    }

    /// Does `work` that is not charged to the script.
    pub fn excluding<T>(&self, work: impl FnOnce() -> T) -> T {
        self.update();
        let result = work();
        self.last.set(reading());
        result
    }

    /// How many allocations the script holds, if it is within its limit.
    pub fn check(&self) -> Result<usize, Fault> {
        self.update();
        if self.bytes.get() <= MAX_MEMORY {
            return Ok(self.allocations.get().unsigned_abs());
        }
        let hint = match is_counted() {
            true => "keep less at once",
            false => "keep less at once; if other scripts ran in this process at the same moment, try again",
        };
        Err(Fault::limit(format!("the script used more than {} MiB", MAX_MEMORY >> 20), hint))
    }

    fn update(&self) {
        let now = reading();
        let change = now - self.last.replace(now);
        self.bytes.set((self.bytes.get() + change.allocated_bytes).max(0));
        self.allocations.set((self.allocations.get() + change.allocations).max(0));
    }
}

fn reading() -> Metrics {
    if is_counted() {
        return thread_metrics();
    }
    let resident = memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem as isize);
    Metrics { allocated_bytes: resident, allocations: 0 }
}

//! Measures how much memory one script uses. Rhai keeps no total, and its limits on single values make every push slow.
//!
//! A script stays on one thread, so an allocator that counts per thread gives the exact figure. A program that embeds
//! jineng may not have such an allocator. In that case the growth of the whole process is used instead.

use std::cell::Cell;
use std::sync::LazyLock;

use alloc_metrics::{Metrics, thread_metrics};

use crate::fault::Fault;

/// The most memory that one script may use, in bytes.
const MAX_MEMORY: isize = 128 << 20;

/// Returns whether this program's allocator counts allocations per thread.
pub(super) fn allocator_counts() -> bool {
    static IS_COUNTED: LazyLock<bool> = LazyLock::new(|| {
        let before = thread_metrics();
        let _probe = std::hint::black_box(Box::new(0_u8));
        thread_metrics() != before
    });
    *IS_COUNTED
}

/// Tracks a script's memory by adding up the changes from one reading to the next.
pub(super) struct MemoryMeter {
    last: Cell<Metrics>,
    bytes: Cell<isize>,
    allocations: Cell<isize>,
}

impl MemoryMeter {
    pub fn start() -> Self {
        Self { last: read_metrics().into(), bytes: 0.into(), allocations: 0.into() }
    }

    /// Calls `work` without counting its memory towards the script's.
    pub fn excluding<T>(&self, work: impl FnOnce() -> T) -> T {
        self.update();
        let result = work();
        self.last.set(read_metrics());
        result
    }

    /// Returns how many allocations the script holds. Fails if the script is over its memory limit.
    pub fn check(&self) -> Result<usize, Fault> {
        self.update();
        if self.bytes.get() <= MAX_MEMORY {
            return Ok(self.allocations.get().unsigned_abs());
        }
        let hint = match allocator_counts() {
            true => "hold less data at once",
            false => "hold less data at once; if other scripts ran in this process at the same moment, try again",
        };
        Err(Fault::limit(format!("the script used more than {} MiB", MAX_MEMORY >> 20), hint))
    }

    fn update(&self) {
        let now = read_metrics();
        let change = now - self.last.replace(now);
        self.bytes.set((self.bytes.get() + change.allocated_bytes).max(0));
        self.allocations.set((self.allocations.get() + change.allocations).max(0));
    }
}

fn read_metrics() -> Metrics {
    if allocator_counts() {
        return thread_metrics();
    }
    let resident = memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem as isize);
    Metrics { allocated_bytes: resident, allocations: 0 }
}

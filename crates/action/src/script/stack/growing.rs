//! A stack that takes address space only as it needs it.
//!
//! Each stack has a slot in an address range that neither the kernel nor an allocator uses by itself. It is mapped from
//! the top of that slot downwards, and the unmapped rest of the slot acts as its guard.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering};

use corosensei::stack::{Stack, StackPointer};
use rustix::mm::{MapFlags, ProtFlags, mmap_anonymous, munmap};

use super::size::{GrowStack, MAX_STACK_SIZE};
use crate::fault::Fault;

/// The address of the first slot, 48 TiB. It is above mimalloc's arenas, and below the program and the addresses that
/// the kernel chooses.
const FIRST_SLOT: usize = 48 << 40;
const SLOTS: usize = 4_096;
/// How much stack is always free for the next operation, in bytes. The stack also grows in steps of this size.
const HEADROOM: usize = 4 << 20;
/// How much stack to reserve for each allocation, in bytes. Each level of a nested value takes at least one allocation
/// and less than half of this, and a value's depth can double before the next check.
const PER_ALLOCATION: usize = 1 << 10;

thread_local! {
    /// A stack to reuse, because mapping one takes longer than running a short script.
    static SPARE: Cell<Option<Rc<GrowingStack>>> = const { Cell::new(None) };
}

pub(super) struct GrowingStack {
    top: StackPointer,
    /// How many bytes are mapped below the top.
    size: Cell<usize>,
}

impl GrowingStack {
    /// Returns this thread's spare stack or a new one. Returns `None` if the system will not map memory in the slots.
    pub fn take() -> Option<Rc<Self>> {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        // A slot that is in use already has its top mapped, so mapping it fails and the next slot is tried.
        let in_next_slot = |_| {
            let top = FIRST_SLOT + NEXT.fetch_add(1, Ordering::Relaxed) % SLOTS * 2 * MAX_STACK_SIZE;
            let stack = Self { top: StackPointer::new(top)?, size: 0.into() };
            stack.grow_to(2 * HEADROOM).then(|| Rc::new(stack))
        };
        SPARE.take().or_else(|| (0..256).find_map(in_next_slot))
    }

    pub fn run<T>(self: Rc<Self>, work: impl FnOnce(GrowStack) -> T) -> T {
        let stack = self.clone();
        let result = corosensei::on_stack(&*self, || work(Box::new(move |allocations| stack.grow_stack(allocations))));
        if self.size.get() == 2 * HEADROOM {
            SPARE.set(Some(self));
        }
        result
    }

    /// Grows the stack to suit this many allocations. The caller must be running on this stack.
    fn grow_stack(&self, allocations: usize) -> Result<(), Fault> {
        let used = self.top.get().saturating_sub((&raw const allocations).addr());
        if used > MAX_STACK_SIZE / 4 {
            return Err(Fault::limit("the script's values are nested too deeply", "look for an endless loop"));
        }
        match self.grow_to((used + HEADROOM + allocations * PER_ALLOCATION).min(MAX_STACK_SIZE)) {
            true => Ok(()),
            false => Err(Fault::limit("there is no memory left for the script's stack", "try again later")),
        }
    }

    #[allow(unsafe_code)]
    fn grow_to(&self, size: usize) -> bool {
        if size <= self.size.get() {
            return true;
        }
        let size = size.next_multiple_of(HEADROOM);
        let wanted = self.top.get() - size;
        let length = size - self.size.get();
        let access = ProtFlags::READ | ProtFlags::WRITE;
        let flags = MapFlags::PRIVATE | MapFlags::STACK;
        // SAFETY: without `FIXED` the address is a hint, so no mapping is replaced.
        let mapped = unsafe { mmap_anonymous(std::ptr::without_provenance_mut(wanted), length, access, flags) };
        let Ok(start) = mapped else { return false };
        if start.expose_provenance() != wanted {
            // SAFETY: it was mapped just now, and nothing refers to it.
            let _ = unsafe { munmap(start, length) };
            return false;
        }
        self.size.set(size);
        true
    }
}

// SAFETY: the range is page-aligned, writable and this value's alone, and at least `MAX_STACK_SIZE` bytes below it are
// unmapped.
#[allow(unsafe_code)]
unsafe impl Stack for &GrowingStack {
    fn base(&self) -> StackPointer {
        self.top
    }

    fn limit(&self) -> StackPointer {
        StackPointer::new(self.top.get() - MAX_STACK_SIZE).unwrap_or(StackPointer::MIN)
    }
}

impl Drop for GrowingStack {
    #[allow(unsafe_code)]
    fn drop(&mut self) {
        let start = std::ptr::with_exposed_provenance_mut(self.top.get() - self.size.get());
        // SAFETY: this is exactly what `grow_to` mapped, and `run` holds a reference while anything runs on it.
        let _ = (self.size.get() > 0).then(|| unsafe { munmap(start, self.size.get()) });
    }
}

//! A stack that takes address space only as it needs it.
//!
//! Each has a slot in a range that neither the kernel nor an allocator chooses by itself, and is mapped from the top of
//! that slot downwards. What is not mapped below it is its guard.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering};

use corosensei::stack::{Stack, StackPointer};
use rustix::mm::{MapFlags, ProtFlags, mmap_anonymous, munmap};

use super::{Deepen, LARGEST};
use crate::Fault;

/// 48 TiB: above mimalloc's arenas, and below the program and the kernel's own choices.
const FIRST_SLOT: usize = 48 << 40;
const SLOTS: usize = 4_096;
/// In bytes: what is always free for the next operation, and the step in which the stack grows.
const HEADROOM: usize = 4 << 20;
/// In bytes. A level of a value takes at least one allocation and under half of this much stack, and a value's depth
/// can double before it is looked at again.
const PER_ALLOCATION: usize = 1 << 10;

thread_local! {
    /// Mapping a stack costs more than a short script.
    static SPARE: Cell<Option<Rc<Growing>>> = const { Cell::new(None) };
}

pub(super) struct Growing {
    top: StackPointer,
    /// How many bytes are mapped below the top.
    size: Cell<usize>,
}

impl Growing {
    /// None if the system maps nothing there.
    pub fn take() -> Option<Rc<Self>> {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        // A slot that is in use has its top mapped, so it is passed over.
        let in_next_slot = |_| {
            let top = FIRST_SLOT + NEXT.fetch_add(1, Ordering::Relaxed) % SLOTS * 2 * LARGEST;
            let stack = Self { top: StackPointer::new(top)?, size: 0.into() };
            stack.grow_to(2 * HEADROOM).then(|| Rc::new(stack))
        };
        SPARE.take().or_else(|| (0..256).find_map(in_next_slot))
    }

    pub fn run<T>(self: Rc<Self>, work: impl FnOnce(Deepen) -> T) -> T {
        let stack = self.clone();
        let result = corosensei::on_stack(&*self, || work(Box::new(move |allocations| stack.deepen(allocations))));
        if self.size.get() == 2 * HEADROOM {
            SPARE.set(Some(self));
        }
        result
    }

    /// It must be called on this stack.
    fn deepen(&self, allocations: usize) -> Result<(), Fault> {
        let used = self.top.get().saturating_sub((&raw const allocations).addr());
        if used > LARGEST / 4 {
            return Err(Fault::limit("the script's values are nested too deeply", "look for an endless loop"));
        }
        match self.grow_to((used + HEADROOM + allocations * PER_ALLOCATION).min(LARGEST)) {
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
        let (wanted, length) = (self.top.get() - size, size - self.size.get());
        let (access, flags) = (ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE | MapFlags::STACK);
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

// SAFETY: the range is page-aligned, writable and this value's alone, and at least `LARGEST` bytes below it are unmapped.
#[allow(unsafe_code)]
unsafe impl Stack for &Growing {
    fn base(&self) -> StackPointer {
        self.top
    }

    fn limit(&self) -> StackPointer {
        StackPointer::new(self.top.get() - LARGEST).unwrap_or(StackPointer::MIN)
    }
}

impl Drop for Growing {
    #[allow(unsafe_code)]
    fn drop(&mut self) {
        let start = std::ptr::with_exposed_provenance_mut(self.top.get() - self.size.get());
        // SAFETY: this is exactly what `grow_to` mapped, and `run` holds a reference while anything runs on it.
        let _ = (self.size.get() > 0).then(|| unsafe { munmap(start, self.size.get()) });
    }
}

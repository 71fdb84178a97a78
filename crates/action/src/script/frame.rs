//! The script that this thread is running. The engine is shared, so its functions find their run here.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

use corosensei::stack::DefaultStack;
use rhai::{EvalAltResult, Position};
use serde_json::Value;

use crate::{Fault, Scope};

const MAX_OPERATIONS: u64 = 100_000_000;
/// In bytes.
const MAX_MEMORY: isize = 128 << 20;
const LARGE_RESULT: usize = 64 << 10;
const SAMPLE_EVERY: Duration = Duration::from_millis(1);
/// Rhai clones and drops values by recursion. The first size holds the deepest value that [`MAX_MEMORY`] allows, and
/// costs nothing until it is touched; the second is for a process whose address space is limited.
const STACKS: [usize; 2] = [1 << 30, 64 << 20];

thread_local! {
    static CURRENT: RefCell<Option<Rc<Frame>>> = const { RefCell::new(None) };
    static SPARE_STACK: Cell<Option<DefaultStack>> = const { Cell::new(None) };
}

pub(super) type Fallible<T> = Result<T, Box<EvalAltResult>>;

pub(super) struct Frame {
    pub scope: Rc<Scope>,
    pub output: Cell<Option<Value>>,
    /// Failed calls that the script has not looked at.
    pub unheeded: RefCell<Vec<Unheeded>>,
    /// Kept here as well as thrown, because parts of Rhai swallow errors.
    stopped: RefCell<Option<Fault>>,
    next_sample: Cell<Instant>,
    resident: Cell<Option<isize>>,
    grown: Cell<isize>,
}

pub(super) struct Unheeded {
    pub callee: String,
    pub message: String,
    pub position: Position,
}

impl Frame {
    pub fn new(scope: Rc<Scope>) -> Rc<Self> {
        Rc::new(Self {
            scope,
            output: Cell::default(),
            unheeded: RefCell::default(),
            stopped: RefCell::default(),
            next_sample: Cell::new(Instant::now() + SAMPLE_EVERY),
            resident: Cell::default(),
            grown: Cell::default(),
        })
    }

    pub fn enter<T>(self: &Rc<Self>, work: impl FnOnce() -> T) -> T {
        struct Restore(Option<Rc<Frame>>);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0.take());
            }
        }
        let _restore = Restore(CURRENT.replace(Some(self.clone())));
        on_deep_stack(work)
    }

    pub fn current() -> Fallible<Rc<Self>> {
        CURRENT.with_borrow(Clone::clone).ok_or_else(|| "no skill is running".into())
    }

    /// Ends the script in a way that `catch` does not see.
    pub fn stop(&self, fault: Fault) -> Box<EvalAltResult> {
        self.stopped.borrow_mut().get_or_insert(fault);
        EvalAltResult::ErrorTerminated(().into(), Position::NONE).into()
    }

    pub fn stopped(&self) -> Option<Fault> {
        self.stopped.take()
    }

    /// What the process did while the script waited is not charged to the script, only `bytes` are.
    pub fn after_waiting(&self, bytes: usize) {
        self.resident.set(None);
        self.grown.set(self.grown.get() + bytes as isize);
    }

    /// Turns a result of about `bytes` into a script's value. A large one is charged for as long as it is kept.
    pub fn measuring<T>(&self, bytes: usize, build: impl FnOnce() -> T) -> Fallible<T> {
        if bytes < LARGE_RESULT {
            return Ok(build());
        }
        self.sample().map_err(|fault| self.stop(fault))?;
        let built = build();
        self.sample().map(|()| built).map_err(|fault| self.stop(fault))
    }

    /// Called before each operation. Returns whether the script must stop.
    pub fn must_stop(operations: u64) -> bool {
        CURRENT.with_borrow(|frame| {
            frame.as_ref().is_some_and(|frame| {
                // Doubling a value takes at least two operations, so memory is looked at before it can double twice.
                if operations.is_multiple_of(2)
                    && let Err(fault) = frame.check(operations)
                {
                    drop(frame.stop(fault));
                }
                frame.stopped.borrow().is_some()
            })
        })
    }

    /// Rhai has no total for memory, and its limits on single values make every push slow. So the growth of the
    /// process is sampled while the script itself is running; a short script is never sampled.
    fn check(&self, operations: u64) -> Result<(), Fault> {
        let now = Instant::now();
        if now < self.next_sample.get() {
            return Ok(());
        }
        self.next_sample.set(now + SAMPLE_EVERY);
        self.scope.run.remaining(now)?;
        if operations > MAX_OPERATIONS {
            return Err(Fault::limit("the script took more than 100 million steps", "look for an endless loop"));
        }
        self.sample()
    }

    fn sample(&self) -> Result<(), Fault> {
        let resident = memory_stats::memory_stats().map(|stats| stats.physical_mem as isize);
        if let Some((before, after)) = self.resident.replace(resident).zip(resident) {
            self.grown.set((self.grown.get() + after - before).max(0));
        }
        if self.grown.get() > MAX_MEMORY {
            return Err(Fault::limit(
                format!("the script used more than {} MiB", MAX_MEMORY >> 20),
                "keep less at once; if other scripts ran in this process at the same moment, try again",
            ));
        }
        Ok(())
    }
}

/// Runs `work` on a large stack. Mapping one costs more than a short script, so each thread keeps a spare.
pub(super) fn on_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    let stack = SPARE_STACK.take().or_else(|| STACKS.into_iter().find_map(|size| DefaultStack::new(size).ok()));
    let Some(mut stack) = stack else { return work() };
    let start = Instant::now();
    let result = corosensei::on_stack(&mut stack, work);
    // After long work much of it may have been touched, and that memory should go back.
    if start.elapsed() < 10 * SAMPLE_EVERY {
        SPARE_STACK.set(Some(stack));
    }
    result
}

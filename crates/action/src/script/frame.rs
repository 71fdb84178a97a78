//! The state of the script that this thread is running. The engine is shared, so its functions find their run here.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

use rhai::{Dynamic, EvalAltResult, Position};
use serde_json::Value;

use super::failures::Failures;
use super::memory::{self, MemoryMeter};
use super::stack::{self, GrowStack};
use super::value::from_json;
use crate::context::CallContext;
use crate::fault::Fault;

const MAX_OPERATIONS: u64 = 100_000_000;
const CHECK_INTERVAL: Duration = Duration::from_millis(1);

thread_local! {
    static CURRENT: RefCell<Option<Rc<Frame>>> = const { RefCell::new(None) };
}

pub(super) type RhaiResult<T> = Result<T, Box<EvalAltResult>>;

pub(super) struct Frame {
    pub context: Rc<CallContext>,
    pub output: Cell<Option<Value>>,
    pub failures: RefCell<Failures>,
    /// The fault that stopped the script. It is stored as well as thrown, because parts of Rhai swallow errors.
    stopped: RefCell<Option<Fault>>,
    next_check: Cell<Instant>,
    meter: MemoryMeter,
    grow_stack: GrowStack,
}

impl Frame {
    /// Calls `work` on a script stack, with a new frame for `context` as the thread's current frame.
    pub fn enter<T>(context: Rc<CallContext>, work: impl FnOnce(&Self) -> T) -> T {
        struct Restore(Option<Rc<Frame>>);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0.take());
            }
        }
        stack::run_on(|grow_stack| {
            let frame = Rc::new(Self {
                context,
                output: Cell::default(),
                failures: RefCell::default(),
                stopped: RefCell::default(),
                next_check: Cell::new(Instant::now() + CHECK_INTERVAL),
                meter: MemoryMeter::start(),
                grow_stack,
            });
            let _restore = Restore(CURRENT.replace(Some(frame.clone())));
            work(&frame)
        })
    }

    pub fn current() -> RhaiResult<Rc<Self>> {
        CURRENT.with_borrow(Clone::clone).ok_or_else(|| "no skill is running".into())
    }

    /// Stops the script with an error that `catch` cannot intercept.
    pub fn stop(&self, fault: Fault) -> Box<EvalAltResult> {
        self.stopped.borrow_mut().get_or_insert(fault);
        EvalAltResult::ErrorTerminated(().into(), Position::NONE).into()
    }

    pub fn take_stop_reason(&self) -> Option<Fault> {
        self.stopped.take()
    }

    /// Calls `work`, such as a tool, without counting its memory towards the script's.
    pub fn unmetered<T>(&self, work: impl FnOnce() -> T) -> T {
        self.meter.excluding(work)
    }

    /// Converts a result to a Rhai value, which counts towards the script's memory for as long as the script holds it.
    pub fn import_value(&self, result: Value) -> RhaiResult<Dynamic> {
        let value = from_json(&result);
        self.unmetered(|| drop(result));
        self.check_memory().map(|()| value).map_err(|fault| self.stop(fault))
    }

    /// Returns whether the script must stop. Rhai calls this before each operation.
    pub fn must_stop(operations: u64) -> bool {
        CURRENT.with_borrow(|frame| {
            frame.as_ref().is_some_and(|frame| {
                // Doubling a value takes at least two operations, so memory is checked before it can double twice.
                if operations.is_multiple_of(2)
                    && let Err(fault) = frame.check(operations)
                {
                    drop(frame.stop(fault));
                }
                frame.stopped.borrow().is_some()
            })
        })
    }

    fn check(&self, operations: u64) -> Result<(), Fault> {
        let now = Instant::now();
        if now < self.next_check.get() {
            // The size of the process is too slow to read each time.
            return if memory::allocator_counts() { self.check_memory() } else { Ok(()) };
        }
        self.next_check.set(now + CHECK_INTERVAL);
        self.context.run.remaining(now)?;
        if operations > MAX_OPERATIONS {
            return Err(Fault::limit("the script took more than 100 million steps", "look for an endless loop"));
        }
        self.check_memory()
    }

    fn check_memory(&self) -> Result<(), Fault> {
        self.meter.check().and_then(&self.grow_stack)
    }
}

//! The script that this thread is running. The engine is shared, so its functions find their run here.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

use rhai::{Dynamic, EvalAltResult, Position};
use serde_json::Value;

use super::heed::Failures;
use super::memory::{self, Meter};
use super::stack::{self, Deepen};
use super::value::from_json;
use crate::{Fault, Scope};

const MAX_OPERATIONS: u64 = 100_000_000;
const CHECK_EVERY: Duration = Duration::from_millis(1);

thread_local! {
    static CURRENT: RefCell<Option<Rc<Frame>>> = const { RefCell::new(None) };
}

pub(super) type Fallible<T> = Result<T, Box<EvalAltResult>>;

pub(super) struct Frame {
    pub scope: Rc<Scope>,
    pub output: Cell<Option<Value>>,
    pub failures: RefCell<Failures>,
    /// Kept here as well as thrown, because parts of Rhai swallow errors.
    stopped: RefCell<Option<Fault>>,
    next_check: Cell<Instant>,
    meter: Meter,
    deepen: Deepen,
}

impl Frame {
    /// Does `work` as the script of `scope`.
    pub fn enter<T>(scope: Rc<Scope>, work: impl FnOnce(&Self) -> T) -> T {
        struct Restore(Option<Rc<Frame>>);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0.take());
            }
        }
        stack::run_on(|deepen| {
            let frame = Rc::new(Self {
                scope,
                output: Cell::default(),
                failures: RefCell::default(),
                stopped: RefCell::default(),
                next_check: Cell::new(Instant::now() + CHECK_EVERY),
                meter: Meter::start(),
                deepen,
            });
            let _restore = Restore(CURRENT.replace(Some(frame.clone())));
            work(&frame)
        })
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

    /// Does `work` whose memory is not the script's, such as a tool's.
    pub fn outside<T>(&self, work: impl FnOnce() -> T) -> T {
        self.meter.excluding(work)
    }

    /// Turns a result into a script's value, which is charged for as long as it is kept.
    pub fn take_in(&self, result: Value) -> Fallible<Dynamic> {
        let value = from_json(&result);
        self.outside(|| drop(result));
        self.check_memory().map(|()| value).map_err(|fault| self.stop(fault))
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

    fn check(&self, operations: u64) -> Result<(), Fault> {
        let now = Instant::now();
        if now < self.next_check.get() {
            // The size of the process is too slow to read each time.
            return if memory::is_counted() { self.check_memory() } else { Ok(()) };
        }
        self.next_check.set(now + CHECK_EVERY);
        self.scope.run.remaining(now)?;
        if operations > MAX_OPERATIONS {
            return Err(Fault::limit("the script took more than 100 million steps", "look for an endless loop"));
        }
        self.check_memory()
    }

    fn check_memory(&self) -> Result<(), Fault> {
        self.meter.check().and_then(&self.deepen)
    }
}

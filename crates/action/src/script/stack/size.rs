//! What both kinds of stack share: the size limit, and the way to ask for more.

use crate::fault::Fault;

/// The largest stack, in bytes. It is enough for the most deeply nested value that fits in a script's memory.
pub(super) const MAX_STACK_SIZE: usize = 1 << 30;

/// Grows the stack until it is deep enough for any value that consists of the given number of allocations.
pub(crate) type GrowStack = Box<dyn Fn(usize) -> Result<(), Fault>>;

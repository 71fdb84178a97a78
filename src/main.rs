//! The `jineng` command.

mod built_in;
mod cli;

use alloc_metrics::MetricAlloc;
use mimalloc::MiMalloc;

/// Reading a library allocates many small values on all cores, which mimalloc does faster than the system's allocator.
/// `MetricAlloc` counts the bytes of each thread, which is how a script's memory is limited.
#[global_allocator]
static ALLOCATOR: MetricAlloc<MiMalloc> = MetricAlloc::new(MiMalloc);

fn main() -> std::process::ExitCode {
    cli::main()
}

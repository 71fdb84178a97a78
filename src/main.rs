//! The `jineng` command.

mod built_in;
mod cli;

use alloc_metrics::MetricAlloc;
use mimalloc::MiMalloc;

/// Reading a library makes many small values on all cores, which the system's allocator is slower at. Counting
/// by thread tells how much memory each script holds.
#[global_allocator]
static ALLOCATOR: MetricAlloc<MiMalloc> = MetricAlloc::new(MiMalloc);

fn main() -> std::process::ExitCode {
    cli::main()
}

//! The `jineng` command.

mod built_in;
mod cli;

/// Reading a library makes many small values on all cores, which the system's allocator is slower at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}

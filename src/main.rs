//! The `jineng` command.

mod built_in;
mod cli;

fn main() -> std::process::ExitCode {
    cli::main()
}

//! Rebuilds the crate when a built-in skill changes, because they are embedded, and chooses the linker's options.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

/// Packing the relocations and merging identical functions make the program a tenth smaller. The first needs glibc
/// 2.36, and the second needs a linker such as LLD.
const SHRINKING_OPTIONS: [&str; 2] = ["-Wl,-z,pack-relative-relocs", "-Wl,--icf=all"];

fn main() {
    println!("cargo::rerun-if-changed=skills");
    let variable = |name| env::var(name).unwrap_or_default();
    let is_native_linux = variable("TARGET") == variable("HOST") && variable("CARGO_CFG_TARGET_OS") == "linux";
    // The trial below uses the default linker, so it says nothing about one that the user has chosen.
    let has_own_linker = !variable("RUSTC_LINKER").is_empty() || variable("CARGO_ENCODED_RUSTFLAGS").contains("link");
    if variable("PROFILE") == "release" && is_native_linux && !has_own_linker {
        for option in SHRINKING_OPTIONS.into_iter().filter(|option| works_here(option) == Some(true)) {
            println!("cargo::rustc-link-arg-bins={option}");
        }
    }
}

/// Returns whether an empty program that is linked with this option starts on this machine.
fn works_here(option: &str) -> Option<bool> {
    let program = Path::new(&env::var_os("OUT_DIR")?).join("trial");
    let source = program.with_extension("rs");
    fs::write(&source, "fn main() {}").ok()?;
    let mut compiler = Command::new(env::var_os("RUSTC")?);
    compiler.arg(source).arg(format!("-Clink-arg={option}")).arg("-o").arg(&program);
    Some(compiler.output().ok()?.status.success() && Command::new(program).output().ok()?.status.success())
}

//! Rebuilds when the dashboard changes, which `include_dir` does not ask for by itself.

fn main() {
    println!("cargo::rerun-if-changed=dashboard");
}

//! The built-in skills are embedded, so a change to any of them must rebuild the crate.

fn main() {
    println!("cargo::rerun-if-changed=skills");
}

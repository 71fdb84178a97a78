//! How many real skills load. It needs `--data DIR`, with folders of skills in `DIR/real-skills.tar.xz`.

use std::path::Path;
use std::process::Command;

use jineng::Jineng;

use crate::data::{self, Outcome};

pub fn run() -> Outcome<()> {
    let Some(data) = data::option("--data") else {
        println!("Loading needs `--data DIR`.");
        return Ok(());
    };
    let (root, home) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let archive = Path::new(&data).join("real-skills.tar.xz");
    let unpacked = Command::new("tar").arg("-xvf").arg(archive).arg("-C").arg(root.path()).output()?;
    if !unpacked.status.success() {
        return Err(String::from_utf8_lossy(&unpacked.stderr).into());
    }
    let files = String::from_utf8_lossy(&unpacked.stdout).lines().filter(|path| path.ends_with("/SKILL.md")).count();
    let listing = Jineng::builder().skills(root.path()).home(home.path()).open()?.list_all();
    let loaded = listing.skills.iter().filter(|skill| skill.path.ends_with("SKILL.md")).count();
    let repaired = listing.diagnostics.iter().filter(|found| found.code == "yaml-repaired").count();
    println!("{loaded} of {files} SKILL.md files load, after {repaired} repairs of their YAML");
    Ok(())
}

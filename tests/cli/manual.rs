//! The manual's examples and links.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::world::{World, finish};

fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let all = [root.to_owned(), root.join("docs")].map(|folder| fs::read_dir(folder).unwrap()).into_iter().flatten();
    let paths =
        all.map(|entry| entry.unwrap().path()).filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

fn in_bash(world: &World, script: &str) -> crate::world::Ran {
    let (jineng, mut bash) = (world.command(&[]), Command::new("bash"));
    for (name, value) in jineng.get_envs() {
        match value {
            Some(value) => bash.env(name, value),
            None => bash.env_remove(name),
        };
    }
    bash.env("JINENG", jineng.get_program()).current_dir(world.path("project")).args(["-ec", script]);
    finish(bash, "")
}

#[test]
fn getting_started_works_as_written() {
    for page in [include_str!("../../docs/getting-started.md"), include_str!("../../docs/getting-started.zh-CN.md")] {
        let steps: String = blocks(page, "sh").collect();
        let ran = in_bash(&World::new(), &format!("jineng() {{ \"$JINENG\" \"$@\"; }}\n{steps}"));
        ran.says(0, "| 45 |").says(0, "1 passed, 0 failed").says(0, "cron 30 14");
    }
}

#[test]
fn every_command_in_the_manual_has_only_flags_that_exist() {
    let pages = pages();
    let lines =
        pages.iter().flat_map(|(_, page)| blocks(page, "sh").chain(blocks(page, "console"))).flat_map(str::lines);
    let commands = Vec::from_iter(lines.filter(|line| line.starts_with("jineng ") && !line.contains(" -- ")));
    assert!(commands.len() > 40);
    in_bash(&World::new(), &format!("jineng() {{ \"$JINENG\" \"$@\" --help >/dev/null; }}\n{}", commands.join("\n")))
        .says(0, "");
}

#[test]
fn the_config_in_the_manual_is_valid() {
    let world = World::new();
    world.config(blocks(include_str!("../../docs/configuration.md"), "toml").next().unwrap());
    world.run(&["list", "--embed", "none"]).says(0, "stock-monitor");
}

#[test]
fn every_link_leads_to_a_file() {
    for (path, page) in pages() {
        let targets = page.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.starts_with("http")) {
            assert!(path.with_file_name(target).exists() || target.is_empty(), "{target} in {}", path.display());
        }
    }
}

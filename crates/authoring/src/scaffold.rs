//! `new`: writes a skill to start from. The files are in `templates`, where `{{name}}` stands for the skill's name.

use std::path::{Path, PathBuf};

use jineng_core::Error;
use jineng_core::paths::absolute;
use jineng_package::{Tree, TreeFile};
use jineng_skill::name;

/// The kind of skill to start from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Template {
    /// A skill with instructions only.
    Plain,
    /// A skill with a SKILL.rhai.
    Rhai,
    /// A skill with documents for the knowledge shell.
    Knowledge,
}

macro_rules! files {
    ($kind:literal: $($path:literal),+) => {
        &[$(($path, include_str!(concat!("../templates/", $kind, "/", $path, ".in")))),+]
    };
}

/// Returns the paths and texts of a template's files, starting with its SKILL.md.
fn files_of(template: Template) -> &'static [(&'static str, &'static str)] {
    match template {
        Template::Plain => {
            files!("plain": "SKILL.md", "tests/instructions.json", "evals/triggers.json", "evals/evals.json")
        }
        Template::Rhai => {
            files!("rhai": "SKILL.md", "SKILL.rhai", "meta.yaml", "tests/run.json", "evals/triggers.json", "evals/evals.json")
        }
        Template::Knowledge => {
            files!("knowledge": "SKILL.md", "knowledge/rates.md", "tests/lookup.json", "evals/triggers.json", "evals/evals.json")
        }
    }
}

/// Returns whether this is the description of one of the templates.
pub(crate) fn is_sample_description(description: &str) -> bool {
    let entry_files = [Template::Plain, Template::Rhai, Template::Knowledge].map(|template| files_of(template)[0].1);
    entry_files.iter().flat_map(|text| text.lines()).any(|line| line.strip_prefix("description: ") == Some(description))
}

/// Writes a new skill into `parent`, and returns its folder.
pub fn scaffold(skill: &str, template: Template, parent: &Path) -> Result<PathBuf, Error> {
    let files = files_of(template);
    let key = name::key(skill);
    if !name::is_standard(&key) || name::folder(&key) != key {
        let example = name::folder(&name::slug(skill));
        let hint = format!("use lowercase letters, digits and single hyphens, such as `{example}`");
        return Err(Error::invalid(format!("`{skill}` cannot name a skill"), hint));
    }
    let tree = Tree(
        files.iter().map(|(path, text)| ((*path).into(), TreeFile::plain(text.replace("{{name}}", &key)))).collect(),
    );
    let folder = absolute(parent)?.join(key);
    tree.create(&folder)?;
    Ok(folder)
}

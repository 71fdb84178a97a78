//! The files that declare packages: requirements.txt, pyproject.toml, package.json and a script's PEP 723 block.

use std::path::Path;

use serde_json::{Value, json};

use super::needs::PackageNeeds;
use crate::requirement::Ecosystem;

/// How many files one requirements file may include, directly or through others.
const MAX_INCLUDED: usize = 20;

/// Reads a requirements file and those that it includes with `-r`. `read` takes a path in the skill.
pub(super) fn requirements_file(path: &str, read: &dyn Fn(&str) -> Option<String>, needs: &mut PackageNeeds) {
    let mut files = vec![path.to_owned()];
    for index in 0..MAX_INCLUDED {
        let Some(path) = files.get(index).cloned() else { return };
        let Some(text) = read(&path) else {
            match index {
                0 => needs.note_unread(&path),
                _ => needs.note(format!("{path} is not a readable file of the skill, so its packages are left out")),
            }
            continue;
        };
        for line in text.replace("\\\n", " ").lines() {
            let line = line.split_once(" --hash").map_or(line, |(before, _)| before);
            let line = line.split('#').next().unwrap_or_default().trim();
            if let Some(included) = line.strip_prefix("-r").or_else(|| line.strip_prefix("--requirement")) {
                let included = Path::new(&path).with_file_name(included.trim_start_matches([' ', '=']));
                let included = included.to_string_lossy().into_owned();
                files.extend((!files.contains(&included)).then_some(included));
            } else if !line.is_empty() {
                needs.declare(Ecosystem::Python, line, &path);
            }
        }
    }
}

pub(super) fn pyproject(text: &str, path: &str, needs: &mut PackageNeeds) {
    let Some(file) = parse_toml(text, path, needs) else { return };
    python_project(&file["project"], path, needs);
    // Poetry writes versions in a syntax of its own, so only the names are taken.
    let of_poetry = file["tool"]["poetry"]["dependencies"].as_object().into_iter().flatten();
    for (name, _) in of_poetry.filter(|(name, about)| *name != "python" && about["optional"] != true) {
        needs.declare(Ecosystem::Python, name, path);
    }
}

/// Reads the `# /// script` block of a Python script, if it has one.
pub(super) fn inline_metadata(source: &str, path: &str, needs: &mut PackageNeeds) {
    let lines = source.lines().map(str::trim_end).skip_while(|line| *line != "# /// script").skip(1);
    let block = lines.take_while(|line| *line != "# ///").map_while(|line| line.strip_prefix('#'));
    let text = Vec::from_iter(block).join("\n");
    if let Some(script) = parse_toml(&text, path, needs) {
        python_project(&script, path, needs);
    }
}

pub(super) fn package_json(text: &str, path: &str, needs: &mut PackageNeeds) {
    let Ok(package) = serde_json::from_str::<Value>(text) else {
        return needs.note_unusable(path, "it is not valid JSON");
    };
    if !package["dependencies"].is_null()
        && !package["dependencies"].is_object()
        && package["dependencies"] != json!([])
    {
        needs.note_unusable(path, "`dependencies` must be an object of names and versions");
    }
    for (name, range) in package["dependencies"].as_object().into_iter().flatten() {
        let range = range.as_str().filter(|range| !range.is_empty()).unwrap_or("*");
        needs.declare(Ecosystem::Node, &format!("{name}@{range}"), path);
    }
}

fn python_project(project: &Value, path: &str, needs: &mut PackageNeeds) {
    if !project["dependencies"].is_null() && !project["dependencies"].is_array() {
        needs.note_unusable(path, "`dependencies` must be a list");
    }
    for spec in project["dependencies"].as_array().into_iter().flatten().filter_map(Value::as_str) {
        needs.declare(Ecosystem::Python, spec, path);
    }
    let minimum = project["requires-python"].as_str().and_then(|versions| {
        let mut numbers = versions.split_once(">=")?.1.trim().split(['.', ',', ' ']).map(str::parse);
        Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
    });
    needs.minimum_python = needs.minimum_python.max(minimum);
}

fn parse_toml(text: &str, path: &str, needs: &mut PackageNeeds) -> Option<Value> {
    let parsed = toml_edit::de::from_str(text);
    parsed.map_err(|error| needs.note_unusable(path, error.message())).ok()
}

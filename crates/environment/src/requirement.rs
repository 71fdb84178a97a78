//! One package that a skill needs.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

/// A name with optional extras, versions and markers. A URL, a path or an option does not match.
static PYTHON: LazyLock<Regex> = LazyLock::new(|| {
    let form = r#"^([A-Za-z0-9][-.0-9A-Z_a-z]*) *(\[[-., 0-9A-Z_a-z]*\])? *(\(?[<>=!~][-+*.,<>=!~ 0-9A-Za-z]*\)?)? *(;[-.<>=!~()'" 0-9A-Z_a-z]+)?$"#;
    Regex::new(form).expect("the pattern is valid")
});
/// A name with an optional scope and range of versions. A URL, a path, a git repository or an alias does not match.
static NODE: LazyLock<Regex> = LazyLock::new(|| {
    let form = r"^((?:@[a-z0-9][-._a-z0-9]*/)?[A-Za-z0-9][-._A-Za-z0-9]*)(@[*<>=^~0-9A-Za-z][-+*.<>=^~| 0-9A-Za-z]*)?$";
    Regex::new(form).expect("the pattern is valid")
});
/// An installer takes a name with one of these endings for a file.
const FILE_ENDINGS: [&str; 7] = [".whl", ".zip", ".gz", ".tgz", ".tar", ".bz2", ".txt"];

/// Where a package comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Ecosystem {
    /// A Python package index.
    Python,
    /// An npm registry.
    Node,
}

/// A package that a skill needs, and how that is known.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct Requirement {
    /// Where the package comes from.
    pub ecosystem: Ecosystem,
    /// The package's name, normalised.
    pub name: String,
    /// What the installer is asked for, such as `pypdf>=4`.
    pub spec: String,
    /// Where in the skill it was found.
    pub source: String,
    /// Whether the name was guessed from an import. Another project may have that name on the index.
    pub guessed: bool,
    /// The module whose import led to the guess.
    #[serde(skip)]
    pub(crate) module: Option<String>,
}

impl Requirement {
    /// Parses a package as its installer writes it. Returns `None` for anything that would not come from the user's index.
    pub(crate) fn parse(ecosystem: Ecosystem, spec: &str, source: &str) -> Option<Self> {
        let spec = spec.trim();
        let pattern = if ecosystem == Ecosystem::Python { &PYTHON } else { &NODE };
        let name = pattern.captures(spec)?.get(1)?.as_str();
        if FILE_ENDINGS.iter().any(|ending| spec.ends_with(ending) || name.ends_with(ending)) {
            return None;
        }
        let normalised = normalise(ecosystem, name);
        let spec = format!("{normalised}{}", spec[name.len()..].trim_start());
        Some(Self { ecosystem, name: normalised, spec, source: source.into(), guessed: false, module: None })
    }

    /// Parses a package that the user typed: `npm:NAME` for Node, and otherwise a Python package.
    pub(crate) fn parse_typed(text: &str, source: &str) -> Option<Self> {
        match text.strip_prefix("npm:") {
            Some(spec) => Self::parse(Ecosystem::Node, spec, source),
            None => Self::parse(Ecosystem::Python, text, source),
        }
    }

    /// Returns the text that identifies this requirement among those of both ecosystems, as the user would type it.
    pub fn id(&self) -> String {
        format!("{}{}", if self.ecosystem == Ecosystem::Node { "npm:" } else { "" }, self.spec)
    }

    /// Returns whether the user means this package by `name`.
    pub(crate) fn is_named(&self, name: &str) -> bool {
        let bare = name.strip_prefix("npm:").filter(|_| self.ecosystem == Ecosystem::Node).unwrap_or(name);
        self.name == normalise(self.ecosystem, bare)
    }

    /// Returns the one version that it allows, if it is pinned.
    pub(crate) fn pinned_version(&self) -> Option<&str> {
        let separator = if self.ecosystem == Ecosystem::Python { "==" } else { "@" };
        let version = self.spec[self.name.len()..].split_once(separator)?.1.trim();
        let is_exact = self.ecosystem == Ecosystem::Python || version.matches('.').count() == 2;
        (is_exact && version.chars().all(|c| c.is_ascii_digit() || c == '.')).then_some(version)
    }
}

pub(crate) fn normalise(ecosystem: Ecosystem, name: &str) -> String {
    match ecosystem {
        Ecosystem::Python => name.to_ascii_lowercase().replace(['_', '.'], "-"),
        Ecosystem::Node => name.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(text: &str) -> Option<String> {
        Requirement::parse_typed(text, "").map(|found| found.id())
    }

    #[test]
    fn a_package_from_an_index_keeps_its_extras_versions_and_markers() {
        assert_eq!(id("Pillow >= 10, <12").unwrap(), "pillow>= 10, <12");
        assert_eq!(
            id("ruamel.yaml[jinja2]==0.18.*; python_version<'3.14'").unwrap(),
            "ruamel-yaml[jinja2]==0.18.*; python_version<'3.14'"
        );
        assert_eq!(id("npm:@scope/pdf-lib@^1.17").unwrap(), "npm:@scope/pdf-lib@^1.17");
    }

    #[test]
    fn nothing_else_can_reach_the_installer() {
        let refused = "--index-url=x|-e .|./local|a @ https://example.com/a.whl|git+https://example.com/a|a.whl|<package>|$NAME|\
            npm:user/repo|npm:a@file:../a|npm:a@npm:b|npm:a.tgz|npm:a@b.tgz|npm:a@..|npm:--global|a\n--pre";
        assert_eq!(refused.split('|').find(|text| id(text).is_some()), None);
    }
}

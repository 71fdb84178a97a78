//! The published versions of a skill, and the ranges with which users choose among them.

use semver::{Version, VersionReq};
use serde::{Deserialize, Serialize};

/// The content that was first published under a version.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Release {
    /// The version, as the skill declares it.
    pub version: String,
    /// The URL of the artifact. In an index, it may be relative.
    pub url: String,
    /// The digest of the artifact's bytes.
    pub digest: String,
}

/// Returns the release with exactly this version, or else the highest one in the range.
pub(crate) fn best<'a>(releases: &'a [Release], range: &str) -> Option<&'a Release> {
    releases.iter().find(|release| release.version == range).or_else(|| {
        let range = parse_range(range)?;
        let numbered = releases.iter().filter_map(|release| Some((parse(&release.version)?, release)));
        numbered
            .filter(|(version, _)| range.iter().any(|one| one.matches(version)))
            .min_by(|a, b| b.0.cmp(&a.0))
            .map(|(_, release)| release)
    })
}

/// Sorts releases so that the highest version is first. Versions that are not numbers come last.
pub(crate) fn sort(releases: &mut [Release]) {
    releases.sort_by_cached_key(|release| std::cmp::Reverse(parse(&release.version)));
}

/// Returns whether two texts are one version, as `1.0` and `v1.0.0` are.
pub(crate) fn is_same(a: &str, b: &str) -> bool {
    a == b || parse(a).is_some_and(|a| Some(a) == parse(b))
}

/// Reads a range as npm does, into its alternatives: a version with no operator is exact, and spaces separate conditions.
pub(crate) fn parse_range(text: &str) -> Option<Vec<VersionReq>> {
    let alternative = |text: &str| match text.split_once(" - ") {
        Some((low, high)) => parse_conditions(&format!(">={low} <={high}")),
        None => parse_conditions(text),
    };
    text.split("||").map(str::trim).map(alternative).collect()
}

fn parse_conditions(text: &str) -> Option<VersionReq> {
    let mut conditions = Vec::new();
    let mut operator = "";
    for word in text.split([' ', ',']).filter(|word| !word.is_empty()) {
        let number = word.trim_start_matches(['>', '<', '=', '^', '~']);
        operator = Some(&word[..word.len() - number.len()]).filter(|own| !own.is_empty()).unwrap_or(operator);
        if !number.is_empty() {
            let exact = if number.starts_with(['*', 'x']) { "" } else { "=" };
            conditions.push(format!(
                "{}{}",
                if operator.is_empty() { exact } else { operator },
                number.trim_start_matches('v')
            ));
            operator = "";
        }
    }
    VersionReq::parse(&conditions.join(", ")).ok().filter(|_| operator.is_empty())
}

/// Reads a version, also in the short forms `v2` and `1.10`.
fn parse(version: &str) -> Option<Version> {
    let version = version.trim_start_matches('v');
    ["", ".0", ".0.0"].iter().find_map(|ending| Version::parse(&format!("{version}{ending}")).ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_chooses_the_highest_version_in_it() {
        let releases = ["1.0.0", "1.2", "1.10.0", "v2.0.0", "3.0.0-rc.1", "winter"]
            .map(|version| Release { version: version.into(), ..Release::default() });
        for (range, expected) in [
            ("1.0.0", "1.0.0"),
            ("1", "1.10.0"),
            ("1.x", "1.10.0"),
            ("^1.0", "1.10.0"),
            ("~1.2", "1.2"),
            (">= 1.1 <1.9", "1.2"),
            ("^0.1 || ~1.2", "1.2"),
            ("1.0.0 - 1.5.0", "1.2"),
            ("2.0.0", "v2.0.0"),
            ("*", "v2.0.0"),
            ("3.0.0-rc.1", "3.0.0-rc.1"),
            ("winter", "winter"),
            ("1.0.1", ""),
            (">=", ""),
        ] {
            assert_eq!(best(&releases, range).map_or("", |release| &release.version), expected, "{range}");
        }
    }
}

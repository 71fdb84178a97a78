//! Patterns such as `gws-*`, which stand for the names of several skills.

use globset::GlobBuilder;
use jineng_skill::name;
use jineng_text::{ErrorCode, clip};

use crate::{Error, Library};

/// Returns whether a text has `*` in it.
pub fn is_pattern(text: &str) -> bool {
    text.contains('*')
}

/// Replaces each pattern with the `known` names that match it. A pattern that matches none is an error.
pub fn expand_patterns<'a>(written: &[String], known: impl Iterator<Item = &'a str>) -> Result<Vec<String>, Error> {
    let known = Vec::from_iter(known);
    let mut names = Vec::new();
    for text in written {
        if !is_pattern(text) || known.contains(&text.as_str()) {
            names.push(text.clone());
            continue;
        }
        let glob = GlobBuilder::new(&name::key(text))
            .build()
            .map_err(|error| Error::invalid(error.to_string(), "use `*` for any text"))?;
        let matcher = glob.compile_matcher();
        let mut matches = Vec::from_iter(
            known.iter().filter(|known| matcher.is_match(name::key(known))).map(|known| (*known).to_owned()),
        );
        if matches.is_empty() {
            return Err(Error::not_found(
                ErrorCode::UnknownSkill,
                format!("no skill matches `{}`", clip(text, 100)),
                "check the pattern, and put it in quotes",
            ));
        }
        matches.sort_unstable();
        names.extend(matches);
    }
    let mut seen = std::collections::HashSet::new();
    names.retain(|name| seen.insert(name.clone()));
    Ok(names)
}

impl Library {
    /// Replaces each pattern with the names of the skills that match it, disabled ones included.
    pub fn expand_names(&self, written: &[String]) -> Result<Vec<String>, Error> {
        let snapshot = self.snapshot();
        let entries = snapshot.all().iter().map(|(entry, _)| entry).chain(snapshot.active());
        expand_patterns(written, entries.map(|entry| entry.skill.name.as_str()))
    }
}

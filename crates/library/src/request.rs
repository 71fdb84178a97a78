//! A request, and the skill that it names outright.

use jineng_route::is_ideograph;

use crate::Learned;

/// A request, with whatever else is known that helps to route it.
#[derive(Debug, Clone)]
pub struct Wish<'a> {
    /// As it was written.
    pub text: &'a str,
    /// How near each active skill is to it in meaning, by position, if a model is there to tell. NaN stands for unknown.
    pub similarity: Option<Vec<f32>>,
    /// The earlier requests that count for whoever is asking.
    pub learned: Option<&'a Learned>,
}

impl<'a> From<&'a str> for Wish<'a> {
    fn from(text: &'a str) -> Self {
        Self { text, similarity: None, learned: None }
    }
}

/// What may be meant by each `/word` that does not read as a path, as in "fix the /status endpoint".
pub(crate) fn slash_names(request: &str) -> impl Iterator<Item = &str> {
    const BEFORE_A_PATH: &str = "the a our my this in at to from under into on of get post put patch delete";
    const AFTER_A_PATH: [&str; 8] = ["endpoint", "route", "page", "folder", "directory", "接口", "目录", "页面"];
    request.match_indices(['/', '／']).flat_map(|(at, slash)| {
        let (before, rest) = (&request[..at], &request[at + slash.len()..]);
        let word = rest.split(|c: char| !c.is_alphanumeric() && !"-_./:".contains(c)).next().unwrap_or_default();
        // Chinese may follow the name with no space.
        let names =
            [word, word.split(is_ideograph).next().unwrap_or(word)].map(|name| name.trim_end_matches(['.', ':']));
        let previous = before.trim_end_matches('`').split_whitespace().next_back().unwrap_or_default();
        let follows_path = before.ends_with(|c: char| c.is_ascii_alphanumeric() || "./:~".contains(c))
            || BEFORE_A_PATH.split(' ').any(|cue| previous.eq_ignore_ascii_case(cue));
        names.into_iter().filter(move |name| {
            let next = rest[name.len()..].trim_start_matches([' ', '`']);
            at == 0 || !follows_path && !AFTER_A_PATH.iter().any(|cue| next.starts_with(cue))
        })
    })
}

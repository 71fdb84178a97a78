//! The input of a search, and the `/name` syntax with which a request names a skill.

use jineng_route::is_ideograph;

use crate::lessons::LessonIndex;

/// A request, with any other information that helps to find its skill.
#[derive(Debug, Clone)]
pub struct SearchQuery<'a> {
    /// The request as it was written.
    pub text: &'a str,
    /// The embedding similarity of each active skill to the request, by position. It is `None` without an embedding
    /// model, and NaN means unknown.
    pub similarity: Option<Vec<f32>>,
    /// The lessons that apply to the person or agent who is asking.
    pub learned: Option<&'a LessonIndex>,
}

impl<'a> From<&'a str> for SearchQuery<'a> {
    fn from(text: &'a str) -> Self {
        Self { text, similarity: None, learned: None }
    }
}

/// Returns the possible skill names that a request writes as `/name`. It skips those that look like paths, as in "fix
/// the /status endpoint".
pub(crate) fn slash_names(request: &str) -> impl Iterator<Item = &str> {
    const BEFORE_A_PATH: &str = "the a our my this in at to from under into on of get post put patch delete";
    const AFTER_A_PATH: [&str; 8] = ["endpoint", "route", "page", "folder", "directory", "接口", "目录", "页面"];
    request.match_indices(['/', '／']).flat_map(|(at, slash)| {
        let before = &request[..at];
        let rest = &request[at + slash.len()..];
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

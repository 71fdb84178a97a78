//! Decides whether a line continues a paragraph, and joins words that were hyphenated at the end of a line.

use std::collections::HashSet;

use super::fragment::{Fragment, is_wide, push_wrapped};
use crate::clause::{is_bullet, list_marker};

/// The distance between lines, in ems, that is assumed if a document has too few wrapped lines to measure it.
const DEFAULT_LEADING: f64 = 1.5;
/// A shorter line than this, in ems, did not end because it was full.
const MIN_FULL_LINE: f64 = 7.0;

/// A line of text with the margin that it is set in.
#[derive(Clone)]
pub(super) struct ProseLine {
    pub line: Fragment,
    pub page: usize,
    /// The number of the line's region in the whole document.
    pub region: usize,
    /// Where the longest lines near this one end.
    pub right_margin: f64,
}

impl ProseLine {
    /// Returns true if the first word of `next` would not have fitted on this line.
    fn is_full(&self, next: &Fragment) -> bool {
        let first_space = next.spaces.first().map_or(next.right, |space| space.1);
        let latin = next.text.chars().take_while(|c| !is_wide(*c)).count() as f64;
        // Chinese punctuation cannot start a line, so it takes the character before it along.
        let first_word = (first_space - next.left).min((2.0 + 0.6 * latin) * next.size);
        self.line.width() > MIN_FULL_LINE * self.line.size
            && self.line.right + first_word + 0.8 * self.line.size > self.right_margin
    }

    fn is_finished(&self) -> bool {
        self.line
            .text
            .trim_end_matches(['"', '”', '’', ')', '）'])
            .ends_with(['.', '。', '!', '！', '?', '？', ':', '：', ';', '；'])
    }
}

/// What a document's lines have in common.
pub(super) struct ProseStyle {
    /// The usual distance between the lines of a paragraph, in ems.
    leading: f64,
    /// The words inside lines, in lower case and with any hyphens.
    words: HashSet<String>,
    /// Whether the document splits words at the ends of lines.
    hyphenates: bool,
}

impl ProseStyle {
    pub fn of(lines: &[&ProseLine]) -> Self {
        let wrapped = lines.windows(2).filter(|pair| {
            pair[0].region == pair[1].region && pair[0].is_full(&pair[1].line) && !pair[0].is_finished()
        });
        let mut leadings: Vec<f64> =
            wrapped.map(|pair| (pair[1].line.baseline - pair[0].line.baseline) / pair[0].line.size).collect();
        leadings.retain(|leading| (0.8..3.0).contains(leading));
        leadings.sort_by(f64::total_cmp);
        let words = lines
            .iter()
            .flat_map(|line| line.line.text.split(|c: char| !is_in_word(c)))
            .map(str::to_lowercase)
            .collect();
        let mut style = Self {
            leading: leadings.get(leadings.len() / 2).copied().unwrap_or(DEFAULT_LEADING),
            words,
            hyphenates: false,
        };
        let halves = lines.windows(2).filter_map(|pair| split_word(&pair[0].line.text, &pair[1].line.text));
        style.hyphenates = halves.filter(|(start, end)| style.words.contains(&format!("{start}{end}"))).count() > 1;
        style
    }

    /// Returns true if `next` continues the paragraph that has these lines.
    pub fn continues(&self, paragraph: &[ProseLine], next: &ProseLine) -> bool {
        let (Some(first), Some(last)) = (paragraph.first(), paragraph.last()) else { return false };
        let em = last.line.size;
        let is_full = last.is_full(&next.line);
        let is_open = !last.is_finished();
        let starts_lowercase = next.line.text.starts_with(char::is_lowercase);
        let starts_item = list_marker(&next.line.text).is_some_and(|marker| {
            // A sentence may wrap just before a reference such as 第三条.
            let is_reference =
                is_full && is_open && marker.starts_with('第') && !next.line.text[marker.len()..].starts_with(' ');
            !is_reference
                && (is_bullet(marker)
                    || !(is_full
                        && is_open
                        && list_marker(&first.line.text).is_none()
                        && last.line.text.ends_with(char::is_lowercase)))
        });
        let changes_weight = last.line.is_bold != next.line.is_bold
            && !(is_full && is_open && (paragraph.len() > 1 || !next.line.text.starts_with(char::is_uppercase)));
        if starts_item || changes_weight || (next.line.size / em - 1.0).abs() > 0.1 {
            return false;
        }
        if last.region != next.region {
            let is_same_font = (next.line.size / em - 1.0).abs() < 0.04 && last.line.is_bold == next.line.is_bold;
            let may_go_on = !next.line.text.starts_with(char::is_uppercase)
                || last.line.text.ends_with(|c: char| c.is_lowercase() || c == '-' || c == ',');
            return is_same_font && is_open && (starts_lowercase || is_full && may_go_on);
        }
        let pitch = (next.line.baseline - last.line.baseline) / em;
        let own_leading =
            paragraph.len().checked_sub(2).map(|at| &paragraph[at]).filter(|before| before.region == last.region);
        let leading = own_leading.map_or(self.leading, |before| (last.line.baseline - before.line.baseline) / em);
        let allowed =
            if is_open && own_leading.is_none() { leading.max(DEFAULT_LEADING) * 1.35 } else { leading * 1.17 };
        let indent = (next.line.left - last.line.left) / em;
        let is_hanging =
            paragraph.len() == 1 && last.line.spaces.iter().any(|space| (space.2 - next.line.left).abs() < 0.3 * em);
        let is_centred = (next.line.center() - last.line.center()).abs() < 0.5 * em;
        let is_indented = indent > 0.8 && !is_hanging && !is_centred && (!is_open || paragraph.len() > 1);
        let is_outdented = indent < -0.8 && paragraph.len() > 1 && !is_centred && !is_open;
        let is_long = last.line.width() > MIN_FULL_LINE * em && last.line.width() > 0.6 * next.line.width();
        (0.5..=allowed).contains(&pitch)
            && !is_indented
            && !is_outdented
            && (is_full || is_open && is_long && starts_lowercase)
    }

    /// Joins the lines of a paragraph. A hyphen at the end of a line is kept, unless it seems only to split a word.
    pub fn join(&self, paragraph: &[ProseLine]) -> String {
        let mut text = String::new();
        for ProseLine { line, .. } in paragraph {
            let is_split = split_word(&text, &line.text).is_some_and(|(start, end)| {
                let has = |word: String| self.words.contains(&word);
                !has(format!("{start}-{end}")) && (self.hyphenates || has(format!("{start}{end}")))
            });
            match is_split {
                true => text.replace_range(text.len() - 1.., &line.text),
                false => push_wrapped(&mut text, &line.text),
            }
        }
        text
    }
}

fn is_in_word(character: char) -> bool {
    character.is_alphabetic() && !is_wide(character) || character == '-'
}

/// Returns the two halves, in lower case, of a word that has a hyphen at the end of `line` and goes on in `next`.
fn split_word(line: &str, next: &str) -> Option<(String, String)> {
    let start = line.strip_suffix('-')?.rsplit(|c: char| !is_in_word(c)).next().filter(|start| !start.is_empty())?;
    let end = next.split(|c: char| !is_in_word(c)).next().filter(|end| end.starts_with(char::is_lowercase))?;
    Some((start.to_lowercase(), end.to_lowercase()))
}

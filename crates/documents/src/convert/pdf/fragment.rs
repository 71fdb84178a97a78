//! Joins glyphs into fragments. A fragment is a piece of a line that has no wide gap in it: a whole line of prose, or
//! one cell of a table's row.

use super::device::BOLD_WEIGHT;
use crate::convert::content::{TextLook, push_superscript};

/// A gap wider than this, in ems, ends a fragment.
const CELL_GAP: f64 = 0.8;
/// The same for a gap that is drawn as one space, which justified text stretches.
const STRETCHED_SPACE: f64 = 1.3;
/// The same between letters that were not drawn one after the other, which are probably in different columns.
const UNRELATED_GAP: f64 = 0.6;
/// The same between two numbers, which crowded tables set close together.
const NUMBER_GAP: f64 = 0.45;
/// A gap this much wider than the usual one between letters is a space.
const WORD_GAP: f64 = 0.14;

/// A glyph on an upright page.
#[derive(Clone)]
pub(super) struct Letter {
    pub text: String,
    pub left: f64,
    pub right: f64,
    pub baseline: f64,
    pub size: f64,
    pub weight: f64,
    pub spaces_after: u8,
    /// The position in the order of drawing.
    pub order: usize,
}

impl Letter {
    pub fn middle(&self) -> (f64, f64) {
        ((self.left + self.right) / 2.0, self.baseline - self.size * 0.3)
    }
}

#[derive(Clone, Default)]
pub(super) struct Fragment {
    pub text: String,
    pub left: f64,
    pub right: f64,
    pub baseline: f64,
    pub size: f64,
    pub is_bold: bool,
    pub order: usize,
    /// Each space, with its byte offset in the text and the edges of its gap.
    pub spaces: Vec<(usize, f64, f64)>,
    /// The index of a ruled table on the page, if this fragment only holds that table's place.
    pub table: Option<usize>,
}

impl Fragment {
    pub fn width(&self) -> f64 {
        self.right - self.left
    }

    pub fn center(&self) -> f64 {
        (self.left + self.right) / 2.0
    }

    pub fn look(&self) -> TextLook {
        TextLook { size: self.size as f32, is_bold: self.is_bold }
    }

    /// Adds a fragment that stands to the right of this one.
    pub fn append(&mut self, next: &Self, separator: &str) {
        if !separator.is_empty() {
            self.spaces.push((self.text.len(), self.right, next.left));
        }
        if next.width() > self.width() {
            self.size = next.size;
            self.baseline = next.baseline;
            self.is_bold = next.is_bold;
        } else if next.text.chars().any(char::is_alphabetic) {
            self.is_bold &= next.is_bold;
        }
        self.text += separator;
        self.spaces.extend(next.spaces.iter().map(|&(at, from, to)| (at + self.text.len(), from, to)));
        self.text += &next.text;
        self.right = self.right.max(next.right);
    }

    /// Cuts the fragment at one of its spaces, and returns the part after it.
    pub fn split_off(&mut self, space: usize) -> Self {
        let (at, from, to) = self.spaces[space];
        let spaces = self.spaces[space + 1..].iter().map(|&(later, from, to)| (later - at - 1, from, to)).collect();
        let rest = Self { text: self.text[at + 1..].to_owned(), left: to, spaces, ..self.clone() };
        self.text.truncate(at);
        self.spaces.truncate(space);
        self.right = from;
        rest
    }
}

/// Returns true for a character of a script that is written without spaces, and for its punctuation.
pub(super) fn is_wide(character: char) -> bool {
    matches!(character, '\u{2E80}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{FF00}'..='\u{FFEF}' | '\u{20000}'..='\u{323AF}')
}

/// Joins letters into fragments, whatever order they were drawn in. `letters` must be sorted from left to right.
pub(super) fn fragments(letters: &[Letter]) -> Vec<Fragment> {
    let mut open = Vec::<Vec<&Letter>>::new();
    let mut finished = Vec::new();
    for letter in letters {
        let is_passed =
            |run: &mut Vec<&Letter>| run.last().is_some_and(|last| last.right + 3.0 * last.size < letter.left);
        finished.extend(open.extract_if(.., is_passed));
        let distances = open.iter().enumerate().filter_map(|(at, run)| Some((at, distance(run, letter)?)));
        match distances.min_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((at, _)) => open[at].push(letter),
            None => open.push(vec![letter]),
        }
    }
    finished.into_iter().chain(open).map(|run| assemble(&run)).collect()
}

/// Returns how far a letter is from the end of a run, or `None` if it cannot continue the run.
fn distance(run: &[&Letter], letter: &Letter) -> Option<f64> {
    let last = run.last()?;
    let em = last.size.max(letter.size);
    let smaller = last.size.min(letter.size);
    let rise = (letter.baseline - last.baseline).abs();
    let gap = letter.left - last.right;
    let is_script = smaller < 0.87 * em && gap < 0.4 * em;
    if rise > em * if is_script { 0.55 } else { 0.3 } || smaller < 0.45 * em {
        return None;
    }
    let is_between_numbers = last.text.ends_with(|c: char| c.is_ascii_digit() || c == '%')
        && letter.text.starts_with(|c: char| c.is_ascii_digit());
    let is_next = letter.order == last.order + 1;
    let widest = match last.spaces_after {
        _ if is_between_numbers => NUMBER_GAP,
        _ if !is_next => UNRELATED_GAP,
        1 => STRETCHED_SPACE,
        _ => CELL_GAP,
    };
    // Chinese punctuation and kerned pairs overlap the next letter. Text that is printed over other text overlaps more.
    let overlap = if is_next { em } else { (0.6 * (last.right - last.left)).max(0.1 * em) };
    (-overlap <= gap && gap <= widest * em).then_some(if is_next { 0.0 } else { gap.abs() + rise + 0.01 })
}

fn assemble(run: &[&Letter]) -> Fragment {
    let mut by_size = run.to_vec();
    by_size.sort_by(|a, b| a.size.total_cmp(&b.size));
    let typical = by_size[run.len() / 2];
    let mut gaps: Vec<f64> = run.windows(2).map(|pair| pair[1].left - pair[0].right).collect();
    gaps.sort_by(f64::total_cmp);
    let tracking = if gaps.len() < 4 { 0.0 } else { gaps[gaps.len() / 3].clamp(0.0, 0.3 * typical.size) };
    let weights: Vec<f64> = run
        .iter()
        .filter(|letter| letter.text.chars().any(char::is_alphanumeric))
        .map(|letter| letter.weight)
        .collect();
    let mut fragment = Fragment {
        left: run[0].left,
        right: run.iter().map(|letter| letter.right).fold(f64::MIN, f64::max),
        baseline: typical.baseline,
        size: typical.size,
        is_bold: !weights.is_empty() && weights.iter().sum::<f64>() / weights.len() as f64 > BOLD_WEIGHT - 0.05,
        order: run[0].order,
        text: run[0].text.clone(),
        ..Fragment::default()
    };
    for pair in run.windows(2) {
        let (last, letter) = (pair[0], pair[1]);
        let gap = (letter.left - last.right - tracking) / last.size.max(letter.size);
        // Word sets Chinese a quarter of an em away from digits and Latin letters, without a space between them.
        let is_by_wide = last.text.ends_with(is_wide) || letter.text.starts_with(is_wide);
        let is_space = gap
            > if last.spaces_after > 0 {
                0.05
            } else if is_by_wide {
                0.45
            } else {
                WORD_GAP
            };
        if is_space {
            fragment.spaces.push((fragment.text.len(), last.right, letter.left));
            fragment.text.push(' ');
        }
        match letter.size < 0.87 * last.size && letter.baseline < last.baseline - 0.15 * last.size {
            true => push_superscript(&mut fragment.text, &letter.text),
            false => fragment.text += &letter.text,
        }
    }
    fragment
}

/// Groups fragments that share a baseline. The rows run from top to bottom, and each row from left to right.
pub(super) fn into_rows(mut fragments: Vec<Fragment>) -> Vec<Vec<Fragment>> {
    fragments.sort_by(|a, b| a.baseline.total_cmp(&b.baseline));
    let mut rows = Vec::<Vec<Fragment>>::new();
    for fragment in fragments {
        let fits = |row: &&mut Vec<Fragment>| {
            let first = &row[0];
            first.table.or(fragment.table).is_none()
                && fragment.baseline - first.baseline
                    < 0.4 * first.size.max(fragment.size).min(2.0 * first.size.min(fragment.size))
        };
        match rows.last_mut().filter(fits) {
            Some(row) => row.push(fragment),
            None => rows.push(vec![fragment]),
        }
    }
    rows.iter_mut().for_each(|row| row.sort_by(|a, b| a.left.total_cmp(&b.left)));
    rows
}

/// Joins the fragments of a row into one. Chinese labels are often spread out, as in `合  计`, and are closed up.
pub(super) fn join_row(row: &[Fragment]) -> Fragment {
    let is_one_wide = |fragment: &Fragment| fragment.text.chars().count() == 1 && fragment.text.starts_with(is_wide);
    let separator = if row.iter().all(is_one_wide) { "" } else { " " };
    let mut joined = row.first().cloned().unwrap_or_default();
    row.iter().skip(1).for_each(|next| joined.append(next, separator));
    joined
}

/// Appends a line that continues `text`. Chinese wraps without a space, and so does a word after its hyphen.
pub(super) fn push_wrapped(text: &mut String, line: &str) {
    let is_hyphenated = text.strip_suffix(['-', '/']).is_some_and(|rest| rest.ends_with(char::is_alphanumeric));
    if !(text.is_empty() || is_hyphenated || text.ends_with(is_wide) || line.starts_with(is_wide)) {
        text.push(' ');
    }
    text.push_str(line);
}

//! The document model that the reader of every format fills.

use jineng_text::counted;

use crate::clause::{ends_sentence, opens_chapter};
use crate::table::TableRow;

/// The longest paragraph that can be a heading without being styled as one. A Chinese character counts as two.
const MAX_HEADING_WIDTH: usize = 90;
/// How much larger than the body text a paragraph must be to count as a heading by its size alone.
const HEADING_SCALE: f32 = 1.14;
/// The most examples that a message about omitted content names.
const MAX_EXAMPLES: usize = 8;

/// What was read from one file.
#[derive(Debug, Default)]
pub(super) struct DocumentContent {
    pub blocks: Vec<Block>,
    /// Content that could not be read, although it may answer a question. Each is a clause.
    pub gaps: Vec<String>,
    /// What was left out on purpose, or was read in a way that the user may want to know. Each is a clause.
    pub remarks: Vec<String>,
}

#[derive(Debug)]
pub(super) enum Block {
    /// The following blocks are on this sheet or slide, which is named as in `slide 3`.
    Place(String),
    /// The following blocks start and end on these pages.
    Pages(usize, usize),
    Heading(HeadingRank, String),
    /// A paragraph, which may contain line breaks.
    Paragraph(String),
    /// A list item, with its depth from 0. The text starts with its bullet or number.
    Item(usize, String),
    /// A grid of cells, which holds one table or several.
    Grid(Vec<TableRow>),
    /// A grid whose titles are written as headings, because nothing else divides a sheet.
    Sheet(Vec<TableRow>),
}

/// What is known about the level of a heading.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum HeadingRank {
    /// The file states the level, from 1.
    Level(usize),
    /// The paragraph only looks like a heading, and has this font size in points.
    Size(f32),
}

/// The font of a paragraph, or of most of a document.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct TextLook {
    pub size: f32,
    pub is_bold: bool,
}

impl TextLook {
    /// Returns the look that most characters have, given each piece of text with its number of characters.
    pub fn of_body(pieces: impl Iterator<Item = (Self, usize)>) -> Self {
        let mut pieces: Vec<(Self, usize)> = pieces.collect();
        pieces.sort_by(|a, b| a.0.size.total_cmp(&b.0.size));
        let total: usize = pieces.iter().map(|(_, count)| count).sum();
        let bold: usize = pieces.iter().filter(|(look, _)| look.is_bold).map(|(_, count)| count).sum();
        let mut seen = 0;
        let median = pieces.iter().find(|(_, count)| {
            seen += count;
            seen * 2 >= total
        });
        Self { size: median.map_or(0.0, |(look, _)| look.size), is_bold: bold * 10 > total * 7 }
    }

    /// Returns true if a paragraph with this look and text is a heading among text that looks like `body`.
    pub fn is_heading(self, text: &str, body: Self) -> bool {
        let width: usize = text.chars().map(|c| if c.is_ascii() { 1 } else { 2 }).sum();
        let is_large = self.size >= body.size * HEADING_SCALE;
        let is_bold = self.is_bold && !body.is_bold && self.size >= body.size * 0.95;
        let is_short = width <= if is_large { 2 * MAX_HEADING_WIDTH } else { MAX_HEADING_WIDTH };
        // A line of a table of contents ends with a page number.
        let is_chapter = opens_chapter(text) && !text.ends_with(|c: char| c.is_ascii_digit());
        (is_large || is_bold || is_chapter)
            && is_short
            && !ends_sentence(text)
            && text.chars().filter(|c| c.is_alphabetic()).nth(1).is_some()
    }
}

impl DocumentContent {
    /// Adds a remark about pictures, if there are any.
    pub fn remark_on_pictures(&mut self, count: usize) {
        if count > 0 {
            self.remarks.push(format!("any text in its {} is not read", counted(count, "picture")));
        }
    }
}

/// Lists the first few of `items` after their noun, as in `pages 2, 5`.
pub(super) fn listed(noun: &str, items: &[impl ToString]) -> String {
    let shown: Vec<String> = items.iter().take(MAX_EXAMPLES).map(ToString::to_string).collect();
    let more = match items.len() - shown.len() {
        0 => String::new(),
        more => format!(" and {more} more"),
    };
    format!("{noun}{} {}{more}", if items.len() == 1 { "" } else { "s" }, shown.join(", "))
}

/// Appends raised text. A footnote mark or an exponent after a number is set off by `^`, so that 10² is not read as 102.
pub(super) fn push_superscript(text: &mut String, raised: &str) {
    if text.ends_with(|c: char| c.is_ascii_digit() || c == '%')
        && raised.starts_with(|c: char| c.is_ascii_digit() || c == '-')
    {
        text.push('^');
    }
    text.push_str(raised);
}

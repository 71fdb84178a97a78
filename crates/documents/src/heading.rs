//! A heading of a document.

/// A Markdown heading, and the extent of its section.
#[derive(Debug)]
pub struct Heading {
    /// The level of the heading, from 1 for `#` to 6.
    pub level: usize,
    /// The text of the heading, without markup.
    pub title: String,
    /// The number of the heading's line, counted from 1.
    pub line: usize,
    /// The number of the last line of the section, including its subsections.
    pub end: usize,
}

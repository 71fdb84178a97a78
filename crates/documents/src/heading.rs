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

/// Sets where each heading's section ends, in a text of `lines` lines.
pub(crate) fn end_sections(headings: &mut [Heading], lines: usize) {
    // These are the indices of the headings whose sections have not ended yet.
    let mut open = Vec::<usize>::new();
    for at in 0..headings.len() {
        while let Some(closed) = open.pop_if(|&mut index| headings[index].level >= headings[at].level) {
            headings[closed].end = headings[at].line - 1;
        }
        headings[at].end = lines;
        open.push(at);
    }
}

//! Walks the paragraphs and tables of a Word document.

use std::collections::HashMap;

use jineng_text::counted;
use roxmltree::{Document, Node};

use super::numbering::{ListLabel, Numbering};
use super::styles::WordStyles;
use super::xml::{attribute, child, child_number, outermost, switch};
use crate::convert::content::{Block, DocumentContent, HeadingRank, TextLook, push_superscript};
use crate::convert::limits::{ConvertError, check_grid};
use crate::table::{Emphasis, TableCell, TableRow};

/// The most columns that Word allows in a table.
const MAX_COLUMNS: usize = 63;

pub(super) struct BodyReader<'a, 'i> {
    styles: WordStyles<'a, 'i>,
    numbering: Numbering<'a, 'i>,
    /// The footnotes and endnotes that have not been referred to yet, by their element's name and their id.
    notes: HashMap<(&'a str, &'a str), Node<'a, 'i>>,
    notes_seen: usize,
    /// The notes and text boxes to write after the current paragraph or table. A note comes with its number.
    deferred: Vec<(Option<usize>, Node<'a, 'i>)>,
    /// Each block, with its look if it is a paragraph that could be an unstyled heading.
    blocks: Vec<(Block, Option<TextLook>)>,
}

/// The text of a paragraph, and how it looks.
struct WordParagraph {
    text: String,
    label: Option<ListLabel>,
    look: TextLook,
}

impl WordParagraph {
    fn labelled_text(&self) -> String {
        match &self.label {
            Some(label) => format!("{} {}", label.number.as_deref().unwrap_or("-"), self.text.trim()).trim().to_owned(),
            None => self.text.trim().to_owned(),
        }
    }
}

impl<'a, 'i> BodyReader<'a, 'i> {
    pub fn new(
        styles: WordStyles<'a, 'i>,
        numbering: Numbering<'a, 'i>,
        notes: impl Iterator<Item = &'a Document<'i>>,
    ) -> Self {
        let notes = notes.flat_map(|part| part.root_element().children());
        let notes = notes.filter_map(|note| Some(((note.tag_name().name(), attribute(note, "id")?), note))).collect();
        Self { styles, numbering, notes, notes_seen: 0, deferred: Vec::new(), blocks: Vec::new() }
    }

    pub fn read(mut self, root: Node<'a, 'i>) -> Result<DocumentContent, ConvertError> {
        self.read_blocks(root)?;
        let text_of = |block: &Block| match block {
            Block::Paragraph(text) | Block::Item(_, text) => text.clone(),
            _ => String::new(),
        };
        let body = TextLook::of_body(
            self.blocks.iter().filter_map(|(block, look)| Some(((*look)?, text_of(block).chars().count()))),
        );
        let mut content = DocumentContent::default();
        for (block, look) in self.blocks {
            let text = text_of(&block);
            content.blocks.push(match look.filter(|look| !text.contains('\n') && look.is_heading(&text, body)) {
                Some(look) => Block::Heading(HeadingRank::Size(look.size), text),
                None => block,
            });
        }
        report_unread(root, &mut content);
        Ok(content)
    }

    fn read_blocks(&mut self, parent: Node<'a, 'i>) -> Result<(), ConvertError> {
        for node in outermost(parent, &["p", "tbl"]) {
            match node.has_tag_name("tbl") {
                true => self.read_table(node)?,
                false => self.add_paragraph(node),
            }
            for (number, part) in std::mem::take(&mut self.deferred) {
                match number {
                    Some(number) => {
                        let (text, _) = self.flat_text(part);
                        self.blocks.push((Block::Paragraph(format!("[^{number}]: {}", text.trim())), None));
                    }
                    None => self.read_blocks(part)?,
                }
            }
        }
        Ok(())
    }

    fn add_paragraph(&mut self, node: Node<'a, 'i>) {
        let Some(paragraph) = self.read_paragraph(node) else { return };
        let text = paragraph.labelled_text();
        self.blocks.push(match (self.styles.heading_level(node), paragraph.label) {
            (Some(level), _) => (Block::Heading(HeadingRank::Level(level), text), None),
            (None, Some(ListLabel { depth, number: None })) => (Block::Item(depth, text), None),
            (None, _) => (Block::Paragraph(text), Some(paragraph.look)),
        });
    }

    /// Returns `None` for a paragraph that shows nothing.
    fn read_paragraph(&mut self, node: Node<'a, 'i>) -> Option<WordParagraph> {
        let mut text = String::new();
        let mut look = None::<TextLook>;
        for run in outermost(node, &["r"]) {
            let properties = self.styles.of_run(run, node);
            if properties.is_on("vanish") {
                continue;
            }
            let piece = self.run_text(run);
            if piece.chars().any(char::is_alphanumeric) {
                let own = TextLook { size: properties.size(), is_bold: properties.is_on("b") };
                let so_far = look.unwrap_or(own);
                look = Some(TextLook { size: so_far.size.min(own.size), is_bold: so_far.is_bold && own.is_bold });
            }
            if (properties.is_on("strike") || properties.is_on("dstrike")) && !piece.trim().is_empty() {
                text += &format!("~~{piece}~~");
            } else if properties.value("vertAlign") == Some("superscript") {
                push_superscript(&mut text, &piece);
            } else {
                text += &piece;
            }
        }
        let mark = child(node, "pPr").and_then(|properties| child(properties, "rPr"));
        let is_removed =
            mark.is_some_and(|mark| ["del", "moveFrom", "vanish"].iter().any(|name| switch(mark, name) == Some(true)));
        let is_empty = text.trim().is_empty();
        // An empty paragraph still takes a number, as in the first column of many tables.
        let label = if is_removed && is_empty { None } else { self.numbering.count(node, &self.styles) };
        let has_number =
            label.as_ref().is_some_and(|label| label.number.as_ref().is_some_and(|number| !number.is_empty()));
        let look = look.unwrap_or(TextLook { size: 0.0, is_bold: false });
        (!is_empty || has_number).then(|| WordParagraph { text: text.replace("~~~~", ""), label, look })
    }

    fn run_text(&mut self, run: Node<'a, 'i>) -> String {
        let parts = [
            "t",
            "tab",
            "br",
            "cr",
            "noBreakHyphen",
            "sym",
            "rt",
            "txbxContent",
            "footnoteReference",
            "endnoteReference",
        ];
        let mut text = String::new();
        for node in outermost(run, &parts) {
            match node.tag_name().name() {
                "t" => text += node.text().unwrap_or_default(),
                "tab" => text.push('\t'),
                "br" | "cr" => text.push('\n'),
                "noBreakHyphen" => text.push('-'),
                "sym" => text.push(symbol(
                    attribute(node, "font").unwrap_or_default(),
                    attribute(node, "char").unwrap_or_default(),
                )),
                "txbxContent" => self.deferred.push((None, node)),
                name => {
                    let key = name.strip_suffix("Reference").zip(attribute(node, "id"));
                    if let Some(note) = key.and_then(|key| self.notes.remove(&key)) {
                        self.notes_seen += 1;
                        text += &format!("[^{}]", self.notes_seen);
                        self.deferred.push((Some(self.notes_seen), note));
                    }
                }
            }
        }
        text
    }

    /// Returns the text of all paragraphs below a node, and whether all of it is bold.
    fn flat_text(&mut self, node: Node<'a, 'i>) -> (String, bool) {
        let paragraphs: Vec<WordParagraph> =
            outermost(node, &["p"]).into_iter().filter_map(|p| self.read_paragraph(p)).collect();
        let texts: Vec<String> = paragraphs.iter().map(WordParagraph::labelled_text).collect();
        (texts.join(" "), paragraphs.iter().all(|paragraph| paragraph.look.is_bold))
    }

    fn read_table(&mut self, table: Node<'a, 'i>) -> Result<(), ConvertError> {
        let mut source = outermost(table, &["tr"]);
        source.retain(|row| child(*row, "trPr").and_then(|properties| child(properties, "del")).is_none());
        let cells: Vec<Vec<Node<'a, 'i>>> = source.iter().map(|row| outermost(*row, &["tc"])).collect();
        // A table of one column, or of one row around other tables, only frames its content.
        let has_inner_table = || cells.iter().flatten().any(|cell| child(*cell, "tbl").is_some());
        if cells.iter().all(|row| row.len() <= 1) || cells.len() == 1 && has_inner_table() {
            return cells.iter().flatten().try_for_each(|cell| self.read_blocks(*cell));
        }
        let mut rows = Vec::<TableRow>::new();
        let mut inner_tables = Vec::new();
        for (row, nodes) in source.iter().zip(cells) {
            let properties = child(*row, "trPr");
            let is_header = properties.and_then(|properties| switch(properties, "tblHeader")) == Some(true);
            let skipped = properties.and_then(|properties| child_number(properties, "gridBefore")).unwrap_or(0);
            let mut cells = vec![TableCell::default(); skipped.min(MAX_COLUMNS)];
            for node in nodes {
                let properties = child(node, "tcPr");
                let continues = |name: &str| {
                    properties
                        .and_then(|properties| child(properties, name))
                        .is_some_and(|merge| attribute(merge, "val") != Some("restart"))
                };
                let above = rows.last().and_then(|above| above.cells.get(cells.len())).filter(|_| continues("vMerge"));
                let cell = match (above, cells.last().filter(|_| continues("hMerge"))) {
                    (Some(above), _) => TableCell { joins_above: true, ..above.clone() },
                    (None, Some(left)) => TableCell { joins_left: true, ..left.clone() },
                    (None, None) => self.read_cell(node, is_header, &mut inner_tables),
                };
                let span = properties
                    .and_then(|properties| child_number(properties, "gridSpan"))
                    .unwrap_or(1)
                    .clamp(1, MAX_COLUMNS);
                cells.push(cell.clone());
                cells.resize(cells.len() + span - 1, TableCell { joins_left: true, ..cell });
            }
            check_grid("a table", source.len(), cells.len())?;
            rows.push(TableRow::new(0, cells));
        }
        self.blocks.push((Block::Grid(rows), None));
        for (number, inner) in (1..).zip(inner_tables) {
            self.blocks.push((Block::Paragraph(format!("[table {number}]")), None));
            self.read_table(inner)?;
        }
        Ok(())
    }

    /// Reads a cell. A table inside it is added to `inner_tables`, and the cell refers to it by number.
    fn read_cell(&mut self, node: Node<'a, 'i>, is_header: bool, inner_tables: &mut Vec<Node<'a, 'i>>) -> TableCell {
        let mut texts = Vec::new();
        let mut is_bold = true;
        for part in outermost(node, &["p", "tbl"]) {
            if part.has_tag_name("tbl") {
                inner_tables.push(part);
                texts.push(format!("[table {}]", inner_tables.len()));
            } else if let Some(paragraph) = self.read_paragraph(part) {
                is_bold &= paragraph.look.is_bold;
                texts.push(paragraph.labelled_text());
            }
        }
        TableCell::new(&texts.join(" ")).with_emphasis(match (is_header, is_bold) {
            (true, _) => Emphasis::Header,
            (false, true) => Emphasis::Bold,
            (false, false) => Emphasis::Plain,
        })
    }
}

/// Returns the character for a code in a symbol font. Ticks and boxes matter, because they answer questions in tables.
fn symbol(font: &str, code: &str) -> char {
    let code = u32::from_str_radix(code, 16).unwrap_or(0);
    match (font, code & 0xFF) {
        ("Wingdings", 0xFC) | ("Wingdings 2", 0x50) | ("Symbol", 0xD6) => '✓',
        ("Wingdings", 0xFB) | ("Wingdings 2", 0x4F) => '✗',
        ("Wingdings", 0xFE) | ("Wingdings 2", 0x52) => '☑',
        ("Wingdings", 0xFD) | ("Wingdings 2", 0x53 | 0x54) => '☒',
        ("Wingdings", 0xA8 | 0x6F | 0x71) | ("Wingdings 2", 0xA3) => '☐',
        ("Symbol", 0xA3) => '≤',
        ("Symbol", 0xB3) => '≥',
        ("Symbol", 0xB4) => '×',
        ("Symbol", 0xB1) => '±',
        ("Symbol", 0xB0) => '°',
        ("Symbol", 0x2D) => '-',
        ("Symbol", 0x6D) => 'μ',
        ("Symbol", 0xB7) | ("Wingdings", 0x6C | 0x6E | 0x9F | 0xA7) => '•',
        _ => char::from_u32(code).filter(|_| (0x100..0xE000).contains(&code)).unwrap_or(char::REPLACEMENT_CHARACTER),
    }
}

/// Says which parts of the document were not read.
fn report_unread(root: Node<'_, '_>, content: &mut DocumentContent) {
    let count = |names: &[&str]| outermost(root, names).len();
    for (names, noun) in
        [(&["chart"][..], "chart"), (&["relIds"], "SmartArt diagram"), (&["OLEObject", "altChunk"], "embedded file")]
    {
        content.gaps.extend(
            Some(count(names))
                .filter(|&found| found > 0)
                .map(|found| format!("the content of {} is not read", counted(found, noun))),
        );
    }
    content.remark_on_pictures(count(&["pic", "imagedata"]));
    for (names, remark) in [
        (&["ins", "del"][..], "its tracked changes are read as if they were accepted"),
        (&["commentReference"], "its comments are left out"),
        (&["oMath"], "its equations are read as plain characters, without their layout"),
    ] {
        content.remarks.extend((count(names) > 0).then(|| remark.to_owned()));
    }
}

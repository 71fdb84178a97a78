//! Walks the elements of a page, and collects its headings, paragraphs, lists and tables.

use jineng_text::counted;
use scraper::{ElementRef, Html};

use super::depth::{MAX_HTML_DEPTH, too_deep};
use super::visibility::{DisplayRules, SkipReason, text_length};
use crate::convert::content::{Block, DocumentContent, HeadingRank, push_superscript};
use crate::convert::limits::{ConvertError, check_grid};
use crate::table::{Emphasis, TableCell, TableRow, merge_cells};

/// The most columns that one cell can span, as in the HTML standard.
const MAX_SPAN: usize = 1_000;
const BLOCK_ELEMENTS: &str = "address article aside blockquote body caption center dd details div dl dt fieldset \
    figcaption figure footer form header hr legend main p section summary tbody td tfoot th thead tr";

struct PageReader {
    rules: DisplayRules,
    blocks: Vec<Block>,
    /// The text of the paragraph that is being read.
    text: String,
    /// The bullet or number for the next paragraph, if it starts a list item.
    marker: Option<String>,
    list_depth: usize,
    is_preformatted: bool,
    hidden_characters: usize,
    has_navigation: bool,
    pictures: usize,
    frames: usize,
}

pub(super) fn read(page: &Html) -> Result<DocumentContent, ConvertError> {
    let mut reader = PageReader {
        rules: DisplayRules::of(page),
        blocks: Vec::new(),
        text: String::new(),
        marker: None,
        list_depth: 0,
        is_preformatted: false,
        hidden_characters: 0,
        has_navigation: false,
        pictures: 0,
        frames: 0,
    };
    let root = page.root_element();
    reader.read_element(root, 0)?;
    reader.end_paragraph();
    let mut content = DocumentContent { blocks: reader.blocks, ..DocumentContent::default() };
    let has_main_heading = content.blocks.iter().any(|block| matches!(block, Block::Heading(HeadingRank::Level(1), _)));
    let title = root.descendent_elements().find(|element| element.value().name() == "title");
    if let Some(title) = title.filter(|_| !has_main_heading && !content.blocks.is_empty()) {
        content.blocks.insert(0, Block::Heading(HeadingRank::Level(1), title.text().collect()));
    }
    if reader.rules.is_cut {
        content.gaps.push("it has too many style rules to apply them all, so hidden text may be shown".into());
    }
    if reader.hidden_characters > 0 {
        // A page that hides this much probably keeps its answers in tabs or folded panels.
        let is_much = reader.hidden_characters * 4 > text_length(root);
        let list = if is_much { &mut content.gaps } else { &mut content.remarks };
        list.push(format!("hidden text is left out ({})", counted(reader.hidden_characters, "character")));
    }
    if reader.frames > 0 {
        content.remarks.push(format!("the content of {} is not read", counted(reader.frames, "frame")));
    }
    content.remarks.extend(reader.has_navigation.then(|| "its menus and page footer are left out".into()));
    content.remark_on_pictures(reader.pictures);
    Ok(content)
}

impl PageReader {
    fn is_shown(&mut self, element: ElementRef<'_>) -> bool {
        let omission = self.rules.omission(element);
        match omission {
            Some(SkipReason::Hidden) => self.hidden_characters += text_length(element),
            Some(SkipReason::Navigation) => self.has_navigation = true,
            Some(SkipReason::NotText) | None => {}
        }
        omission.is_none()
    }

    fn read_children(&mut self, parent: ElementRef<'_>, depth: usize) -> Result<(), ConvertError> {
        for node in parent.children() {
            if let Some(text) = node.value().as_text() {
                match self.is_preformatted {
                    true => self.text.push_str(text),
                    false => self.text.extend(text.chars().map(|c| if c == '\n' { ' ' } else { c })),
                }
            } else if let Some(element) = ElementRef::wrap(node).filter(|element| self.is_shown(*element)) {
                self.read_element(element, depth + 1)?;
            }
        }
        Ok(())
    }

    fn read_element(&mut self, element: ElementRef<'_>, depth: usize) -> Result<(), ConvertError> {
        if depth > MAX_HTML_DEPTH {
            return Err(too_deep());
        }
        match element.value().name() {
            "br" => self.text.push('\n'),
            "img" => {
                // In a table, a picture of a tick is often the whole answer.
                let is_in_cell =
                    element.parent().and_then(ElementRef::wrap).is_some_and(|parent| parent.value().name() == "td");
                self.text += element.attr("alt").filter(|_| is_in_cell).unwrap_or_default();
                self.pictures += 1;
            }
            "iframe" | "frame" | "object" | "embed" => self.frames += 1,
            "sup" => {
                let raised = self.flat_text(element, depth)?;
                push_superscript(&mut self.text, &raised);
            }
            "del" | "s" | "strike" => {
                let struck = self.flat_text(element, depth)?;
                self.text += &format!("~~{struck}~~").replace("~~~~", "");
            }
            name @ ("h1" | "h2" | "h3" | "h4" | "h5" | "h6") => {
                self.end_paragraph();
                let text = self.flat_text(element, depth)?;
                self.blocks.push(Block::Heading(HeadingRank::Level(usize::from(name.as_bytes()[1] - b'0')), text));
            }
            "ul" | "ol" => self.read_list(element, depth)?,
            "table" if is_data_table(element) => self.read_table(element, depth)?,
            name if ["pre", "li", "table"].contains(&name)
                || BLOCK_ELEMENTS.split_whitespace().any(|block| block == name) =>
            {
                self.end_paragraph();
                let was_preformatted = self.is_preformatted;
                self.is_preformatted |= name == "pre";
                self.read_children(element, depth)?;
                self.is_preformatted = was_preformatted;
                self.end_paragraph();
            }
            _ => self.read_children(element, depth)?,
        }
        Ok(())
    }

    fn end_paragraph(&mut self) {
        let text = std::mem::take(&mut self.text);
        if !text.trim().is_empty() {
            self.blocks.push(match self.marker.take() {
                Some(marker) => Block::Item(self.list_depth.saturating_sub(1), format!("{marker} {}", text.trim())),
                None => Block::Paragraph(text),
            });
        }
    }

    fn read_list(&mut self, list: ElementRef<'_>, depth: usize) -> Result<(), ConvertError> {
        self.end_paragraph();
        self.list_depth += 1;
        let mut number = number_in(list, "start").unwrap_or(1);
        for node in list.children() {
            self.text += node.value().as_text().map_or("", |text| text);
            let Some(item) = ElementRef::wrap(node).filter(|item| self.is_shown(*item)) else { continue };
            if item.value().name() == "li" {
                self.end_paragraph();
                number = number_in(item, "value").unwrap_or(number);
                let letter = |first: u8| char::from(first + (number.saturating_sub(1) % 26) as u8);
                self.marker = Some(match (list.value().name(), list.attr("type")) {
                    ("ul", _) => "-".into(),
                    (_, Some("a")) => format!("{}.", letter(b'a')),
                    (_, Some("A")) => format!("{}.", letter(b'A')),
                    _ => format!("{number}."),
                });
                number = number.saturating_add(1);
            }
            self.read_element(item, depth + 1)?;
            self.marker = None;
        }
        self.list_depth -= 1;
        Ok(())
    }

    /// Reads an element as one line of text, whatever blocks it contains.
    fn flat_text(&mut self, element: ElementRef<'_>, depth: usize) -> Result<String, ConvertError> {
        let outer_text = std::mem::take(&mut self.text);
        let outer_marker = self.marker.take();
        let first = self.blocks.len();
        self.read_children(element, depth)?;
        self.end_paragraph();
        self.text = outer_text;
        self.marker = outer_marker;
        let texts = self.blocks.drain(first..).map(|block| match block {
            Block::Heading(_, text) | Block::Paragraph(text) | Block::Item(_, text) => text,
            Block::Grid(rows) => rows.iter().map(TableRow::joined).collect::<Vec<_>>().join("; "),
            _ => String::new(),
        });
        Ok(jineng_text::one_line(&texts.collect::<Vec<_>>().join(" ")))
    }

    fn read_table(&mut self, table: ElementRef<'_>, depth: usize) -> Result<(), ConvertError> {
        self.end_paragraph();
        let mut parts: Vec<ElementRef<'_>> = table.child_elements().filter(|part| self.is_shown(*part)).collect();
        // A browser shows the footer last, wherever it is written.
        parts.sort_by_key(|part| part.value().name() == "tfoot");
        let mut grid = Vec::new();
        for part in parts {
            match part.value().name() {
                "caption" => self.read_element(part, depth + 1)?,
                _ => grid.extend(self.read_rows(part, depth + 1)?),
            }
        }
        self.blocks.push(Block::Grid(grid));
        Ok(())
    }

    /// Reads the rows of a table's head, body or foot. A cell cannot span from one of these into the next.
    fn read_rows(&mut self, part: ElementRef<'_>, depth: usize) -> Result<Vec<TableRow>, ConvertError> {
        let source: Vec<ElementRef<'_>> =
            part.child_elements().filter(|row| row.value().name() == "tr" && self.is_shown(*row)).collect();
        let mut rows = vec![TableRow::default(); source.len()];
        for (top, row) in source.iter().enumerate() {
            let mut left = 0;
            for cell in row.child_elements() {
                if !self.is_shown(cell) {
                    continue;
                }
                while rows[top].cells.get(left).is_some_and(|taken| taken.joins_above) {
                    left += 1;
                }
                let right = left + number_in(cell, "colspan").unwrap_or(1).clamp(1, MAX_SPAN) - 1;
                check_grid("a table", source.len(), right + 1)?;
                let bottom = match number_in(cell, "rowspan") {
                    Some(0) => source.len(),
                    span => top.saturating_add(span.unwrap_or(1) - 1),
                };
                let is_header = cell.value().name() == "th" || part.value().name() == "thead";
                let emphasis = if is_header { Emphasis::Header } else { Emphasis::Plain };
                let width = rows[top].cells.len().max(left + 1);
                rows[top].cells.resize(width, TableCell::default());
                rows[top].cells[left] = TableCell::new(&self.flat_text(cell, depth + 1)?).with_emphasis(emphasis);
                merge_cells(&mut rows, top..=bottom, left..=right);
                left = right + 1;
            }
        }
        Ok(rows)
    }
}

fn number_in(element: ElementRef<'_>, attribute: &str) -> Option<usize> {
    element.attr(attribute)?.trim().parse().ok()
}

/// Returns false for a table that only arranges the page, as older sites do.
fn is_data_table(table: ElementRef<'_>) -> bool {
    let rows: Vec<ElementRef<'_>> = table
        .child_elements()
        .flat_map(|part| part.child_elements())
        .filter(|row| row.value().name() == "tr")
        .collect();
    let cells = || rows.iter().flat_map(ElementRef::child_elements);
    let has_headers = cells().any(|cell| cell.value().name() == "th");
    let frames_content = || {
        cells()
            .flat_map(|cell| cell.descendent_elements())
            .any(|inner| ["table", "h1", "h2"].contains(&inner.value().name()))
    };
    let has_columns = rows.iter().any(|row| row.child_elements().nth(1).is_some());
    table.attr("role") != Some("presentation") && (has_headers || has_columns && rows.len() > 1 && !frames_content())
}

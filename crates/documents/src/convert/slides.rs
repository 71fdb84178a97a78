//! Reads a PowerPoint deck: a heading for each slide, followed by its text, its tables and the speaker's notes.

use std::io::Cursor;

use office_oxide::pptx::PptxDocument;
use office_oxide::pptx::shape::{
    AutoShape, BulletStyle, GraphicContent, Shape, ShapePosition, Table, TextBody, TextContent, TextParagraph,
};

use super::content::{Block, DocumentContent, HeadingRank, listed, push_superscript};
use super::limits::{ConvertError, check_grid};
use crate::table::{TableCell, TableRow, merge_cells};

/// Shapes whose tops are this close stand side by side. It is a quarter of an inch, in English Metric Units.
const SAME_HEIGHT: i64 = 228_600;
/// The most text boxes that are read as one table.
const MAX_BOXES: usize = 200;

#[derive(Default)]
struct SlideReader {
    content: DocumentContent,
    pictures: usize,
    /// Whether the current slide has an embedded object or another graphic that cannot be read.
    has_unread_object: bool,
}

pub(super) fn read(bytes: &[u8]) -> Result<DocumentContent, ConvertError> {
    let deck = PptxDocument::from_reader(Cursor::new(bytes)).map_err(|error| format!("it is damaged ({error})"))?;
    let mut reader = SlideReader::default();
    let mut hidden = Vec::new();
    let mut with_objects = Vec::new();
    let mut without_text = Vec::new();
    for (number, slide) in (1..).zip(&deck.slides) {
        if slide.hidden {
            hidden.push(number);
            continue;
        }
        if let Some(cause) = &slide.parse_error {
            reader.content.gaps.push(format!("slide {number} is damaged ({cause})"));
        }
        let title_shape = slide.shapes.iter().position(
            |shape| matches!(shape, Shape::AutoShape(shape) if is_placeholder(shape, &["title", "ctrTitle"])),
        );
        let title = match title_shape.map(|at| &slide.shapes[at]) {
            Some(Shape::AutoShape(shape)) => body_text(shape.text_body.as_ref()),
            _ => String::new(),
        };
        let heading =
            if title.trim().is_empty() { format!("Slide {number}") } else { format!("Slide {number}: {title}") };
        reader
            .content
            .blocks
            .extend([Block::Place(format!("slide {number}")), Block::Heading(HeadingRank::Level(2), heading)]);
        let blocks_before = reader.content.blocks.len();
        let pictures_before = reader.pictures;
        let others = slide.shapes.iter().enumerate().filter(|(at, _)| Some(*at) != title_shape);
        reader.read_shapes(others.map(|(_, shape)| shape).collect())?;
        if reader.content.blocks.len() == blocks_before && reader.pictures > pictures_before {
            without_text.push(number);
        }
        with_objects.extend(std::mem::take(&mut reader.has_unread_object).then_some(number));
        let notes = body_text(slide.notes.as_deref());
        if !notes.trim().is_empty() {
            reader.content.blocks.push(Block::Paragraph(format!("Notes: {notes}")));
        }
    }
    let mut content = reader.content;
    for (slides, what) in [
        (hidden, "hidden slides are left out"),
        (with_objects, "embedded objects are not read"),
        (without_text, "some slides hold only pictures"),
    ] {
        content.gaps.extend((!slides.is_empty()).then(|| format!("{what} ({})", listed("slide", &slides))));
    }
    content
        .gaps
        .extend(deck.unreadable_parts.iter().map(|(part, cause)| format!("its part `{part}` is damaged ({cause})")));
    content.remark_on_pictures(reader.pictures);
    Ok(content)
}

impl SlideReader {
    /// Reads shapes from top to bottom and from left to right, since the file lists them in the order they were drawn.
    fn read_shapes(&mut self, shapes: Vec<&Shape>) -> Result<(), ConvertError> {
        let ordered = in_reading_order(shapes);
        let mut rest = &ordered[..];
        while let [shape, after @ ..] = rest {
            if let Some(rows) = grid_of_boxes(rest) {
                rest = &rest[rows.len() * rows[0].cells.len()..];
                self.content.blocks.push(Block::Grid(rows));
                continue;
            }
            rest = after;
            match shape {
                Shape::AutoShape(shape) if is_placeholder(shape, &["sldNum", "ftr", "dt"]) => {}
                Shape::AutoShape(shape) => shape.text_body.iter().for_each(|body| self.read_text(body)),
                Shape::Group(group) => self.read_shapes(group.children.iter().collect())?,
                Shape::Picture(_) => self.pictures += 1,
                Shape::GraphicFrame(frame) => match &frame.content {
                    GraphicContent::Table(table) => self.content.blocks.push(Block::Grid(table_rows(table)?)),
                    GraphicContent::Text(lines) => self.content.blocks.push(Block::Paragraph(lines.join("\n"))),
                    _ => self.has_unread_object = true,
                },
                _ => {}
            }
        }
        Ok(())
    }

    fn read_text(&mut self, body: &TextBody) {
        // This holds the last number at each level of a numbered list.
        let mut counters = Vec::<u32>::new();
        for paragraph in &body.paragraphs {
            let text = paragraph_text(paragraph);
            let depth = paragraph.level.min(8) as usize;
            if text.trim().is_empty() {
                continue;
            }
            counters.resize(depth + 1, 0);
            let last_number = std::mem::take(&mut counters[depth]);
            self.content.blocks.push(match &paragraph.bullet {
                Some(BulletStyle::AutoNum { start_at, .. }) => {
                    counters[depth] = last_number.saturating_add(1).max(start_at.unwrap_or(1));
                    Block::Item(depth, format!("{}. {text}", counters[depth]))
                }
                Some(BulletStyle::None) | None if depth == 0 => Block::Paragraph(text),
                _ => Block::Item(depth, format!("- {text}")),
            });
        }
    }
}

/// Sorts shapes by position. A shape that starts just below another, at the same left edge, is read right after it, so
/// that two columns of headings and texts are not interleaved.
fn in_reading_order(shapes: Vec<&Shape>) -> Vec<&Shape> {
    let positioned: Option<Vec<(&ShapePosition, &Shape)>> =
        shapes.iter().map(|shape| Some((position(shape)?, *shape))).collect();
    let Some(mut pending) = positioned.filter(|all| all.len() <= 1_000) else { return shapes };
    pending.sort_by_key(|(at, _)| (at.y / SAME_HEIGHT, at.x));
    let mut ordered = Vec::new();
    let mut next = 0;
    while !pending.is_empty() {
        let (last, shape) = pending.remove(next);
        ordered.push(shape);
        let is_near = |a: i64, b: i64| a.abs_diff(b) < SAME_HEIGHT as u64;
        let is_just_below = |at: &ShapePosition| {
            is_near(at.x, last.x) && is_near(at.cx, last.cx) && is_near(at.y, last.y.saturating_add(last.cy))
        };
        let is_one_line = |at: &ShapePosition| is_near(at.cy, last.cy);
        next = pending.iter().position(|(at, _)| is_just_below(at) && !is_one_line(at)).unwrap_or(0);
    }
    ordered
}

/// Returns the first shapes as the rows of a table, if they are text boxes in two or more rows and columns. Price cards
/// are made this way, and only a table keeps each price both beside and below its labels.
fn grid_of_boxes(shapes: &[&Shape]) -> Option<Vec<TableRow>> {
    let text_box = |shape: &&Shape| match shape {
        Shape::AutoShape(inner) if inner.placeholder.is_none() => {
            let at = position(shape)?;
            Some((at.x, at.y, body_text(inner.text_body.as_ref()))).filter(|(.., text)| !text.trim().is_empty())
        }
        _ => None,
    };
    let boxes = Vec::from_iter(shapes.iter().take(MAX_BOXES).map_while(text_box));
    let is_near = |a: i64, b: i64| a.abs_diff(b) < SAME_HEIGHT as u64;
    let lines = boxes.chunk_by(|a, b| is_near(a.1, b.1) && a.0 < b.0);
    let first = lines.clone().next().filter(|first| first.len() > 1)?;
    let aligned =
        lines.take_while(|line| line.len() == first.len() && line.iter().zip(first).all(|(a, b)| is_near(a.0, b.0)));
    let rows = Vec::from_iter(
        aligned.map(|line| TableRow::new(0, line.iter().map(|(.., text)| TableCell::new(text)).collect())),
    );
    (rows.len() > 1).then_some(rows)
}

fn position(shape: &Shape) -> Option<&ShapePosition> {
    match shape {
        Shape::AutoShape(shape) => shape.position.as_ref(),
        Shape::Picture(shape) => shape.position.as_ref(),
        Shape::Group(shape) => shape.position.as_ref(),
        Shape::GraphicFrame(shape) => shape.position.as_ref(),
        Shape::Connector(shape) => shape.position.as_ref(),
    }
}

fn is_placeholder(shape: &AutoShape, kinds: &[&str]) -> bool {
    shape
        .placeholder
        .as_ref()
        .and_then(|placeholder| placeholder.ph_type.as_deref())
        .is_some_and(|kind| kinds.contains(&kind))
}

fn table_rows(table: &Table) -> Result<Vec<TableRow>, ConvertError> {
    let width = table.rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
    check_grid("a table", table.rows.len(), width)?;
    let mut rows = Vec::new();
    for row in &table.rows {
        rows.push(TableRow::new(
            0,
            row.cells.iter().map(|cell| TableCell::new(&body_text(cell.text_body.as_ref()))).collect(),
        ));
    }
    for (top, row) in table.rows.iter().enumerate() {
        for (left, cell) in row.cells.iter().enumerate() {
            let is_covered = rows[top].cells[left].joins_left || rows[top].cells[left].joins_above;
            let bottom = top + cell.row_span.max(1) as usize - 1;
            let right = (left + cell.grid_span.max(1) as usize).min(width) - 1;
            if !is_covered && (bottom > top || right > left) {
                merge_cells(&mut rows, top..=bottom, left..=right);
            }
        }
    }
    Ok(rows)
}

fn body_text(body: Option<&TextBody>) -> String {
    body.iter().flat_map(|body| &body.paragraphs).map(paragraph_text).collect::<Vec<_>>().join("\n")
}

fn paragraph_text(paragraph: &TextParagraph) -> String {
    let mut text = String::new();
    for part in &paragraph.content {
        match part {
            TextContent::Run(run) if run.strikethrough => text += &format!("~~{}~~", run.text),
            TextContent::Run(run) if run.baseline.is_some_and(|raised| raised > 0) => {
                push_superscript(&mut text, &run.text)
            }
            TextContent::Run(run) => text += &run.text,
            TextContent::Field(field) => text += &field.text,
            TextContent::LineBreak => text.push('\n'),
        }
    }
    text.replace("~~~~", "")
}

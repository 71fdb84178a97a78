//! Joins the lines and tables of all pages into the blocks of one document.

use std::collections::HashSet;

use super::columns::regions;
use super::fragment::{Fragment, join_row};
use super::page::{PageText, TextLayer};
use super::paragraph::{ProseLine, ProseStyle};
use super::table::{PlacedTable, cell_of};
use super::unruled::{Piece, pieces};
use crate::cell::is_number;
use crate::clause::list_marker;
use crate::convert::content::{Block, HeadingRank, TextLook};
use crate::table::TableRow;

/// A table that ends below this share of its page's height was probably cut by the end of the page.
const PAGE_FOOT: f64 = 0.72;
/// How many lines above and below a line are examined to find its right margin.
const NEARBY_LINES: usize = 8;
/// The most footnotes and captions that a paragraph can be continued across.
const MAX_INTERRUPTIONS: usize = 8;
/// The bullets that are written as `-`. Boxes and ticks are kept, because they may be the answer to a question.
const PLAIN_BULLETS: [&str; 6] = ["•", "·", "▪", "◦", "‣", "–"];

/// A line or a table, in reading order.
enum FlowItem {
    /// A line, with its separate fragments.
    Line(ProseLine, Vec<Fragment>),
    /// A paragraph that is complete, and that stands apart from the text around it.
    Aside(ProseLine),
    Table(FlowTable),
}

struct FlowTable {
    table: PlacedTable,
    first_page: usize,
    /// The region that the last row is in.
    region: usize,
    page_height: f64,
}

/// A paragraph or a table that may still grow.
enum OpenBlock {
    Paragraph(Vec<ProseLine>),
    Aside(ProseLine),
    Table(FlowTable),
}

pub(super) fn blocks(pages: Vec<PageText>) -> Vec<Block> {
    let items = items_in_order(pages);
    let lines: Vec<&ProseLine> =
        items.iter().filter_map(|item| if let FlowItem::Line(line, _) = item { Some(line) } else { None }).collect();
    let style = ProseStyle::of(&lines);
    let in_tables =
        items.iter().filter_map(|item| if let FlowItem::Table(found) = item { Some(&found.table) } else { None });
    let table_text = in_tables.map(|table| {
        (table.look, table.rows.iter().flat_map(TableRow::filled).map(|text| text.chars().count()).sum::<usize>())
    });
    let prose: Vec<(TextLook, usize)> =
        lines.iter().map(|line| (line.line.look(), line.line.text.chars().count())).collect();
    // Tables are often set smaller than prose, so they count only in a document that has almost no prose.
    let has_prose = prose.iter().filter(|(_, length)| *length > 25).count() > 0;
    let body = TextLook::of_body(prose.iter().copied().chain(table_text.filter(|_| !has_prose)));
    let mut open = Vec::new();
    for item in items {
        add(&mut open, item, &style, body);
    }
    open.into_iter().flat_map(|block| finish(block, &style, body)).collect()
}

fn items_in_order(pages: Vec<PageText>) -> Vec<FlowItem> {
    let mut items = Vec::new();
    let mut region = 0;
    let mut turned_texts = HashSet::new();
    for page in pages {
        for (index, layer) in page.layers.into_iter().enumerate() {
            let is_stamp = index > 0 && layer.fragments.len() < 4;
            for item in layer_items(layer, page.number, &mut region) {
                match item {
                    // A line along the side of the page is often repeated on every page.
                    FlowItem::Line(line, _) if is_stamp => {
                        items.extend(turned_texts.insert(line.line.text.clone()).then_some(FlowItem::Aside(line)))
                    }
                    item => items.push(item),
                }
            }
        }
    }
    items
}

fn layer_items(mut layer: TextLayer, page: usize, region: &mut usize) -> Vec<FlowItem> {
    for (index, table) in layer.tables.iter().enumerate() {
        let (left, right) = (table.columns[0].0, table.columns[table.columns.len() - 1].1);
        let size = f64::from(table.look.size);
        layer.fragments.push(Fragment {
            left,
            right,
            baseline: table.top + size,
            size,
            order: table.order,
            table: Some(index),
            ..Fragment::default()
        });
    }
    let mut items = Vec::new();
    for part in regions(layer.fragments) {
        *region += 1;
        let pieces = pieces(part.rows, &layer.rules, &mut layer.tables, page);
        let edges: Vec<(f64, f64)> = pieces
            .iter()
            .map(
                |piece| if let Piece::Line(row) = piece { (row[row.len() - 1].right, row[0].size) } else { (0.0, 0.0) },
            )
            .collect();
        let widest =
            edges.iter().map(|edge| edge.0).fold(if part.is_column { 0.0 } else { 0.6 * layer.size.width }, f64::max);
        for (at, piece) in pieces.into_iter().enumerate() {
            let prose = |line: Fragment| {
                let right_margin =
                    local_margin(&edges[at.saturating_sub(NEARBY_LINES)..edges.len().min(at + NEARBY_LINES)], &line)
                        .unwrap_or(widest);
                ProseLine { line, page, region: *region, right_margin }
            };
            items.push(match piece {
                Piece::Line(row) => FlowItem::Line(prose(join_row(&row)), row),
                Piece::Entry(entry) => FlowItem::Aside(prose(entry)),
                Piece::Table(table) => FlowItem::Table(FlowTable {
                    table,
                    first_page: page,
                    region: *region,
                    page_height: layer.size.height,
                }),
            });
        }
    }
    items
}

/// Returns the margin of a block that is narrower than its region, such as a quotation: the place where this long line
/// and at least two of its neighbours end. `nearby` holds each neighbour's right edge and font size.
fn local_margin(nearby: &[(f64, f64)], line: &Fragment) -> Option<f64> {
    let level = nearby
        .iter()
        .filter(|(right, size)| (size - line.size).abs() < 0.5 && (right - line.right).abs() < 0.6 * line.size);
    (line.width() > 16.0 * line.size && level.count() > 2).then_some(line.right)
}

fn add(open: &mut Vec<OpenBlock>, item: FlowItem, style: &ProseStyle, body: TextLook) {
    // The text of a new page or column may continue what came before the footnotes and asides of the last one.
    let interrupts = |block: &&OpenBlock, region: usize| match block {
        OpenBlock::Aside(line) => line.region != region,
        OpenBlock::Paragraph(lines) => lines[0].region != region && lines[0].line.size < 0.9 * f64::from(body.size),
        OpenBlock::Table(_) => false,
    };
    let before = |open: &[OpenBlock], region: usize| {
        let skipped = open.iter().rev().take(MAX_INTERRUPTIONS).take_while(|block| interrupts(block, region)).count();
        open.len().checked_sub(skipped + 1)
    };
    match item {
        FlowItem::Aside(line) => open.push(OpenBlock::Aside(line)),
        FlowItem::Line(line, fragments) => {
            for at in open.len().checked_sub(1).into_iter().chain(before(open, line.region)) {
                match &mut open[at] {
                    OpenBlock::Paragraph(lines) if style.continues(lines, &line) => return lines.push(line),
                    OpenBlock::Table(last) if last.region != line.region && is_lone_row(&last.table, &fragments) => {
                        return add_lone_row(&mut last.table, &fragments, line.page);
                    }
                    _ => {}
                }
            }
            open.push(OpenBlock::Paragraph(vec![line]));
        }
        FlowItem::Table(mut next) => {
            take_boxed_header(open, &mut next);
            if let Some(OpenBlock::Table(last)) = before(open, next.region).map(|at| &mut open[at])
                && last.region != next.region
            {
                let was_cut = last.table.bottom > PAGE_FOOT * last.page_height;
                match last.table.join(next.table, was_cut) {
                    Some(table) => next.table = table,
                    None => return last.region = next.region,
                }
            }
            open.push(OpenBlock::Table(next));
        }
    }
}

/// If only the header of a table has lines around its cells, it was read as a table of its own. This moves it from
/// `open` to the top of its body, with any label of a group of rows that stands between them.
fn take_boxed_header(open: &mut Vec<OpenBlock>, body: &mut FlowTable) {
    let (header, label) = match &open[..] {
        [.., OpenBlock::Table(header)] => (header, None),
        [.., OpenBlock::Table(header), OpenBlock::Paragraph(lines)] if lines.len() == 1 => {
            (header, Some(&lines[0].line))
        }
        _ => return,
    };
    let (above, below) = (&header.table, &mut body.table);
    let is_under =
        |(upper, lower): (&(f64, f64), &(f64, f64))| (upper.0..upper.1).contains(&((lower.0 + lower.1) / 2.0));
    let is_amount = |text: &str| is_number(text) && !text.parse::<u32>().is_ok_and(|year| (1900..2100).contains(&year));
    let fits = above.columns.len() == below.columns.len() && above.columns.iter().zip(&below.columns).all(is_under);
    let is_near = header.region == body.region && below.top - above.bottom < 3.0 * f64::from(below.look.size);
    let is_header =
        above.is_ruled && above.rows.len() <= 3 && !above.rows.iter().flat_map(TableRow::texts).any(is_amount);
    if !(fits && is_near && is_header && !below.is_ruled) {
        return;
    }
    let label = label.map(|label| TableRow::new(body.first_page, vec![cell_of(std::slice::from_ref(label))]));
    let taken = 1 + usize::from(label.is_some());
    below.rows.splice(..0, above.rows.iter().cloned().chain(label));
    open.truncate(open.len() - taken);
}

/// Returns true if a line at the top of a page has the columns of an unruled table. One row is too few to be recognised
/// as a table by itself.
fn is_lone_row(table: &PlacedTable, fragments: &[Fragment]) -> bool {
    let is_in = |(fragment, column): (&Fragment, &(f64, f64))| fragment.left < column.1 && column.0 < fragment.right;
    !table.is_ruled && fragments.len() == table.columns.len() && fragments.iter().zip(&table.columns).all(is_in)
}

/// Adds a row to a table, unless it repeats the header.
fn add_lone_row(table: &mut PlacedTable, fragments: &[Fragment], page: usize) {
    let row = TableRow::new(page, fragments.chunks(1).map(cell_of).collect());
    if !table.rows[0].texts().eq(row.texts()) {
        table.rows.push(row);
    }
}

fn finish(block: OpenBlock, style: &ProseStyle, body: TextLook) -> [Block; 2] {
    match block {
        OpenBlock::Aside(line) => [Block::Pages(line.page, line.page), Block::Paragraph(line.line.text)],
        OpenBlock::Table(FlowTable { table, first_page, .. }) => {
            let block =
                if let [only] = &table.rows[..] { Block::Paragraph(only.joined()) } else { Block::Grid(table.rows) };
            [Block::Pages(first_page, first_page), block]
        }
        OpenBlock::Paragraph(lines) => {
            let text = style.join(&lines);
            let look = TextLook { is_bold: lines.iter().all(|line| line.line.is_bold), ..lines[0].line.look() };
            let block = match list_marker(&text).filter(|marker| PLAIN_BULLETS.contains(marker)) {
                Some(bullet) => Block::Paragraph(format!("- {}", text[bullet.len()..].trim_start())),
                None if lines.len() <= 3 && look.is_heading(&text, body) => {
                    Block::Heading(HeadingRank::Size(look.size), text)
                }
                None => Block::Paragraph(text),
            };
            [Block::Pages(lines[0].page, lines[lines.len() - 1].page), block]
        }
    }
}

//! Reads a PDF by the position of its glyphs. A PDF has no paragraphs or tables, only marks on a page.
//!
//! 1. `load` opens the file within limits, and `device` collects each page's glyphs and ruled lines.
//! 2. `page` turns the page upright, and removes overprinted glyphs. `ruled` finds the tables that have a grid, and
//!    `fragment` joins the other glyphs into pieces of lines.
//! 3. `margins` removes running headers and page numbers.
//! 4. `columns` puts the page in reading order, and `unruled` finds the tables that are only aligned.
//! 5. `flow` joins lines into paragraphs with `paragraph`, and tables across pages with `table`.
//!
//! Distances are in points, with y growing downwards. Most thresholds are in ems, which are multiples of the font size.

mod columns;
mod device;
mod flow;
mod fragment;
mod load;
mod margins;
mod page;
mod paragraph;
mod ruled;
mod rules;
mod table;
mod unruled;

use std::collections::BTreeSet;

use hayro_interpret::InterpreterCache;
use jineng_text::clip;

pub(super) use self::device::TooComplex;
use self::device::{DrawingBudget, PageMarks};
use self::page::PageText;
use super::content::{DocumentContent, listed};
use super::limits::ConvertError;

/// A page is taken for a scan if pictures cover this share of it, and it has fewer than [`FEW_GLYPHS`] glyphs.
const SCANNED_SHARE: f64 = 0.3;
const FEW_GLYPHS: usize = 80;
/// With this many curves and few glyphs, the letters of a page have probably been turned into drawings.
const MANY_CURVES: usize = 2_000;

pub(super) fn read(bytes: &[u8]) -> Result<DocumentContent, ConvertError> {
    let pdf = load::open(bytes)?;
    let cache = InterpreterCache::new();
    let mut budget = DrawingBudget::default();
    let mut pages = Vec::new();
    let mut scanned = Vec::new();
    let mut garbled = Vec::new();
    let mut watermarks = BTreeSet::new();
    let mut pictures = 0;
    for (number, page) in (1..).zip(pdf.pages().iter()) {
        let mut marks = PageMarks::of(page, &cache, &mut budget);
        let is_picture = marks.picture_area > SCANNED_SHARE * marks.size.area() || marks.curves > MANY_CURVES;
        if is_picture && marks.glyphs.len() < FEW_GLYPHS {
            scanned.push(number);
        }
        let unknown = marks.glyphs.iter().filter(|glyph| glyph.text == device::UNKNOWN).count();
        if marks.has_unusable_font || unknown > 2 && unknown * 50 > marks.glyphs.len() {
            garbled.push(number);
        }
        if unknown * 2 > marks.glyphs.len() {
            marks.glyphs.retain(|glyph| glyph.text != device::UNKNOWN);
        }
        pictures += marks.pictures;
        let (text, watermark) = PageText::of(number, marks);
        watermarks.extend((!watermark.is_empty()).then(|| format!("“{}”", clip(&watermark, 30))));
        pages.push(text);
    }
    let running = margins::remove_running_lines(&mut pages);
    let mut content = DocumentContent { blocks: flow::blocks(pages), ..DocumentContent::default() };
    if content.blocks.is_empty() && garbled.is_empty() {
        return Err("it has no text, so it may be a scan; run OCR on it first".into());
    }
    if !scanned.is_empty() {
        content.gaps.push(format!(
            "there is a picture or a scan and little text on {}; run OCR on it",
            listed("page", &scanned)
        ));
    }
    if !garbled.is_empty() {
        let pages = listed("page", &garbled);
        content.gaps.push(format!("a font on {pages} does not say which characters it draws; run OCR on it"));
    }
    for (noun, texts) in [("running line", running), ("watermark or slanted text", Vec::from_iter(watermarks))] {
        content.remarks.extend((!texts.is_empty()).then(|| format!("it is read without the {}", listed(noun, &texts))));
    }
    content.remark_on_pictures(pictures);
    Ok(content)
}

//! Collects what a page draws: glyphs, straight lines and pictures.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hayro_interpret::font::{Glyph, GlyphRun, OutlineGlyph};
use hayro_interpret::hayro_cmap::{BfString, WritingMode};
use hayro_interpret::hayro_syntax::object::{self, Dict, Name};
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::kurbo::{Affine, BezPath, Line, PathEl, PathSeg, Point, Rect, Shape, Size, Vec2};
use hayro_interpret::{
    BlendMode, CacheKey, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps, InterpreterCache,
    InterpreterSettings, InterpreterWarning, Paint, SoftMask, TransformExt, interpret_page,
};
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

/// The text of a glyph whose font does not say which character it is.
pub(super) const UNKNOWN: &str = "\u{FFFD}";
/// The weight of a bold glyph. An ordinary one weighs 1.
pub(super) const BOLD_WEIGHT: f64 = 1.35;
/// Glyphs are defined on a grid of this many units to the em.
const UNITS: f64 = 1000.0;
/// The thickest filled shape that counts as a ruled line.
const MAX_RULE_THICKNESS: f64 = 3.1;
const MAX_GLYPHS_ON_PAGE: usize = 200_000;
/// The most glyphs, paths, pictures and clips in one file.
const MAX_MARKS: usize = 30_000_000;
/// The most clips that may be open at once. Each form that a form draws opens one.
const MAX_CLIP_DEPTH: usize = 48;

/// The reason why drawing was stopped. A device cannot return an error, so it unwinds with this value.
#[derive(Debug)]
pub(in crate::convert) struct TooComplex(&'static str);

impl std::fmt::Display for TooComplex {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.0)
    }
}

fn stop(reason: &'static str) -> ! {
    std::panic::resume_unwind(Box::new(TooComplex(reason)))
}

/// What the pages of one file share.
#[derive(Default)]
pub(super) struct DrawingBudget {
    marks: usize,
    /// The thickness of the strokes of each glyph that has been measured.
    stems: FxHashMap<u128, f64>,
}

/// A glyph where it is drawn.
#[derive(Clone)]
pub(super) struct DrawnGlyph {
    pub text: String,
    pub origin: Point,
    /// The direction of writing, with a length of 1.
    pub direction: Vec2,
    pub width: f64,
    pub size: f64,
    pub weight: GlyphWeight,
    /// How many spaces were drawn right after the glyph.
    pub spaces_after: u8,
    /// Whether the glyph is marked as a watermark, or is large and faint as one is.
    pub is_watermark: bool,
}

#[derive(Clone, Copy)]
pub(super) enum GlyphWeight {
    Regular,
    Bold,
    /// The font does not say, and the glyph's strokes have this thickness.
    Stem(f64),
}

#[derive(Default)]
pub(super) struct PageMarks {
    pub size: Size,
    pub glyphs: Vec<DrawnGlyph>,
    pub lines: Vec<Line>,
    /// The filled rectangles that are not lines, such as the shading of rows.
    pub shades: Vec<Rect>,
    pub curves: usize,
    pub pictures: usize,
    pub picture_area: f64,
    pub has_unusable_font: bool,
}

/// A stretch of a page that is tagged.
struct MarkedContent {
    first_glyph: usize,
    /// The text that the glyphs stand for, if it is given.
    actual_text: Option<String>,
    is_watermark: bool,
}

struct MarkCollector<'b> {
    marks: PageMarks,
    budget: &'b mut DrawingBudget,
    marked: Vec<MarkedContent>,
    /// The opacity of each open transparency group.
    opacities: Vec<f32>,
    clips: Vec<Rect>,
}

impl PageMarks {
    pub fn of<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>, budget: &mut DrawingBudget) -> Self {
        let (width, height) = page.render_dimensions();
        let size = Size::new(width.into(), height.into());
        let has_unusable_font = Arc::new(AtomicBool::new(false));
        let flag = has_unusable_font.clone();
        let warning_sink = Arc::new(move |warning| {
            flag.fetch_or(matches!(warning, InterpreterWarning::UnsupportedFont), Ordering::Relaxed);
        });
        let settings = InterpreterSettings { warning_sink, ..InterpreterSettings::default() };
        let mut context =
            Context::new(page.initial_transform(true).to_kurbo(), size.to_rect(), cache, page.xref(), settings);
        let marks = Self { size, ..Self::default() };
        let mut collector =
            MarkCollector { marks, budget, marked: Vec::new(), opacities: Vec::new(), clips: Vec::new() };
        interpret_page(page, &mut context, &mut collector);
        Self { has_unusable_font: has_unusable_font.load(Ordering::Relaxed), ..collector.marks }
    }
}

impl MarkCollector<'_> {
    fn spend(&mut self, marks: usize) {
        self.budget.marks += marks;
        if self.budget.marks > MAX_MARKS || self.marks.glyphs.len() > MAX_GLYPHS_ON_PAGE {
            stop(
                "it draws more than 30 million marks, or more than 200,000 characters on one page; leave out its largest drawings",
            );
        }
    }

    fn visible_area(&self) -> Rect {
        self.clips.last().copied().unwrap_or_else(|| self.marks.size.to_rect())
    }

    fn weight_of(&mut self, glyph: &OutlineGlyph) -> GlyphWeight {
        let Some(font) = glyph.font_data() else {
            let measure = || {
                let outline = glyph.outline();
                2.0 * outline.area().abs() / outline.perimeter(1.0).max(1.0)
            };
            return GlyphWeight::Stem(*self.budget.stems.entry(glyph.identifier().cache_key()).or_insert_with(measure));
        };
        let name = font.postscript_name.unwrap_or_default().to_ascii_lowercase();
        let is_bold = ["bold", "black", "heavy", "demi"].iter().any(|word| name.contains(word));
        if is_bold { GlyphWeight::Bold } else { GlyphWeight::Regular }
    }

    fn is_faint(&self, paint: &Paint<'_>) -> bool {
        let Paint::Color(color) = paint else { return false };
        let [red, green, blue, alpha] = color.to_rgba().to_rgba8();
        let opacity = self.opacities.iter().product::<f32>() * f32::from(alpha) / 255.0;
        // White is not faint: it is written on a dark background.
        opacity < 0.5 || [red, green, blue].iter().all(|part| (185..250).contains(part))
    }

    fn add_line(&mut self, line: Line) {
        // Only the part inside the clip is seen. Browsers draw the borders of a long table past the end of the page.
        let area = self.visible_area().inflate(1.0, 1.0);
        let bounds = line.bounding_box();
        if bounds.width().min(bounds.height()) < 1.0 && bounds.overlaps(area) {
            let seen = bounds.intersect(area);
            self.marks.lines.push(Line::new((seen.x0, seen.y0), (seen.x1, seen.y1)));
        }
    }

    /// Adds a filled shape if it is thin, since many programs draw lines as narrow rectangles.
    fn add_filled(&mut self, shape: Rect) {
        let center = shape.center();
        match (shape.width() <= MAX_RULE_THICKNESS, shape.height() <= MAX_RULE_THICKNESS) {
            (true, false) => self.add_line(Line::new((center.x, shape.y0), (center.x, shape.y1))),
            (false, true) => self.add_line(Line::new((shape.x0, center.y), (shape.x1, center.y))),
            _ => {}
        }
    }
}

impl<'a> Device<'a> for MarkCollector<'_> {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        self.spend(run.glyphs().len());
        let is_faint = self.is_faint(&props.paint);
        let is_marked = self.marked.iter().any(|marked| marked.is_watermark);
        let mut run_weight = None;
        for glyph in run.glyphs() {
            let text = glyph.as_unicode().map_or_else(|| UNKNOWN.into(), ordinary_text);
            if text.trim().is_empty() {
                if let Some(last) = self.marks.glyphs.last_mut().filter(|_| !text.is_empty()) {
                    last.spaces_after = last.spaces_after.saturating_add(1);
                }
                continue;
            }
            let (advance, weight) = match (&**glyph, run_weight) {
                (Glyph::Type3(glyph), _) => (glyph.advance_width(), GlyphWeight::Regular),
                (Glyph::Outline(glyph), Some(weight @ (GlyphWeight::Bold | GlyphWeight::Regular))) => {
                    (glyph.advance_width(), weight)
                }
                (Glyph::Outline(glyph), _) => (glyph.advance_width(), self.weight_of(glyph)),
            };
            run_weight = Some(weight);
            let transform = props.transform * glyph.transform();
            let origin = transform * Point::ZERO;
            let along = transform * Point::new(UNITS, 0.0) - origin;
            let up = transform * Point::new(0.0, UNITS) - origin;
            let mut size = along.cross(up).abs() / along.length();
            let mut width = f64::from(advance.unwrap_or(500.0)) / UNITS * along.length();
            let mut direction = along.normalize();
            if matches!(**glyph, Glyph::Type3(_)) && !(0.15..2.5).contains(&(width / size)) {
                // A Type 3 font can have any scale of its own, so its nominal size may mean nothing.
                size = width * if text.is_ascii() { 2.0 } else { 1.0 };
            }
            if run.writing_mode() == WritingMode::Vertical {
                direction = -up.normalize();
                width = size;
            }
            let middle = origin + direction * (width / 2.0) + up.normalize() * (size / 3.0);
            if size > 0.5 && width.is_finite() && self.visible_area().inflate(size / 2.0, size / 2.0).contains(middle) {
                let is_watermark = is_marked || is_faint && size >= 24.0;
                self.marks.glyphs.push(DrawnGlyph {
                    text,
                    origin,
                    direction,
                    width,
                    size,
                    weight,
                    spaces_after: 0,
                    is_watermark,
                });
            }
        }
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        self.spend(1);
        let path = props.transform * path.clone();
        self.marks.curves += path.segments().filter(|segment| !matches!(segment, PathSeg::Line(_))).count();
        if matches!(mode, DrawMode::Stroke(_) | DrawMode::FillAndStroke(..)) {
            path.segments().filter_map(|segment| segment.as_line()).for_each(|line| self.add_line(line));
            return;
        }
        let subpaths = path.elements().chunk_by(|_, next| !matches!(next, PathEl::MoveTo(_)));
        let shapes: Vec<Rect> = subpaths.filter(|part| part.len() > 2).map(|part| part.bounding_box()).collect();
        match shapes[..] {
            // A border can also be a rectangle with a slightly smaller one cut out of it.
            [outer, inner]
                if outer.contains_rect(inner) && outer.width() - inner.width() <= 2.0 * MAX_RULE_THICKNESS =>
            {
                outer.path_segments(0.1).filter_map(|side| side.as_line()).for_each(|side| self.add_line(side));
            }
            _ => {
                let is_white =
                    matches!(&props.paint, Paint::Color(color) if color.to_rgba().to_rgba8()[..3] == [255; 3]);
                let is_shade = |shape: &&Rect| !is_white && shape.width().min(shape.height()) > MAX_RULE_THICKNESS;
                self.marks.shades.extend(shapes.iter().filter(is_shade));
                shapes.into_iter().for_each(|shape| self.add_filled(shape));
            }
        }
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        self.spend(1);
        let unit = props.transform * Affine::scale_non_uniform(image.width().into(), image.height().into());
        let area = unit.transform_rect_bbox(Rect::new(0.0, 0.0, 1.0, 1.0)).intersect(self.visible_area());
        self.add_filled(area);
        self.marks.pictures += usize::from(area.width().min(area.height()) > 20.0);
        self.marks.picture_area += area.area();
    }

    fn push_clip_path(&mut self, clip: &ClipPath) {
        // Starting a form costs far more than drawing a glyph.
        self.spend(10);
        if self.clips.len() >= MAX_CLIP_DEPTH
            && self.clips.iter().rev().take(MAX_CLIP_DEPTH).all(|open| *open == self.visible_area())
        {
            stop("its pages or forms have circular references");
        }
        self.clips.push(clip.path.bounding_box().intersect(self.visible_area()));
    }

    fn pop_clip(&mut self) {
        self.clips.pop();
    }

    fn push_transparency_group(&mut self, opacity: f32, _: Option<SoftMask<'a>>, _: BlendMode, _: bool, _: bool) {
        self.opacities.push(opacity);
    }

    fn pop_transparency_group(&mut self) {
        self.opacities.pop();
    }

    fn begin_marked_content(&mut self, tag: &[u8], properties: Option<&Dict<'_>>) {
        self.spend(1);
        let subtype = properties.and_then(|properties| properties.get::<Name<'_>>(b"Subtype"));
        let actual_text = properties.and_then(|properties| properties.get::<object::String<'_>>(b"ActualText"));
        let decode =
            |text: object::String<'_>| lopdf::decode_text_string(&lopdf::Object::string_literal(text.as_bytes())).ok();
        self.marked.push(MarkedContent {
            first_glyph: self.marks.glyphs.len(),
            actual_text: actual_text.and_then(decode),
            is_watermark: tag == b"Artifact" && subtype.is_some_and(|subtype| subtype.as_str() == "Watermark"),
        });
    }

    fn end_marked_content(&mut self) {
        let Some(MarkedContent { first_glyph, actual_text: Some(text), .. }) = self.marked.pop() else { return };
        let glyphs = &mut self.marks.glyphs;
        let (Some(first), Some(last)) = (glyphs.get(first_glyph), glyphs.last()) else { return };
        let span = last.origin - first.origin;
        // The replacement takes the place of its glyphs, which is possible only if they are on one line.
        if span.cross(first.direction).abs() < first.size / 2.0 {
            let text = ordinary_text(BfString::String(text)).trim().to_owned();
            let width = span.dot(first.direction) + last.width;
            let replacement = DrawnGlyph { text, width, spaces_after: last.spaces_after, ..first.clone() };
            glyphs.truncate(first_glyph);
            match glyphs.last_mut() {
                Some(before) if replacement.text.is_empty() => {
                    before.spaces_after = before.spaces_after.saturating_add(1)
                }
                _ => glyphs.extend((!replacement.text.is_empty()).then_some(replacement)),
            }
        }
    }
}

/// Replaces the characters that only look like the intended ones, and that a search would therefore miss: ligatures,
/// the radicals that fonts share with ideographs (⽉ for 月), and the private codes of symbol fonts.
fn ordinary_text(text: BfString) -> String {
    const RADICALS: &str = "⺠民⻅见⻆角⻉贝⻋车⻓长⻔门⻘青⻙韦⻚页⻛风⻜飞⻝食⻢马⻣骨⻤鬼⻥鱼⻦鸟⻧卤⻨麦⻩黄⻬齐⻮齿⻰龙⻳龟⻄西⻁虎⺟母⺎兀⼾户";
    let text = match text {
        BfString::Char(character) => character.to_string(),
        BfString::String(text) => text,
    };
    let mut ordinary = String::new();
    for character in text.chars() {
        match character {
            '\u{2E80}'..='\u{2FDF}' | '\u{F900}'..='\u{FB06}' => {
                match RADICALS.split_once(character).filter(|_| character < '\u{3000}') {
                    Some((_, rest)) => ordinary.extend(rest.chars().next()),
                    None => ordinary.extend(character.nfkc()),
                }
            }
            '\u{F0FC}' => ordinary.push('✓'),
            '\u{F0FB}' => ordinary.push('✗'),
            '\u{F0B7}' | '\u{F0A7}' | '\u{F06C}' | '\u{F06E}' | '\u{F075}' | '\u{F076}' | '\u{F0D8}' => {
                ordinary.push('•')
            }
            '\u{F0FE}' => ordinary.push('☑'),
            '\u{F0FD}' => ordinary.push('☒'),
            '\u{F0A8}' => ordinary.push('☐'),
            '\u{F020}' => ordinary.push(' '),
            '\u{AD}' => ordinary.push('-'),
            '\u{200B}' | '\u{FEFF}' => {}
            _ if character.is_control() && !character.is_whitespace() => ordinary.push_str(UNKNOWN),
            _ => ordinary.push(character),
        }
    }
    ordinary
}

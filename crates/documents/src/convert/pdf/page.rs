//! Turns the marks of one page into upright fragments and ruled tables.

use std::f64::consts::FRAC_PI_2;

use hayro_interpret::kurbo::{Affine, Rect, Shape, Size, Vec2};

use super::device::{BOLD_WEIGHT, DrawnGlyph, GlyphWeight, PageMarks};
use super::fragment::{Fragment, Letter, fragments};
use super::ruled::take_ruled_tables;
use super::rules::PageRules;
use super::table::PlacedTable;

/// Text that is turned further than this from a right angle, in radians, is slanted as a watermark is.
const MAX_SKEW: f64 = 0.1;
/// The fewest dots in a row that are a leader. An ellipsis has up to six.
const MIN_LEADER: usize = 7;
/// The most of a watermark's glyphs that are kept to name it.
const WATERMARK_SAMPLE: usize = 40;

/// The text of a page that runs in one direction.
pub(super) struct TextLayer {
    pub size: Size,
    pub fragments: Vec<Fragment>,
    pub tables: Vec<PlacedTable>,
    pub rules: PageRules,
}

pub(super) struct PageText {
    pub number: usize,
    /// The text in the direction that most of the page has, followed by that in any other direction.
    pub layers: Vec<TextLayer>,
}

impl PageText {
    /// Returns the text of a page, and the start of any watermark that was left out.
    pub fn of(number: usize, mut marks: PageMarks) -> (Self, String) {
        let usual_stem = usual_stem(&marks.glyphs);
        let mut by_turn = <[Vec<DrawnGlyph>; 4]>::default();
        let mut watermark = Vec::new();
        for glyph in without_leaders(std::mem::take(&mut marks.glyphs)) {
            let turns = glyph.direction.angle() / FRAC_PI_2;
            match (turns - turns.round()).abs() * FRAC_PI_2 > MAX_SKEW || glyph.is_watermark {
                true => watermark.push(glyph),
                false => by_turn[(turns.round() as i32).rem_euclid(4) as usize].push(glyph),
            }
        }
        let mut turns = [0, 1, 2, 3];
        turns.sort_by_key(|&turn| std::cmp::Reverse(by_turn[turn].len()));
        let mut layers = Vec::new();
        for turn in turns {
            let glyphs = std::mem::take(&mut by_turn[turn]);
            if glyphs.is_empty() && !layers.is_empty() {
                continue;
            }
            let (upright, size) = upright_transform(turn, marks.size);
            let mut letters = without_overprints(letters(&glyphs, upright, usual_stem));
            let lines = marks.lines.iter().map(|line| upright * *line);
            let mut rules = PageRules::of(lines.filter(|line| !strike_through(line.bounding_box(), &mut letters)));
            // A narrow column often has its label turned on its side.
            let mut take_turned = |cell: Rect| -> String {
                let inside = |glyph: &mut DrawnGlyph| {
                    cell.contains(upright * (glyph.origin + glyph.direction * (glyph.width / 2.0)))
                };
                by_turn.iter_mut().map(|others| text_in_order(&Vec::from_iter(others.extract_if(.., inside)))).collect()
            };
            let tables = take_ruled_tables(&rules, &mut letters, number, size.height, &mut take_turned);
            rules
                .add_shade_edges(&Vec::from_iter(marks.shades.iter().map(|shade| upright.transform_rect_bbox(*shade))));
            let fragments =
                fragments(&letters).into_iter().flat_map(|fragment| cut_at_walls(fragment, &rules)).collect();
            layers.push(TextLayer { size, fragments, tables, rules });
        }
        (Self { number, layers }, text_in_order(&watermark[..watermark.len().min(WATERMARK_SAMPLE)]))
    }
}

/// Removes the rows of dots that lead the eye from a label to its number.
fn without_leaders(mut glyphs: Vec<DrawnGlyph>) -> Vec<DrawnGlyph> {
    let is_dot = |glyph: &DrawnGlyph| [".", "·", "…"].contains(&glyph.text.trim());
    let runs =
        glyphs.chunk_by(|a, b| is_dot(a) && is_dot(b) && (b.origin - a.origin).cross(a.direction).abs() < a.size);
    let mut keeps =
        Vec::from_iter(runs.flat_map(|run| std::iter::repeat_n(run.len() < MIN_LEADER, run.len()))).into_iter();
    glyphs.retain(|_| keeps.next().unwrap_or(true));
    glyphs
}

/// If a line runs through the middle of some letters, from the first to the last, puts `~~` around them and returns
/// true. `letters` are sorted from left to right.
fn strike_through(line: Rect, letters: &mut [Letter]) -> bool {
    const REACH: f64 = 3.0;
    let is_crossed = |letter: &Letter| (0.18..0.48).contains(&((letter.baseline - line.y0) / letter.size));
    let start = letters.partition_point(|letter| letter.left < line.x0 - REACH);
    let mut at_start = letters[start..].iter().take_while(|letter| letter.left < line.x0 + REACH);
    if line.height() > 1.0 || !at_start.any(is_crossed) {
        return false;
    }
    let inside = letters[start..].iter_mut().take_while(|letter| letter.middle().0 < line.x1);
    let mut crossed: Vec<&mut Letter> = inside.filter(|letter| is_crossed(letter)).collect();
    let is_unbroken = crossed.windows(2).all(|pair| pair[1].left - pair[0].right < pair[0].size);
    let [first, .., last] = &mut crossed[..] else { return false };
    let is_struck = is_unbroken && (last.right - line.x1).abs() < REACH + 0.3 * last.size;
    if is_struck && !first.text.starts_with("~~") {
        first.text.insert_str(0, "~~");
        last.text.push_str("~~");
    }
    is_struck
}

/// Cuts a fragment at each space that a vertical line runs through.
fn cut_at_walls(mut fragment: Fragment, rules: &PageRules) -> Vec<Fragment> {
    let mut parts = Vec::new();
    for x in rules.walls_at(fragment.baseline - 0.3 * fragment.size) {
        if let Some(space) = fragment.spaces.iter().position(|&(_, from, to)| (from..to).contains(&x)) {
            let rest = fragment.split_off(space);
            parts.push(std::mem::replace(&mut fragment, rest));
        }
    }
    parts.push(fragment);
    parts
}

/// Returns the transform that makes text upright when it is turned by quarter turns, and the page's size after it.
fn upright_transform(turns: usize, size: Size) -> (Affine, Size) {
    let rotation = Affine::rotate(-(turns as f64) * FRAC_PI_2);
    let bounds = rotation.transform_rect_bbox(size.to_rect());
    (rotation.then_translate(Vec2::new(-bounds.x0, -bounds.y0)), bounds.size())
}

/// Returns the median thickness of the glyphs whose fonts do not state a weight.
fn usual_stem(glyphs: &[DrawnGlyph]) -> f64 {
    let stem = |glyph: &DrawnGlyph| if let GlyphWeight::Stem(stem) = glyph.weight { Some(stem) } else { None };
    let mut stems: Vec<f64> = glyphs.iter().filter_map(stem).filter(|stem| *stem > 0.0).collect();
    stems.sort_by(f64::total_cmp);
    stems.get(stems.len() / 2).copied().unwrap_or(1.0)
}

/// Returns the glyphs as upright letters, sorted from left to right.
fn letters(glyphs: &[DrawnGlyph], upright: Affine, usual_stem: f64) -> Vec<Letter> {
    let letter = |(order, glyph): (usize, &DrawnGlyph)| {
        let origin = upright * glyph.origin;
        Letter {
            text: glyph.text.clone(),
            left: origin.x,
            right: origin.x + glyph.width.max(0.0),
            baseline: origin.y,
            size: glyph.size,
            weight: match glyph.weight {
                GlyphWeight::Regular => 1.0,
                GlyphWeight::Bold => BOLD_WEIGHT,
                GlyphWeight::Stem(stem) => (stem / usual_stem).min(BOLD_WEIGHT + 0.15),
            },
            spaces_after: glyph.spaces_after,
            order,
        }
    };
    let mut letters: Vec<Letter> = glyphs.iter().enumerate().map(letter).collect();
    letters.sort_by(|a, b| a.left.total_cmp(&b.left));
    letters
}

/// Keeps one of each set of equal letters in nearly the same place. Printing text several times makes it look bold.
fn without_overprints(letters: Vec<Letter>) -> Vec<Letter> {
    let mut kept = Vec::<Letter>::with_capacity(letters.len());
    for letter in letters {
        let reach = (0.15 * letter.size).min(0.45 * (letter.right - letter.left));
        let near = kept.iter_mut().rev().take_while(|other| letter.left - other.left <= reach);
        let mut copies = near.filter(|other| {
            (other.baseline - letter.baseline).abs() <= 0.15 * letter.size && other.text == letter.text
        });
        match copies.next() {
            Some(original) => {
                original.weight = BOLD_WEIGHT;
                original.order = original.order.min(letter.order);
                original.spaces_after = original.spaces_after.max(letter.spaces_after);
            }
            None => kept.push(letter),
        }
    }
    kept
}

/// Returns the text of glyphs in the order in which they were drawn.
fn text_in_order(glyphs: &[DrawnGlyph]) -> String {
    let mut text = String::new();
    let mut last = None::<&DrawnGlyph>;
    for glyph in glyphs {
        let is_apart = |last: &DrawnGlyph| (glyph.origin - last.origin).length() > last.width + 0.2 * last.size;
        if last.is_some_and(|last| last.spaces_after > 0 || is_apart(last) && last.text.is_ascii()) {
            text.push(' ');
        }
        text += &glyph.text;
        last = Some(glyph);
    }
    text
}

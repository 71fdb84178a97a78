//! Joins the strokes of a page into whole ruled lines, and groups the lines that touch.

use hayro_interpret::kurbo::{Line, Rect, Shape};

/// Lines this close together are one line, and lines this close to each other touch.
pub(super) const SNAP: f64 = 3.0;
/// A page with more lines than this in one direction is a drawing, and is not searched for grids.
const MAX_RULES: usize = 2_000;

/// A horizontal or vertical line.
#[derive(Clone, Copy)]
pub(super) struct Rule {
    /// The y of a horizontal line, or the x of a vertical one.
    pub at: f64,
    pub from: f64,
    pub to: f64,
}

impl Rule {
    pub fn covers(&self, position: f64) -> bool {
        self.from <= position && position <= self.to
    }

    fn reaches(&self, position: f64) -> bool {
        self.from - SNAP <= position && position <= self.to + SNAP
    }
}

#[derive(Default)]
pub(super) struct PageRules {
    /// The horizontal lines, from top to bottom.
    pub across: Vec<Rule>,
    /// The vertical lines, from left to right.
    pub down: Vec<Rule>,
}

impl PageRules {
    pub fn of(lines: impl Iterator<Item = Line>) -> Self {
        let mut rules = Self::default();
        for bounds in lines.map(|line| line.bounding_box()) {
            match bounds.width() > bounds.height() {
                true => rules.across.push(Rule { at: bounds.y0, from: bounds.x0, to: bounds.x1 }),
                false => rules.down.push(Rule { at: bounds.x0, from: bounds.y0, to: bounds.y1 }),
            }
        }
        let joined = Self { across: join(rules.across), down: join(rules.down) };
        if joined.across.len().max(joined.down.len()) > MAX_RULES { Self::default() } else { joined }
    }

    /// Adds the top and bottom edges of shaded areas, which divide the rows of a striped table as lines would.
    pub fn add_shade_edges(&mut self, shades: &[Rect]) {
        let edges = |y: fn(&Rect) -> f64| {
            join(shades.iter().map(|shade| Rule { at: y(shade), from: shade.x0, to: shade.x1 }).collect())
        };
        let tops = edges(|shade| shade.y0);
        let bottoms = edges(|shade| shade.y1);
        if tops.len() > MAX_RULES {
            return;
        }
        // Where one shade ends and the next begins, no edge is seen.
        for (own, others) in [(&tops, &bottoms), (&bottoms, &tops)] {
            let is_covered = |edge: &Rule| {
                others.iter().any(|other| (other.at - edge.at).abs() < 1.0 && other.covers((edge.from + edge.to) / 2.0))
            };
            self.across.extend(own.iter().filter(|edge| !is_covered(edge)));
        }
        self.across.sort_by(|a, b| a.at.total_cmp(&b.at));
    }

    /// Returns the x of each vertical line that passes a height, from left to right.
    pub fn walls_at(&self, y: f64) -> impl Iterator<Item = f64> {
        self.down.iter().filter(move |rule| rule.covers(y)).map(|rule| rule.at)
    }

    /// Returns the sets of lines that touch each other. Each has lines in both directions.
    pub fn grids(&self) -> Vec<Self> {
        let mut across = self.across.clone();
        let mut down = self.down.clone();
        let touch = |a: &Rule, b: &Rule| a.reaches(b.at) && b.reaches(a.at);
        let mut grids = Vec::new();
        while let Some(first) = down.pop() {
            let mut grid = Self { across: Vec::new(), down: vec![first] };
            let mut done_across = 0;
            let mut done_down = 0;
            while done_down < grid.down.len() {
                grid.across.extend(
                    across.extract_if(.., |rule| grid.down[done_down..].iter().any(|other| touch(rule, other))),
                );
                done_down = grid.down.len();
                grid.down.extend(
                    down.extract_if(.., |rule| grid.across[done_across..].iter().any(|other| touch(rule, other))),
                );
                done_across = grid.across.len();
            }
            grids.extend((!grid.across.is_empty()).then_some(grid));
        }
        grids
    }
}

/// Joins the pieces that lie on one line and touch.
fn join(mut pieces: Vec<Rule>) -> Vec<Rule> {
    pieces.sort_by(|a, b| a.at.total_cmp(&b.at));
    let mut joined = Vec::<Rule>::new();
    let mut rest = &mut pieces[..];
    while let Some(at) = rest.first().map(|first| first.at) {
        let (line, others) = rest.split_at_mut(rest.partition_point(|piece| piece.at <= at + SNAP).max(1));
        rest = others;
        line.sort_by(|a, b| a.from.total_cmp(&b.from));
        let first = joined.len();
        for piece in line {
            match joined[first..].last_mut().filter(|last| piece.from <= last.to + SNAP) {
                Some(last) => last.to = last.to.max(piece.to),
                None => joined.push(Rule { at, ..*piece }),
            }
        }
    }
    joined.retain(|rule| rule.to - rule.from > 2.0 * SNAP);
    joined
}

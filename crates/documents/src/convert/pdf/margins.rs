//! Removes running headers, running footers and page numbers.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use regex::Regex;

use super::fragment::{Fragment, into_rows, join_row};
use super::page::{PageText, TextLayer};
use crate::cell::is_number;
use crate::convert::content::TextLook;

/// The share of a page's height, at its top and at its foot, in which running lines are looked for.
const MARGIN: f64 = 0.14;
/// A line this close to the edge of the page is outside any usual margin of the body, in points.
const OUTER_EDGE: f64 = 27.0;
/// The most running lines at the top of a page, and at its foot.
const MAX_LINES: usize = 4;

static NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new("[0-9]+").expect("the pattern is valid"));
static PAGE_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let chinese = r"第 ?[0-9]+ ?[页頁][ ,，/]*(共 ?[0-9]+ ?[页頁])?|共 ?[0-9]+ ?[页頁][ ,，/]*第 ?[0-9]+ ?[页頁]";
    let english = r"(?i:page) ?[0-9]+( ?(of|/) ?[0-9]+)?|[-–—] ?[0-9]{1,4} ?[-–—]|[0-9]{1,4} ?(/|of) ?[0-9]{1,4}";
    Regex::new(&format!("^({chinese}|{english})$")).expect("the pattern is valid")
});
/// The date that a browser prints at the top of each page, and the address and page number that it prints at the foot.
static BROWSER_LINE: LazyLock<Regex> = LazyLock::new(|| {
    let date = r"[0-9]{1,4}[/.][0-9]{1,2}[/.][0-9]{1,4},? ?(上午|下午)?[0-9]{1,2}:[0-9]{2}\b.*";
    Regex::new(&format!(r"^({date}|(https?|file)://\S+ [0-9]+/[0-9]+)$")).expect("the pattern is valid")
});

/// A line near the edge of a page.
struct MarginLine {
    page: usize,
    is_at_top: bool,
    line: Fragment,
    /// The distance from the nearer edge of the page.
    depth: f64,
    /// Whether white space or a smaller font sets the line off from the next one towards the middle of the page.
    is_set_off: bool,
    /// Whether the line has the cells of a table's row.
    is_row: bool,
    is_centred: bool,
}

/// Removes the lines that recur in the margins, and returns their texts without those that are only page numbers.
pub(super) fn remove_running_lines(pages: &mut [PageText]) -> Vec<String> {
    let all = pages.iter().flat_map(|page| &page.layers[0].fragments);
    let body = TextLook::of_body(all.map(|fragment| (fragment.look(), fragment.text.chars().count())));
    let edges: Vec<Vec<MarginLine>> =
        pages.iter().enumerate().flat_map(|(at, page)| margin_lines(at, &page.layers[0])).collect();
    let mut by_pattern = HashMap::<(bool, String), Vec<&MarginLine>>::new();
    let pattern =
        |line: &MarginLine| (line.is_at_top, NUMBER.replace_all(&line.line.text.replace(' ', ""), "#").into_owned());
    edges.iter().flatten().for_each(|line| by_pattern.entry(pattern(line)).or_default().push(line));
    let page_count = pages.len();
    let is_running = |line: &&MarginLine| {
        let alike = &by_pattern[&pattern(line)];
        let near = &alike[alike.partition_point(|other| other.page + 4 < line.page)..];
        let recurrences =
            near.iter().take_while(|other| other.page <= line.page + 4).filter(|other| recurs(line, other)).count();
        let is_lone_number = line
            .line
            .text
            .parse::<usize>()
            .is_ok_and(|number| number == line.page + 1 || number < 1_000 && line.is_centred);
        let is_own_number = is_lone_number && line.is_set_off && !line.is_at_top;
        let is_heading = line.line.size > 1.15 * f64::from(body.size) && line.depth > 50.0;
        PAGE_NUMBER.is_match(&line.line.text) && line.is_set_off
            || is_own_number
            || line.depth < OUTER_EDGE && BROWSER_LINE.is_match(&line.line.text)
            || !is_heading
                && !line.is_row
                && !continues_sentence(line)
                && recurrences >= if page_count > 5 { 2 } else { 1 }
    };
    let mut removed = BTreeSet::new();
    for edge in &edges {
        // Running lines are the outermost ones, and there is space between them and the body.
        let running = &edge[..edge.iter().take_while(is_running).count()];
        for line in &running[..running.iter().rposition(|line| line.is_set_off).map_or(0, |last| last + 1)] {
            let is_on_line =
                |fragment: &Fragment| (fragment.baseline - line.line.baseline).abs() < 0.45 * line.line.size;
            pages[line.page].layers[0].fragments.retain(|fragment| !is_on_line(fragment));
            if !PAGE_NUMBER.is_match(&line.line.text) && !is_number(&line.line.text) {
                removed.insert(format!("“{}”", jineng_text::clip(&NUMBER.replace_all(&line.line.text, "#"), 40)));
            }
        }
    }
    Vec::from_iter(removed)
}

/// Returns whether a line at the top is the rest of a sentence. In repetitive text, such a line can recur by chance.
fn continues_sentence(line: &MarginLine) -> bool {
    line.is_at_top && line.line.text.starts_with(char::is_lowercase) && line.line.text.split(' ').count() > 8
}

/// Returns the lines in the top margin and those in the bottom margin, each from the edge inwards.
fn margin_lines(page: usize, layer: &TextLayer) -> [Vec<MarginLine>; 2] {
    let rows = into_rows(layer.fragments.clone());
    [true, false].map(|is_at_top| {
        let depth = |y: f64| if is_at_top { y } else { layer.size.height - y };
        let mut inwards: Vec<&Vec<Fragment>> = rows.iter().collect();
        if !is_at_top {
            inwards.reverse();
        }
        let nearest_table =
            layer.tables.iter().map(|table| depth(table.top).min(depth(table.bottom))).fold(f64::MAX, f64::min);
        let pitch = |at: usize| inwards.get(at + 1).map(|next| (next[0].baseline - inwards[at][0].baseline).abs());
        let line = |at: usize| {
            let line = join_row(inwards[at]);
            let own_depth = depth(line.baseline);
            let is_before_table = inwards.get(at + 1).is_none_or(|next| depth(next[0].baseline) > nearest_table);
            let gap = pitch(at).unwrap_or(f64::MAX);
            let is_apart = gap > 1.7 * line.size
                && (gap > 3.5 * line.size || pitch(at + 1).is_none_or(|next| gap > 1.2 * next.min(2.0 * line.size)));
            // A header that a table repeats on each page has the same cells as the row below it.
            let is_row = inwards[at].len() > 1
                && gap < 3.0 * line.size
                && inwards[at + 1].len() >= inwards[at].len()
                && (inwards[at].len() > 2 || inwards[at + 1].iter().any(|cell| is_number(&cell.text)));
            let is_smaller = inwards.get(at + 1).is_some_and(|next| line.size < 0.8 * next[0].size);
            let is_centred = (line.center() - layer.size.width / 2.0).abs() < 2.0 * line.size;
            let is_in_margin = own_depth < (MARGIN * layer.size.height).min(nearest_table);
            is_in_margin.then_some(MarginLine {
                page,
                is_at_top,
                depth: own_depth,
                is_set_off: is_apart || is_before_table || own_depth < OUTER_EDGE || is_smaller,
                is_row,
                is_centred,
                line,
            })
        };
        (0..inwards.len().min(MAX_LINES)).map_while(line).collect()
    })
}

/// Returns true if two lines with the same words are the same running line on different pages. Their numbers must be
/// equal or count the pages, because rows of a table also differ only in their numbers.
fn recurs(a: &MarginLine, b: &MarginLine) -> bool {
    let numbers = |line: &MarginLine| {
        Vec::from_iter(NUMBER.find_iter(&line.line.text).map(|found| found.as_str().parse::<i64>().unwrap_or(0)))
    };
    let pages_apart = b.page as i64 - a.page as i64;
    pages_apart != 0
        && (a.depth - b.depth).abs() < a.line.size
        && numbers(a).into_iter().zip(numbers(b)).all(|(a, b)| a == b || b - a == pages_apart)
}

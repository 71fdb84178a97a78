//! Picks the lines of a passage that answer a request, and shortens long ones around their matches.

use std::collections::BTreeSet;

use jineng_documents::list_marker;
use jineng_route::{SoughtTerm, passage_terms};
use jineng_text::clip;

use crate::index::passage::Passage;

/// The most matching lines that are shown for one passage.
const MAX_LINES: usize = 4;
/// The most characters that are shown of one line. A table's row is cut only if it is far longer.
const MAX_LINE: usize = 200;
const MAX_ROW: usize = 600;

/// Returns the lines to show, with the caption and header of any table that they are in. If more lines match than are
/// shown, the last one says so.
pub(super) fn best_lines(passage: &Passage, terms: &[SoughtTerm]) -> Vec<String> {
    let lines: Vec<&str> = passage.text.lines().collect();
    let table_of = |line: usize| passage.tables.iter().find(|table| (table.lines.0..=table.lines.1).contains(&line));
    let is_label = |at: usize| table_of(at).is_some_and(|table| table.labels.iter().any(|label| label == lines[at]));
    let content: Vec<usize> =
        (0..lines.len()).filter(|&at| lines[at].contains(char::is_alphanumeric) && !is_label(at)).collect();
    let texts: Vec<&str> = content.iter().map(|&at| lines[at]).collect();
    let (chosen, others) = cover(&texts, terms, MAX_LINES);
    let mut shown = Vec::<String>::new();
    let mut labelled = None;
    for at in with_context(&texts, chosen).into_iter().map(|index| content[index]) {
        let table = table_of(at);
        if let Some(table) = table.filter(|table| labelled.replace(table.lines) != Some(table.lines)) {
            let is_new = |label: &&String| !label.is_empty() && shown.last() != Some(label);
            shown.extend(Vec::from_iter(
                table.labels.iter().filter(is_new).map(|label| clip(label, MAX_ROW).into_owned()),
            ));
        }
        shown.push(if table.is_some() {
            clip(lines[at], MAX_ROW).into_owned()
        } else {
            shorten(lines[at].trim(), terms)
        });
    }
    match others {
        0 => {}
        1 => shown.push("(1 more line here matches)".into()),
        _ => shown.push(format!("({others} more lines here match)")),
    }
    shown
}

/// Adds the lines without which a chosen line could be misread: the one that introduces its list, and a next one that
/// makes an exception.
fn with_context(texts: &[&str], chosen: Vec<usize>) -> BTreeSet<usize> {
    const EXCEPTIONS: [&str; 18] = [
        "但",
        "不过",
        "除",
        "注",
        "上述",
        "前述",
        "前款",
        "以上",
        "其中",
        "however",
        "but ",
        "except",
        "unless",
        "note",
        "this ",
        "these ",
        "it does not",
        "provided",
    ];
    let is_item = |at: &usize| list_marker(texts[*at].trim_start()).is_some_and(|marker| !marker.starts_with('第'));
    let introduces = |at: &usize| texts[*at].trim_end_matches(['*', ' ']).ends_with([':', '：']);
    let is_exception = |at: &usize| {
        let start =
            texts.get(*at).map(|text| clip(text.trim_start_matches(['*', '>', '(', '（', ' ']), 20).to_lowercase());
        start.is_some_and(|start| EXCEPTIONS.iter().any(|word| start.starts_with(word)))
    };
    let context = |at: usize| {
        let lead_in = match is_item(&at) {
            true => (0..at).rev().find(|above| introduces(above) || !is_item(above)),
            false => at.checked_sub(1).filter(introduces),
        };
        [lead_in, Some(at), Some(at + 1).filter(is_exception)]
    };
    chosen.into_iter().flat_map(context).flatten().collect()
}

/// Chooses up to `limit` of `texts`. Each choice is the one that adds the most of the request that is not yet covered.
/// Returns the chosen indices in order, and how many other texts match as well as a chosen one.
fn cover(texts: &[&str], terms: &[SoughtTerm], limit: usize) -> (Vec<usize>, usize) {
    let has: Vec<Vec<bool>> = texts
        .iter()
        .map(|text| {
            let own = passage_terms("", text);
            terms.iter().map(|sought| sought.is_decisive && own.iter().any(|(term, _)| *term == sought.term)).collect()
        })
        .collect();
    let weight = |at: usize, covered: &[bool]| {
        (0..terms.len()).filter(|&term| has[at][term] && !covered[term]).map(|term| terms[term].weight).sum::<f32>()
    };
    let mut covered = vec![false; terms.len()];
    let scores: Vec<f32> = (0..texts.len()).map(|at| weight(at, &covered)).collect();
    let best = scores.iter().copied().fold(0.0, f32::max);
    if best == 0.0 {
        return (Vec::from_iter(0..texts.len().min(2)), 0);
    }
    let mut chosen = Vec::new();
    while chosen.len() < limit
        && let Some(at) = (0..texts.len()).rev().max_by(|&a, &b| weight(a, &covered).total_cmp(&weight(b, &covered)))
        && weight(at, &covered) > 0.2 * best
    {
        covered.iter_mut().zip(&has[at]).for_each(|(covered, has)| *covered |= has);
        chosen.push(at);
    }
    // Another line about the same thing may hold the exception to the first.
    let is_as_good = |at: &usize| {
        !chosen.contains(at) && (scores[*at] >= 0.8 * best || chosen.iter().any(|&other| has[other] == has[*at]))
    };
    let mut others: Vec<usize> = (0..texts.len()).filter(is_as_good).collect();
    chosen.extend(others.drain(..others.len().min(limit - chosen.len())));
    chosen.sort_unstable();
    (chosen, others.len())
}

/// Shortens a long line to the sentences that match, with `…` for what is left out.
fn shorten(line: &str, terms: &[SoughtTerm]) -> String {
    if line.chars().nth(MAX_LINE).is_none() {
        return line.to_owned();
    }
    let sentences = line.split_inclusive(['。', '！', '？', '；', ';']).flat_map(|part| part.split_inclusive(". "));
    let pieces: Vec<&str> = sentences.flat_map(cut_to_size).collect();
    let (mut chosen, _) = cover(&pieces, terms, 3);
    // The sentence after a match often qualifies it.
    let length: usize = chosen.iter().map(|&at| pieces[at].chars().count()).sum();
    chosen.extend(chosen.last().map(|last| last + 1).filter(|&next| next < pieces.len() && length < MAX_LINE));
    let mut text = String::new();
    let mut next = 0;
    for at in chosen {
        text.extend([if at > next { "… " } else { "" }, pieces[at]]);
        next = at + 1;
    }
    if next < pieces.len() { format!("{} …", text.trim_end()) } else { text }
}

/// Cuts a very long sentence into pieces, after a comma or a space if it has one.
fn cut_to_size(mut sentence: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    while let Some((limit, _)) = sentence.char_indices().nth(2 * MAX_LINE) {
        let pause = sentence[..limit].rmatch_indices(['，', '、', ',', ' ']).next();
        let (piece, rest) = sentence.split_at(pause.map_or(limit, |(at, mark)| at + mark.len()));
        pieces.push(piece);
        sentence = rest;
    }
    pieces.push(sentence);
    pieces
}

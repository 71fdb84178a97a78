//! Counts tokens and cuts text to a token budget, using the o200k vocabulary.
//!
//! The common estimate of four characters per token is not used, because it undercounts Chinese by about half.

use crate::vocabulary::count as count_piece;

/// Text is encoded in pieces of at most this many bytes, because the encoder's time is quadratic in the length of an
/// unbroken word.
const PIECE: usize = 2048;

/// Returns the number of tokens in `text`.
pub fn count(text: &str) -> usize {
    pieces(text).map(count_piece).sum()
}

/// Returns whether `text` has at most `budget` tokens. The time taken depends on the budget, not on the text's length.
pub fn fits(text: &str, budget: usize) -> bool {
    // No token is shorter than a byte, so short texts need not be counted.
    text.len() <= budget || whole_pieces(text, budget).0 == text.len()
}

/// Returns an upper bound on the number of tokens in `text`, which must already fit `budget`. Short texts are not
/// counted.
pub fn at_most(text: &str, budget: usize) -> usize {
    if text.len() <= budget { text.len() } else { count(text).min(budget) }
}

/// Returns the start of `text` that fits `budget`. It cuts at the end of a line, unless the first line is too long.
pub fn head(text: &str, budget: usize) -> &str {
    if text.len() <= budget {
        return text;
    }
    let (start, left) = whole_pieces(text, budget);
    let Some(piece) = pieces(&text[start..]).next() else { return text };
    let cuts: Vec<usize> = piece.char_indices().map(|(at, _)| at).collect();
    let within = cuts.partition_point(|&cut| count_piece(&piece[..cut]) <= left);
    let mut kept = &text[..start + cuts[within.saturating_sub(1)]];
    loop {
        kept = kept.rfind('\n').map_or(kept, |end| &kept[..=end]);
        // In rare cases, cutting a text increases its number of tokens, so the result is checked again.
        if fits(kept, budget) {
            return kept;
        }
        kept = &kept[..kept.floor_char_boundary(kept.len() - 1)];
    }
}

/// Returns the length in bytes of the whole pieces that fit the budget, and the number of tokens left over.
fn whole_pieces(text: &str, mut budget: usize) -> (usize, usize) {
    let mut end = 0;
    for piece in pieces(text) {
        let Some(left) = budget.checked_sub(count_piece(piece)) else { break };
        (end, budget) = (end + piece.len(), left);
    }
    (end, budget)
}

fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let most = text.floor_char_boundary(PIECE);
        let end = if most == text.len() { most } else { text[..most].rfind('\n').map_or(most, |at| at + 1) };
        let (piece, rest) = text.split_at(end);
        text = rest;
        (!piece.is_empty()).then_some(piece)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_head_is_whole_lines() {
        assert_eq!(count("one two\n"), 3);
        assert_eq!(head(&"one two\n".repeat(1000), 10), "one two\n".repeat(3));
    }

    #[test]
    fn a_single_huge_line_is_cut_inside() {
        let line = "保险".repeat(1_000_000);
        assert_eq!(head(&line, 50), "保险".repeat(50));
    }

    proptest! {
        #[test]
        fn the_head_stays_within_its_budget(text in "[a-c 保险é\n]{0,3000}", budget in 0..1500usize) {
            let kept = head(&text, budget);
            prop_assert!(text.starts_with(kept) && count(kept) <= budget);
            prop_assert_eq!(kept == text, fits(&text, budget));
        }
    }
}

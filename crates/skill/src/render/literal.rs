//! Recognises a `$1` that is not a placeholder: a price, a spreadsheet cell, or a variable in a piece of code.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// The number of bytes on each side of a `$1` that are examined to decide whether it is an amount.
const CONTEXT_BYTES: usize = 48;
const SHELLS: [&str; 9] = ["", "sh", "bash", "zsh", "shell", "console", "text", "markdown", "md"];

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

static AMOUNT_BEFORE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?:[A-Z~≈]|\s[-+]|\$[0-9][.,][0-9]+ ?(?:-|–|to) ?|",
        r"(?i:\b(?:costs?|costing|price[ds]?|fees?|pays?|paid|charges?|worth|spends?)|价格|售价|费用|收费|花费|只需|仅需)",
        r"(?: is| of| at| about| only| just| under| over| from|为|是|:|：)? ?)$",
    ))
});
static AMOUNT_AFTER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)^(?:[.,][0-9]|\+(?:\s|$)|[-–]\$?[0-9]+[.,0-9]| ?(?:美?元|万|亿)| [x×] [0-9]|",
        r"(?: ?/ ?| an? | per )(?:mo|month|yr|year|week|day|h|hr|hour|min|minute|user|seat|unit|item|gb|1?[km])\b|",
        r" ?/ ?[月年天次人]| (?:per|each|off|apiece|usd|dollars?|million|billion|trillion|fee|monthly)\b)",
    ))
});
/// Matches code that has its own `$1`: a command such as `awk` or `sed` up to its last option or quoted word, an awk
/// action, a regex replacement, a SQL clause, or a shell function.
static PROGRAM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"\b(?:[gmn]?awk|sed|perl|sh -c|bash -c)(?:[ \t]+(?:[^\s'"`|;]*(?:'[^']*'|"[^"\n]*")|-\S+|\w+=\S+|\\\n))+"#,
        r"|\{ ?printf? [^}\n]*\}|\.(?:replace|replaceAll|g?sub)\([^`\n]*\)|\b(?:WHERE|VALUES)\b[^`\n]*",
        r"|(?m:^[ \t]*(?:function +[\w-]+ *(?:\(\))?|[\w-]+ *\(\)) *\{(?:.*\}[ \t]*$|(?s:.*?)^[ \t]*\}))",
    ))
});

/// Returns whether the `$1` between these two texts looks like an amount of money or a spreadsheet cell.
pub(super) fn is_amount(before: &str, after: &str) -> bool {
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(CONTEXT_BYTES))..];
    AMOUNT_BEFORE.is_match(before) || AMOUNT_AFTER.is_match(&after[..after.floor_char_boundary(CONTEXT_BYTES)])
}

/// Returns whether the preceding code assigns to the variable `name`, as in `for file in *; do cat $file`.
pub(super) fn is_assigned(before: &str, name: &str) -> bool {
    let nearby = &before[before.ceil_char_boundary(before.len().saturating_sub(8 * CONTEXT_BYTES))..];
    nearby.contains(&format!("for {name} in ")) || nearby.contains(&format!("\n{name}="))
}

/// The byte ranges of a body that hold programs. Plain shell commands are not included, because authors put
/// placeholders in them.
pub(super) struct Literals(Vec<Range<usize>>);

impl Literals {
    pub fn of(body: &str) -> Self {
        Self(PROGRAM.find_iter(body).map(|found| found.range()).chain(program_fences(body)).collect())
    }

    pub fn is_code(&self, offset: usize) -> bool {
        self.0.iter().any(|range| range.contains(&offset))
    }
}

/// Returns the ranges of fenced code blocks that are not shell, and of shell blocks that are whole scripts (`#!`).
fn program_fences(body: &str) -> Vec<Range<usize>> {
    let mut fences = Vec::new();
    let mut open = None;
    let mut end = 0;
    for line in body.split_inclusive('\n') {
        end += line.len();
        let Some(info) = ["```", "~~~"].iter().find_map(|fence| line.trim().strip_prefix(fence)) else { continue };
        let language = info.trim_start_matches(['`', '~']).split_whitespace().next().unwrap_or_default();
        match open.take() {
            Some((start, true)) => fences.push(start..end),
            Some(_) => {}
            None => {
                let is_script = body[end..].trim_start().starts_with("#!");
                open = Some((end, is_script || !SHELLS.contains(&language.to_lowercase().as_str())));
            }
        }
    }
    fences
}

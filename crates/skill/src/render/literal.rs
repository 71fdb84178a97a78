//! Where `$1` is not an argument: in a price, a cell reference, or code that has its own `$1`.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// How many bytes on each side of a `$1` can make it an amount.
const NEARBY: usize = 48;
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
/// A command with its own `$1`, up to its last option or quoted word; an awk action; a regex
/// replacement; a SQL parameter; a shell function.
static PROGRAM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"\b(?:[gmn]?awk|sed|perl|sh -c|bash -c)(?:[ \t]+(?:[^\s'"`|;]*(?:'[^']*'|"[^"\n]*")|-\S+|\w+=\S+|\\\n))+"#,
        r"|\{ ?printf? [^}\n]*\}|\.(?:replace|replaceAll|g?sub)\([^`\n]*\)|\b(?:WHERE|VALUES)\b[^`\n]*",
        r"|(?m:^[ \t]*(?:function +[\w-]+ *(?:\(\))?|[\w-]+ *\(\)) *\{(?:.*\}[ \t]*$|(?s:.*?)^[ \t]*\}))",
    ))
});

/// Whether the `$1` between these texts reads as money or as a spreadsheet cell.
pub(super) fn is_amount(before: &str, after: &str) -> bool {
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(NEARBY))..];
    AMOUNT_BEFORE.is_match(before) || AMOUNT_AFTER.is_match(&after[..after.floor_char_boundary(NEARBY)])
}

/// Whether the code just above gives `name` a value of its own, as in `for file in *; do cat $file`.
pub(super) fn is_assigned(before: &str, name: &str) -> bool {
    let nearby = &before[before.ceil_char_boundary(before.len().saturating_sub(8 * NEARBY))..];
    nearby.contains(&format!("for {name} in ")) || nearby.contains(&format!("\n{name}="))
}

/// The stretches of a body that are programs. A plain shell command is not one: authors put arguments there.
pub(super) struct Literals(Vec<Range<usize>>);

impl Literals {
    pub fn of(body: &str) -> Self {
        Self(PROGRAM.find_iter(body).map(|found| found.range()).chain(program_fences(body)).collect())
    }

    pub fn is_code(&self, offset: usize) -> bool {
        self.0.iter().any(|range| range.contains(&offset))
    }
}

/// Fenced blocks in a language other than shell, and shell blocks that are whole scripts.
fn program_fences(body: &str) -> Vec<Range<usize>> {
    let (mut fences, mut open, mut end) = (Vec::new(), None, 0);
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

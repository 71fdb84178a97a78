//! Fits the output of a command line into a token budget, and says how to get what was cut.

use jineng_text::{counted, tokens};

use super::capture::OutputCapture;
use super::labels::label_lines;
use super::trace::MAX_REREAD_BYTES;
use crate::outline::format_outline;
use crate::vfs::filesystem::Vfs;
use crate::vfs::journal::JournalRecord;

/// The longest command that is repeated in the notice about a cut, in characters.
const MAX_QUOTED_COMMAND: usize = 300;

/// Returns standard output with labels added, cut to `budget` tokens, and whether it was cut.
pub(crate) fn fit_stdout(
    vfs: &Vfs,
    command: &str,
    out: &OutputCapture,
    record: &JournalRecord,
    budget: usize,
) -> (String, bool) {
    let text = out.text();
    if text.contains('\0') && out.is_binary() {
        return (format!("[{} of binary data, not shown]\n", counted(out.bytes, "byte")), true);
    }
    // Whole files that `cat` printed need no labels, because they contain their own headings and headers.
    let is_whole_files = record.printed_whole.iter().map(|(_, _, size)| size).sum::<u64>() == out.bytes as u64;
    let pieces = match is_whole_files {
        true => text.split_inclusive('\n').map(String::from).collect(),
        false => label_lines(vfs, &text, &record.sources),
    };
    let whole = pieces.concat();
    if out.is_complete() && tokens::fits(&whole, budget) {
        return (whole, false);
    }
    let cut = is_whole_files
        .then(|| outlines(vfs, record, budget))
        .flatten()
        .unwrap_or_else(|| first_page(command, out, &pieces, budget));
    (tokens::head(&cut, budget).to_owned(), true)
}

/// Returns standard error, cut to `budget` tokens. The last line is always kept, because it says why a command was
/// stopped.
pub(crate) fn fit_stderr(err: &OutputCapture, budget: usize) -> String {
    let text = err.text();
    if err.is_complete() && tokens::fits(&text, budget) {
        return text;
    }
    let ending = format!("[more errors, not shown]\n{}\n", err.last_line());
    let start = tokens::head(&text, budget.saturating_sub(tokens::count(&ending)));
    format!("{start}{}{ending}", if start.is_empty() || start.ends_with('\n') { "" } else { "\n" })
}

/// Returns the outlines of the files that `cat` printed, which are more useful than their first lines. Returns `None`
/// if a file cannot be read again, or if there are no headings to show.
fn outlines(vfs: &Vfs, record: &JournalRecord, budget: usize) -> Option<String> {
    let files = &record.printed_whole;
    let mut text = String::new();
    let mut described = 0;
    let mut has_headings = false;
    let advice = |hidden: usize| {
        let more = if hidden > 0 {
            format!(" {} not shown: use `outline FILE`.", counted(hidden, "more file"))
        } else {
            String::new()
        };
        format!(
            "[Too long to print, so this is the outline.{more} Read a part with `section FILE HEADING`, `sed -n 'A,Bp' FILE`, grep or sql.]\n"
        )
    };
    let outline_budget = budget.saturating_sub(tokens::count(&advice(files.len())));
    for (shown, path, _) in files {
        let document = vfs.read_document(&vfs.find(path).ok()?, MAX_REREAD_BYTES).ok()?;
        has_headings |= !document.headings.is_empty();
        text += &format_outline(shown, &document);
        if !tokens::fits(&text, outline_budget) {
            text.truncate(tokens::head(&text, outline_budget).len());
            break;
        }
        described += 1;
    }
    has_headings.then(|| text + &advice(files.len() - described))
}

/// Returns as many whole lines as fit, followed by the command that prints the rest. Each of `pieces` is one line of
/// output with its labels.
fn first_page(command: &str, out: &OutputCapture, pieces: &[String], budget: usize) -> String {
    let notice = |shown: &str, tail: String| {
        format!("[Cut to the token budget: {shown} shown. The rest: {}]\n", continuation_command(command, &tail))
    };
    let longest_notice = notice(&format!("{0} of {0} lines", out.lines()), format!("-n +{}", out.bytes));
    let whole = pieces.concat();
    let kept = tokens::head(&whole, budget.saturating_sub(tokens::count(&longest_notice) + 1));
    let ends = pieces.iter().scan(0, |end, piece| {
        *end += piece.len();
        Some(*end)
    });
    match ends.take_while(|&end| end <= kept.len() && whole[..end].ends_with('\n')).enumerate().last() {
        Some((last, end)) => {
            whole[..end].to_owned()
                + &notice(&format!("{} of {} lines", last + 1, out.lines()), format!("-n +{}", last + 2))
        }
        None => {
            let start = out.text();
            let start = &start[..start.floor_char_boundary(kept.len())];
            format!("{start}\n{}", notice("the start of line 1", format!("-c +{}", start.len() + 1)))
        }
    }
}

/// Returns the command that prints the rest of the output, by appending `| tail`. If the command already ends with the
/// `tail` from an earlier cut, the offset of that `tail` is increased instead.
fn continuation_command(command: &str, tail: &str) -> String {
    let command = command.trim().trim_end_matches(';');
    let offset = |text: &str| {
        text.split_once(" +").and_then(|(flag, from)| Some((flag.to_owned(), from.parse::<usize>().ok()?)))
    };
    if let Some((start, earlier)) = command
        .rsplit_once(" | tail ")
        .filter(|(start, _)| is_one_pipeline(start) || start.starts_with('(') && start.ends_with(')'))
        && let Some(((earlier_flag, earlier), (flag, from))) = offset(earlier).zip(offset(tail))
        && earlier_flag == flag
    {
        return format!("{start} | tail {flag} +{}", earlier + from - 1);
    }
    match command {
        _ if command.chars().nth(MAX_QUOTED_COMMAND).is_some() || command.contains('\n') => {
            format!("(the same command) | tail {tail}")
        }
        _ if is_one_pipeline(command) => format!("{command} | tail {tail}"),
        _ => format!("( {command} ) | tail {tail}"),
    }
}

fn is_one_pipeline(command: &str) -> bool {
    !command.contains([';', '&']) && !command.contains("||")
}

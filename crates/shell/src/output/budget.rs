//! Help that saves a model tokens. It works on the final output alone, so nothing inside a pipe ever sees it.

use jineng_text::{counted, tokens};

use super::capture::OutputCapture;
use super::labels::label_lines;
use super::trace::MAX_EXPLAINED;
use crate::outline::format_outline;
use crate::vfs::filesystem::Vfs;
use crate::vfs::journal::JournalRecord;

/// In characters. A longer command is not quoted back.
const MAX_QUOTED: usize = 300;

/// Standard output within `budget`, and whether it was cut.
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
    // Whole files from `cat` carry their own labels.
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

/// Standard error within `budget`. Its last line, which says why a command was stopped, is always kept.
pub(crate) fn fit_stderr(err: &OutputCapture, budget: usize) -> String {
    let text = err.text();
    if err.is_complete() && tokens::fits(&text, budget) {
        return text;
    }
    let ending = format!("[more errors, not shown]\n{}\n", err.last_line());
    let start = tokens::head(&text, budget.saturating_sub(tokens::count(&ending)));
    format!("{start}{}{ending}", if start.is_empty() || start.ends_with('\n') { "" } else { "\n" })
}

/// The outlines of the files that `cat` printed, which serve better than their first lines.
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
    let room = budget.saturating_sub(tokens::count(&advice(files.len())));
    for (shown, path, _) in files {
        let document = vfs.read_document(&vfs.find(path).ok()?, MAX_EXPLAINED).ok()?;
        has_headings |= !document.headings.is_empty();
        text += &format_outline(shown, &document);
        if !tokens::fits(&text, room) {
            text.truncate(tokens::head(&text, room).len());
            break;
        }
        described += 1;
    }
    has_headings.then(|| text + &advice(files.len() - described))
}

/// As many whole lines as fit, and the command that prints the rest. `pieces` are the lines with their labels.
fn first_page(command: &str, out: &OutputCapture, pieces: &[String], budget: usize) -> String {
    let notice = |shown: &str, tail: String| {
        format!("[Cut to the token budget: {shown} shown. The rest: {}]\n", continued(command, &tail))
    };
    let longest = notice(&format!("{0} of {0} lines", out.lines()), format!("-n +{}", out.bytes));
    let whole = pieces.concat();
    let kept = tokens::head(&whole, budget.saturating_sub(tokens::count(&longest) + 1));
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

/// The command with `| tail` added, or with the `tail` that an earlier cut added moved on.
fn continued(command: &str, tail: &str) -> String {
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
        _ if command.chars().nth(MAX_QUOTED).is_some() || command.contains('\n') => {
            format!("(the same command) | tail {tail}")
        }
        _ if is_one_pipeline(command) => format!("{command} | tail {tail}"),
        _ => format!("( {command} ) | tail {tail}"),
    }
}

fn is_one_pipeline(command: &str) -> bool {
    !command.contains([';', '&']) && !command.contains("||")
}

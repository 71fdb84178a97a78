//! Describes what a bundled script left behind, for a person or a model.

use jineng_action::Outcome;
use jineng_text::{one_line, summarise_files};
use serde_json::{Value, json};

/// In a longer list of files, the largest folders are summarised.
const MAX_LISTED: usize = 10;

/// Returns a paragraph for the kept files, one for the changed files and one for each note in a result of the `exec` tool.
/// `who_reads` ends the sentence about the kept files, and may be empty.
pub fn describe_script_result(result: &Value, who_reads: &str) -> Vec<String> {
    let texts = |key: &str| Vec::from_iter(result[key].as_array().into_iter().flatten().filter_map(Value::as_str));
    let readers = if who_reads.is_empty() { String::new() } else { format!(", which {who_reads}") };
    let lists = [
        ("files", format!("It wrote these files{readers}:")),
        ("changed_files", "It changed these files in the workspace:".into()),
    ];
    let describe = |(key, heading): (&str, String)| {
        let paths = Some(texts(key)).filter(|paths| !paths.is_empty())?;
        let summary = summarise_files(&paths, MAX_LISTED);
        let folders = summary.folders.iter().map(|(folder, about)| format!("{folder} ({about})"));
        let lines = summary.files.iter().map(ToString::to_string).chain(folders);
        Some(lines.fold(heading, |text, line| format!("{text}\n  {}", one_line(&line))))
    };
    lists.into_iter().filter_map(describe).chain(texts("notes").into_iter().map(one_line)).collect()
}

/// Describes the files that the programs of a SKILL.rhai left behind, since its own output need not mention them.
pub fn describe_kept_files(outcome: &Outcome, who_reads: &str) -> Vec<String> {
    let files = Vec::from_iter(outcome.calls.iter().flat_map(|call| &call.files));
    describe_script_result(&json!({"files": files}), who_reads)
}

use std::io::Read;

use anyhow::Context;
use jineng_core::Error;
use jineng_text::counted;
use serde_json::json;

use crate::cli::exit::{CommandResult, exit_with};
use crate::cli::global::Global;
use crate::cli::output::{self, Spinner, WARNING};

/// Teach search which skill fits a request, or make it forget
#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct LearnCommand {
    /// Read JSON Lines of {"query": TEXT, "skill": NAME} from standard input
    #[arg(long)]
    batch: bool,
    /// Read the past conversations of claude-code, codex, gemini, qwen, opencode or cursor
    #[arg(long, value_name = "CLIENT")]
    from: Option<String>,
    /// Delete every stored request. The counts of use stay
    #[arg(long)]
    forget: bool,
}

#[derive(serde::Deserialize)]
struct LessonLine {
    query: String,
    skill: String,
}

impl LearnCommand {
    pub(super) fn run(self, global: &Global) -> CommandResult {
        match self.from {
            Some(client) => from_client(&client, global),
            None if self.batch => from_input(global),
            None => {
                let forgotten = global.runtime_without_skills()?.library.forget_requests()?;
                let text = format!("Forgot {}.\n", counted(forgotten as usize, "request"));
                output::either(global.json, &json!({"forgotten": forgotten}), &text)?;
                exit_with(true)
            }
        }
    }
}

fn from_client(client: &str, global: &Global) -> CommandResult {
    let spinner = Spinner::new();
    let imported = jineng_clients::learn_from(&global.runtime()?.library, client, &|text| spinner.show(text))?;
    spinner.clear();
    imported.skipped.iter().for_each(|file| output::aside(&format!("{WARNING}skipped{WARNING:#} {file}")));
    let text = format!(
        "Read {}, counted {} and learned from {}.\n",
        counted(imported.conversations, "conversation"),
        counted(imported.uses, "new use"),
        counted(imported.learned, "request"),
    );
    output::either(global.json, &imported, &text)?;
    exit_with(imported.skipped.is_empty())
}

/// A bad line is reported by its number, and the others are learned.
fn from_input(global: &Global) -> CommandResult {
    let mut input = Vec::new();
    std::io::stdin().read_to_end(&mut input)?;
    let input = jineng_text::decode(&input).context("standard input cannot be read")?;
    if let Some(line) = input.damaged_line {
        return Err(Error::invalid(format!("line {line} is not UTF-8"), "save the file as UTF-8").into());
    }
    let mut lessons = Vec::new();
    let mut refused = Vec::new();
    for (line, number) in input.text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
        match serde_json::from_str::<LessonLine>(line) {
            Ok(lesson) => lessons.push((number, lesson)),
            Err(_) => refused.push((
                number,
                Error::invalid(
                    "it is not a query with a skill",
                    r#"write one {"query": "...", "skill": "..."} a line"#,
                ),
            )),
        }
    }
    let pairs = Vec::from_iter(lessons.iter().map(|(_, lesson)| (lesson.query.as_str(), lesson.skill.as_str())));
    let not_learned = global.runtime_with_uploads()?.library.teach(&pairs)?;
    let learned = lessons.len() - not_learned.len();
    refused.extend(not_learned.into_iter().map(|(at, error)| (lessons[at].0, error)));
    refused.sort_by_key(|(line, _)| *line);
    for (line, error) in &refused {
        output::aside(&format!("{WARNING}skipped{WARNING:#} line {line}: {}", output::harmless(&error.to_string())));
    }
    let skipped = Vec::from_iter(refused.iter().map(|(line, error)| format!("line {line}: {error}")));
    let text = format!("Learned from {}.\n", counted(learned, "request"));
    output::either(global.json, &json!({"learned": learned, "skipped": skipped}), &text)?;
    exit_with(refused.is_empty())
}
